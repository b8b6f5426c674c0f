"""X as the caller stores it, which all folds share."""

import threading
from functools import cached_property

import numpy as np
from scipy import sparse

from netpen.solvers.design.block import Lines
from netpen.solvers.design.moments import dense_moments, sparse_moments
from netpen.solvers.design.sketch import Sketch, exact_sketch, make_sketch
from netpen.typing import Array, Floats

BAND_ENTRIES = 1_000_000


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
        width = max(1, BAND_ENTRIES // self.shape[0])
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
