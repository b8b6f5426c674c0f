"""Pearson correlations between genes, a block at a time so that nothing is genes x genes."""

import numpy as np
from scipy import sparse

from netpen.errors import InputError
from netpen.typing import Floats, Indices, Matrix

MAX_CORRELATION_EDGES = 50_000_000
_BLOCK_ENTRIES = 4_000_000


class _UnitColumns:
    """Columns whose inner product, less ``shift[i] * shift[j]``, is their correlation.

    A missing value counts as the gene's mean, and a constant gene correlates with nothing.
    """

    def __init__(self, X: Matrix) -> None:
        if sparse.issparse(X):
            values = sparse.csr_array(X.T, dtype=np.float64)
            shift = values.sum(axis=1) / np.sqrt(X.shape[0])
            squares = values.power(2).sum(axis=1) - shift**2
        else:
            values = np.array(np.asarray(X).T, dtype=np.float64, order="C")
            known = ~np.isnan(values)
            values[~known] = 0
            values -= (values.sum(axis=1) / np.maximum(known.sum(axis=1), 1))[:, None]
            values[~known] = 0
            shift = np.zeros(len(values))
            squares = np.einsum("ij,ij->i", values, values)
        if not np.isfinite(squares).all():
            raise InputError("Correlations need finite expression values.")
        varies = squares > 1e-20 * (1 + shift**2)
        scale = np.where(varies, 1 / np.sqrt(np.where(varies, squares, 1)), 0)
        self.genes = sparse.diags_array(scale) @ values
        self.shift = shift * scale


def strongest_pairs(
    X: Matrix, threshold: float, neighbors: int | None
) -> tuple[Indices, Indices, Floats]:
    """For each gene, its `neighbors` most correlated genes with abs(r) >= `threshold`."""
    if not 0 <= threshold <= 1 or (neighbors is not None and neighbors < 1):
        raise InputError("threshold must lie between 0 and 1, and neighbors be at least 1.")
    unit = _UnitColumns(X)
    gene_count = X.shape[1]
    block_size = max(1, _BLOCK_ENTRIES // gene_count)
    found, edge_count = [], 0
    for first in range(0, gene_count, block_size):
        block = slice(first, first + block_size)
        correlation = unit.genes[block] @ unit.genes.T - np.outer(unit.shift[block], unit.shift)
        np.fill_diagonal(correlation[:, first:], 0)
        strength = np.abs(correlation)
        floor = np.full(len(strength), max(threshold, 1e-12))
        if neighbors is not None and neighbors < gene_count:
            floor = np.maximum(floor, np.partition(strength, -neighbors, axis=1)[:, -neighbors])
        rows, columns = np.nonzero(strength >= floor[:, None])
        found.append((rows + first, columns, correlation[rows, columns].clip(-1, 1)))
        edge_count += len(rows)
        if edge_count > MAX_CORRELATION_EDGES:
            raise InputError(
                f"More than {MAX_CORRELATION_EDGES:,} gene pairs pass the correlation threshold "
                f"of {threshold}. Raise it, or set neighbors."
            )
    source, target, correlation = (np.concatenate(part) for part in zip(*found, strict=True))
    return source, target, correlation


def pair_correlations(X: Matrix, source: Indices, target: Indices) -> Floats:
    """The correlation of columns ``source[e]`` and ``target[e]``, for each e."""
    unit = _UnitColumns(X)
    correlation = -unit.shift[source] * unit.shift[target]
    block_size = max(1, _BLOCK_ENTRIES // X.shape[0])
    for first in range(0, len(source), block_size):
        block = slice(first, first + block_size)
        correlation[block] += (unit.genes[source[block]] * unit.genes[target[block]]).sum(axis=1)
    return correlation.clip(-1, 1)
