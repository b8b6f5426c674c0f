"""The loss's gradient on all p columns, with a bound on its error, from few passes over X.

Along a path the residual stays close to the span of the earlier ones, whose products with X are
known. Cauchy and Schwarz bound what the remainder can add, so only the columns that come near
their threshold are read. When those are many, the remainder joins the basis with a whole pass.
"""

import math
from typing import NamedTuple

import numpy as np

from netpen.compiled import Record, record, subroutine
from netpen.solvers.block import Scaled, add_rows, fill, sparse_products
from netpen.solvers.sketch import ERROR, Sketch, sketch_products
from netpen.typing import Array, Floats, Indices

_BASIS_SIZE = 10
_WHOLE_PASS_SHARE = 0.2


class Screen(NamedTuple):
    sketch: Sketch
    deviation: Floats  # p: each column's weighted norm
    basis: Floats  # m x n, orthonormal under 1 / weight
    products: Floats  # m x p
    sizes: Floats  # m: the L1 norms, which the sketch's error grows with
    shares: Floats  # m: the residual's coordinates
    single: Array
    counts: Record


def make_screen(sketch: Sketch, deviation: Floats, row_count: int) -> Screen:
    return Screen(
        sketch,
        deviation,
        np.empty((_BASIS_SIZE, row_count)),
        np.empty((_BASIS_SIZE, len(deviation))),
        *np.empty((2, _BASIS_SIZE)),  # type: ignore[call-arg]
        np.zeros(sketch.levels.shape[1], np.float32),
        record("count"),
    )


@subroutine
def estimate_gradient(
    screen: Screen,
    scaled: Scaled,
    weight: Floats,
    residual: Floats,
    gradient: Floats,
    error: Floats,
    listed: Indices,
    remainder: Floats,
    values: Floats,
) -> None:
    """gradient (p) = Z' residual, give or take error (p).

    On entry `error` holds the thresholds: a column is not read if it surely stays below its own.
    `listed` (p), `remainder` (n) and `values` (p) are scratch.
    """
    size, count, step = screen.counts.count, len(screen.deviation), screen.sketch.step
    blur = 0.0
    for i in range(len(residual)):
        remainder[i] = residual[i]
    for m in range(size):
        share, direction = 0.0, screen.basis[m]
        for i in range(len(residual)):
            share += remainder[i] * direction[i] / weight[i]
        for i in range(len(residual)):
            remainder[i] -= share * direction[i]
        screen.shares[m] = share
        blur += ERROR * abs(share) * screen.sizes[m]
    fill(gradient, 0.0)
    add_rows(screen.products, screen.shares[:size], gradient[:count])
    length, near = _length(remainder, weight), 0
    for j in range(count):
        threshold, error[j] = error[j], blur * step[j] + length * screen.deviation[j]
        listed[near] = j
        near += abs(gradient[j]) + error[j] > threshold

    is_whole = near > _WHOLE_PASS_SHARE * count
    if not is_whole or size == _BASIS_SIZE:
        blur, vector = 0.0, residual
    else:
        vector = remainder
    if is_whole:
        near = count
        for j in range(count):
            listed[j] = j
        if size == _BASIS_SIZE:
            size, length = 0, _length(residual, weight)
            fill(gradient, 0.0)
    l1_norm = 0.0
    if len(scaled.starts):
        sparse_products(scaled, listed[:near], vector, values)
    else:
        l1_norm = sketch_products(
            screen.sketch, scaled.rows, listed[:near], vector, screen.single, values
        )
    blur += ERROR * l1_norm
    if not is_whole:
        for k in range(near):
            gradient[listed[k]], error[listed[k]] = values[k], blur * step[listed[k]]
        return
    inverse = 1.0 / length if length > 0.0 else 0.0
    for j in range(count):
        gradient[j] += values[j]
        error[j], screen.products[size, j] = blur * step[j], inverse * values[j]
    for i in range(len(vector)):
        screen.basis[size, i] = inverse * vector[i]
    screen.sizes[size], screen.counts.count = inverse * l1_norm, size + 1


@subroutine
def _length(vector: Floats, weight: Floats) -> float:
    squares = 0.0
    for i in range(len(vector)):
        squares += vector[i] * vector[i] / weight[i]
    return math.sqrt(squares)
