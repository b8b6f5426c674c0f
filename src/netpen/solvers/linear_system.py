"""Newton's direction on the free columns, by preconditioned conjugate gradients.

With a Gram matrix the preconditioner is a Cholesky factor. The Hessian changes little from one
system to the next, so the factor is renewed only once its age has cost as much as that would.
Without a Gram matrix the preconditioner is the diagonal.
"""

import math
from typing import NamedTuple

from netpen.compiled import subroutine
from netpen.solvers.block import fill
from netpen.solvers.cholesky import (
    Factor,
    append_row,
    delete_row,
    factorize,
    solve_backward,
    solve_forward,
)
from netpen.solvers.hessian import Hessian, multiply
from netpen.typing import Floats, Indices

MAX_STEPS = 300


class System(NamedTuple):
    factor: Factor
    position: Indices  # p: each gene's place among the members, or -1
    free: Indices  # room
    row_of: Indices  # room: each member's place in `free`, or -1


@subroutine
def solve_system(
    hessian: Hessian,
    system: System,
    count: int,
    residual: Floats,
    goal: float,
    direction: Floats,
    scratch: Floats,
) -> int:
    """direction = Hessian^-1 residual on the first `count` of system.free, to within `goal`.

    Returns the number of steps. `free` may be reordered, and the residual is overwritten.
    """
    width, factor, free = len(residual), system.factor, system.free[:count]
    search, curved, solved = scratch[0, :width], scratch[1, :width], scratch[2, :count]
    has_factor = len(hessian.gram) > 0
    is_usable = has_factor and _update_factor(hessian, system, free, scratch)
    fill(search, 0.0)
    fill(direction, 0.0)
    previous, is_new = math.inf, False
    for step in range(MAX_STEPS):
        largest = 0.0
        for i in range(count):
            solved[i] = residual[free[i]]
            largest = abs(solved[i]) if abs(solved[i]) > largest else largest
        if largest <= goal:
            return step
        if has_factor:
            factor.counts.wasted += step > 0
            if not is_new and (not is_usable or factor.counts.wasted > 12 + count // 60):
                if not _renew_factor(hessian, system, free):
                    return step
                previous, is_new = math.inf, True
            for i in range(count):
                solved[i] *= factor.scales[i]
            solve_forward(factor.lower, solved)
            solve_backward(factor.lower, solved)
        energy = 0.0
        for i in range(count):
            solved[i] *= factor.scales[i] if has_factor else 1.0 / hessian.diagonal[free[i]]
            energy += solved[i] * residual[free[i]]
        for i in range(count):
            search[free[i]] = solved[i] + energy / previous * search[free[i]]
        multiply(hessian, search, curved)
        curvature = 0.0
        for j in range(width):
            curvature += search[j] * curved[j]
        if not curvature > 0.0:
            return step
        for j in range(width):
            direction[j] += energy / curvature * search[j]
            residual[j] -= energy / curvature * curved[j]
        previous = energy
    return MAX_STEPS


@subroutine
def _renew_factor(hessian: Hessian, system: System, free: Indices) -> bool:
    factor = system.factor
    for i in range(len(free)):
        system.row_of[free[i]], factor.genes[i] = i, hessian.block.members[free[i]]
        factor.scales[i] = 1.0 / math.sqrt(hessian.diagonal[free[i]])
    is_done = factorize(
        hessian.gram, hessian.coupling, free, system.row_of, factor.scales, factor.lower
    )
    factor.counts.count, factor.counts.wasted = len(free) * is_done, 0
    return is_done


@subroutine
def _update_factor(hessian: Hessian, system: System, free: Indices, scratch: Floats) -> bool:
    """Delete and append rows until the factor is on `free`, which is put in its order.

    False if a new factor is needed, or cheaper.
    """
    factor, row_of, position = system.factor, system.row_of, system.position
    size, kept = factor.counts.count, 0
    for i in range(size):
        j = position[factor.genes[i]]
        kept += j >= 0 and row_of[j] >= 0
    if size + len(free) - 2 * kept > 3 + len(free) // 12:
        return False
    for i in range(size - 1, -1, -1):
        j = position[factor.genes[i]]
        if j < 0 or row_of[j] < 0:
            delete_row(factor.lower, size, i, scratch[0], scratch[1])
            size -= 1
            for k in range(i, size):
                factor.genes[k], factor.scales[k] = factor.genes[k + 1], factor.scales[k + 1]
    for i in range(size):
        j = position[factor.genes[i]]
        place, displaced = row_of[j], free[i]
        free[i], free[place], row_of[j], row_of[displaced] = j, displaced, i, place
    unit, column = scratch[0, : len(hessian.diagonal)], scratch[1, : len(hessian.diagonal)]
    fill(unit, 0.0)
    for i in range(size, len(free)):
        unit[free[i]] = 1.0
        multiply(hessian, unit, column)
        unit[free[i]], factor.genes[i] = 0.0, hessian.block.members[free[i]]
        factor.scales[i], row = 1.0 / math.sqrt(hessian.diagonal[free[i]]), scratch[2, :i]
        for k in range(i):
            row[k] = column[free[k]] * factor.scales[i] * factor.scales[k]
        if not append_row(factor.lower, row):
            factor.counts.count = i
            return False
    factor.counts.count = len(free)
    return True
