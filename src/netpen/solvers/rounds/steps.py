"""The outer loop: at each penalty strength, grow a working set until all columns are optimal.

A whole path runs in one kernel, so threads hardly ever wait for the GIL. The kernel can pause
between two rounds and go on where it left off.
"""

import math
from typing import Any

from netpen.compiled import Record, lean_kernel, subroutine
from netpen.families.arrays import LINEAR
from netpen.solvers.design.block import fill
from netpen.solvers.newton.minimize import minimize
from netpen.solvers.norms.duals import store_duals
from netpen.solvers.rounds.certificate import add_quadratic_gradient, certify
from netpen.solvers.rounds.forecast import extrapolate, remember
from netpen.solvers.rounds.restriction import restrict
from netpen.solvers.rounds.screen import estimate_gradient
from netpen.solvers.rounds.state import CHECK, FOLLOW, Problem, State
from netpen.solvers.rounds.working_set import admit_required, admit_short, count_idle, drop_needless
from netpen.solvers.rounds.workspace import Workspace, has_room, would_gain_by_gram
from netpen.typing import Floats, Indices

FINISHED, PAUSED, STUCK, ILL_CONDITIONED = range(4)

_MAX_FUTILE_ROUNDS = 8
_PAUSE_AFTER = 2e8  # multiplications, roughly; Ctrl-C is noticed in a pause
_MARGIN = 0.02  # a forecast admits the genes within this share of their threshold
_NEAR = 0.88  # the screen reads the genes that may reach this share, for that forecast's sake


@lean_kernel
def take_steps(
    problem: Problem, state: State, space: Workspace, steps: Any, genes: Indices, values: Floats
) -> int:
    """Go through `steps` from progress.step on, or until one's loss falls to its `least_loss`.

    Each step's nonzero coefficients are appended to `genes` and `values`, up to step.end.
    """
    progress, row_count, stored, work = state.progress, len(state.eta), 0, 0.0
    while progress.step < len(steps):
        step = steps[progress.step]
        if not step.is_begun:
            _begin(problem, state, space, step)
        width = state.working.counts.count
        is_full = stored + width > len(genes) or not has_room(space, state.working)
        if is_full or work > _PAUSE_AFTER:
            return PAUSED

        conjugate_steps = _fit_members(problem, state, space, step)
        _update_gradient(problem, state, space, step)
        step.kkt = certify(problem, state, step, step.l1, space.queue)
        has_grown = _admit_violators(problem, state, step)

        if step.kind == CHECK or (step.kkt <= step.tol and not has_grown):
            stored = step.end = _finish(state, step, genes, values, stored)
            progress.step += 1
            if step.loss <= step.least_loss:
                return FINISHED
        elif not has_grown and not _try_again(state, step):
            return STUCK
        if would_gain_by_gram(space, width, conjugate_steps):
            return ILL_CONDITIONED
        work += row_count * (len(state.genes.coef) / 4 + width * (20 + conjugate_steps))
    return FINISHED


@subroutine
def _begin(problem: Problem, state: State, space: Workspace, step: Record) -> None:
    """Choose the step's first working set. On a path, the forecast says which genes will enter."""
    genes, working = state.genes, state.working
    step.is_begun, step.best = 1, math.inf
    drop_needless(working, genes.coef, space.columns, space.newton.gram)
    admit_required(working, genes.coef)
    if step.kind != FOLLOW or state.trend.alphas.last == 0.0:
        return
    members, is_linear = working.members[: working.counts.count], problem.loss.kind == LINEAR
    extrapolate(state.trend, step.alpha, is_linear, members, genes.coef, genes.gradient)
    fill(genes.error, 0.0)
    strength = step.l1 if len(state.duals.values) else step.l1 * (1.0 - _MARGIN)
    step.kkt = certify(problem, state, step, strength, space.queue)
    count_idle(working, genes.coef, genes.shortage)
    _admit_violators(problem, state, step)


@subroutine
def _fit_members(problem: Problem, state: State, space: Workspace, step: Record) -> int:
    """Solve the problem on the working set. Returns the number of conjugate gradient steps."""
    genes, working = state.genes, state.working
    hessian, restricted, point = restrict(problem, state, space, step)
    tolerance = math.inf if step.kind == CHECK else step.margin * step.tol * step.unit
    step.loss, conjugate_steps = minimize(hessian, restricted, point, tolerance, space.newton)
    terms, duals = space.sources[: len(restricted.norms.weights)], space.multipliers.dual
    store_duals(problem.penalty.norms, state.duals, terms, working.position, duals)
    for j in range(len(point.coef)):
        genes.coef[working.members[j]] = point.coef[j]
    return conjugate_steps


@subroutine
def _update_gradient(problem: Problem, state: State, space: Workspace, step: Record) -> None:
    """The quadratic's gradient, plus the loss's: exact on the members, screened on the others."""
    genes, members = state.genes, state.working.members[: state.working.counts.count]
    penalty, screen, gradient = problem.penalty, problem.screen, genes.gradient
    fill(gradient, 0.0)
    add_quadratic_gradient(penalty.quadratic, step.l2, members, genes.coef, gradient)
    if len(screen.thresholds):
        # A linked gene that gave its spare cover to a neighbour is thereby near, and is read.
        for j in range(len(screen.thresholds)):
            cover = step.l1 * (penalty.l1[j] + state.duals.cover[j])
            is_member = state.working.position[j] >= 0
            screen.thresholds[j] = math.inf if is_member else _NEAR * cover - abs(gradient[j])
        weight, residual = problem.loss.weight, state.at.gradient
        estimate_gradient(
            screen, problem.scaled, weight, residual, genes.loss_gradient, genes.error
        )
    else:
        fill(genes.loss_gradient, 0.0)
    for j in range(len(members)):
        genes.loss_gradient[members[j]] = space.by_member.loss_gradient[j]
        genes.error[members[j]] = 0.0
    for j in range(len(gradient)):
        gradient[j] += genes.loss_gradient[j]


@subroutine
def _admit_violators(problem: Problem, state: State, step: Record) -> bool:
    """False if no gene joins.

    With norm terms, a barely short gene waits for a futile round. After two, the barely covered
    join too: they may hold budget that a member needs, which Newton's method settles.
    """
    has_norms = len(state.duals.values) > 0
    if step.kind == CHECK or (has_norms and step.kkt <= step.tol):
        return False
    threshold = 0.1 * step.tol * (1 - step.futile_rounds) if has_norms else 0.0
    return admit_short(
        state.working, problem.penalty.norms, state.duals, state.genes.shortage, threshold
    )


@subroutine
def _finish(state: State, step: Record, genes: Indices, values: Floats, stored: int) -> int:
    """Append the nonzero coefficients to the `stored` ones. Returns the total."""
    coef = state.genes.coef
    for gene in range(len(coef)):
        if coef[gene] != 0.0:
            genes[stored], values[stored], stored = gene, coef[gene], stored + 1
    if step.kind == FOLLOW:
        remember(state.trend, step.alpha, coef, state.genes.gradient)
    return stored


@subroutine
def _try_again(state: State, step: Record) -> bool:
    """After a round that neither converged nor found a gene. False once those gain nothing."""
    step.futile_rounds = 1 if step.kkt < 0.5 * step.best else step.futile_rounds + 1
    step.best = step.kkt if step.kkt < step.best else step.best
    step.margin *= 0.3 if len(state.duals.values) else 1.0
    return step.futile_rounds <= _MAX_FUTILE_ROUNDS
