"""Choosing a penalty and its strength: folds, the search, scoring and the choice."""
