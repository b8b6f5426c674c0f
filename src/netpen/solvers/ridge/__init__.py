"""Ridge fits: on more columns than rows, on a chosen set of columns, and one strong fit alone."""

from netpen.solvers.ridge.refit import Refitter
from netpen.solvers.ridge.rotated import RotatedRidge, ridge_solver
from netpen.solvers.ridge.strong import strong_ridge

__all__ = ["Refitter", "RotatedRidge", "ridge_solver", "strong_ridge"]
