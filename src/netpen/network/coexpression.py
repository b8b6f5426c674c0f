"""Pearson correlations between genes, a block at a time so that nothing is genes x genes."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse

from netpen.errors import InputError
from netpen.network.values import numeric_values
from netpen.typing import Floats, Indices, Matrix

MAX_CORRELATION_EDGES = 50_000_000
_BLOCK_ENTRIES = 4_000_000


class _UnitColumns:
    """Columns whose inner product, less ``shift[i] * shift[j]``, is their correlation.

    A missing value counts as the gene's mean, and a constant gene correlates with nothing.
    """

    def __init__(self, X: Matrix) -> None:
        values = numeric_values(X)
        self.sample_count, self.gene_count = values.shape
        is_sparse = sparse.issparse(values)
        if np.isinf(values.data if is_sparse else values).any():
            raise InputError("X holds infinite values, so its correlations are undefined.")
        if is_sparse:
            genes, shift = _nearly_centered(values)
            squares = genes.power(2).sum(axis=1) - shift**2
        else:
            genes, shift = _centered(values), np.zeros(self.gene_count)
            squares = np.vecdot(genes, genes)
        scale = np.divide(1, np.sqrt(squares), out=np.zeros(len(shift)), where=squares > 0)
        self.genes, self.shift = sparse.diags_array(scale) @ genes, shift * scale


def _centered(values: Any) -> Floats:
    genes = np.array(values.T, dtype=np.float64, order="C")
    known = ~np.isnan(genes)
    # Measured from one of its own values, a constant gene is exactly 0.
    genes -= np.fmax.reduce(genes, axis=1, keepdims=True)
    genes[~known] = 0
    genes -= (genes.sum(axis=1) / np.maximum(known.sum(axis=1), 1))[:, None]
    genes[~known] = 0
    return genes


def _nearly_centered(values: sparse.csc_array) -> tuple[sparse.csr_array, Floats]:
    """A gene with zeros stays sparse, and its mean is never so large that its variance cancels."""
    genes, count = sparse.csr_array(values.T, copy=True), values.shape[0]
    genes.eliminate_zeros()
    stored = np.diff(genes.indptr)
    owner, missing = np.repeat(np.arange(len(stored)), stored), np.isnan(genes.data)
    known = count - np.bincount(owner[missing], minlength=len(stored))
    genes.data[missing] = 0
    genes.data[missing] = (genes.sum(axis=1) / np.maximum(known, 1))[owner[missing]]
    is_full = stored == count
    if is_full.any():
        entries = is_full[owner]
        full = np.where(missing[entries], np.nan, genes.data[entries]).reshape(-1, count)
        genes.data[entries] = _centered(full.T).ravel()
    return genes, genes.sum(axis=1) / np.sqrt(count)


def correlation_weights(correlation: Floats, power: float) -> Floats:
    if not (isinstance(power, Real) and 0 <= power < np.inf):
        raise InputError(f"power must be a number of at least 0, not {power!r}.")
    return np.abs(correlation) ** power


def strongest_pairs(
    X: Matrix, threshold: float, neighbors: int | None
) -> tuple[Indices, Indices, Floats]:
    """For each gene, its `neighbors` most correlated genes with abs(r) >= `threshold`."""
    if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
        raise InputError(f"threshold must lie between 0 and 1, not {threshold!r}.")
    if not (neighbors is None or (isinstance(neighbors, Integral) and neighbors >= 1)):
        raise InputError(f"neighbors must be None or a whole number from 1, not {neighbors!r}.")
    unit = _UnitColumns(X)
    gene_count = unit.gene_count
    block_size = max(1, _BLOCK_ENTRIES // gene_count)
    found, edge_count = [], 0
    for first in range(0, gene_count, block_size):
        block = slice(first, first + block_size)
        correlation = unit.genes[block] @ unit.genes.T
        if sparse.issparse(correlation):
            correlation = correlation - np.outer(unit.shift[block], unit.shift)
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
    block_size = max(1, _BLOCK_ENTRIES // unit.sample_count)
    for first in range(0, len(source), block_size):
        block = slice(first, first + block_size)
        correlation[block] += (unit.genes[source[block]] * unit.genes[target[block]]).sum(axis=1)
    return correlation.clip(-1, 1)
