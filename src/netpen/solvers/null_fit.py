"""The fit of the unpenalized columns alone, where every path starts."""

import math
from functools import cached_property

import numpy as np

from netpen.families.base import Family
from netpen.solvers.design import Design
from netpen.solvers.problem import ridge_penalty
from netpen.solvers.solver import Solver, Strengths
from netpen.typing import Floats, Indices


class NullFit:
    """`free` lists the unpenalized columns and the intercept's, `penalized` all others that vary."""

    def __init__(self, design: Design, family: Family, penalized: Indices, free: Indices) -> None:
        self.design, self.family, self.penalized, self.free = design, family, penalized, free
        start = np.zeros(design.n_columns + 1)
        start[-1] = family.initial_intercept
        residual = family.derivatives(family.offset + start[-1]).gradient
        # No column of unit variance has a larger gradient than this, rounding of eta included.
        size = math.sqrt(residual @ (residual / family.loss.weight)) + 1e-3 * abs(start[-1])
        deviation = np.sqrt(design.variance)
        solver = Solver(design, family, ridge_penalty(np.zeros(len(start))), free, start)
        solver.minimize_members(
            Strengths(0.0, 0.0, 1.0), 1e-12 * size * deviation[free].max(initial=0)
        )
        self.coef, self.eta, self.residual = solver.coef, solver.eta, solver.derivatives.gradient
        self.gradient_noise = 1e-10 * size * deviation[penalized].max(initial=0)

    @cached_property
    def gradient(self) -> Floats:
        """The loss's exact gradient, a column."""
        return np.append(self.design.transpose_times(self.residual), 0.0)

    @cached_property
    def estimated_gradient(self) -> Floats:
        """The same from the sketch of X, which is quicker where it only guides the solver."""
        gradient, error = np.zeros((2, len(self.coef)))
        self.design.estimate_product(self.residual, gradient, error)
        return gradient

    @cached_property
    def largest_gradient(self) -> float:
        """What kkt is relative to where there is no L1 part. 1 if the genes can add nothing."""
        largest = float(np.abs(self.gradient[self.penalized]).max(initial=0))
        return largest if largest > self.gradient_noise else 1.0

    @cached_property
    def _loss(self) -> float:
        return float(self.family.mean_loss(self.eta[None])[0])

    def deviance_explained(self, eta: Floats) -> float:
        """The share of this fit's deviance that the linear predictor eta removes."""
        deviance = self._loss - self.family.saturated_loss
        gain = self._loss - float(self.family.mean_loss(eta[None])[0])
        return gain / deviance if deviance > 0 else 0.0
