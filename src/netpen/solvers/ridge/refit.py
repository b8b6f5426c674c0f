"""Relaxed refits."""

import numpy as np

from netpen.errors import ConvergenceError
from netpen.solvers.null_fit import NullFit
from netpen.solvers.problem import ridge_penalty
from netpen.solvers.solver import Solution, Solver, Strengths
from netpen.typing import Floats, Indices


class Refitter:
    """Ridge on the selected and free columns alone, warm-started as the selection changes."""

    def __init__(self, null: NullFit, factors: Floats, strength: float) -> None:
        self.null, self.strength = null, strength
        self.solver = Solver(null.design, null.family, ridge_penalty(factors), null.coef, null.free)

    def solve(self, genes: Indices, tol: float) -> Solution:
        self.solver.pin_only(np.append(genes, self.null.free))
        # Under a weak ridge, a small gradient is not yet a small error in the coefficients.
        margin = 0.9 * min(1.0, max(10 * self.strength, 0.01))
        try:
            strengths = Strengths(0.0, self.strength, self.null.largest_gradient)
            return self.solver.solve(strengths, tol, margin)
        except ConvergenceError as error:
            raise ConvergenceError(f"In the relaxed refit, where relax is alpha: {error}") from None
