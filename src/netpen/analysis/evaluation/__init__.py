"""Does the method predict, and do the genes and the network help?"""
