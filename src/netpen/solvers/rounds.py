"""The outer loop: at each penalty strength, grow a working set until all columns are optimal.

A whole path runs in one kernel, so threads hardly ever wait for the GIL. The kernel can pause
between two rounds and go on where it left off.
"""

import math
from typing import Any, NamedTuple

from netpen.compiled import Record, lean_kernel, record, records, subroutine
from netpen.families.arrays import LINEAR, Loss
from netpen.solvers.block import Block, Lines, Scaled, fill, gather
from netpen.solvers.certificate import Evidence, add_quadratic_gradient, certify
from netpen.solvers.duals import Duals, load_duals, store_duals
from netpen.solvers.forecast import Trend, extrapolate, remember
from netpen.solvers.hessian import Coupling, Hessian
from netpen.solvers.linear_system import System
from netpen.solvers.newton import Iterate, Restricted, minimize
from netpen.solvers.problem import Norms, PenaltyArrays
from netpen.solvers.restriction import restrict_links, restrict_norms
from netpen.solvers.screen import Screen, estimate_gradient
from netpen.solvers.working_set import (
    WorkingSet,
    admit_required,
    admit_short,
    count_idle,
    drop_needless,
)
from netpen.solvers.workspace import MAX_GRAM_WIDTH, Fixed, Room
from netpen.typing import Floats, Indices

# A step starts from a forecast along the path, or from the current fit, or only checks that fit.
FOLLOW, SOLVE, CHECK = range(3)
FINISHED, PAUSED, STUCK, ILL_CONDITIONED = range(4)

_MAX_FUTILE_ROUNDS = 8
_PAUSE_AFTER = 2e8  # multiplications, roughly; Ctrl-C is noticed in a pause
_MARGIN = 0.02  # a forecast admits the genes within this share of their threshold
_NEAR = 0.88  # the screen reads the genes that may reach this share, for that forecast's sake


class Problem(NamedTuple):
    loss: Loss
    lines: Lines
    scaled: Scaled
    variance: Floats  # a gene
    curvature: float  # the scale of the loss's Hessian for a column of unit variance
    mean_curvature: float  # the same for the average candidate


class State(NamedTuple):
    evidence: Evidence
    eta: Floats
    working: WorkingSet
    duals: Duals
    screen: Screen  # on no columns if no gene is a candidate
    trend: Trend
    progress: Record


def empty_steps(count: int) -> Any:
    """kkt is relative to `unit`; Newton's method aims at `margin` times tol. The rest is output."""
    return records(count, "kind end", "alpha l1 l2 unit tol margin kkt loss")


def empty_progress() -> Record:
    return record("step is_begun futile_rounds", "best")


@lean_kernel
def take_steps(
    problem: Problem,
    penalty: PenaltyArrays,
    state: State,
    fixed: Fixed,
    room: Room,
    steps: Any,
    least_loss: float,
    genes: Indices,
    values: Floats,
) -> int:
    """Go through `steps` from progress.step on, or until the loss falls to `least_loss`.

    Each step's nonzero coefficients are appended to `genes` and `values`, up to step.end.
    """
    evidence, working, duals, progress = state.evidence, state.working, state.duals, state.progress
    coef, position, listed = evidence.coef, working.position, fixed.queue.genes[0]
    row_count, has_norms = len(state.eta), len(duals.values) > 0
    stored, work = 0, 0.0
    while progress.step < len(steps):
        step = steps[progress.step]
        is_forecast = not progress.is_begun and step.kind == FOLLOW and state.trend.alphas.last > 0
        if not progress.is_begun:
            progress.is_begun, progress.futile_rounds, progress.best = 1, 0, math.inf
            drop_needless(working, coef, room.columns, room.gram)
            admit_required(working, coef)
        width = working.counts.count
        members, strength, conjugate_steps = working.members[:width], step.l1, 0
        if is_forecast:
            is_linear = problem.loss.kind == LINEAR
            extrapolate(state.trend, step.alpha, is_linear, members, coef, evidence.gradient)
            fill(evidence.error, 0.0)
            strength *= 1.0 if has_norms else 1.0 - _MARGIN
        elif width >= len(room.link_starts) or stored + width > len(genes) or work > _PAUSE_AFTER:
            return PAUSED
        else:
            hessian, restricted, point = _restrict(problem, penalty, state, fixed, room, step)
            terms, dual = fixed.sources[: len(restricted.norms.weights)], fixed.multipliers.dual
            load_duals(penalty.norms, duals, terms, position, evidence.gradient, dual)
            system = System(room.factor, position, room.places[0], room.places[1])
            tolerance = math.inf if step.kind == CHECK else step.margin * step.tol * step.unit
            step.loss, conjugate_steps = minimize(
                hessian, room.gram, system, restricted, point, tolerance, room.scratch
            )
            store_duals(penalty.norms, duals, terms, position, dual)
            _update_gradient(problem, penalty, state, fixed, point, step)
            work += row_count * (len(coef) / 4 + width * (20 + conjugate_steps))

        kkt = certify(
            penalty,
            duals,
            evidence,
            members,
            position,
            step,
            strength,
            problem.mean_curvature,
            fixed.queue,
            room.scratch,
        )
        if is_forecast:
            count_idle(working, coef, evidence.shortage)
        is_done = step.kind == CHECK or (kkt <= step.tol and has_norms)
        threshold = 0.5 * step.tol if has_norms and not progress.futile_rounds else 0.0
        has_grown = not is_done and admit_short(
            working, penalty.norms, duals, evidence.shortage, threshold, listed
        )
        if is_forecast:
            continue
        if is_done or (kkt <= step.tol and not has_grown):
            for gene in range(len(coef)):
                if coef[gene] != 0.0:
                    genes[stored], values[stored], stored = gene, coef[gene], stored + 1
            step.kkt, step.end = kkt, stored
            if step.kind == FOLLOW:
                _remember_solution(penalty, state, step)
            progress.step, progress.is_begun = progress.step + 1, 0
            if step.loss <= least_loss:
                return FINISHED
        elif not has_grown:
            progress.futile_rounds = 1 if kkt < 0.5 * progress.best else progress.futile_rounds + 1
            progress.best = kkt if kkt < progress.best else progress.best
            step.margin *= 0.3 if has_norms else 1.0
            if progress.futile_rounds > _MAX_FUTILE_ROUNDS:
                return STUCK
        could_have_gram = not len(room.gram.matrix) and len(room.columns) and width < MAX_GRAM_WIDTH
        if could_have_gram and conjugate_steps > 300 + width * width / (4 * row_count):
            return ILL_CONDITIONED
    return FINISHED


@subroutine
def _restrict(
    problem: Problem, penalty: PenaltyArrays, state: State, fixed: Fixed, room: Room, step: Record
) -> tuple[Hessian, Restricted, Iterate]:
    """The problem on the members, as views of the workspace."""
    working, width = state.working, state.working.counts.count
    members, rows, kept = working.members[:width], room.by_member, fixed.norms
    if len(room.columns):
        loaded, working.counts.loaded = working.counts.loaded, width
        gather(problem.lines, problem.scaled, members[loaded:], room.columns[loaded:])
    point = Iterate(rows[0, :width], rows[1, :width], state.eta)
    l1, ridge, variance, curvature = rows[2], rows[3], rows[4], rows[5]
    for j in range(width):
        gene = members[j]
        point.coef[j], variance[j] = state.evidence.coef[gene], problem.variance[gene]
        l1[j], ridge[j] = step.l1 * penalty.l1[gene], step.l2 * penalty.quadratic.diagonal[gene]
        curvature[j] = problem.curvature * variance[j] + ridge[j]
    incidence, position = state.duals.incidence, working.position
    count = restrict_norms(
        penalty.norms, incidence, step.l1, members, position, l1, kept, fixed.sources
    )
    starts, weights = kept.starts[: count + 1], kept.weights[:count]
    norms = Norms(starts, kept.genes, kept.scales, weights, kept.radii, kept.dual_order)
    coupling = Coupling(
        rows[6],
        room.link_starts,
        fixed.link_columns,
        fixed.link_values,
        starts,
        kept.genes,
        fixed.term_vectors,
    )
    restrict_links(penalty.quadratic, step.l2, members, position, coupling)
    block = Block(members, room.columns[:width], problem.scaled)
    hessian = Hessian(
        room.gram.matrix,
        rows[7, :width],
        coupling,
        problem.loss,
        fixed.derivatives,
        block,
        fixed.by_row,
    )
    return hessian, Restricted(l1, ridge, norms, fixed.multipliers, variance, curvature), point


@subroutine
def _update_gradient(
    problem: Problem,
    penalty: PenaltyArrays,
    state: State,
    fixed: Fixed,
    point: Iterate,
    step: Record,
) -> None:
    """Take over the members' coefficients and gradient, and estimate the gradient of the rest."""
    evidence, members = state.evidence, state.working.members[: len(point.coef)]
    gradient, error = evidence.gradient, evidence.error
    for j in range(len(members)):
        evidence.coef[members[j]] = point.coef[j]
    fill(gradient, 0.0)
    add_quadratic_gradient(penalty.quadratic, step.l2, members, evidence.coef, gradient)
    if len(state.screen.deviation):
        # A linked gene that gave its spare cover to a neighbour is thereby near, and is read.
        for j in range(len(gradient)):
            error[j] = _NEAR * step.l1 * (penalty.l1[j] + state.duals.cover[j]) - abs(gradient[j])
        for gene in members:
            error[gene] = math.inf
        estimate_gradient(
            state.screen,
            problem.scaled,
            problem.loss.weight,
            fixed.derivatives.gradient,
            evidence.loss_gradient,
            error,
            fixed.queue.genes[0],
            fixed.by_row[0],
            evidence.shortage,
        )
    else:
        fill(evidence.loss_gradient, 0.0)
    for j in range(len(members)):
        evidence.loss_gradient[members[j]], error[members[j]] = point.loss_gradient[j], 0.0
    for j in range(len(gradient)):
        gradient[j] += evidence.loss_gradient[j]


@subroutine
def _remember_solution(penalty: PenaltyArrays, state: State, step: Record) -> None:
    """The trend follows the smooth gradient, so the live terms' part comes out again."""
    evidence, members = state.evidence, state.working.members[: state.working.counts.count]
    smooth = evidence.gradient
    if len(state.duals.values):
        smooth = evidence.shortage
        for j in range(len(smooth)):
            smooth[j] = evidence.loss_gradient[j]
        add_quadratic_gradient(penalty.quadratic, step.l2, members, evidence.coef, smooth)
    remember(state.trend, step.alpha, evidence.coef, smooth)
