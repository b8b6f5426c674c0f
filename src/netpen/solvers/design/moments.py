"""The means, variances and ranges of the columns of X (n x p), in one pass.

A dense X arrives as `lines`, in its own memory order: its rows if `by_row`, else its columns.
"""

import numpy as np

from netpen.compiled import lean_kernel
from netpen.typing import Array, Floats


@lean_kernel
def dense_moments(
    lines: Array,
    by_row: bool,
    weight: Floats,
    origin: Floats,
    first: Floats,
    second: Floats,
    reach: Floats,
) -> None:
    """With d = x - origin: first += sum w d, second += sum w d^2, and reach >= max |d|."""
    if by_row:
        for i in range(lines.shape[0]):
            row_weight = weight[i]
            for j in range(lines.shape[1]):
                gap = lines[i, j] - origin[j]
                first[j] += row_weight * gap
                second[j] += row_weight * gap * gap
                reach[j] = abs(gap) if abs(gap) > reach[j] else reach[j]
        return
    for j in range(lines.shape[0]):
        total, squares, largest, column_origin = 0.0, 0.0, 0, origin[j]
        for i in range(lines.shape[1]):
            gap = lines[j, i] - column_origin
            total += weight[i] * gap
            squares += weight[i] * gap * gap
            # Magnitudes sort like their bit patterns, and a maximum of integers vectorizes.
            bits = np.float64(abs(gap)).view(np.int64)
            largest = bits if bits > largest else largest  # type: ignore[assignment]
        first[j], second[j], reach[j] = total, squares, np.int64(largest).view(np.float64)


@lean_kernel
def sparse_moments(
    starts: Array,
    rows: Array,
    values: Floats,
    weight: Floats,
    origin: Floats,
    first: Floats,
    second: Floats,
) -> None:
    """`dense_moments` for CSC columns. The origin is 0 unless no weighted row is 0."""
    weighted_rows = 0
    for i in range(len(weight)):
        weighted_rows += 1 if weight[i] > 0.0 else 0
    for j in range(len(origin)):
        stored, last = 0, 0.0
        for k in range(starts[j], starts[j + 1]):
            if weight[rows[k]] > 0.0:
                stored, last = stored + 1, values[k]
        origin[j] = last if stored == weighted_rows else 0.0
        for k in range(starts[j], starts[j + 1]):
            gap = values[k] - origin[j]
            first[j] += weight[rows[k]] * gap
            second[j] += weight[rows[k]] * gap * gap
