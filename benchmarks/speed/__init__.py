"""Speed against other solvers: ``python -m benchmarks.speed --help``."""
