"""How far to go along Newton's step."""

import math
from typing import NamedTuple

from netpen.compiled import subroutine
from netpen.families.arrays import LINEAR
from netpen.families.kernels import evaluate
from netpen.solvers.design.block import times, transpose_times
from netpen.solvers.newton.hessian import Hessian
from netpen.solvers.newton.objective import Iterate, Restricted, smooth_penalty
from netpen.typing import Floats

_MAX_TRIALS = 50


class Line(NamedTuple):
    """The step, in the coefficients (room for the members) and in eta (n)."""

    origin: Floats
    move: Floats
    eta_origin: Floats
    eta_move: Floats


@subroutine
def search_line(
    hessian: Hessian, penalty: Restricted, point: Iterate, start: float, line: Line
) -> tuple[float, float, float]:
    """Move the point to the best place on the way from line.origin to point.coef.

    A step that overshoots is cut back to where the slope vanishes. With norm terms that is on
    the kink that stopped it, which the next Hessian then holds. `start` is the smooth part's value
    at the origin. Returns the share of the way, the loss and the smooth penalty.
    """
    coef, eta, gradient, l1 = point.coef, point.eta, point.penalty_gradient, penalty.l1
    origin, move, eta_origin, eta_move = line
    # Near the optimum, a real decrease is smaller than the objective's rounding error.
    promised, rounding = 0.0, 1e-13 * (abs(start) + (0.0 if hessian.loss.kind == LINEAR else 1.0))
    for j in range(len(coef)):
        move[j], rounding = coef[j] - origin[j], rounding + 1e-15 * penalty.ridge[j] * coef[j] ** 2
        promised += (point.loss_gradient[j] + gradient[j]) * move[j]
        promised += l1[j] * (abs(coef[j]) - abs(origin[j]))
    times(hessian.block, move[: len(coef)], eta_move)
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
        smooth = smooth_penalty(penalty, hessian.coupling, point)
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
    transpose_times(hessian.block, hessian.at.gradient, point.loss_gradient)
    return length, loss_value, smooth
