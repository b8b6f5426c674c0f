"""The data matrix as the solver sees it: centred and scaled, without ever being copied."""

from functools import cached_property

import numpy as np

from netpen.solvers.design.block import Scaled, gather
from netpen.solvers.design.sketch import Sketch, there_and_back
from netpen.solvers.design.stored import BAND_ENTRIES, StoredColumns
from netpen.typing import Floats, Indices, Mask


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
        product, width = np.zeros((len(coef), len(rows))), max(16, BAND_ENTRIES // len(rows))
        for first in range(0, len(columns), width):
            band = slice(first, first + width)
            centered = np.empty((len(columns[band]), len(rows)))
            gather(self.columns.lines, scaled, _as_indices(columns[band]), centered)
            product += coef[:, band] @ centered
        return product


def _as_indices(values: Indices) -> Indices:
    return np.require(values, np.int64, ["C", "W"])
