"""A dense X rounded to 16 bits: a pass over it reads a quarter of the memory."""

from typing import NamedTuple

import numpy as np

from netpen.compiled import lean_kernel, subroutine
from netpen.typing import Array, Floats, Indices

_RANGE = 32000
_LANES = 32  # columns are padded to whole rounds of the vectorized loop
# Single-precision sums are this long. Their rounding, and the sketch's own half step, then
# stay below ERROR steps for each unit of the vector's L1 norm.
_SUM_LENGTH = 512
ERROR = 1.6


class Sketch(NamedTuple):
    """Column j is about levels[j] * step[j] + shift[j]."""

    levels: Array  # p x N, padded
    step: Floats
    shift: Floats


def exact_sketch(column_count: int) -> Sketch:
    """For a sparse X, whose products are quick and exact."""
    return Sketch(np.zeros((0, 0), np.int16), *np.zeros((2, column_count)))


def make_sketch(lines: Array, by_row: bool, origin: Floats, reach: Floats) -> Sketch:
    """For columns that lie within `reach` of `origin`."""
    row_count = lines.shape[0 if by_row else 1]
    levels = np.empty((len(origin), -(-row_count // _LANES) * _LANES), np.int16)
    step = np.maximum(reach, 1e-300) / _RANGE
    _quantize(lines, by_row, origin, 1 / step, levels)
    return Sketch(levels, step, origin)


@lean_kernel
def _quantize(lines: Array, by_row: bool, origin: Floats, per_step: Floats, levels: Array) -> None:
    """levels = round((x - origin) * per_step). The padding meets only zeros, so it is not set."""
    if not by_row:
        for j in range(lines.shape[0]):
            column_origin, factor = origin[j], per_step[j]
            for i in range(lines.shape[1]):
                levels[j, i] = np.int32(np.rint((lines[j, i] - column_origin) * factor))
        return
    for start in range(0, lines.shape[0], _LANES):
        band = lines[start : start + _LANES]
        for j in range(lines.shape[1]):
            column_origin, factor, target = origin[j], per_step[j], levels[j, start:]
            for i in range(len(band)):
                target[i] = np.int32(np.rint((band[i, j] - column_origin) * factor))


@subroutine
def sketch_products(
    sketch: Sketch, rows: Indices, columns: Indices, vector: Floats, single: Array, out: Floats
) -> float:
    """out[k] = about the inner product of vector, on `rows`, with column columns[k].

    `single` is float32 room for a padded column, 0 outside `rows`. Returns the vector's L1 norm.
    """
    size, total = _load(vector, rows, single)
    for k in range(len(columns)):
        j = columns[k]
        out[k] = _dot(sketch.levels[j], single) * size * sketch.step[j] + total * sketch.shift[j]
    return size


@lean_kernel
def there_and_back(
    sketch: Sketch,
    rows: Indices,
    columns: Indices,
    weights: Floats,
    vector: Floats,
    single: Array,
    products: Floats,
    image: Floats,
) -> None:
    """products = about Z' vector on `columns`, and image (n) = about Z (weights * products).

    `single` is float32 room for two padded columns, all 0. Each column is read from memory once.
    """
    size, total = _load(vector, rows, single[0])
    shift, summed = 0.0, single[1]
    for k in range(len(columns)):
        j = columns[k]
        levels, step = sketch.levels[j], sketch.step[j]
        products[k] = _dot(levels, single[0]) * size * step + total * sketch.shift[j]
        share = np.float32(weights[k] * products[k] * step / size)
        shift += weights[k] * products[k] * sketch.shift[j]
        for i in range(len(summed)):
            summed[i] += share * np.float32(levels[i])
    for i in range(len(rows)):
        image[i] = summed[rows[i]] * size + shift


@subroutine
def _load(vector: Floats, rows: Indices, single: Array) -> tuple[float, float]:
    """single[rows] = vector over its L1 norm. Returns that norm, and the vector's sum."""
    size, total = 1e-300, 0.0
    for i in range(len(vector)):
        size += abs(vector[i])
        total += vector[i]
    for i in range(len(vector)):
        single[rows[i]] = vector[i] / size
    return size, total


@subroutine
def _dot(levels: Array, single: Array) -> float:
    product, start = 0.0, np.uint64(0)
    while start < len(single):
        end = start + np.uint64(_SUM_LENGTH)
        end = end if end < len(single) else np.uint64(len(single))
        subtotal = np.float32(0.0)
        for i in range(start, end):
            subtotal += single[i] * np.float32(levels[i])
        product, start = product + np.float64(subtotal), end
    return product
