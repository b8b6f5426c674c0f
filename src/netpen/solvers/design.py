"""The data matrix as the solver sees it: centred and scaled, without ever being copied."""

from __future__ import annotations

import threading
from functools import cached_property

import numpy as np
from scipy import sparse

from netpen.solvers.block import Lines, Scaled, gather
from netpen.solvers.moments import dense_moments, sparse_moments
from netpen.solvers.sketch import Sketch, exact_sketch, make_sketch, there_and_back
from netpen.typing import Array, Floats, Indices, Mask

_BAND_ENTRIES = 1_000_000


def _read_only(values: Array, dtype: type | None = None) -> Array:
    """A view that gives kernels one signature, and keeps the caller's data safe."""
    view = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view


def _compressed(starts: Array, rows: Array, entries: Array) -> tuple[Array, Array, Array]:
    unsigned = _read_only(rows, np.int32).view(np.uint32)
    return _read_only(starts, np.int64), unsigned, _read_only(entries, np.float64)


_NO_LINES = Lines(_read_only(np.zeros((0, 0))), _read_only(np.zeros((0, 0), np.float32)), False)


class DenseColumns:
    """A float32 or float64 array in either order. Folds share it and its sketch."""

    is_sparse = False
    compressed = _compressed(*np.zeros((3, 0)))
    _sketching = threading.Lock()

    def __init__(self, values: Array) -> None:
        self.values, self.shape = values, values.shape
        by_row = not values.flags.f_contiguous
        self._lines = _read_only(values if by_row else values.T)
        field = "doubles" if values.dtype == np.float64 else "singles"
        self.lines = _NO_LINES._replace(by_row=by_row, **{field: self._lines})
        self._extent: tuple[Floats, Floats] | None = None
        self._sketch: Sketch | None = None

    def __reduce__(self) -> tuple[type, tuple[Array]]:
        return DenseColumns, (self.values,)

    def moments(self, weight: Floats) -> tuple[Floats, Floats, Floats]:
        """An origin a column, and the weighted means of x - origin and of its square."""
        origin = self.values[np.argmax(weight)].astype(np.float64)
        sums = np.zeros((3, self.shape[1]))
        dense_moments(self._lines, self.lines.by_row, weight, origin, *sums)
        if weight.all():
            self._extent = origin, sums[2]
        return origin, sums[0], sums[1]

    @property
    def sketch(self) -> Sketch:
        with self._sketching:
            if self._sketch is None:
                if self._extent is None:
                    self.moments(np.ones(self.shape[0]))
                assert self._extent is not None
                self._sketch = make_sketch(self._lines, self.lines.by_row, *self._extent)
            return self._sketch

    def transpose_times(self, vectors: Floats) -> Floats:
        """vectors @ X, in double precision."""
        return np.concatenate([vectors @ self.values[:, band] for band in self._bands()], axis=-1)

    def times(self, coef: Floats) -> Floats:
        return np.sum([self.values[:, band] @ coef[band] for band in self._bands()], axis=0)

    def _bands(self) -> list[slice]:
        """Ranges of columns, so that a float32 X is never converted all at once."""
        if self.values.dtype == np.float64:
            return [slice(None)]
        width = max(1, _BAND_ENTRIES // self.shape[0])
        return [slice(first, first + width) for first in range(0, self.shape[1], width)]


class SparseColumns:
    """A float64 CSC matrix without repeated entries."""

    is_sparse = True
    lines = _NO_LINES

    def __init__(self, values: sparse.csc_array) -> None:
        self.values, self.shape = values, values.shape
        self.sketch = exact_sketch(self.shape[1])

    def __reduce__(self) -> tuple[type, tuple[sparse.csc_array]]:
        return SparseColumns, (self.values,)

    @cached_property
    def compressed(self) -> tuple[Array, Array, Array]:
        return _compressed(self.values.indptr, self.values.indices, self.values.data)

    def moments(self, weight: Floats) -> tuple[Floats, Floats, Floats]:
        sums = np.zeros((3, self.shape[1]))
        sparse_moments(*self.compressed, weight, *sums)
        return sums[0], sums[1], sums[2]

    def transpose_times(self, vectors: Floats) -> Floats:
        return vectors @ self.values

    def times(self, coef: Floats) -> Floats:
        return self.values @ coef


StoredColumns = DenseColumns | SparseColumns


class Design:
    """Some rows of X. Column j stands for (x_j - center[j]) * inverse_scale[j].

    One more column, of ones, follows the last: the intercept's. A constant column is all zeros.
    """

    def __init__(
        self, columns: StoredColumns, rows: Indices, weight: Floats, standardize: bool
    ) -> None:
        self.columns, self.rows = columns, _as_indices(rows)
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

    def scaled(self) -> Scaled:
        """For one thread's kernels."""
        spread = np.empty(self.columns.shape[0] if self.columns.is_sparse else 0)
        return Scaled(self.rows, self.center, self.inverse_scale, *self.columns.compressed, spread)

    @cached_property
    def sketch(self) -> Sketch:
        levels, step, origin = self.columns.sketch
        return Sketch(
            levels, step * self.inverse_scale, (origin - self.center) * self.inverse_scale
        )

    def transpose_times(self, vectors: Floats) -> Floats:
        """The exact inner products of one vector, or of each of a stack, with the p columns."""
        raw = self.columns.transpose_times(self._on_all_rows(vectors))
        return (raw - vectors.sum(axis=-1, keepdims=True) * self.center) * self.inverse_scale

    def times(self, coef: Floats) -> Floats:
        """The exact product of the p columns with `coef`."""
        raw = coef * self.inverse_scale
        return self.columns.times(raw)[self.rows] - self.center @ raw

    def there_and_back(
        self, vector: Floats, columns: Indices, weights: Floats
    ) -> tuple[Floats, Floats]:
        """Roughly Z' vector, and Z (weights * that), for the given columns Z."""
        if self.columns.is_sparse:
            products, coef = self.transpose_times(vector)[columns], np.zeros(self.n_columns)
            coef[columns] = weights * products
            return products, self.times(coef)
        products, image = np.empty(len(columns)), np.empty(len(vector))
        single = np.zeros((2, self.sketch.levels.shape[1]), np.float32)
        there_and_back(self.sketch, self.rows, columns, weights, vector, single, products, image)
        return products, image

    def gather(self, columns: Indices, out: Floats) -> None:
        """Write the given columns as the rows of `out`."""
        gather(self.columns.lines, self.scaled(), _as_indices(columns), out)

    def centered_times(self, coef: Floats, columns: Indices, rows: Indices) -> Floats:
        """coef (fits x columns) times the centred, unscaled columns, on any rows of X."""
        if self.columns.is_sparse:
            raw = (coef @ self.columns.values[:, columns].T)[:, rows]
            return raw - (coef @ self.center[columns])[:, None]
        scaled = self.scaled()._replace(
            rows=_as_indices(rows), inverse_scale=np.ones(self.n_columns)
        )
        product, width = np.zeros((len(coef), len(rows))), max(16, _BAND_ENTRIES // len(rows))
        for first in range(0, len(columns), width):
            band = slice(first, first + width)
            centered = np.empty((len(columns[band]), len(rows)))
            gather(self.columns.lines, scaled, _as_indices(columns[band]), centered)
            product += coef[:, band] @ centered
        return product


def _as_indices(values: Indices) -> Indices:
    return np.require(values, np.int64, ["C", "W"])
