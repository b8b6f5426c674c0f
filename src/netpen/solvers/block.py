"""The working set's columns, Z (n x w), and the two products with them."""

from typing import NamedTuple

import numpy as np

from netpen.compiled import subroutine
from netpen.typing import Array, Floats, Indices


class Block(NamedTuple):
    """Either `dense` holds Z' (w x n), or the rest holds raw CSC columns and their scaling."""

    dense: Floats
    starts: Indices
    rows: Array
    values: Floats
    center: Floats
    inverse_scale: Floats


_NOT_SPARSE = (np.zeros(0, np.int64), np.zeros(0, np.uint32), *np.zeros((3, 0)))


def dense_block(columns: Floats) -> Block:
    return Block(columns, *_NOT_SPARSE)


def sparse_block(
    counts: Indices, rows: Array, values: Floats, center: Floats, inverse_scale: Floats
) -> Block:
    starts = np.append(0, np.cumsum(counts))
    unsigned = rows.astype(np.int32, copy=False).view(np.uint32)
    return Block(np.zeros((0, 0)), starts, unsigned, values, center, inverse_scale)


@subroutine
def times(block: Block, coef: Floats, out: Floats) -> None:
    """out (n) = Z @ coef (w)."""
    if len(block.dense):
        np.dot(coef, block.dense, out)
        return
    shift = 0.0
    for j in range(len(coef)):
        shift += coef[j] * block.inverse_scale[j] * block.center[j]
    for i in range(len(out)):
        out[i] = -shift
    for j in range(len(coef)):
        factor = coef[j] * block.inverse_scale[j]
        if factor != 0.0:
            rows = block.rows[block.starts[j] : block.starts[j + 1]]
            values = block.values[block.starts[j] : block.starts[j + 1]]
            for k in range(len(rows)):
                out[rows[k]] += factor * values[k]


@subroutine
def transpose_times(block: Block, vector: Floats, out: Floats) -> None:
    """out (w) = Z' @ vector (n)."""
    if len(block.dense):
        np.dot(block.dense, vector, out)
        return
    total = 0.0
    for i in range(len(vector)):
        total += vector[i]
    for j in range(len(out)):
        rows = block.rows[block.starts[j] : block.starts[j + 1]]
        values = block.values[block.starts[j] : block.starts[j + 1]]
        product = 0.0
        for k in range(len(rows)):
            product += values[k] * vector[rows[k]]
        out[j] = (product - total * block.center[j]) * block.inverse_scale[j]
