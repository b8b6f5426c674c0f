"""Does a fitted model hold in another cohort?"""
