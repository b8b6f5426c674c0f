"""X with its column names, and its missing or infinite entries."""

from typing import Any

import numpy as np
from scipy import sparse

from netpen.errors import InputError
from netpen.network.columns import ColumnNames
from netpen.network.labels import column_labels
from netpen.network.values import numeric_values
from netpen.typing import Floats, Indices, Matrix


def as_matrix(X: Matrix) -> tuple[Any, ColumnNames]:
    """The `numeric_values` of X, and what its columns are called."""
    values = numeric_values(X)
    return values, ColumnNames(values.shape[1], column_labels(X))


def dense_columns(values: Any, columns: Indices) -> Floats:
    """A new float64 array of some columns."""
    picked = values[:, columns]
    return (picked.toarray() if sparse.issparse(picked) else picked).astype(np.float64, copy=False)


def columns_where(values: Any, test: Any) -> Indices:
    """The columns in which `test`, such as np.isnan, holds for some entry."""
    if sparse.issparse(values):
        entries = np.flatnonzero(test(values.data))
        return np.unique(np.searchsorted(values.indptr, entries, side="right") - 1)
    return np.flatnonzero(test(values).any(axis=0))


def column_medians(values: Any, rows: Indices, weight: Floats, columns: Indices) -> Floats:
    """Each column's weighted median over the rows where it is known; 0 if it is known in none."""
    medians = np.zeros(len(columns))
    width = max(1, 1_000_000 // values.shape[0])
    for first in range(0, len(columns), width):
        band = dense_columns(values, columns[first : first + width])[rows].T
        order = np.argsort(band, axis=1)
        band = np.take_along_axis(band, order, axis=1)
        reached = np.cumsum(weight[order] * ~np.isnan(band), axis=1)
        # Where a gap between two values splits the weight evenly, the median is its middle.
        middles = (np.argmax(reached >= reached[:, -1:] * (0.5 + s), axis=1) for s in (-1e-9, 1e-9))
        low, high = (band[np.arange(len(band)), middle] for middle in middles)
        medians[first : first + width] = np.nan_to_num((low + high) / 2)
    return medians


def fill_missing(values: Any, fills: Floats) -> Any:
    """A copy with each NaN replaced by its column's fill."""
    if not sparse.issparse(values):
        return np.where(np.isnan(values), fills, values)
    filled = values.copy()
    entries = np.flatnonzero(np.isnan(filled.data))
    filled.data[entries] = fills[np.searchsorted(filled.indptr, entries, side="right") - 1]
    return filled


def refuse_nonfinite(values: Any, names: ColumnNames, *, allow_missing: bool = False) -> None:
    infinite = columns_where(values, np.isinf)
    if len(infinite):
        raise InputError(
            f"X holds infinite values (inf) in columns {names.describe(infinite)}. The logarithm "
            "of 0 is a common cause: use log(x + 1)."
        )
    missing = columns_where(values, np.isnan)
    if len(missing) and not allow_missing:
        raise InputError(
            f"X holds missing values (NaN) in columns {names.describe(missing)}. Fill them in, or "
            "fit with impute='median'."
        )
