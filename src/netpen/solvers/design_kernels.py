"""Passes over the whole of X (n x p).

A dense X arrives as `lines`, in its own memory order: its rows if `by_row`, else its columns.
"""

import numpy as np

from netpen.compiled import kernel
from netpen.typing import Array, Floats, Indices

SKETCH_RANGE = 32000
# Single-precision sums are this long. Their rounding, and the sketch's own half step, then
# stay below _SKETCH_ERROR steps for each unit of the vector's L1 norm.
_SUM_LENGTH = 512
_SKETCH_ERROR = 1.6


@kernel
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


@kernel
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


@kernel
def quantize(lines: Array, by_row: bool, origin: Floats, per_step: Floats, sketch: Array) -> None:
    """sketch = round((x - origin) * per_step), in the layout of `lines`."""
    for line in range(lines.shape[0]):
        if by_row:
            for j in range(lines.shape[1]):
                sketch[line, j] = np.int32(np.rint((lines[line, j] - origin[j]) * per_step[j]))
        else:
            column_origin, factor = origin[line], per_step[line]
            for i in range(lines.shape[1]):
                sketch[line, i] = np.int32(np.rint((lines[line, i] - column_origin) * factor))


@kernel
def sketch_product(
    sketch: Array,
    by_row: bool,
    vector: Floats,
    unit: Floats,
    shift: Floats,
    product: Floats,
    error: Floats,
) -> None:
    """product[j] = (sketch_j * unit[j] + shift[j]) . vector, and a bound on its error."""
    n, p = len(vector), len(unit)
    size, total = 1e-300, 0.0
    for i in range(n):
        size += abs(vector[i])
        total += vector[i]
    single = np.zeros(n + 3, np.float32)
    for i in range(n):
        single[i] = vector[i] / size
    for j in range(p):
        product[j] = 0.0
    if by_row:
        partial = np.zeros(p, np.float32)
        for i in range(0, n, 4):
            # Four rows at a time; past the last row the factors are 0.
            a, b, c, d = sketch[i], sketch[(i + 1) % n], sketch[(i + 2) % n], sketch[(i + 3) % n]
            for_a, for_b, for_c, for_d = single[i], single[i + 1], single[i + 2], single[i + 3]
            for j in range(p):
                partial[j] += (
                    for_a * np.float32(a[j])
                    + for_b * np.float32(b[j])
                    + for_c * np.float32(c[j])
                    + for_d * np.float32(d[j])
                )
            if (i + 4) % _SUM_LENGTH == 0 or i + 4 >= n:
                for j in range(p):
                    product[j] += partial[j]
                    partial[j] = 0.0
    else:
        for j in range(p):
            for start in range(0, n, _SUM_LENGTH):
                piece, factors = sketch[j, start : start + _SUM_LENGTH], single[start:]
                subtotal = np.float32(0.0)
                for i in range(len(piece)):
                    subtotal += factors[i] * np.float32(piece[i])
                product[j] += subtotal
    for j in range(p):
        product[j] = product[j] * size * unit[j] + total * shift[j]
        error[j] = _SKETCH_ERROR * size * unit[j]


@kernel
def gather(
    lines: Array,
    by_row: bool,
    rows: Indices,
    columns: Indices,
    center: Floats,
    inverse_scale: Floats,
    out: Floats,
) -> None:
    """out[k, i] = (X[rows[i], columns[k]] - center) * inverse_scale."""
    # Bands of rows keep the pages of a row-ordered X within reach while columns are picked.
    band = 32 if by_row else len(rows)
    for start in range(0, len(rows), band):
        end = start + band if start + band < len(rows) else len(rows)
        for k in range(len(columns)):
            j = columns[k]
            for i in range(start, end):
                value = lines[rows[i], j] if by_row else lines[j, rows[i]]
                out[k, i] = (value - center[j]) * inverse_scale[j]
