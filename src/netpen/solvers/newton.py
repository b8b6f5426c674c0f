"""Proximal Newton on a working set of w columns, for every family and penalty."""

import math
from typing import NamedTuple

from netpen.compiled import subroutine
from netpen.families.arrays import LINEAR
from netpen.families.kernels import evaluate
from netpen.solvers.block import times, transpose_times
from netpen.solvers.envelope import (
    Multipliers,
    add_envelopes,
    dual_gaps,
    move_anchors,
    start_multipliers,
)
from netpen.solvers.hessian import (
    Coupling,
    Gram,
    Hessian,
    add_links,
    add_symmetric,
    fill_gram,
    set_diagonal,
)
from netpen.solvers.linear_system import System
from netpen.solvers.problem import Norms
from netpen.solvers.rounding import has_doubtful, round_off
from netpen.solvers.subproblem import solve_subproblem, worst_violation
from netpen.typing import Floats

SCRATCH_ROWS = 9
_MAX_ITERATIONS = 150
_MAX_TRIALS = 50
# The share of its usual curvature that the Hessian gives a column at least. In a singular system
# the step then runs far along the null space and drops a column; under separation it stays finite.
_DAMPING = 1e-12
_STALE = 0.2  # the share of the gradient's change that a kept Hessian may miss


class Restricted(NamedTuple):
    """The penalty on the working set, strengths included, with all other coefficients at 0."""

    l1: Floats
    ridge: Floats  # the diagonal of Q; its other entries are the links of the Hessian's coupling
    norms: Norms
    multipliers: Multipliers
    variance: Floats
    curvature: Floats  # about the diagonal of the Hessian without the norm terms


class Iterate(NamedTuple):
    coef: Floats  # w
    loss_gradient: Floats  # w
    eta: Floats  # n


@subroutine
def minimize(
    hessian: Hessian,
    gram: Gram,
    system: System,
    penalty: Restricted,
    point: Iterate,
    tolerance: float,
    scratch: Floats,
) -> tuple[float, int]:
    """Improve point.coef and the duals in place, until optimal or out of progress.

    Fills in the rest of the point, and the loss's derivatives in hessian.at. Returns the loss and
    the number of conjugate gradient steps. At an infinite tolerance it only evaluates the point.
    """
    loss, block, coef, norms = hessian.loss, hessian.block, point.coef, penalty.norms
    width, has_norms, has_gram = len(coef), len(norms.weights) > 0, len(gram.matrix) > 0
    gradient, origin = scratch[0, :width], scratch[1, :width]
    move, change, spare = scratch[2, :width], scratch[3, :width], scratch[4:]
    loss_value = _evaluate_at(hessian, point)
    if tolerance == math.inf:
        return loss_value, 0
    start_multipliers(norms, penalty.multipliers, penalty.curvature, move)
    smooth = _smooth_penalty(penalty, hessian.coupling, coef, gradient, spare)
    conjugate_steps, speck = 0, tolerance
    for _ in range(_MAX_ITERATIONS):
        for j in range(width):
            gradient[j] += point.loss_gradient[j]
        violation = worst_violation(coef, gradient, penalty.l1)
        gap = dual_gaps(norms, penalty.multipliers, penalty.curvature)
        if violation <= tolerance and gap <= 0.4 * tolerance:
            if tolerance < speck or not has_doubtful(norms, coef, penalty.curvature, speck):
                break
            tolerance *= 0.02
        if violation <= tolerance or violation <= 2.0 * gap:
            move_anchors(norms, penalty.multipliers, 0.04 * tolerance)
            smooth = _smooth_penalty(penalty, hessian.coupling, coef, gradient, spare)
            continue

        if has_gram:
            if gram.counts.filled == 0:
                evaluate(loss, point.eta, gram.at)
            fill_gram(loss, block.dense, gram)
        set_diagonal(hessian, penalty.variance)
        for j in range(width):
            origin[j], move[j], change[j] = coef[j], gradient[j], point.loss_gradient[j]
        forcing = 0.2 if has_norms else 0.0 if loss.kind == LINEAR else 0.03
        goal = 0.7 * tolerance + forcing * violation
        goal = goal if goal < 0.9 * violation else 0.9 * violation
        conjugate_steps += solve_subproblem(hessian, system, coef, move, penalty.l1, goal, spare)

        length, loss_value, smooth = _search_line(
            hessian, penalty, point, loss_value + smooth, origin, move, gradient, spare
        )
        transpose_times(block, hessian.at.gradient, point.loss_gradient)
        if length == 0.0:
            gram.counts.filled = 0
            break
        if has_gram and loss.kind != LINEAR:
            for j in range(width):
                move[j], change[j] = length * move[j], change[j] - point.loss_gradient[j]
            if _mispredicts(gram.matrix, move, change):
                gram.counts.filled = 0

    if has_norms and round_off(norms, penalty.multipliers, coef, penalty.curvature, speck):
        loss_value = _evaluate_at(hessian, point)
    return loss_value, conjugate_steps


@subroutine
def _evaluate_at(hessian: Hessian, point: Iterate) -> float:
    times(hessian.block, point.coef, point.eta)
    for i in range(len(point.eta)):
        point.eta[i] += hessian.loss.offset[i]
    value = evaluate(hessian.loss, point.eta, hessian.at)
    transpose_times(hessian.block, hessian.at.gradient, point.loss_gradient)
    return value


@subroutine
def _smooth_penalty(
    penalty: Restricted, coupling: Coupling, coef: Floats, gradient: Floats, scratch: Floats
) -> float:
    """The value of the quadratic and the envelopes. Sets their gradient and Hessian."""
    for j in range(len(coef)):
        gradient[j] = penalty.ridge[j] * coef[j]
        coupling.diagonal[j] = penalty.ridge[j] + _DAMPING * penalty.curvature[j]
    add_links(coupling, coef, gradient)
    value = 0.0
    for j in range(len(coef)):
        value += 0.5 * coef[j] * gradient[j]
    norms, multipliers = penalty.norms, penalty.multipliers
    return value + add_envelopes(norms, multipliers, coef, gradient, coupling, scratch)


@subroutine
def _search_line(
    hessian: Hessian,
    penalty: Restricted,
    point: Iterate,
    start: float,
    origin: Floats,
    move: Floats,
    gradient: Floats,
    scratch: Floats,
) -> tuple[float, float, float]:
    """Step from `origin` towards point.coef. Returns the length, the loss and the smooth penalty.

    A step that overshoots is cut back to where the slope vanishes. With norm terms that is on
    the kink that stopped it, which the next Hessian then holds. `gradient` enters as the smooth
    part's at the origin, and leaves as the smooth penalty's.
    """
    coef, eta, l1 = point.coef, point.eta, penalty.l1
    eta_origin, eta_move = hessian.by_row[0], hessian.by_row[1]
    # Near the optimum, a real decrease is smaller than the objective's rounding error.
    promised, rounding = 0.0, 1e-13 * (abs(start) + (0.0 if hessian.loss.kind == LINEAR else 1.0))
    for j in range(len(coef)):
        move[j], rounding = coef[j] - origin[j], rounding + 1e-15 * penalty.ridge[j] * coef[j] ** 2
        promised += gradient[j] * move[j] + l1[j] * (abs(coef[j]) - abs(origin[j]))
    times(hessian.block, move, eta_move)
    for i in range(len(eta)):
        eta_origin[i] = eta[i]
    low, high, low_slope, high_slope = 0.0, 1.0, promised, 0.0
    length, loss_value, smooth = 1.0, 0.0, 0.0
    for trial in range(_MAX_TRIALS + 1):
        for i in range(len(eta)):
            eta[i] = eta_origin[i] + length * eta_move[i] if length else eta_origin[i]
        for j in range(len(coef)):
            coef[j] = origin[j] + length * move[j] if length else origin[j]
        loss_value = evaluate(hessian.loss, eta, hessian.at)
        smooth = _smooth_penalty(penalty, hessian.coupling, coef, gradient, scratch)
        excess, slope = loss_value + smooth - start, 0.0
        for i in range(len(eta)):
            slope += hessian.at.gradient[i] * eta_move[i]
        for j in range(len(coef)):
            excess += l1[j] * (abs(coef[j]) - abs(origin[j]))
            slope += move[j] * (gradient[j] + math.copysign(l1[j], coef[j] or origin[j]))
        is_lower = excess <= 1e-4 * length * promised + rounding
        if trial == _MAX_TRIALS or (is_lower and (not 0 < trial < 10 or slope > 0.5 * promised)):
            break
        if is_lower:
            low, low_slope = length, slope
        else:
            high, high_slope = length, slope
        share = low_slope / (low_slope - high_slope)
        share = 0.5 if not share < 0.9 else 0.15 if share < 0.15 else share
        length = low if trial == _MAX_TRIALS - 1 else low + share * (high - low)
    return length, loss_value, smooth


@subroutine
def _mispredicts(gram: Floats, move: Floats, decrease: Floats) -> bool:
    """Whether the kept Hessian missed the gradient's `decrease` (overwritten) over a move."""
    change, miss = 0.0, 0.0
    for j in range(len(move)):
        change += decrease[j] ** 2
    add_symmetric(gram, move, decrease)
    for j in range(len(move)):
        miss += decrease[j] ** 2
    return miss > _STALE**2 * change
