"""Joining files into a cohort, fitting it, and carrying a model to new samples."""

import lazy_loader

# Loaded on first use, so that a fault in a file does not wait for Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
