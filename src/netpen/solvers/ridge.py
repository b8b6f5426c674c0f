"""Ridge fits: on more columns than rows, and on a chosen set of columns."""

import math

import numpy as np
from scipy import linalg

from netpen.errors import ConvergenceError
from netpen.solvers.design import DenseColumns, Design
from netpen.solvers.null_fit import NullFit
from netpen.solvers.path import RIDGE_START_RATIO, PathSolver
from netpen.solvers.problem import ridge_penalty
from netpen.solvers.solver import Solver, Strengths
from netpen.typing import Floats, Indices

_MAX_ROTATED_ROWS = 3000
_BAND_ENTRIES = 500_000


def ridge_solver(null: NullFit, factors: Floats) -> "PathSolver | RotatedRidge":
    """The quicker solver for the penalty alpha / 2 * sum_j factors[j] b_j^2."""
    if len(null.family) < min(len(null.penalized), _MAX_ROTATED_ROWS):
        return RotatedRidge(null, factors)
    return PathSolver(null, ridge_penalty(factors), 0.0)


class RotatedRidge:
    """Ridge in n dimensions: with K = Z F^-1 Z' = U D U', it is ridge on the columns U D^(1/2)."""

    def __init__(self, null: NullFit, factors: Floats) -> None:
        self.null, self.factors = null, factors
        self.coef = null.coef.copy()
        spectrum, basis = linalg.eigh(self._row_products(), driver="evd")
        kept = spectrum > 1e-13 * spectrum[-1]
        lengths, basis = np.sqrt(spectrum[kept]), basis[:, kept]
        self._to_row_weights = basis / lengths

        family, rank = null.family, len(lengths)
        self._covariates = null.free[null.free < null.design.n_columns]
        columns = np.empty((rank + len(self._covariates), len(family)))
        columns[:rank] = (basis * lengths).T
        null.design.gather(self._covariates, columns[rank:])
        design = Design(DenseColumns(columns.T), np.arange(len(family)), family.loss.weight, False)
        rotated = NullFit(design, family, np.arange(rank), rank + np.arange(len(null.free)))
        penalty = ridge_penalty(1.0 * (np.arange(len(columns) + 1) < rank))
        self._rotated = PathSolver(rotated, penalty, 0.0)

    def _row_products(self) -> Floats:
        genes, row_count = self.null.penalized, len(self.null.family)
        products = np.zeros((row_count, row_count))
        width = max(256, _BAND_ENTRIES // row_count)
        buffer = np.empty((width, row_count))
        for first in range(0, len(genes), width):
            band_genes = genes[first : first + width]
            band = buffer[: len(band_genes)]
            self.null.design.gather(band_genes, band)
            band /= np.sqrt(self.factors[band_genes, None])
            products += band.T @ band
        return products

    @property
    def eta(self) -> Floats:
        return self._rotated.eta

    def release(self) -> None:
        self._rotated.release()

    def alpha_max(self, tol: float) -> float:
        return self.null.largest_gradient / RIDGE_START_RATIO

    def solve(self, alpha: float, tol: float) -> float:
        null, rotated, rank = self.null, self._rotated, self._to_row_weights.shape[1]
        # A gene's gradient is at most sqrt(factor) times the rotated gradient's length.
        stretch = max(1.0, math.sqrt(rank * self.factors.max()))
        unit = null.largest_gradient
        rotated.solve(alpha, tol * unit / (stretch * rotated.null.largest_gradient))
        residual = rotated.solver.derivatives.gradient
        row_weights = self._to_row_weights @ rotated.coef[:rank]
        pulled, gradient = null.design.transpose_times(np.stack([row_weights, residual]))
        genes = null.penalized
        self.coef[genes] = pulled[genes] / self.factors[genes]
        self.coef[null.free] = rotated.coef[rank : rank + len(null.free)]
        gradient[genes] += alpha * pulled[genes]
        kkt = max(np.abs(gradient).max(), abs(residual.sum())) / unit
        if not kkt <= tol:
            raise ConvergenceError(
                f"Ridge reached kkt = {kkt:.2g}, not tol = {tol:.2g}: raise tol."
            )
        return float(kkt)


class Refitter:
    """Ridge on the selected and free columns alone, warm-started as the selection changes."""

    def __init__(self, null: NullFit, factors: Floats) -> None:
        self.null, self.factors = null, factors
        self.solver = Solver(null.design, null.family, ridge_penalty(factors), null.free, null.coef)
        self._last: dict[float, Floats] = {}

    def select(self, genes: Indices) -> None:
        wanted = np.zeros(len(self.factors), dtype=bool)
        wanted[genes] = wanted[self.null.free] = True
        is_kept = wanted[self.solver.working_set.members]
        if not is_kept.all():
            self.solver.keep(is_kept)
        self.solver.admit(genes)

    def solve(self, strength: float, tol: float) -> float:
        """Leave the refit in `solver`, and return its kkt."""
        solver, unit = self.solver, self.null.largest_gradient
        members = solver.working_set.members
        if strength in self._last:
            solver.coef[members] = self._last[strength][members]
        for _ in range(5):
            # Under a weak ridge, a small gradient is not yet a small error in the coefficients.
            tolerance = 0.9 * tol * unit * min(1.0, max(10 * strength, 0.01))
            gradient = solver.minimize_members(Strengths(0.0, strength, unit), tolerance)
            gradient += strength * self.factors[members] * solver.coef[members]
            kkt = float(np.abs(gradient).max(initial=0)) / unit
            if kkt <= tol:
                self._last[strength] = solver.coef.copy()
                return kkt
        raise ConvergenceError(
            f"The relaxed refit reached kkt = {kkt:.2g}, not tol = {tol:.2g}: raise relax or tol."
        )
