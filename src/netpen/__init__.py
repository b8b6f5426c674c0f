"""Regression penalized by a gene network. The public names are listed in ``__init__.pyi``."""

import lazy_loader

# Loaded on first use, so that `netpen --help` does not wait for Numba and scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
