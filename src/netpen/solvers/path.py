"""Following the solution as alpha falls."""

import math
from collections.abc import Iterator
from itertools import compress

import numpy as np

from netpen.solvers.newton.fading import Fade
from netpen.solvers.null_fit import NullFit
from netpen.solvers.problem import PenaltyArrays, lone_prices, sparsity_penalties
from netpen.solvers.rounds.state import FOLLOW, SOLVE
from netpen.solvers.solver import Solution, Solver, Strengths
from netpen.typing import Floats, Mask

# A solve far below the last one goes through rough solves in between, each this much lower.
_STRIDE = 0.7
_MAX_STRIDES = 25
_STRIDE_TOL = 1e-2
# Ridge selects everything at any alpha; its path starts where this l1_ratio would select nothing.
RIDGE_START_RATIO = 1e-3


class PathSolver:
    """Solves one problem at falling alphas, each from a forecast by the last two."""

    def __init__(self, null: NullFit, penalty: PenaltyArrays, l1_ratio: float) -> None:
        self.null, self.penalty, self.l1_ratio = null, penalty, l1_ratio
        roles = (null.free, null.penalized) if l1_ratio else (np.append(null.free, null.penalized),)
        self.solver = Solver(null.design, null.family, penalty, null.coef, *roles)
        self._empty: tuple[float, Solution] | None = None

    def release(self) -> None:
        self.solver.release()

    def strengths(self, alpha: float | Floats) -> Strengths:
        l1 = alpha * self.l1_ratio
        return Strengths(l1, alpha - l1, l1 if np.all(l1) else self._units(l1))

    def _units(self, l1: float | Floats) -> Floats:
        return np.where(l1 > 0, l1, self.null.largest_gradient)

    def alpha_max(self, tol: float) -> float:
        """The smallest alpha that selects nothing: the penalty's dual norm of the gradient g.

        With norm terms, any b bounds it from below by -g.b / S(b). The solution at one bound
        gives the next, which converges like Newton's method (Dinkelbach's iteration).
        """
        solver, null = self.solver, self.null
        if self.l1_ratio == 0:
            return null.largest_gradient / RIDGE_START_RATIO
        alpha = self._first_lone_entry()
        if alpha * self.l1_ratio <= null.gradient_noise:
            return 1.0
        while solver.has_norms:
            solution = solver.solve(self.strengths(alpha), tol)
            selected = solver.coef[null.penalized]
            if not selected.any():
                self._empty = alpha, solution
                break
            gain = -null.gradient[null.penalized] @ selected
            (size,) = sparsity_penalties(self.penalty, solution.genes, solution.values[None])
            alpha = max(gain / size / self.l1_ratio, alpha * (1 + 0.5 * tol))
            solver.coef[:] = null.coef
        solver.start_path(alpha, null.coef, null.gradient)
        return float(alpha)

    def solve(
        self, alphas: Floats, tol: float, least_loss: float = -math.inf, fade: Fade | None = None
    ) -> Iterator[Solution]:
        """The solution at each alpha, until one has a loss of `least_loss` or less.

        With a `fade`, which needs a penalty of L1 terms, each goes on from the convex solution.
        """
        solver = self.solver
        if solver.penalty is not self.penalty:
            solver.set_penalty(self.penalty)
        while self._empty and len(alphas) and alphas[0] >= self._empty[0] == solver.last_alpha:
            yield self._empty[1]
            alphas = alphas[1:]
        if self.l1_ratio and len(alphas) and not solver.last_alpha:
            start = max(self._first_lone_entry(), alphas[0])
            solver.start_path(start, self.null.coef, self.null.gradient)
        planned, tols, is_wanted = self._with_strides(alphas, tol)
        steps = solver.steps(FOLLOW, self.strengths(planned), tols)
        if fade:
            steps = np.repeat(steps, 1 + is_wanted)
            ends = np.cumsum(1 + is_wanted)[is_wanted] - 1
            is_wanted = np.isin(np.arange(len(steps)), ends)
            steps["kind"][ends], (steps["concavity"][ends], steps["run"][ends]) = SOLVE, fade
        steps["least_loss"][is_wanted] = least_loss
        yield from compress(solver.take(steps), is_wanted.tolist())

    def _with_strides(self, alphas: Floats, tol: float) -> tuple[Floats, Floats, Mask]:
        planned, is_wanted = [], []
        last = self.solver.last_alpha if self.l1_ratio else 0.0
        for alpha in alphas.tolist():
            for _ in range(_MAX_STRIDES):
                last *= _STRIDE
                if last <= 1.1 * alpha:
                    break
                planned.append(last)
                is_wanted.append(False)
            planned.append(alpha)
            is_wanted.append(True)
            last = alpha if self.l1_ratio else 0.0
        tols = np.where(is_wanted, tol, max(tol, _STRIDE_TOL))
        return np.array(planned), tols, np.array(is_wanted, bool)

    def _first_lone_entry(self) -> float:
        """The alpha below which some gene pays its way with all others at 0."""
        l1, genes = self.penalty.l1, self.null.penalized
        cost = l1 + lone_prices(self.penalty.norms, len(l1))
        ratios = np.abs(self.null.gradient[genes]) / cost[genes]
        return float(ratios.max(initial=0)) / self.l1_ratio
