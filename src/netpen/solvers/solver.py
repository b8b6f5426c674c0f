"""One fit's state, and the loop that drives the kernels through its steps."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from netpen.compiled import record
from netpen.errors import ConvergenceError
from netpen.families.arrays import empty_derivatives
from netpen.families.base import Family
from netpen.parallel import stop_if_cancelled
from netpen.solvers.design import Design
from netpen.solvers.design.sketch import exact_sketch
from netpen.solvers.newton.fading import NO_FADE
from netpen.solvers.norms.duals import even_duals, recount
from netpen.solvers.problem import PenaltyArrays
from netpen.solvers.rounds.forecast import empty_trend
from netpen.solvers.rounds.screen import make_screen
from netpen.solvers.rounds.state import CHECK, SOLVE, Genes, Problem, State, empty_steps
from netpen.solvers.rounds.steps import FINISHED, ILL_CONDITIONED, PAUSED, STUCK, take_steps
from netpen.solvers.rounds.working_set import CANDIDATE, EXCLUDED, PINNED, empty_working_set
from netpen.solvers.rounds.workspace import Workspace, has_room, make_workspace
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
        role, variance, sketch = np.full(size, EXCLUDED, np.int8), 1.0, exact_sketch(0)
        role[pinned] = PINNED
        if candidates is not None and len(candidates):
            role[candidates], variance = CANDIDATE, float(design.variance[candidates].mean())
            sketch = design.sketch
        curvatures = family.curvature, family.curvature * variance
        screen = make_screen(sketch, design.variance, len(family))
        reading = design.columns.lines, design.scaled(), screen, design.variance
        self._problem = Problem(family.loss, penalty, *reading, *curvatures)
        duals = even_duals(norms, size)
        degrees = np.diff(penalty.quadratic.starts) + np.diff(duals.incidence.starts)
        self._state = State(
            Genes(start.copy(), *np.zeros((len(Genes._fields) - 1, size))),
            np.empty(len(family)),
            empty_derivatives(family.loss),
            empty_working_set(role, degrees),
            duals,
            empty_trend(size),
            record("step"),
        )
        self._space: Workspace | None = None
        self._resting: tuple[Workspace, tuple[int, ...]] | None = None  # and its columns' shape
        self._is_ill_conditioned = False
        self.coef, self.loss_gradient = self._state.genes.coef, self._state.genes.loss_gradient
        self.eta, self.residual = self._state.eta, self._state.at.gradient
        self.set_penalty(penalty)

    def set_penalty(self, penalty: PenaltyArrays) -> None:
        """Change the penalty's weights or signs; its terms must stay the same."""
        self.penalty, self._problem = penalty, self._problem._replace(penalty=penalty)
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
        """Free the copied columns if they are large, and the Hessian unless it is far smaller."""
        counts, space, row_count = self._state.working.counts, self._space, len(self.eta)
        if space is not None and counts.count * row_count > _MAX_IDLE_ENTRIES:
            self._space, counts.loaded = None, 0
            if 2 * counts.count < row_count:
                self._resting = space._replace(columns=np.empty((0, 0))), space.columns.shape

    def solve(self, strengths: Strengths, tol: float, margin: float | None = None) -> Solution:
        """Reach kkt <= tol from the current coefficients, or raise ConvergenceError."""
        (solution,) = self.take(self.steps(SOLVE, strengths, tol, margin))
        return solution

    def check(self, strengths: Strengths, tol: float) -> Solution:
        """The current coefficients with their kkt, whatever it is."""
        (solution,) = self.take(self.steps(CHECK, strengths, tol))
        return solution

    def steps(self, kind: int, strengths: Strengths, tol: Any, margin: float | None = None) -> Any:
        steps = empty_steps(np.size(strengths.l2))
        steps["l1"], steps["l2"], steps["unit"] = strengths
        steps["kind"], steps["alpha"], steps["tol"] = kind, strengths.l1 + strengths.l2, tol
        (steps["concavity"], steps["run"]), steps["least_loss"] = NO_FADE, -math.inf
        # With norm terms, tiny coefficients are zeroed afterwards, which needs a wider margin.
        steps["margin"] = margin or (0.25 if self.has_norms else 0.9)
        return steps

    def take(self, steps: Any) -> Iterator[Solution]:
        """Each step's solution, until one reaches its least loss. The state runs ahead."""
        state, progress = self._state, self._state.progress
        progress["step"], status = 0, PAUSED if len(steps) else FINISHED
        while status != FINISHED:
            stop_if_cancelled()
            space, first = self._make_room(status == ILL_CONDITIONED), progress["step"]
            width = len(space.links.starts)
            capacity = max(width, min(width * (len(steps) - first), _MAX_STORED))
            genes, values = np.empty(capacity, np.int64), np.empty(capacity)
            status = take_steps(self._problem, state, space, steps, genes, values)
            start = 0
            for end, kkt, loss in steps[["end", "kkt", "loss"]][first : progress["step"]].tolist():
                yield Solution(genes[start:end], values[start:end], kkt, loss)
                start = end
            if status == STUCK:
                raise ConvergenceError(
                    f"The fit reached kkt = {steps[progress['step']].best:.2g}, not tol = "
                    f"{steps[-1].tol:.2g}. The penalty may be too weak for the data to "
                    "determine the coefficients, or tol too small for double precision: raise "
                    "alpha or tol."
                )

    def _make_room(self, is_ill_conditioned: bool) -> Workspace:
        space = self._space
        if self._resting:
            (rest, shape), self._resting = self._resting, None
            space = rest._replace(columns=np.empty(shape))
        self._is_ill_conditioned |= is_ill_conditioned
        if space is None or is_ill_conditioned or not has_room(space, self._state.working):
            space = make_workspace(space, self._problem, self._state, self._is_ill_conditioned)
        self._space = space
        return space
