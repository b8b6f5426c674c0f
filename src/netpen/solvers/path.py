"""Following the solution as alpha falls."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from netpen.solvers.null_fit import NullFit
from netpen.solvers.problem import PenaltyArrays, entry_weights, sparsity_penalty
from netpen.solvers.solver import Solver, Strengths
from netpen.typing import Floats

# A solve far below the last one goes through rough solves in between, each this much lower.
_STRIDE = 0.7
_MAX_STRIDES = 25
_STRIDE_TOL = 1e-2
# Ridge selects everything at any alpha; its path starts where this l1_ratio would select nothing.
RIDGE_START_RATIO = 1e-3


class _Visited(NamedTuple):
    alpha: float
    coef: Floats
    gradient: Floats


class PathSolver:
    """Solves one problem at falling alphas, each from a forecast by the last two."""

    def __init__(self, null: NullFit, penalty: PenaltyArrays, l1_ratio: float) -> None:
        self.null, self.penalty, self.l1_ratio = null, penalty, l1_ratio
        self.solver = Solver(null.design, null.family, penalty, null.free, null.coef)
        self._history: list[_Visited] = []
        self._empty_from, self._empty_kkt = math.inf, math.inf

    @property
    def coef(self) -> Floats:
        return self.solver.coef

    @property
    def eta(self) -> Floats:
        return self.solver.eta

    def release(self) -> None:
        self.solver.working_set.release()

    def strengths(self, alpha: float) -> Strengths:
        l1 = alpha * self.l1_ratio
        return Strengths(l1, alpha - l1, l1 if l1 > 0 else self.null.largest_gradient)

    def alpha_max(self, tol: float) -> float:
        """The smallest alpha that selects nothing: the penalty's dual norm of the gradient g.

        With norm terms, any b bounds it from below by -g.b / S(b). The solution at one bound
        gives the next, which converges like Newton's method (Dinkelbach's iteration).
        """
        solver, null = self.solver, self.null
        if self.l1_ratio == 0:
            return null.largest_gradient / RIDGE_START_RATIO
        alpha = self._first_lone_entry(null.gradient)
        if alpha * self.l1_ratio <= null.gradient_noise:
            return 1.0
        while solver.has_norms:
            kkt = solver.solve(self.strengths(alpha), tol)
            selected = solver.coef[null.penalized]
            if not selected.any():
                self._empty_from, self._empty_kkt = alpha, kkt
                break
            gain = -null.gradient[null.penalized] @ selected
            bound = gain / sparsity_penalty(self.penalty, solver.coef) / self.l1_ratio
            alpha = max(bound, alpha * (1 + 0.5 * tol))
            solver.coef[:] = null.coef
        self._history = [_Visited(alpha, null.coef, null.gradient)]
        return alpha

    def solve(self, alpha: float, tol: float) -> float:
        """Move to the solution at alpha, and return its kkt."""
        if alpha >= self._empty_from and len(self._history) == 1:
            return self._empty_kkt
        if self.solver.penalty is not self.penalty:
            self.solver.set_penalty(self.penalty)
        if self.l1_ratio == 0:
            self.solver.admit(self.null.penalized)
            return self._solve_next(alpha, tol)
        if not self._history:
            gradient = self.null.estimated_gradient
            start = max(self._first_lone_entry(gradient), alpha)
            self._history = [_Visited(start, self.null.coef, gradient)]
        for _ in range(_MAX_STRIDES):
            between = _STRIDE * self._history[-1].alpha
            if between <= 1.1 * alpha:
                break
            self._solve_next(between, max(tol, _STRIDE_TOL))
        return self._solve_next(alpha, tol)

    def _first_lone_entry(self, gradient: Floats) -> float:
        """The alpha below which some gene pays its way with all others at 0."""
        cost, norms, genes = self.penalty.l1, self.penalty.norms, self.null.penalized
        if self.solver.has_norms:
            cost = cost + np.bincount(norms.genes, entry_weights(norms), len(cost))
        return float((np.abs(gradient[genes]) / cost[genes]).max(initial=0)) / self.l1_ratio

    def _solve_next(self, alpha: float, tol: float) -> float:
        solver, strengths = self.solver, self.strengths(alpha)
        if self._history:
            solver.prepare(*self._forecast(alpha), strengths, tol)
        kkt = solver.solve(strengths, tol)
        self._history = [*self._history[-1:], _Visited(alpha, solver.coef.copy(), solver.gradient)]
        return kkt

    def _forecast(self, alpha: float) -> tuple[Floats, Floats]:
        """The members' coefficients and all gradients, extrapolated from the last two alphas."""
        members = self.solver.working_set.members
        earlier, last = self._history[0], self._history[-1]
        coef = last.coef[members]
        if not 0 < alpha < last.alpha < 0.999 * earlier.alpha:
            return coef, last.gradient
        # Coefficients are nearly linear in log alpha, and gradients in alpha.
        reach = min(math.log(last.alpha / alpha) / math.log(earlier.alpha / last.alpha), 1.5)
        forecast = coef + reach * (coef - earlier.coef[members])
        forecast[forecast * coef <= 0] = 0.0
        reach = min((last.alpha - alpha) / (earlier.alpha - last.alpha), 1.5)
        return forecast, last.gradient + reach * (last.gradient - earlier.gradient)
