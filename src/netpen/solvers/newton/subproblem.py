"""The Newton subproblem on w columns: minimize a convex quadratic plus sum_j l1[j] |x_j|.

Throughout, `gradient` is the quadratic's gradient at x, and both are updated in place.
"""

import math
from typing import NamedTuple

from netpen.compiled import subroutine
from netpen.solvers.newton.hessian import Hessian, multiply
from netpen.solvers.newton.linear_system import MAX_STEPS, System, solve_system
from netpen.typing import Floats

_MAX_ROUNDS = 60
_MAX_SWEEPS = 6


class SubproblemSpace(NamedTuple):
    """Each array has room for the members."""

    system: System
    residual: Floats
    direction: Floats
    move: Floats  # the part of the direction that keeps to the signs
    curved: Floats  # the Hessian times `move`


@subroutine
def least_subgradient(x: float, gradient: float, l1: float) -> float:
    """The subgradient nearest to 0 of one coordinate (Sun, Lemma A.1)."""
    if x > 0.0 or (x == 0.0 and gradient < -l1):
        return gradient + l1
    if x < 0.0 or gradient > l1:
        return gradient - l1
    return 0.0


@subroutine
def worst_violation(x: Floats, gradient: Floats, l1: Floats) -> float:
    worst = 0.0
    for j in range(len(x)):
        violation = abs(least_subgradient(x[j], gradient[j], l1[j]))
        if violation > worst:
            worst = violation
    return worst


@subroutine
def solve_subproblem(
    hessian: Hessian,
    space: SubproblemSpace,
    x: Floats,
    gradient: Floats,
    l1: Floats,
    tolerance: float,
) -> int:
    """Coordinate descent while it is quick, then linear solves on the current signs.

    Returns the number of conjugate gradient steps, which tells how hard the system was.
    """
    system, residual, direction = space.system, space.residual[: len(x)], space.direction[: len(x)]
    has_gram, steps = len(hessian.gram) > 0, 0
    violation = worst_violation(x, gradient, l1)
    for _ in range(_MAX_ROUNDS):
        # Norm terms tie genes together so stiffly that none can move alone.
        if has_gram and len(hessian.coupling.term_starts) == 1:
            violation = _coordinate_descent(hessian, x, gradient, l1, violation, tolerance)
            if violation <= tolerance:
                break
        count = 0
        for j in range(len(x)):
            residual[j], system.row_of[j] = -least_subgradient(x[j], gradient[j], l1[j]), -1
            if x[j] != 0.0 or residual[j] != 0.0:
                system.free[count], system.row_of[j] = j, count
                count += 1
        # Signs may yet change, so an early round is not worth solving closely.
        goal = 0.7 * tolerance if tolerance > 0.01 * violation else 0.007 * violation
        steps += solve_system(hessian, system, count, residual, goal, direction)
        if not _step_within_signs(hessian, space, x, gradient, l1):
            break
        violation = worst_violation(x, gradient, l1)
        if violation <= tolerance or steps > 4 * MAX_STEPS:
            break
    return steps


@subroutine
def _coordinate_descent(
    hessian: Hessian, x: Floats, gradient: Floats, l1: Floats, violation: float, tolerance: float
) -> float:
    """Sweeps of Sun's update (2.8), for as long as they promise to finish soon."""
    coupling = hessian.coupling
    for sweeps_left in range(_MAX_SWEEPS - 1, -1, -1):
        for j in range(len(x)):
            curvature = hessian.diagonal[j]
            pull = curvature * x[j] - gradient[j]
            new = math.copysign(abs(pull) - l1[j], pull) / curvature if abs(pull) > l1[j] else 0.0
            change, row = new - x[j], hessian.gram[j]
            if change == 0.0:
                continue
            x[j] = new
            for k in range(len(x)):
                gradient[k] += change * row[k]
            gradient[j] += change * coupling.diagonal[j]
            for k in range(coupling.links.starts[j], coupling.links.starts[j + 1]):
                gradient[coupling.links.columns[k]] += change * coupling.links.values[k]
        earlier, violation = violation, worst_violation(x, gradient, l1)
        forecast = violation * (violation / earlier) ** float(sweeps_left)
        if violation <= tolerance or forecast > tolerance:
            break
    return violation


@subroutine
def _step_within_signs(
    hessian: Hessian, space: SubproblemSpace, x: Floats, gradient: Floats, l1: Floats
) -> bool:
    """Move along the direction, stopping at 0 each coordinate that would change sign."""
    direction, move, curved = space.direction, space.move[: len(x)], space.curved[: len(x)]
    first_crossing = 1.0
    for j in range(len(x)):
        if l1[j] > 0.0 and x[j] == 0.0 and direction[j] * gradient[j] > 0.0:
            direction[j] = 0.0
        elif l1[j] > 0.0 and x[j] * (x[j] + first_crossing * direction[j]) < 0.0:
            first_crossing = -x[j] / direction[j] * (1.0 + 1e-14)
    length = 1.0
    for attempt in range(30):
        slope, curvature = 0.0, 0.0
        for j in range(len(x)):
            move[j] = length * direction[j]
            if l1[j] > 0.0 and x[j] * (x[j] + move[j]) < 0.0:
                move[j] = -x[j]
            side = x[j] if x[j] != 0.0 else move[j]
            slope += move[j] * (gradient[j] + math.copysign(l1[j], side))
        multiply(hessian, move, curved)
        for j in range(len(x)):
            curvature += move[j] * curved[j]
        if slope + 0.5 * curvature < 0.0:
            for j in range(len(x)):
                x[j] += move[j]
                gradient[j] += curved[j]
            return True
        if length <= first_crossing and slope < 0.0:
            # Stopping one of two equal columns at 0 can leave a step 1e12 times too long.
            length *= -slope / curvature
        elif length > first_crossing and (attempt >= 5 or 0.4 * length < first_crossing):
            length = first_crossing
        else:
            length *= 0.4
    return False
