"""The loss's gradient outside the working set, with a bound on its error, from few passes over X.

Along a path the residual stays close to the span of the earlier ones, whose products with X are
known. Cauchy and Schwarz bound what the remainder can add, so only the columns that come near
their threshold are read. When those are many, the remainder joins the basis with a whole pass.
"""

import math
from typing import NamedTuple

import numpy as np

from netpen.compiled import Record, record, subroutine
from netpen.solvers.design.block import Scaled, add_rows, fill, sparse_products
from netpen.solvers.design.sketch import ERROR, Sketch, sketch_products
from netpen.typing import Array, Floats, Indices

_BASIS_SIZE = 10
_WHOLE_PASS_SHARE = 0.2


class Basis(NamedTuple):
    """Room for m vectors, of which counts.count are in use."""

    vectors: Floats  # m x n, orthonormal under 1 / weight
    products: Floats  # m x p
    blurs: Floats  # m: the error of those products, in steps of the sketch
    shares: Floats  # m: the residual's coordinates
    remainder: Floats  # n: what they leave of it
    counts: Record


class Screen(NamedTuple):
    sketch: Sketch
    deviation: Floats  # p: each column's weighted norm
    thresholds: Floats  # p: a column is not read if its gradient surely stays below this
    basis: Basis
    listed: Indices  # the columns to read
    values: Floats  # their products
    single: Array  # room for a vector in single precision


def make_screen(sketch: Sketch, variance: Floats, row_count: int) -> Screen:
    size = len(sketch.step)
    vectors, products = np.empty((_BASIS_SIZE, row_count)), np.empty((_BASIS_SIZE, size))
    (blurs, shares), (thresholds, values) = np.empty((2, _BASIS_SIZE)), np.empty((2, size))
    basis = Basis(vectors, products, blurs, shares, np.empty(row_count), record("count"))
    listed, single = np.empty(size, np.int64), np.zeros(sketch.levels.shape[1], np.float32)
    return Screen(sketch, np.sqrt(variance[:size]), thresholds, basis, listed, values, single)


@subroutine
def estimate_gradient(
    screen: Screen,
    scaled: Scaled,
    weight: Floats,
    residual: Floats,
    gradient: Floats,
    error: Floats,
) -> None:
    """gradient (p) = Z' residual, give or take error (p)."""
    basis, size, step = screen.basis, len(screen.deviation), screen.sketch.step
    length, blur = _project(basis, weight, residual, gradient[:size])
    near = 0
    for j in range(size):
        error[j], screen.listed[near] = blur * step[j] + length * screen.deviation[j], j
        near += abs(gradient[j]) + error[j] > screen.thresholds[j]
    if near <= _WHOLE_PASS_SHARE * size:
        blur = _read(screen, scaled, near, residual)
        for k in range(near):
            j = screen.listed[k]
            gradient[j], error[j] = screen.values[k], blur * step[j]
        return
    if basis.counts.count == len(basis.vectors):
        basis.counts.count = 0
        length, blur = _project(basis, weight, residual, gradient[:size])
    blur += _extend_basis(screen, scaled, length)
    for j in range(size):
        gradient[j], error[j] = gradient[j] + screen.values[j], blur * step[j]


@subroutine
def _project(
    basis: Basis, weight: Floats, residual: Floats, gradient: Floats
) -> tuple[float, float]:
    """gradient = Z' (residual - remainder). Returns the remainder's length, and the blur."""
    remainder, blur, squares = basis.remainder, 0.0, 0.0
    for i in range(len(residual)):
        remainder[i] = residual[i]
    for m in range(basis.counts.count):
        share, vector = 0.0, basis.vectors[m]
        for i in range(len(residual)):
            share += remainder[i] * vector[i] / weight[i]
        for i in range(len(residual)):
            remainder[i] -= share * vector[i]
        basis.shares[m], blur = share, blur + abs(share) * basis.blurs[m]
    fill(gradient, 0.0)
    add_rows(basis.products, basis.shares[: basis.counts.count], gradient)
    for i in range(len(residual)):
        squares += remainder[i] * remainder[i] / weight[i]
    return math.sqrt(squares), blur


@subroutine
def _extend_basis(screen: Screen, scaled: Scaled, length: float) -> float:
    """Read the remainder's products with all columns, and keep them. Returns their blur."""
    basis, size = screen.basis, len(screen.deviation)
    for j in range(size):
        screen.listed[j] = j
    blur = _read(screen, scaled, size, basis.remainder)
    m, inverse = basis.counts.count, 1.0 / length if length > 0.0 else 0.0
    for j in range(size):
        basis.products[m, j] = inverse * screen.values[j]
    for i in range(len(basis.remainder)):
        basis.vectors[m, i] = inverse * basis.remainder[i]
    basis.blurs[m], basis.counts.count = inverse * blur, m + 1
    return blur


@subroutine
def _read(screen: Screen, scaled: Scaled, count: int, vector: Floats) -> float:
    """values = the products with the first `count` listed columns. Returns their blur."""
    columns, values = screen.listed[:count], screen.values
    if len(scaled.starts):
        sparse_products(scaled, columns, vector, values)
        return 0.0
    return ERROR * sketch_products(
        screen.sketch, scaled.rows, columns, vector, screen.single, values
    )
