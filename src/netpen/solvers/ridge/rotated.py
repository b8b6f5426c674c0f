"""Ridge on more columns than rows."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.linalg import lapack, solve_triangular

from netpen.errors import ConvergenceError
from netpen.solvers.design import DenseColumns, Design
from netpen.solvers.null_fit import NullFit
from netpen.solvers.path import RIDGE_START_RATIO, PathSolver
from netpen.solvers.problem import ridge_penalty
from netpen.solvers.solver import Solution
from netpen.typing import Floats

_MAX_ROTATED_ROWS = 3000
_BAND_ENTRIES = 500_000
_BATCH = 16


def ridge_solver(null: NullFit, factors: Floats) -> PathSolver | RotatedRidge:
    """The quicker solver for the penalty alpha / 2 * sum_j factors[j] b_j^2."""
    if len(null.family) < min(len(null.penalized), _MAX_ROTATED_ROWS):
        return RotatedRidge(null, factors)
    return PathSolver(null, ridge_penalty(factors), 0.0)


class RotatedRidge:
    """Ridge in n dimensions: with Z F^-1 Z' = L L', it is ridge on the columns of L."""

    def __init__(self, null: NullFit, factors: Floats) -> None:
        self.null, self.factors = null, factors
        products = self._row_products()
        lower, pivots, rank, _ = lapack.dpstrf(products, 1e-13 * products.max(), lower=True)
        lower = np.tril(lower)[:, :rank]
        self._square, self._pivots = np.asfortranarray(lower[:rank]), pivots[:rank] - 1

        family = null.family
        self._covariates = null.free[null.free < null.design.n_columns]
        columns = np.empty((rank + len(self._covariates), len(family)))
        columns[:rank, pivots - 1] = lower.T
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

    def release(self) -> None:
        self._rotated.release()

    def alpha_max(self, tol: float) -> float:
        return self.null.largest_gradient / RIDGE_START_RATIO

    def solve(
        self, alphas: Floats, tol: float, least_loss: float = -math.inf
    ) -> Iterator[Solution]:
        """As for `PathSolver`. A batch of fits is turned back and checked in one pass over X."""
        rotated, unit = self._rotated, self.null.largest_gradient
        # A gene's gradient is at most sqrt(factor) times the rotated gradient's length.
        stretch = max(1.0, math.sqrt(len(self._pivots) * self.factors.max()))
        rotated_tol = tol * unit / (stretch * rotated.null.largest_gradient)
        for first in range(0, len(alphas), _BATCH):
            batch, residuals, losses = alphas[first : first + _BATCH], [], [math.inf]
            coefs: list[Floats] = []
            while len(coefs) < len(batch) and losses[-1] > least_loss:
                losses += [fit.loss for fit in rotated.solve(batch[[len(coefs)]], rotated_tol)]
                coefs.append(rotated.solver.coef.copy())
                residuals.append(rotated.solver.residual.copy())
            turned = self._turn_back(batch, np.array(coefs), np.array(residuals))
            for (coef, violation), loss in zip(turned, losses[1:], strict=True):
                kkt, genes = violation / unit, np.flatnonzero(coef)
                if not kkt <= tol:
                    raise ConvergenceError(
                        f"Ridge reached kkt = {kkt:.2g}, not tol = {tol:.2g}: raise tol."
                    )
                yield Solution(genes, coef[genes], kkt, loss)
            if losses[-1] <= least_loss:
                return

    def _turn_back(
        self, alphas: Floats, rotated: Floats, residuals: Floats
    ) -> Iterator[tuple[Floats, float]]:
        """Each fit's coefficients on the genes, and its largest gradient there."""
        null, rank, row_weights = self.null, len(self._pivots), np.zeros_like(residuals)
        row_weights[:, self._pivots] = solve_triangular(
            self._square, rotated[:, :rank].T, trans="T", lower=True, check_finite=False
        ).T
        products = null.design.transpose_times(np.concatenate([row_weights, residuals]))
        inverse_factors = np.zeros(null.design.n_columns)
        inverse_factors[null.penalized] = 1 / self.factors[null.penalized]
        for k, (pulled, gradient) in enumerate(zip(*np.split(products, 2), strict=True)):
            coef = np.append(pulled * inverse_factors, 0.0)
            coef[null.free] = rotated[k, rank : rank + len(null.free)]
            gradient += alphas[k] * self.factors[:-1] * coef[:-1]
            yield coef, float(max(np.abs(gradient).max(), abs(residuals[k].sum())))
