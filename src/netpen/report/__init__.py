"""All that writes results: report.html, which works offline, and the files beside it."""

import lazy_loader

# Loaded on first use, so that writing a table does not wait for Matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
