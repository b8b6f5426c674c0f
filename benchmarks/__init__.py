"""Measurements of netpen: run each package with ``python -m benchmarks.NAME``."""
