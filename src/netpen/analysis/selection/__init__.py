"""Which genes would other patients give too?"""
