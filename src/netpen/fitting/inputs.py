"""The caller's data and options, checked once and shared by every fit to some of its rows."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import column_or_1d

from netpen.errors import InputError
from netpen.families.base import Family
from netpen.families.cox import Cox
from netpen.families.linear import Linear
from netpen.families.logistic import Logistic, encode_classes
from netpen.fitting.matrix import as_matrix, columns_where, refuse_nonfinite
from netpen.network import Network
from netpen.network.labels import distinct_index
from netpen.outcomes import as_numbers, as_survival, check_same_order, refuse_samples
from netpen.penalties.base import check_choice, check_flag, check_number
from netpen.solvers.design import DenseColumns, SparseColumns, StoredColumns
from netpen.typing import Array, Floats, Indices, Matrix

_LARGEST_SQUARABLE = 1e150


def as_columns(values: Any) -> StoredColumns:
    return SparseColumns(values) if sparse.issparse(values) else DenseColumns(values)


def per_sample(values: Any, name: str, count: int, default: float) -> Floats:
    """One finite number a sample, from an array, a single number or None."""
    if values is None:
        return np.full(count, default)
    numbers = as_numbers(values, name)
    if numbers.shape not in ((), (count,)):
        raise InputError(f"{name} has shape {numbers.shape}, but X has {count:,} samples.")
    refuse_samples(np.abs(numbers) > _LARGEST_SQUARABLE, f"{name} is too large")
    return np.full(count, numbers)


def _plain_outcome(y: Any) -> Any:
    """One known value a sample."""
    # Among text in a list, NumPy would turn a NaN into the label "nan".
    given = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if given.ndim == 0 or given.shape[1:] not in ((), (1,)):
        raise InputError(f"y should be a 1d array, one value a sample, not of shape {given.shape}.")
    missing = pd.isna(given) | (y.mask if isinstance(y, np.ma.MaskedArray) else False)
    refuse_samples(missing, "y is missing (NaN)", y.index if isinstance(y, pd.Series) else None)
    return y if isinstance(y, pd.Series) else column_or_1d(y, warn=True)


class Inputs:
    """X, the outcome, the network and the options of `fit_path`.

    Rows of weight 0 are gone, and the other weights average 1, so that only their ratios matter.
    `kept_rows` gives the caller's position of each remaining row.
    """

    def __init__(
        self,
        X: Matrix,
        y: Any,
        *,
        family: str,
        network: Network | None = None,
        sample_weight: Any = None,
        offset: Any = None,
        standardize: bool = True,
        impute: str | None = None,
        penalty_factor: Any = None,
        unpenalized: Any = None,
        ties: str = "efron",
        tol: float = 1e-4,
    ) -> None:
        check_choice(family, "family", ("cox", "linear", "logistic"))
        check_choice(impute, "impute", (None, "median"))
        check_choice(ties, "ties", ("efron", "breslow"))
        check_flag(standardize, "standardize")
        if not (network is None or isinstance(network, Network)):
            raise InputError(
                f"network must be a Network, not a {type(network).__name__}. Build one with "
                "netpen.read_network or Network.from_edges."
            )
        self.tol = check_number(tol, "tol", 0, 1, above=True)
        self.standardize, self.impute = bool(standardize), impute
        self.given_network = network
        check_same_order(X, y=y, sample_weight=sample_weight, offset=offset)
        values, self.names = as_matrix(X)
        if self.names.labels is not None:
            distinct_index(self.names.labels)
        self.given_row_count = count = values.shape[0]

        weight = per_sample(sample_weight, "sample_weight", count, 1.0)
        refuse_samples(weight < 0, "sample_weight is negative")
        self.kept_rows: Indices = np.flatnonzero(weight)
        if not len(self.kept_rows):
            raise InputError("Every sample weight is zero.")
        weight /= weight[self.kept_rows].mean()
        self.classes: Array | None = None
        self.family = self._make_family(
            family, y, weight, per_sample(offset, "offset", count, 0.0), ties
        )
        self.columns = as_columns(values[self.kept_rows] if len(self.kept_rows) < count else values)

        given = 1.0 if penalty_factor is None else penalty_factor
        self.factors = self.names.spread(given, "penalty_factor", default=1.0)
        if (self.factors < 0).any():
            negative = self.names.describe(np.flatnonzero(self.factors < 0))
            raise InputError(f"penalty_factor is negative for columns {negative}.")
        if unpenalized is not None:
            self.factors[self.names.require(unpenalized, "unpenalized")] = 0.0

    def _make_family(self, name: str, y: Any, weight: Floats, offset: Floats, ties: str) -> Family:
        if y is None:
            raise InputError("This model requires y to be passed, but the target y is None.")
        if name == "cox":
            y = as_survival(y)
        elif np.asarray(y).dtype.names:
            raise InputError(f"y is a survival outcome: use a Cox model, not a {name} one.")
        else:
            y = _plain_outcome(y)
        if len(y) != len(weight):
            raise InputError(
                f"X has {len(weight):,} samples but y has {len(y):,}. X must be samples x genes."
            )
        rows = self.kept_rows
        if name == "cox":
            return Cox(y[rows], weight[rows], offset[rows], ties)
        if name == "linear":
            return Linear(per_sample(y, "y", len(y), 0.0)[rows], weight[rows], offset[rows])
        self.classes, codes = encode_classes(y.iloc[rows] if isinstance(y, pd.Series) else y[rows])
        return Logistic(codes, weight[rows], offset[rows])

    def __len__(self) -> int:
        return len(self.family)

    @cached_property
    def network(self) -> Network | None:
        """The network among the columns."""
        if self.given_network is None:
            return None
        names = self.names
        return self.given_network.align(names.size if names.labels is None else names.labels)

    @cached_property
    def incomplete_columns(self) -> Indices:
        """The columns to impute. Faults are refused; ask only once a pass over X has met one."""
        refuse_nonfinite(self.columns.values, self.names, allow_missing=self.impute is not None)
        return columns_where(self.columns.values, np.isnan)
