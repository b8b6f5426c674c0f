"""Proximal Newton on a working set of columns."""
