"""Finding a matrix's columns from what the user calls them."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from netpen.errors import InputError, list_some
from netpen.network.labels import as_labels, match_labels
from netpen.typing import Array, Floats, Indices


class ColumnNames(NamedTuple):
    """The number of columns, and their labels if the matrix is a data frame."""

    size: int
    labels: Array | None

    def describe(self, columns: Indices) -> str:
        return list_some(columns if self.labels is None else self.labels[columns])

    def find(self, wanted: Any) -> Indices:
        """The position of each wanted column, or -1. Integers are positions unless labels are."""
        wanted = as_labels(wanted)
        if wanted.dtype.kind == "i" and not self._has_numeric_labels():
            return np.where((wanted >= 0) & (wanted < self.size), wanted, -1)
        return match_labels(wanted, np.arange(self.size) if self.labels is None else self.labels)

    def require(self, wanted: Any, option: str) -> Indices:
        """The positions of columns given by name, by position or as a mask."""
        if self._is_named(wanted) and pd.api.types.is_bool_dtype(wanted):
            wanted = wanted.index[wanted]
        wanted = list(wanted) if np.iterable(wanted) and not isinstance(wanted, str) else [wanted]
        if np.asarray(wanted).dtype == bool and len(wanted) == self.size:
            return np.flatnonzero(wanted)
        found = self.find(wanted)
        missing = [wanted[k] for k in np.flatnonzero(found < 0)]
        if missing:
            near = [] if self.labels is None else get_close_matches(str(missing[0]), self.labels)
            hint = f" Did you mean {list_some(near)}?" if near else ""
            raise InputError(f"{option} names columns that X lacks: {list_some(missing)}.{hint}")
        return found

    def spread(self, values: Any, option: str, default: float | None = None) -> Floats:
        """One finite number a column: from a number, an array, or a mapping by column name.

        Columns that a mapping leaves out get `default`.
        """
        try:
            if isinstance(values, Mapping) or self._is_named(values):
                names, numbers = list(values.keys()), [value for _, value in values.items()]
                spread = np.full(self.size, np.nan if default is None else default)
                spread[self.require(names, option)] = numbers
            else:
                spread = np.array(values, dtype=np.float64)
                spread = np.full(self.size, spread) if spread.ndim == 0 else spread
        except InputError:
            raise
        except TypeError, ValueError:
            raise InputError(f"{option} must hold numbers, one a column.") from None
        if spread.shape != (self.size,):
            raise InputError(f"{option} has shape {spread.shape}, but X has {self.size:,} columns.")
        if not np.isfinite(spread).all():
            faulty = self.describe(np.flatnonzero(~np.isfinite(spread)))
            raise InputError(f"{option} is missing or infinite for columns {faulty}.")
        return spread

    def _is_named(self, values: Any) -> bool:
        is_indexed = isinstance(values, pd.Series) and not isinstance(values.index, pd.RangeIndex)
        return is_indexed and self.labels is not None

    def _has_numeric_labels(self) -> bool:
        return self.labels is not None and any(label.isdecimal() for label in self.labels)
