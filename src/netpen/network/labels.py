"""Gene labels, and matching one list of them to another."""

from typing import Any

import numpy as np
import pandas as pd

from netpen.errors import InputError
from netpen.typing import Array, Indices, Matrix


def as_labels(values: Any, *, text: bool = False) -> Array:
    """A new array of integers if all values are whole numbers (and not `text`), else of str."""
    labels = np.array(values, dtype=None if hasattr(values, "dtype") else object)
    if pd.isna(labels).any():
        raise InputError("A gene label is missing (None or NaN). Name it or leave it out.")
    kind = pd.api.types.infer_dtype(labels)
    if kind == "string":
        return labels.astype(object, copy=False)
    numbers = kind in ("floating", "mixed-integer-float")
    if kind in ("integer", "empty") or (numbers and (labels % 1 == 0).all()):
        labels = labels.astype(np.int64)
        if not text:
            return labels
    return np.array([str(label) for label in labels], dtype=object)


def column_labels(X: Matrix) -> Array | None:
    """A data frame's column labels as text; None for a plain matrix."""
    if hasattr(X, "var_names"):  # AnnData
        return as_labels(X.var_names, text=True)
    is_frame = hasattr(X, "to_numpy") and hasattr(X, "columns")
    return as_labels(X.columns, text=True) if is_frame else None


def distinct_index(labels: Array) -> pd.Index:
    index = pd.Index(labels, dtype=object)
    if not index.is_unique:
        repeated = index[index.duplicated()][0]
        raise InputError(f"Column names must be distinct, but {repeated!r} is repeated.")
    return index


def match_labels(wanted: Any, available: Any) -> Indices:
    """The position of each wanted label among the distinct available ones, or -1.

    Labels are compared as text. Letter case is ignored where that leaves a single reading.
    """
    wanted, available = as_labels(wanted, text=True), as_labels(available, text=True)
    position = distinct_index(available).get_indexer(wanted).astype(np.int64)
    missing = np.flatnonzero(position < 0)
    if len(missing):
        unclaimed = np.setdiff1d(np.arange(len(available)), position)
        folded = pd.Series(unclaimed, index=[label.casefold() for label in available[unclaimed]])
        folded = folded[~folded.index.duplicated(keep=False)]
        found = folded.reindex([label.casefold() for label in wanted[missing]], fill_value=-1)
        position[missing] = found.to_numpy()
        guessed = missing[position[missing] >= 0]
        spellings = pd.Series(position[guessed])[~pd.Index(wanted[guessed]).duplicated()]
        position[np.isin(position, spellings[spellings.duplicated()])] = -1
    return position
