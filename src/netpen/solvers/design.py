"""The data matrix as the solver sees it: centred and scaled, without ever being copied."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from netpen.solvers import design_kernels as kernels
from netpen.solvers.block import Block, sparse_block
from netpen.typing import Array, Floats, Indices, Mask

_BAND_ENTRIES = 1_000_000


class DenseColumns:
    """A float32 or float64 array in either order. Folds share it and its sketch."""

    is_sparse = False

    def __init__(self, values: Array) -> None:
        self.values, self.shape = values, values.shape
        self.by_row = not values.flags.f_contiguous
        self.lines = np.ascontiguousarray(values if self.by_row else values.T).view()
        self.lines.flags.writeable = False  # one compiled signature, and the caller's data is safe
        self._extent: tuple[Floats, Floats] | None = None

    def moments(self, weight: Floats) -> tuple[Floats, Floats, Floats]:
        """An origin a column, and the weighted means of x - origin and of its square."""
        origin = self.values[np.argmax(weight)].astype(np.float64)
        sums = np.zeros((3, self.shape[1]))
        kernels.dense_moments(self.lines, self.by_row, weight, origin, *sums)
        if weight.all():
            self._extent = origin, sums[2]
        return origin, sums[0], sums[1]

    @cached_property
    def _sketch(self) -> tuple[Array, Floats, Floats]:
        """X rounded to 16 bits: a pass over it reads a quarter of the memory."""
        if self._extent is None:
            self.moments(np.ones(self.shape[0]))
        assert self._extent is not None
        origin, reach = self._extent
        step = np.maximum(reach, 1e-300) / kernels.SKETCH_RANGE
        sketch = np.empty(self.lines.shape, dtype=np.int16)
        kernels.quantize(self.lines, self.by_row, origin, 1 / step, sketch)
        return sketch, origin, step

    def estimator(self, center: Floats, inverse_scale: Floats) -> Any:
        sketch, origin, step = self._sketch
        unit, shift = step * inverse_scale, (origin - center) * inverse_scale

        def estimate(vector: Floats, product: Floats, error: Floats) -> None:
            kernels.sketch_product(sketch, self.by_row, vector, unit, shift, product, error)

        return estimate

    def gather(
        self, rows: Indices, columns: Indices, center: Floats, inverse_scale: Floats, out: Floats
    ) -> None:
        kernels.gather(self.lines, self.by_row, rows, columns, center, inverse_scale, out)

    def transpose_times(self, vectors: Floats) -> Floats:
        """vectors @ X, in double precision."""
        if self.values.dtype == np.float64:
            return vectors @ self.values
        width = max(1, _BAND_ENTRIES // self.shape[0])
        blocks = (self.values[:, first : first + width] for first in range(0, self.shape[1], width))
        return np.concatenate([vectors @ block for block in blocks], axis=-1)


class SparseColumns:
    """A float64 CSC matrix without repeated entries."""

    is_sparse = True

    def __init__(self, values: sparse.csc_array) -> None:
        self.values, self.shape = values, values.shape

    def moments(self, weight: Floats) -> tuple[Floats, Floats, Floats]:
        sums = np.zeros((3, self.shape[1]))
        values = self.values
        kernels.sparse_moments(values.indptr, values.indices, values.data, weight, *sums)
        return sums[0], sums[1], sums[2]

    def estimator(self, center: Floats, inverse_scale: Floats) -> Any:
        def estimate(vector: Floats, product: Floats, error: Floats) -> None:
            exact = (self.transpose_times(vector) - vector.sum() * center) * inverse_scale
            product[: len(exact)] = exact

        return estimate

    def gather(
        self, rows: Indices, columns: Indices, center: Floats, inverse_scale: Floats, out: Floats
    ) -> None:
        raw = self.values[:, columns].T.toarray()[:, rows]
        out[:] = (raw - center[columns, None]) * inverse_scale[columns, None]

    def transpose_times(self, vectors: Floats) -> Floats:
        return vectors @ self.values


Columns = DenseColumns | SparseColumns


class Design:
    """Some rows of X. Column j stands for (x_j - center[j]) * inverse_scale[j].

    One more column, of ones, follows the last: the intercept's. A constant column is all zeros.
    """

    def __init__(self, columns: Columns, rows: Indices, weight: Floats, standardize: bool) -> None:
        self.columns, self.rows = columns, rows
        self.n_columns = columns.shape[1]
        self._has_all_rows = np.array_equal(rows, np.arange(columns.shape[0]))
        origin, first, second = columns.moments(self._on_all_rows(weight))
        with np.errstate(invalid="ignore", over="ignore"):
            self.center = origin + first
            self.deviation = np.sqrt(np.maximum(second - first**2, 0))
        self.varies: Mask = self.deviation > 1e-15 * np.abs(self.center)
        scale = self.deviation if standardize else np.ones(self.n_columns)
        self.inverse_scale = np.divide(1, scale, out=np.zeros(self.n_columns), where=self.varies)
        self.variance = np.append(
            np.where(self.varies, self.deviation * self.inverse_scale, 0) ** 2, 1
        )

    def _on_all_rows(self, vectors: Floats) -> Floats:
        if self._has_all_rows:
            return vectors
        spread = np.zeros((*vectors.shape[:-1], self.columns.shape[0]))
        spread[..., self.rows] = vectors
        return spread

    @cached_property
    def _estimate(self) -> Any:
        return self.columns.estimator(self.center, self.inverse_scale)

    def estimate_product(self, vector: Floats, product: Floats, error: Floats) -> None:
        """Fill product[j] with column j's inner product with vector, give or take error[j]."""
        self._estimate(self._on_all_rows(vector), product, error)

    def transpose_times(self, vectors: Floats) -> Floats:
        """The exact inner products of one vector, or of each of a stack, with the p columns."""
        raw = self.columns.transpose_times(self._on_all_rows(vectors))
        return (raw - vectors.sum(axis=-1, keepdims=True) * self.center) * self.inverse_scale

    def gather(self, columns: Indices, out: Floats) -> None:
        """Write the given columns as the rows of `out`."""
        is_intercept = columns == self.n_columns
        genes = np.where(is_intercept, 0, columns)
        self.columns.gather(self.rows, genes, self.center, self.inverse_scale, out)
        out[is_intercept] = 1.0

    def centered_times(self, coef: Floats, columns: Indices, rows: Indices) -> Floats:
        """coef (fits x columns) times the centred, unscaled columns, on any rows of X."""
        if self.columns.is_sparse:
            raw = (coef @ self.columns.values[:, columns].T)[:, rows]
            return raw - (coef @ self.center[columns])[:, None]
        product, unscaled = np.zeros((len(coef), len(rows))), np.ones(self.n_columns)
        width = max(16, _BAND_ENTRIES // len(rows))
        for first in range(0, len(columns), width):
            band = slice(first, first + width)
            centered = np.empty((len(columns[band]), len(rows)))
            self.columns.gather(rows, columns[band], self.center, unscaled, centered)
            product += coef[:, band] @ centered
        return product

    def sparse_block(self, members: Indices) -> Block:
        """Columns of a sparse X, to be centred and scaled as they are used."""
        is_gene = members < self.n_columns
        raw = self.columns.values[:, members[is_gene]]
        if not self._has_all_rows:
            raw = raw[self.rows]
        counts = np.zeros(len(members), dtype=np.int64)
        counts[is_gene] = np.diff(raw.indptr)
        # The intercept's column is (0 - -1) * 1.
        center, inverse_scale = np.append(self.center, -1), np.append(self.inverse_scale, 1)
        return sparse_block(counts, raw.indices, raw.data, center[members], inverse_scale[members])
