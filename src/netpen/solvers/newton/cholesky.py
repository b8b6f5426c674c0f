"""A Cholesky factor L of the Hessian on some genes.

It only preconditions, so single precision will do, at half the memory traffic. The Hessian is
scaled to a unit diagonal to stay within that range.
"""

from typing import NamedTuple

import numpy as np

from netpen.compiled import Record, aligned_rows, allocating_subroutine, record, subroutine
from netpen.solvers.newton.hessian import Coupling
from netpen.typing import Array, Floats, Indices

_JITTER = 2e-6  # added to the diagonal, against rounding


class Factor(NamedTuple):
    lower: Array  # room x room
    genes: Indices  # a row of L
    scales: Floats  # a row of L
    counts: Record  # `count` rows; `wasted` steps that an up-to-date factor would have spared


def empty_factor(room: int) -> Factor:
    lower = aligned_rows(room, room, np.float32)
    return Factor(lower, np.empty(room, np.int64), np.empty(room), record("count wasted"))


@allocating_subroutine
def factorize(
    gram: Floats, coupling: Coupling, free: Indices, row_of: Indices, scales: Floats, out: Array
) -> bool:
    """out = L for the Hessian on `free`. row_of (w) is each member's place in `free`, or -1."""
    matrix = np.zeros((len(free), len(free)), np.float32)  # only its lower half is read
    for i in range(len(free)):
        j = free[i]
        for k in range(i):
            matrix[i, k] = gram[j, np.uint64(free[k])] * scales[i] * scales[k]
        for k in range(coupling.links.starts[j], coupling.links.starts[j + 1]):
            column = row_of[coupling.links.columns[k]]
            if column >= 0:
                matrix[i, column] += coupling.links.values[k] * scales[i] * scales[column]
    starts, genes, vectors = coupling.term_starts, coupling.term_genes, coupling.term_vectors
    for term in range(len(starts) - 1):
        for k in range(starts[term], starts[term + 1]):
            for other in range(starts[term], starts[term + 1]):
                row, column = row_of[genes[k]], row_of[genes[other]]
                if row >= 0 and column >= 0:
                    matrix[row, column] -= (
                        vectors[k] * vectors[other] * scales[row] * scales[column]
                    )
    jitter = _JITTER
    while jitter < 1e3:
        for i in range(len(free)):
            matrix[i, i] = 1.0 + jitter
        try:
            matrix = np.linalg.cholesky(matrix)
            break
        except Exception:
            jitter *= 30.0
    for i in range(len(free)):
        for k in range(i + 1):
            out[i, k] = matrix[i, k]
    return jitter < 1e3


@subroutine
def solve_forward(lower: Array, x: Floats) -> None:
    """x = L^-1 x. Four rows at a time keep the processor busy on short ones."""
    blocked = len(x) - len(x) % 4
    for i in range(0, blocked, 4):
        a, b, c, d = lower[i], lower[i + 1], lower[i + 2], lower[i + 3]
        for_a, for_b, for_c, for_d = x[i], x[i + 1], x[i + 2], x[i + 3]
        for k in range(i):
            for_a -= a[k] * x[k]
            for_b -= b[k] * x[k]
            for_c -= c[k] * x[k]
            for_d -= d[k] * x[k]
        x[i] = for_a = for_a / a[i]
        x[i + 1] = for_b = (for_b - b[i] * for_a) / b[i + 1]
        x[i + 2] = for_c = (for_c - c[i] * for_a - c[i + 1] * for_b) / c[i + 2]
        x[i + 3] = (for_d - d[i] * for_a - d[i + 1] * for_b - d[i + 2] * for_c) / d[i + 3]
    for i in range(blocked, len(x)):
        total = x[i]
        for k in range(i):
            total -= lower[i, k] * x[k]
        x[i] = total / lower[i, i]


@subroutine
def solve_backward(lower: Array, x: Floats) -> None:
    """x = L'^-1 x."""
    blocked = len(x) - len(x) % 4
    for i in range(len(x) - 1, blocked - 1, -1):
        x[i] = value = x[i] / lower[i, i]
        for k in range(i):
            x[k] -= value * lower[i, k]
    for i in range(blocked - 4, -1, -4):
        a, b, c, d = lower[i], lower[i + 1], lower[i + 2], lower[i + 3]
        x[i + 3] = for_d = x[i + 3] / d[i + 3]
        x[i + 2] = for_c = (x[i + 2] - d[i + 2] * for_d) / c[i + 2]
        x[i + 1] = for_b = (x[i + 1] - d[i + 1] * for_d - c[i + 1] * for_c) / b[i + 1]
        x[i] = for_a = (x[i] - d[i] * for_d - c[i] * for_c - b[i] * for_b) / a[i]
        for k in range(i):
            x[k] -= for_a * a[k] + for_b * b[k] + for_c * c[k] + for_d * d[k]
