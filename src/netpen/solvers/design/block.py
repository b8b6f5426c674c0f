"""Reading columns of X, and the two products with a block of them, Z (n x w)."""

from typing import NamedTuple

import numpy as np

from netpen.compiled import allocating_subroutine, lean_kernel, subroutine
from netpen.typing import Array, Floats, Indices


class Lines(NamedTuple):
    """A dense X in its own memory order: its rows if `by_row`, else its columns.

    It is in one of the two arrays. Both are empty for a sparse X.
    """

    doubles: Array
    singles: Array
    by_row: bool


class Scaled(NamedTuple):
    """n of the N rows of X. Column j is (x_j - center[j]) * inverse_scale[j]; column p is ones."""

    rows: Indices
    center: Floats
    inverse_scale: Floats
    starts: Indices  # a sparse X as CSC; empty for a dense one
    entry_rows: Array
    entries: Floats
    spread: Floats  # room for N numbers


class Block(NamedTuple):
    members: Indices  # w
    dense: Floats  # Z' (w x n), or empty: then the products read the sparse X
    scaled: Scaled


@lean_kernel
def gather(lines: Lines, scaled: Scaled, columns: Indices, out: Floats) -> None:
    """out[k] (n) = column columns[k]."""
    rows, spread = scaled.rows, scaled.spread
    # Bands of rows keep the pages of a row-ordered X within reach while columns are picked.
    band = 32 if lines.by_row else len(rows)
    for start in range(0, len(rows), band):
        picked = rows[start : start + band]
        for k in range(len(columns)):
            j, target = columns[k], out[k, start:]
            if j == len(scaled.center):
                fill(target[: len(picked)], 1.0)
                continue
            center, inverse_scale = scaled.center[j], scaled.inverse_scale[j]
            if len(scaled.starts):
                fill(spread, 0.0)
                for entry in range(scaled.starts[j], scaled.starts[j + 1]):
                    spread[scaled.entry_rows[entry]] = scaled.entries[entry]
            for i in range(len(picked)):
                row = picked[i]
                line, place = (row, j) if lines.by_row else (j, row)
                if len(lines.doubles):
                    value = lines.doubles[np.uint64(line), np.uint64(place)]
                elif len(lines.singles):
                    value = lines.singles[np.uint64(line), np.uint64(place)]
                else:
                    value = spread[row]
                target[i] = (value - center) * inverse_scale


@subroutine
def fill(out: Floats, value: float) -> None:
    for i in range(len(out)):
        out[i] = value


@allocating_subroutine
def blas_product(left: Floats, right: Floats, out: Floats) -> None:
    np.dot(left, right, out)


@subroutine
def add_rows(matrix: Floats, factors: Floats, out: Floats) -> None:
    """out += factors @ the leading block of matrix, four nonzero factors at a time."""
    first = second = third = waiting = 0
    for j in range(len(factors)):
        if factors[j] == 0.0:
            continue
        if waiting < 3:
            first, second, third, waiting = j, first, second, waiting + 1
            continue
        a, b, c, d = matrix[first], matrix[second], matrix[third], matrix[j]
        for_a, for_b, for_c, for_d = factors[first], factors[second], factors[third], factors[j]
        for i in range(len(out)):
            out[i] += for_a * a[i] + for_b * b[i] + for_c * c[i] + for_d * d[i]
        waiting = 0
    for _ in range(waiting):
        a, for_a, first, second = matrix[first], factors[first], second, third
        for i in range(len(out)):
            out[i] += for_a * a[i]


@subroutine
def times(block: Block, coef: Floats, out: Floats) -> None:
    """out (n) = Z @ coef (w)."""
    scaled, shift = block.scaled, 0.0
    if not len(scaled.starts) or len(block.dense):
        fill(out, 0.0)
        add_rows(block.dense, coef, out)
        return
    fill(scaled.spread, 0.0)
    for k in range(len(coef)):
        j = block.members[k]
        if j == len(scaled.center):
            shift += coef[k]
        elif coef[k] != 0.0:
            factor = coef[k] * scaled.inverse_scale[j]
            shift -= factor * scaled.center[j]
            for entry in range(np.uint64(scaled.starts[j]), np.uint64(scaled.starts[j + 1])):
                scaled.spread[scaled.entry_rows[entry]] += factor * scaled.entries[entry]
    for i in range(len(out)):
        out[i] = scaled.spread[scaled.rows[i]] + shift


@subroutine
def transpose_times(block: Block, vector: Floats, out: Floats) -> None:
    """out (w) = Z' @ vector (n)."""
    if len(block.dense):
        blas_product(block.dense, vector, out)
    elif len(out):
        sparse_products(block.scaled, block.members, vector, out)


@subroutine
def sparse_products(scaled: Scaled, columns: Indices, vector: Floats, out: Floats) -> None:
    """out[k] = the inner product of vector (n) with column columns[k] of a sparse X."""
    fill(scaled.spread, 0.0)
    total = 0.0
    for i in range(len(vector)):
        scaled.spread[scaled.rows[i]] = vector[i]
        total += vector[i]
    for k in range(len(columns)):
        j, product = columns[k], 0.0
        if j == len(scaled.center):
            out[k] = total
            continue
        for entry in range(np.uint64(scaled.starts[j]), np.uint64(scaled.starts[j + 1])):
            product += scaled.entries[entry] * scaled.spread[scaled.entry_rows[entry]]
        out[k] = (product - total * scaled.center[j]) * scaled.inverse_scale[j]
