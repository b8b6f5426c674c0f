"""Newton's direction on the free columns, by preconditioned conjugate gradients.

With a Gram matrix the preconditioner is a Cholesky factor. The Hessian and the free columns change
little from one system to the next, so the factor is renewed only once its age has cost as much as
that would. Columns that it lacks, and all where there is no Gram matrix, get their diagonal.
"""

import math
from typing import NamedTuple

import numpy as np

from netpen.compiled import aligned_rows, subroutine
from netpen.solvers.design.block import fill
from netpen.solvers.newton.cholesky import Factor, factorize, solve_backward, solve_forward
from netpen.solvers.newton.hessian import Hessian, multiply
from netpen.typing import Floats, Indices

MAX_STEPS = 300


class System(NamedTuple):
    """Past `position`, each array has room for the members."""

    factor: Factor
    position: Indices  # p: each gene's place among the members, or -1
    free: Indices
    row_of: Indices  # each member's place in `free`, or -1
    search: Floats
    curved: Floats  # the Hessian times `search`
    preconditioned: Floats
    by_factor_row: Floats


def empty_system(factor: Factor, position: Indices, room: int) -> System:
    free, row_of = np.empty((2, room), np.int64)
    return System(factor, position, free, row_of, *aligned_rows(4, room))


@subroutine
def solve_system(
    hessian: Hessian, system: System, count: int, residual: Floats, goal: float, direction: Floats
) -> int:
    """direction = Hessian^-1 residual on the first `count` of system.free, to within `goal`.

    Returns the number of steps. `residual` (w) ends as what the direction leaves of it.
    """
    width, factor, free = len(residual), system.factor, system.free[:count]
    search, curved = system.search[:width], system.curved[:width]
    may_renew = len(hessian.gram) > 0
    fill(search, 0.0)
    fill(direction, 0.0)
    previous = math.inf
    for step in range(MAX_STEPS):
        largest = 0.0
        for j in free:
            largest = abs(residual[j]) if abs(residual[j]) > largest else largest
        if largest <= goal:
            return step
        factor.counts.wasted += step > 0
        if may_renew and factor.counts.wasted > 12 + count // 30:
            _renew_factor(hessian, system, free)
            previous, may_renew = math.inf, False
        energy = _precondition(hessian, system, free, residual)
        for j in free:
            search[j] = system.preconditioned[j] + energy / previous * search[j]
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
def _renew_factor(hessian: Hessian, system: System, free: Indices) -> None:
    factor = system.factor
    for i in range(len(free)):
        factor.genes[i] = hessian.block.members[free[i]]
        factor.scales[i] = 1.0 / math.sqrt(hessian.diagonal[free[i]])
    is_done = factorize(
        hessian.gram, hessian.coupling, free, system.row_of, factor.scales, factor.lower
    )
    factor.counts.count, factor.counts.wasted = len(free) * is_done, 0


@subroutine
def _precondition(hessian: Hessian, system: System, free: Indices, residual: Floats) -> float:
    """Fill system.preconditioned on `free`. Returns its inner product with the residual."""
    factor, out = system.factor, system.preconditioned
    solved = system.by_factor_row[: factor.counts.count]
    for j in free:
        out[j] = residual[j] / hessian.diagonal[j]
    for i in range(len(solved)):
        j = system.position[factor.genes[i]]
        solved[i] = residual[j] * factor.scales[i] if j >= 0 and system.row_of[j] >= 0 else 0.0
    solve_forward(factor.lower, solved)
    solve_backward(factor.lower, solved)
    for i in range(len(solved)):
        j = system.position[factor.genes[i]]
        if j >= 0:
            out[j] = solved[i] * factor.scales[i]
    energy = 0.0
    for j in free:
        energy += out[j] * residual[j]
    return energy
