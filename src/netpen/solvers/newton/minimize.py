"""Proximal Newton on a working set of w columns, for every family and penalty."""

import math
from typing import NamedTuple

import numpy as np

from netpen.compiled import aligned_rows, subroutine
from netpen.families.arrays import LINEAR
from netpen.families.kernels import evaluate
from netpen.solvers.design.block import fill
from netpen.solvers.newton.fading import look_ahead, reweigh
from netpen.solvers.newton.hessian import Gram, Hessian, add_symmetric, fill_gram, set_diagonal
from netpen.solvers.newton.line_search import Line, search_line
from netpen.solvers.newton.linear_system import System
from netpen.solvers.newton.objective import Iterate, Restricted, loss_at, smooth_penalty
from netpen.solvers.newton.subproblem import SubproblemSpace, solve_subproblem, worst_violation
from netpen.solvers.norms.envelope import dual_gaps, move_anchors, start_multipliers
from netpen.solvers.norms.rounding import has_doubtful, round_off
from netpen.typing import Floats

_MAX_ITERATIONS = 150
_MAX_ROUNDINGS = 6
_STALE = 0.3  # the share of the gradient's change that a kept Hessian may miss


class NewtonSpace(NamedTuple):
    """Each array has room for the members."""

    gram: Gram
    subproblem: SubproblemSpace
    line: Line
    gradient: Floats  # of the smooth part, at the point; then of its model, at the proposal
    earlier_loss_gradient: Floats
    predicted: Floats  # the Gram matrix times the last move


def empty_newton_space(gram: Gram, system: System, row_count: int) -> NewtonSpace:
    room = len(system.free)
    origin, move = aligned_rows(2, room)
    line = Line(origin, move, np.empty(row_count), np.empty(row_count))
    subproblem = SubproblemSpace(system, *aligned_rows(4, room))
    return NewtonSpace(gram, subproblem, line, *aligned_rows(3, room))


@subroutine
def minimize(
    hessian: Hessian, penalty: Restricted, point: Iterate, tolerance: float, space: NewtonSpace
) -> tuple[float, int]:
    """Improve point.coef and the duals in place, until optimal or out of progress.

    Fills in the rest of the point, and the loss's derivatives in hessian.at. Returns the loss and
    the number of conjugate gradient steps. At an infinite tolerance it only evaluates the point.
    """
    coef, norms, multipliers = point.coef, penalty.norms, penalty.multipliers
    gradient, has_norms = space.gradient[: len(coef)], len(norms.weights) > 0
    loss = loss_at(hessian, point)
    if tolerance == math.inf:
        return loss, 0
    start_multipliers(norms, multipliers, penalty.curvature)
    smooth = smooth_penalty(penalty, hessian.coupling, point)
    is_concave = penalty.fading.fade.concavity < math.inf
    forcing = 0.2 if has_norms or is_concave else 0.0 if hessian.loss.kind == LINEAR else 0.03
    conjugate_steps, streak, speck = 0, -1, tolerance
    for _ in range(_MAX_ITERATIONS):
        for j in range(len(coef)):
            gradient[j] = point.loss_gradient[j] + point.penalty_gradient[j]
        if is_concave:
            reweigh(penalty.fading, coef, penalty.l1)
        violation = worst_violation(coef, gradient, penalty.l1)
        gap = dual_gaps(norms, multipliers, penalty.curvature)
        if violation <= tolerance and gap <= 0.4 * tolerance:
            if tolerance < speck or not has_doubtful(norms, coef, penalty.curvature, speck):
                break
            tolerance *= 0.02
        if violation <= tolerance or violation <= 4.0 * gap:
            move_anchors(norms, multipliers, 0.04 * tolerance)
            smooth = smooth_penalty(penalty, hessian.coupling, point)
            continue

        if is_concave:
            streak = look_ahead(penalty.fading, coef, space.line.origin, streak, penalty.l1)
        _update_hessian(hessian, space.gram, point.eta, penalty.variance)
        _remember_point(point, space)
        goal = 0.7 * tolerance + forcing * violation
        goal = goal if goal < 0.9 * violation else 0.9 * violation
        conjugate_steps += solve_subproblem(
            hessian, space.subproblem, coef, gradient, penalty.l1, goal
        )
        length, loss, smooth = search_line(hessian, penalty, point, loss + smooth, space.line)
        if length == 0.0 or (hessian.loss.kind != LINEAR and _mispredicts(space, point, length)):
            space.gram.counts.filled = 0
        if length == 0.0:
            break

    if has_norms:
        loss = _round_gently(hessian, penalty, point, space, speck)
    return loss, conjugate_steps


@subroutine
def _remember_point(point: Iterate, space: NewtonSpace) -> None:
    for j in range(len(point.coef)):
        space.line.origin[j], space.earlier_loss_gradient[j] = point.coef[j], point.loss_gradient[j]


@subroutine
def _round_gently(
    hessian: Hessian, penalty: Restricted, point: Iterate, space: NewtonSpace, speck: float
) -> float:
    """Round off, and return the loss. Specks on correlated genes add up; then only finer go."""
    coef, limit = point.coef, 2.0 * speck
    _remember_point(point, space)
    for attempt in range(_MAX_ROUNDINGS):
        round_off(penalty.norms, penalty.multipliers, coef, penalty.curvature, speck)
        loss, shift = loss_at(hessian, point), 0.0
        for j in range(len(coef)):
            change = abs(point.loss_gradient[j] - space.earlier_loss_gradient[j])
            shift = change if change > shift else shift
        if shift <= limit or attempt == _MAX_ROUNDINGS - 1:
            break
        speck *= 0.3
        for j in range(len(coef)):
            coef[j] = space.line.origin[j]
    return loss


@subroutine
def _update_hessian(hessian: Hessian, gram: Gram, eta: Floats, variance: Floats) -> None:
    if len(gram.matrix):
        if gram.counts.filled == 0:
            evaluate(hessian.loss, eta, gram.at)
        fill_gram(hessian.loss, hessian.block.dense, gram)
    set_diagonal(hessian, variance)


@subroutine
def _mispredicts(space: NewtonSpace, point: Iterate, length: float) -> bool:
    """Whether a kept Gram matrix missed the change in the loss's gradient over the last move."""
    if not len(space.gram.matrix):
        return False
    width, change, miss = len(point.coef), 0.0, 0.0
    predicted = space.predicted[:width]
    fill(predicted, 0.0)
    add_symmetric(space.gram.matrix, space.line.move[:width], predicted)
    for j in range(width):
        observed = point.loss_gradient[j] - space.earlier_loss_gradient[j]
        change += observed**2
        miss += (observed - length * predicted[j]) ** 2
    return miss > _STALE**2 * change
