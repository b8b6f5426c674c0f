"""The outer loop: grow a working set until the fit is optimal on all columns."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from netpen.errors import ConvergenceError
from netpen.families.arrays import empty_derivatives
from netpen.families.base import Family
from netpen.parallel import stop_if_cancelled
from netpen.solvers import certificate
from netpen.solvers.design import Design
from netpen.solvers.newton import Restricted, Target, minimize
from netpen.solvers.problem import NO_NORMS, PenaltyArrays, incidence_of
from netpen.solvers.restriction import restrict_norms, restrict_quadratic
from netpen.solvers.working_set import WorkingSet
from netpen.typing import Floats, Indices, Mask

KNOBS = np.array([10.0, 5.0, 0.5, 0.1, 0.03, 0.2, 2.0])
STATS = np.zeros(12)
P = dict(sweeps=20, margin=0.02, nmargin=0.0, idle=4, grow=0.5)

_MAX_FUTILE_ROUNDS = 8
_NO_INDICES = np.zeros(0, dtype=np.int64)


class Strengths(NamedTuple):
    l1: float
    l2: float
    unit: float  # what kkt is relative to


class Solver:
    """The state of one fit, moved from one penalty strength to the next.

    `coef` has one entry a column of the design, the intercept's last. The `free` columns have
    no penalty and are always in the working set.
    """

    def __init__(
        self, design: Design, family: Family, penalty: PenaltyArrays, free: Indices, start: Floats
    ) -> None:
        size = design.n_columns + 1
        self.design, self.family, self.free = design, family, free
        self.coef, self.gradient = start.copy(), np.zeros(size)
        self.eta = np.empty(len(family))
        self.derivatives = empty_derivatives(family.loss)
        self.loss_gradient = np.zeros(size)
        self.working_set = WorkingSet(design, empty_derivatives(family.loss))
        self.working_set.add(free)
        self.has_norms = len(penalty.norms.genes) > 0
        self._incidence = incidence_of(penalty.norms, size)
        # Equal shares of 1 lie on every term's dual ball.
        self.dual = np.ones(len(penalty.norms.genes))
        self._is_live = np.zeros(len(penalty.norms.weights), dtype=bool)
        self._error, self._shortage = np.zeros(size), np.zeros(size)
        self._idle_steps = np.zeros(size, dtype=np.int64)
        self._can_enter = np.append(design.varies, False)
        self._can_enter[free] = False
        variances = design.variance[self._can_enter]
        self._candidate_count = len(variances)
        self._curvature = family.curvature * (float(variances.mean()) if len(variances) else 1.0)
        self._residual = self.gradient
        self.set_penalty(penalty)

    def set_penalty(self, penalty: PenaltyArrays) -> None:
        """Change the penalty's weights or signs; its terms must stay the same."""
        self.penalty = penalty
        self._restricted: tuple[Restricted, Indices] | None = None

    def solve(self, strengths: Strengths, tol: float) -> float:
        """Reach kkt <= tol from the current state and return kkt, or raise ConvergenceError."""
        # With norm terms, tiny coefficients are zeroed afterwards, which needs a margin.
        inner_tol = 0.1 * tol if self.has_norms else 0.9 * tol
        futile_rounds, best = 0, np.inf
        while True:
            stop_if_cancelled()
            STATS[4] += 1
            self.improve(strengths, inner_tol * strengths.unit)
            kkt = self.certify(strengths, tol)
            if kkt <= tol and self.has_norms:
                return kkt
            if self._admit(0.0):
                continue
            if kkt <= tol:
                return kkt
            STATS[5] += 1
            futile_rounds = 0 if kkt < 0.5 * best else futile_rounds + 1
            best = min(best, kkt)
            if futile_rounds > _MAX_FUTILE_ROUNDS:
                raise ConvergenceError(
                    f"The fit reached kkt = {best:.2g}, not tol = {tol:.2g}. The penalty may be "
                    "too weak for the data to determine the coefficients, or tol too small for "
                    "double precision: raise alpha or tol."
                )
            if self.has_norms:
                self._admit_neighbors(futile_rounds > 1)
                inner_tol *= 0.3

    def improve(self, strengths: Strengths, tolerance: float) -> None:
        """Minimize over the working set, and update the gradient of all columns."""
        members = self.working_set.members
        member_gradient = self.minimize_members(strengths, tolerance)
        if len(members) - len(self.free) < self._candidate_count:
            self.design.estimate_product(self.derivatives.gradient, self.loss_gradient, self._error)
        self.loss_gradient[members], self._error[members] = member_gradient, 0.0
        self.update_gradient(strengths)

    def update_gradient(self, strengths: Strengths) -> None:
        self.gradient = self.loss_gradient.copy()
        certificate.add_quadratic_gradient(
            self.penalty.quadratic, strengths.l2, self.working_set.members, self.coef, self.gradient
        )

    def minimize_members(self, strengths: Strengths, tolerance: float) -> Floats:
        """Run Newton's method on the working set. Returns the members' loss gradient."""
        members = self.working_set.members
        member_gradient = np.empty(len(members))
        if not len(members):
            self.eta = self.family.offset.copy()
            self.derivatives = self.family.derivatives(self.eta)
            return member_gradient
        restricted, sources = self._restrict()
        if strengths.l1 == 0:
            restricted, sources = restricted._replace(norms=NO_NORMS), _NO_INDICES
        coef, dual = self.coef[members], self._starting_dual(sources)
        block = self.working_set.block
        STATS[7] += len(members)
        STATS[8] += len(dual) / 2
        conjugate_steps = minimize(
            self.family.loss,
            self.derivatives,
            block,
            self.working_set.gram,
            restricted,
            self.design.variance[members],
            Target(strengths.l1, strengths.l2, tolerance, self.family.curvature),
            coef,
            dual,
            self.eta,
            member_gradient,
            KNOBS,
            STATS,
        )
        STATS[6] += conjugate_steps
        self.coef[members], self.dual[sources] = coef, dual
        if conjugate_steps > 300 + len(members) ** 2 / (4 * len(self.eta)):
            self.working_set.is_ill_conditioned = True
        return member_gradient

    def certify(self, strengths: Strengths, tol: float, gradient: Floats | None = None) -> float:
        """kkt over all columns, for the current gradient or another."""
        gradient = self.gradient if gradient is None else gradient
        norms, members = self.penalty.norms, self.working_set.members
        uses_norms = self.has_norms and strengths.l1 > 0
        if uses_norms:
            gradient = gradient.copy()
            edge_residual = certificate.add_live_duals(
                norms,
                self._incidence,
                members,
                self.working_set.position,
                self.coef,
                strengths.l1,
                self._curvature,
                self.dual,
                self._is_live,
                gradient,
            )
        self._residual = gradient
        kkt = certificate.l1_shortages(
            self.coef,
            gradient,
            self._error,
            self.penalty.l1,
            strengths.l1,
            strengths.unit,
            self._shortage,
        )
        if not uses_norms or not np.isfinite(kkt):
            return kkt
        uncovered = certificate.share_budgets(
            norms, self._incidence, self._is_live, 0.1 * tol, P["sweeps"], self.dual, self._shortage
        )
        return max(uncovered, edge_residual)

    def prepare(self, coef: Floats, gradient: Floats, strengths: Strengths, tol: float) -> None:
        """Start the next solve from a forecast: the members' coefficients, and the gradient."""
        members = self.working_set.members
        margin = P["nmargin"] if self.has_norms else P["margin"]
        self.coef[members] = coef
        self.certify(strengths._replace(l1=strengths.l1 * (1 - margin)), tol, gradient)
        is_idle = (coef == 0) & (self._shortage[members] <= 0) & self._can_enter[members]
        idle_steps = self._idle_steps[members] = (self._idle_steps[members] + 1) * is_idle
        is_kept = idle_steps < (P["idle"] if self.has_norms else 1)
        if len(members) - np.count_nonzero(is_kept) > 8 + 0.1 * len(members):
            self._idle_steps[members[~is_kept]] = 0
            self.keep(is_kept)
        self._admit(tol if self.has_norms else 0.0)

    def keep(self, is_kept: Mask) -> None:
        """Drop the other members from the working set, at a coefficient of 0."""
        self.coef[self.working_set.members[~is_kept]] = 0.0
        self.working_set.keep(is_kept)
        self._restricted = None

    def admit(self, genes: Indices) -> None:
        self.working_set.add(genes[self.working_set.position[genes] < 0])
        self._restricted = None

    def _admit(self, threshold: float) -> bool:
        """Add the genes outside the working set that are shortest. False if there are none."""
        short = np.flatnonzero(self._shortage > threshold)
        short = short[(self.working_set.position[short] < 0) & self._can_enter[short]]
        if not len(short):
            return False
        room = (
            max(30, int(len(self.working_set) * P["grow"]))
            if self.has_norms
            else max(100, len(self.working_set))
        )
        if len(short) > room:
            short = np.sort(short[np.argpartition(self._shortage[short], -room)[-room:]])
        self.admit(short)
        return True

    def _admit_neighbors(self, of_all_members: bool) -> None:
        """Sweeps can be slow to prove a tight cluster covered; inside the set Newton does it."""
        norms = self.penalty.norms
        is_short = self.working_set.position >= 0 if of_all_members else self._shortage > 0
        touched = np.logical_or.reduceat(is_short[norms.genes], norms.starts[:-1]) & ~self._is_live
        has_share = np.repeat(touched, np.diff(norms.starts)) & (self.dual != 0)
        self.admit(np.unique(norms.genes[has_share]).astype(np.int64))

    def _restrict(self) -> tuple[Restricted, Indices]:
        if self._restricted is None:
            members, position = self.working_set.members, self.working_set.position
            l1, norms, sources = self.penalty.l1[members], NO_NORMS, _NO_INDICES
            if self.has_norms:
                norms, sources = restrict_norms(
                    self.penalty.norms, self._incidence, members, position, l1
                )
            quadratic = restrict_quadratic(self.penalty.quadratic, members, position)
            self._restricted = Restricted(l1, *quadratic, norms), sources
        return self._restricted

    def _starting_dual(self, sources: Indices) -> Floats:
        """Live terms keep their duals; shares of a budget get the sign that opposes the gradient."""
        dual = self.dual[sources]
        if len(sources):
            norms = self._restricted[0].norms
            genes = self.penalty.norms.genes[sources]
            term = (
                np.searchsorted(self.penalty.norms.starts, sources[norms.starts[:-1]], side="right")
                - 1
            )
            is_share = ~np.repeat(self._is_live[term], np.diff(norms.starts))
            dual = np.where(is_share, np.copysign(dual, -self._residual[genes]), dual)
        return dual
