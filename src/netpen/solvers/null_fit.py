"""The fit of the unpenalized columns alone, where every path starts."""

import math
from contextlib import suppress
from functools import cached_property

import numpy as np

from netpen.errors import ConvergenceError
from netpen.families.base import Family
from netpen.families.likelihood import derivatives, mean_loss
from netpen.families.newton import fit_small
from netpen.solvers.design import Design
from netpen.solvers.problem import ridge_penalty
from netpen.solvers.solver import Solver, Strengths
from netpen.typing import Floats, Indices

_FEW_COLUMNS = 100


class NullFit:
    """`free` lists the unpenalized columns and the intercept's, `penalized` others that vary."""

    def __init__(self, design: Design, family: Family, penalized: Indices, free: Indices) -> None:
        self.design, self.family, self.penalized, self.free = design, family, penalized, free
        self.coef = np.zeros(design.n_columns + 1)
        self.coef[-1] = family.initial_intercept
        self.eta = family.offset + self.coef[-1]
        self.residual = residual = derivatives(family, self.eta).gradient
        # No column of unit variance has a larger gradient than this, rounding of eta included.
        size = math.sqrt(residual @ (residual / family.loss.weight)) + 1e-3 * abs(self.coef[-1])
        self.gradient_noise = 1e-10 * size * math.sqrt(design.variance[penalized].max(initial=0))
        if len(free) > family.has_intercept or (len(free) and family.offset.any()):
            if len(free) <= _FEW_COLUMNS:
                self._fit_few()
            else:
                self._fit_many(size * math.sqrt(design.variance[free].max()))

    def _fit_few(self) -> None:
        """In NumPy, so that a job with no penalized fit never compiles the solver."""
        columns = np.empty((len(self.free), len(self.family)))
        self.design.gather(self.free, columns)
        scale = np.sqrt(self.design.variance[self.free])
        fit = fit_small(self.family, columns.T / scale)
        self.coef[self.free], self.eta = fit.coef / scale, fit.eta
        self.residual = derivatives(self.family, self.eta).gradient

    def _fit_many(self, unit: float) -> None:
        no_penalty = ridge_penalty(np.zeros(len(self.coef)))
        solver = Solver(self.design, self.family, no_penalty, self.coef, self.free)
        # As close as rounding allows. Each fit that starts here is certified in its turn.
        with suppress(ConvergenceError):
            solver.solve(Strengths(0.0, 0.0, unit or 1.0), 1e-12)
        self.coef, self.eta, self.residual = solver.coef, solver.eta, solver.residual

    @cached_property
    def gradient(self) -> Floats:
        """The loss's exact gradient, a column."""
        return np.append(self.design.transpose_times(self.residual), 0.0)

    @cached_property
    def largest_gradient(self) -> float:
        """What kkt is relative to where there is no L1 part. 1 if the genes can add nothing."""
        largest = float(np.abs(self.gradient[self.penalized]).max(initial=0))
        return largest if largest > self.gradient_noise else 1.0

    @cached_property
    def saturation_loss(self) -> float:
        """The loss, as a `Solution` states it, at which a default path ends."""
        family = self.family
        loss = float(mean_loss(family, self.eta[None])[0])
        deviance = loss - family.saturated_loss
        return (
            loss - family.loss_shift - family.saturation * deviance if deviance > 0 else -math.inf
        )
