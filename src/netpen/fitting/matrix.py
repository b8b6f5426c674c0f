"""X in any of its accepted forms, brought to one of two without needless copies."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from netpen.errors import InputError, list_some
from netpen.network.columns import ColumnNames
from netpen.network.labels import column_labels
from netpen.typing import Floats, Indices, Matrix

MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000_000


def as_matrix(X: Matrix) -> tuple[Any, ColumnNames]:
    """A float32 or float64 array, or a float64 CSC matrix. It may be the caller's own memory."""
    shape = getattr(X, "shape", ())
    if len(shape) == 2 and (shape[0] > MAX_ROWS or shape[1] > MAX_COLUMNS):
        raise InputError(
            f"X is {shape[0]:,} x {shape[1]:,}, past the limit of {MAX_ROWS:,} samples and "
            f"{MAX_COLUMNS:,} columns."
        )
    labels = column_labels(X)
    if labels is not None:
        X = _frame_values(X)
    try:
        values = check_array(
            X, accept_sparse="csc", dtype=[np.float64, np.float32], ensure_all_finite=False
        )
    except ValueError as error:
        raise InputError(f"X must be a samples x features matrix of numbers. {error}") from None
    if sparse.issparse(values):
        values = sparse.csc_array(values, dtype=np.float64, copy=not values.has_canonical_format)
        values.sum_duplicates()
    return values, ColumnNames(values.shape[1], labels)


def _frame_values(frame: Any) -> Any:
    if not isinstance(frame, pd.DataFrame):
        values = frame.to_numpy()
        return values if values.dtype.kind in "fiub" else _frame_values(frame.to_pandas())
    kinds = set(frame.dtypes)
    if kinds and all(isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in kinds):
        return frame.sparse.to_coo()
    if not all(map(pd.api.types.is_numeric_dtype, kinds)):
        frame = frame.infer_objects()
        words = [
            name for name, kind in frame.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)
        ]
        if words:
            raise InputError(
                f"These columns of X do not hold numbers: {list_some(words)}. Leave ids out, and "
                "turn categories into indicator columns, for example with pandas.get_dummies."
            )
    if kinds in ({np.dtype(np.float64)}, {np.dtype(np.float32)}):
        return frame.to_numpy()
    return frame.to_numpy(dtype=np.float64, na_value=np.nan)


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


def column_medians(values: Any, rows: Indices, columns: Indices) -> Floats:
    """Each column's median over the rows where it is known; 0 if it is known in none."""
    medians = np.zeros(len(columns))
    width = max(1, 4_000_000 // values.shape[0])
    for first in range(0, len(columns), width):
        band = dense_columns(values, columns[first : first + width])[rows]
        band[:, np.isnan(band).all(axis=0)] = 0.0
        medians[first : first + width] = np.nanmedian(band, axis=0)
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
