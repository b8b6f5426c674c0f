"""One fit's state, and the loop that drives the kernels through its steps."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from netpen.errors import ConvergenceError
from netpen.families.base import Family
from netpen.parallel import stop_if_cancelled
from netpen.solvers import rounds
from netpen.solvers.certificate import Evidence
from netpen.solvers.design import Design
from netpen.solvers.duals import even_duals, recount
from netpen.solvers.forecast import empty_trend
from netpen.solvers.problem import PenaltyArrays
from netpen.solvers.screen import make_screen
from netpen.solvers.sketch import exact_sketch
from netpen.solvers.working_set import CANDIDATE, EXCLUDED, PINNED, empty_working_set
from netpen.solvers.workspace import Room, make_fixed, make_room
from netpen.typing import Floats, Indices

_MAX_IDLE_ENTRIES = 1_000_000
_MAX_STORED = 500_000


class Strengths(NamedTuple):
    """Numbers, or arrays with an entry a step."""

    l1: Any
    l2: Any
    unit: Any  # what kkt is relative to


class Solution(NamedTuple):
    """The nonzero coefficients on the scale of the design, the intercept's last."""

    genes: Indices
    values: Floats
    kkt: float
    loss: float  # up to a constant


class Solver:
    """`coef` has an entry a column of the design, the intercept's last.

    The `pinned` columns are always in the working set, and the `candidates` join it as needed.
    All other coefficients are 0, and no condition is checked on them.
    """

    def __init__(
        self,
        design: Design,
        family: Family,
        penalty: PenaltyArrays,
        start: Floats,
        pinned: Indices,
        candidates: Indices | None = None,
    ) -> None:
        size, norms = design.n_columns + 1, penalty.norms
        self.design, self.family, self.has_norms = design, family, len(norms.genes) > 0
        role, variance = np.full(size, EXCLUDED, np.int8), 1.0
        role[pinned] = PINNED
        if candidates is not None and len(candidates):
            role[candidates], variance = CANDIDATE, float(design.variance[candidates].mean())
            screen = make_screen(design.sketch, np.sqrt(design.variance[:-1]), len(family))
        else:
            screen = make_screen(exact_sketch(0), np.zeros(0), 0)
        curvatures = family.curvature, family.curvature * variance
        self._problem = rounds.Problem(
            family.loss, design.columns.lines, design.scaled(), design.variance, *curvatures
        )
        self._state = rounds.State(
            Evidence(start.copy(), *np.zeros((4, size))),
            np.empty(len(family)),
            empty_working_set(role),
            even_duals(norms, size),
            screen,
            empty_trend(size),
            rounds.empty_progress(),
        )
        self._fixed = make_fixed(family.loss, penalty)
        self._room: Room | None = None
        self._is_ill_conditioned = False
        self._largest_term = int(np.diff(norms.starts).max()) if self.has_norms else 0
        self.coef, self.loss_gradient = self._state.evidence[:2]
        self.eta, self.residual = self._state.eta, self._fixed.derivatives.gradient
        self.set_penalty(penalty)

    def set_penalty(self, penalty: PenaltyArrays) -> None:
        """Change the penalty's weights or signs; its terms must stay the same."""
        self.penalty = penalty
        recount(penalty.norms, self._state.duals)

    def pin_only(self, genes: Indices) -> None:
        role = self._state.working.role
        role[:] = EXCLUDED
        role[genes] = PINNED

    def start_path(self, alpha: float, coef: Floats, gradient: Floats) -> None:
        """Forecast the next step from this solution alone."""
        trend = self._state.trend
        trend.coef[0], trend.gradient[0] = coef, gradient
        trend.alphas.last, trend.alphas.earlier = alpha, 0.0

    @property
    def last_alpha(self) -> float:
        """Where the path stands; 0 before it has started."""
        return float(self._state.trend.alphas.last)

    def release(self) -> None:
        """Free the copied columns and the Hessian if they are large. They are rebuilt on demand."""
        if self._state.working.counts.count * len(self.eta) > _MAX_IDLE_ENTRIES:
            self._room, self._state.working.counts.loaded = None, 0

    def solve(self, strengths: Strengths, tol: float, margin: float | None = None) -> Solution:
        """Reach kkt <= tol from the current coefficients, or raise ConvergenceError."""
        (solution,) = self.take(self.steps(rounds.SOLVE, strengths, tol, margin))
        return solution

    def check(self, strengths: Strengths, tol: float) -> Solution:
        """The current coefficients with their kkt, whatever it is."""
        (solution,) = self.take(self.steps(rounds.CHECK, strengths, tol))
        return solution

    def steps(self, kind: int, strengths: Strengths, tol: Any, margin: float | None = None) -> Any:
        steps = rounds.empty_steps(np.size(strengths.l2))
        steps["l1"], steps["l2"], steps["unit"] = strengths
        steps["kind"], steps["alpha"], steps["tol"] = kind, strengths.l1 + strengths.l2, tol
        # With norm terms, tiny coefficients are zeroed afterwards, which needs a wider margin.
        steps["margin"] = margin or (0.25 if self.has_norms else 0.9)
        return steps

    def take(self, steps: Any, least_loss: float = -math.inf) -> Iterator[Solution]:
        """Each step's solution, until the loss falls to `least_loss`. The state runs ahead."""
        state, progress, status = self._state, self._state.progress, rounds.PAUSED
        progress["step"] = progress["is_begun"] = 0
        while status != rounds.FINISHED:
            stop_if_cancelled()
            room, first = self._make_room(status == rounds.ILL_CONDITIONED), progress["step"]
            width = len(room.link_starts)
            capacity = max(width, min(width * (len(steps) - first), _MAX_STORED))
            genes, values = np.empty(capacity, np.int64), np.empty(capacity)
            status = rounds.take_steps(
                self._problem,
                self.penalty,
                state,
                self._fixed,
                room,
                steps,
                least_loss,
                genes,
                values,
            )
            done, start = steps[first : progress["step"]], 0
            for end, kkt, loss in zip(
                *(done[x].tolist() for x in ("end", "kkt", "loss")), strict=True
            ):
                yield Solution(genes[start:end], values[start:end], kkt, loss)
                start = end
            if status == rounds.STUCK:
                raise ConvergenceError(
                    f"The fit reached kkt = {progress.best:.2g}, not tol = "
                    f"{steps[-1].tol:.2g}. The penalty may be too weak for the data to "
                    "determine the coefficients, or tol too small for double precision: raise "
                    "alpha or tol."
                )

    def _make_room(self, is_ill_conditioned: bool) -> Room:
        room, working = self._room, self._state.working
        self._is_ill_conditioned |= is_ill_conditioned
        if room is None or is_ill_conditioned or working.counts["count"] >= len(room.link_starts):
            options = self._largest_term, self.design.columns.is_sparse, self._is_ill_conditioned
            room = self._room = make_room(room, working, self.family.loss, *options)
        return room
