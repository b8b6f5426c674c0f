"""X in any of its accepted forms, brought to one of two without needless copies."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_complex_dtype, is_numeric_dtype
from scipy import sparse

from netpen.errors import InputError, list_some
from netpen.typing import Matrix

MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000_000
# What pandas may find in a column of objects; "empty" is one whose values are all missing.
_NUMBERS = ("floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty")


def numeric_values(X: Matrix) -> Any:
    """A float32 or float64 array, or a float64 CSC matrix. It may be the caller's own memory."""
    from sklearn.utils import check_array  # slow to import, and reading a network does not need it

    shape: Any = getattr(X, "shape", ())
    if len(shape) == 2 and (shape[0] > MAX_ROWS or shape[1] > MAX_COLUMNS):
        raise InputError(
            f"X is {shape[0]:,} x {shape[1]:,}, past the limit of {MAX_ROWS:,} samples and "
            f"{MAX_COLUMNS:,} columns."
        )
    if hasattr(X, "var_names"):  # AnnData
        if X.X is None:
            raise InputError("This AnnData has no X. Pass one of its layers, as from `to_df`.")
        X = X.X
    if hasattr(X, "columns"):
        X = _frame_values(X)
    elif isinstance(X, np.matrix):
        X = np.asarray(X)
    elif isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    try:
        values = check_array(
            X, accept_sparse="csc", dtype=[np.float64, np.float32], ensure_all_finite=False
        )
    except ValueError as error:
        raise InputError(f"X must be a samples x features matrix of numbers. {error}") from None
    if sparse.issparse(values):
        values = sparse.csc_array(values, dtype=np.float64, copy=not values.has_canonical_format)
        values.sum_duplicates()
    return values


def _frame_values(frame: Any) -> Any:
    if not isinstance(frame, pd.DataFrame):
        if not hasattr(frame, "to_numpy"):
            raise InputError(
                f"X is a {type(frame).__name__}. Make it a pandas or Polars DataFrame."
            )
        # Polars would turn dates into numbers.
        is_plain = all(kind.is_float() or kind.is_integer() for kind in set(frame.dtypes))
        return frame.to_numpy() if is_plain else _frame_values(frame.to_pandas())
    kinds = set(frame.dtypes)
    if kinds and all(isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in kinds):
        return frame.sparse.to_coo()
    if not all(map(_is_real, kinds)):
        others = frame.loc[:, [not _is_real(kind) for kind in frame.dtypes]]
        words = [name for name, column in others.items() if infer_dtype(column) not in _NUMBERS]
        if words:
            raise InputError(
                f"These columns of X do not hold numbers: {list_some(words)}. Leave ids out, and "
                "turn categories into indicator columns, for example with pandas.get_dummies."
            )
        return frame.to_numpy(dtype=object, na_value=np.nan).astype(np.float64)
    if kinds in ({np.dtype(np.float64)}, {np.dtype(np.float32)}):
        return frame.to_numpy()
    return frame.to_numpy(dtype=np.float64, na_value=np.nan)


def _is_real(kind: Any) -> bool:
    return is_numeric_dtype(kind) and not is_complex_dtype(kind)
