"""The Newton subproblem on w columns: minimize a convex quadratic plus sum_j l1[j] |x_j|.

Throughout, `gradient` is the quadratic's gradient at x, and both are updated in place.
"""

import math

import numpy as np

from netpen.compiled import subroutine
from netpen.solvers.hessian import Hessian, multiply
from netpen.typing import Floats, Indices

_MAX_ROUNDS = 60
_MAX_CONJUGATE_STEPS = 300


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
    hessian: Hessian, x: Floats, gradient: Floats, l1: Floats, tolerance: float
) -> int:
    """Coordinate descent while it is quick, then linear solves on the current signs.

    Returns the number of conjugate gradient steps, which tells how hard the system was.
    """
    width = len(x)
    residual, direction, free = np.empty(width), np.empty(width), np.empty(width, np.int64)
    steps = 0
    for _ in range(_MAX_ROUNDS):
        if len(hessian.matrix):
            violation = _coordinate_descent(hessian.matrix, x, gradient, l1, tolerance)
        else:
            violation = worst_violation(x, gradient, l1)
        if violation <= tolerance:
            break
        count = 0
        for j in range(width):
            residual[j] = -least_subgradient(x[j], gradient[j], l1[j])
            direction[j] = 0.0
            if x[j] != 0.0 or residual[j] != 0.0:
                free[count] = j
                count += 1
        if len(hessian.matrix):
            _solve_by_cholesky(hessian.matrix, free[:count], residual, direction)
        else:
            # Signs may yet change, so an early round is not worth solving closely.
            goal = 0.7 * tolerance if tolerance > 0.05 * violation else 0.035 * violation
            steps += _solve_by_conjugate_gradients(hessian, free[:count], residual, goal, direction)
        if not _step_within_signs(hessian, x, gradient, l1, direction):
            break
        if steps > 4 * _MAX_CONJUGATE_STEPS or worst_violation(x, gradient, l1) <= tolerance:
            break
    return steps


@subroutine
def _coordinate_descent(
    matrix: Floats, x: Floats, gradient: Floats, l1: Floats, tolerance: float
) -> float:
    """Sweeps of Sun's update (2.8), until a factorization would be the quicker way to finish."""
    budget = 8 + len(x) // 12
    violation = earlier = math.inf
    for sweep in range(budget):
        for j in range(len(x)):
            curvature = matrix[j, j]
            if not curvature > 0.0:
                continue
            pull = curvature * x[j] - gradient[j]
            new = math.copysign(abs(pull) - l1[j], pull) / curvature if abs(pull) > l1[j] else 0.0
            change = new - x[j]
            if change != 0.0:
                x[j] = new
                for k in range(len(x)):
                    gradient[k] += change * matrix[j, k]
        violation = worst_violation(x, gradient, l1)
        if violation <= tolerance:
            break
        if sweep % 2 == 1:
            if violation * (violation / earlier) ** (0.5 * (budget - sweep)) > tolerance:
                break
            earlier = violation
    return violation


@subroutine
def _solve_by_cholesky(matrix: Floats, free: Indices, residual: Floats, direction: Floats) -> None:
    """direction[free] = matrix[free, free]^-1 residual[free].

    A little is added to the diagonal. Where the system is singular, the direction then runs far
    along its null space, and the step that follows drops a column.
    """
    count = len(free)
    factor, solution = np.empty((count, count)), np.empty(count)
    for i in range(count):
        solution[i] = residual[free[i]]
        for k in range(count):
            factor[i, k] = matrix[free[i], free[k]]
    jitter = 1e-13
    while True:
        for i in range(count):
            factor[i, i] = abs(factor[i, i]) * (1.0 + jitter) + 1e-150
        try:
            factor = np.linalg.cholesky(factor)
            break
        except Exception:
            jitter *= 1000.0
        if jitter > 1e6:
            return
    for i in range(count):
        total = solution[i]
        for k in range(i):
            total -= factor[i, k] * solution[k]
        solution[i] = total / factor[i, i]
    for i in range(count - 1, -1, -1):
        value = solution[i] / factor[i, i]
        direction[free[i]] = value
        for k in range(i):
            solution[k] -= value * factor[i, k]


@subroutine
def _solve_by_conjugate_gradients(
    hessian: Hessian, free: Indices, residual: Floats, goal: float, direction: Floats
) -> int:
    """The same system from Hessian products, preconditioned by the diagonal."""
    search, curved = np.zeros(len(residual)), np.empty(len(residual))
    previous = math.inf
    for step in range(_MAX_CONJUGATE_STEPS):
        energy, largest = 0.0, 0.0
        for j in free:
            energy += residual[j] * residual[j] / hessian.diagonal[j]
            largest = abs(residual[j]) if abs(residual[j]) > largest else largest
        if largest <= goal:
            return step
        for j in free:
            search[j] = residual[j] / hessian.diagonal[j] + energy / previous * search[j]
        multiply(hessian, search, curved)
        curvature = 0.0
        for j in free:
            # As in the Cholesky solve, a singular system gets a little curvature.
            curved[j] += 1e-10 * hessian.diagonal[j] * search[j]
            curvature += search[j] * curved[j]
        if not curvature > 0.0:
            return step
        for j in free:
            direction[j] += energy / curvature * search[j]
            residual[j] -= energy / curvature * curved[j]
        previous = energy
    return _MAX_CONJUGATE_STEPS


@subroutine
def _step_within_signs(
    hessian: Hessian, x: Floats, gradient: Floats, l1: Floats, direction: Floats
) -> bool:
    """Move along `direction`, stopping at 0 each coordinate that would change sign."""
    first_crossing = 1.0
    for j in range(len(x)):
        if l1[j] > 0.0 and x[j] == 0.0 and direction[j] * gradient[j] > 0.0:
            direction[j] = 0.0
        elif l1[j] > 0.0 and x[j] * (x[j] + first_crossing * direction[j]) < 0.0:
            first_crossing = -x[j] / direction[j] * (1.0 + 1e-14)
    move, curved = np.empty(len(x)), np.empty(len(x))
    length = 1.0
    for attempt in range(30):
        change = 0.0
        for j in range(len(x)):
            move[j] = length * direction[j]
            if l1[j] > 0.0 and x[j] * (x[j] + move[j]) < 0.0:
                move[j] = -x[j]
            side = x[j] if x[j] != 0.0 else move[j]
            change += move[j] * (gradient[j] + math.copysign(l1[j], side))
        multiply(hessian, move, curved)
        for j in range(len(x)):
            change += 0.5 * move[j] * curved[j]
        if change < 0.0:
            for j in range(len(x)):
                x[j] += move[j]
                gradient[j] += curved[j]
            return True
        skip_to_crossing = length > first_crossing and (
            attempt >= 5 or 0.4 * length < first_crossing
        )
        length = first_crossing if skip_to_crossing else 0.4 * length
    return False
