"""The caller's data and options, checked once and shared by every fit to some of its rows."""

from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from netpen.checks import check_choice, check_flag, check_number
from netpen.errors import InputError
from netpen.families.cox import TIE_RULES
from netpen.families.names import family_named
from netpen.fitting.matrix import as_matrix, columns_where, refuse_nonfinite
from netpen.network import Network
from netpen.network.labels import distinct_index
from netpen.outcomes import check_same_order, per_sample, refuse_samples
from netpen.preprocessing.gene_names import spelt_as
from netpen.preprocessing.pooled_scale import cohorts_of, is_indicator
from netpen.solvers.design import DenseColumns, SparseColumns, StoredColumns
from netpen.typing import ColumnChoice, Indices, Matrix, PerColumn

Impute = Literal["median"] | None


class PerSample(NamedTuple):
    """What may come with X and y, with one entry a row, as the caller gave it."""

    sample_weight: ArrayLike | None = None
    offset: ArrayLike | None = None
    groups: ArrayLike | None = None


NOTHING_MORE = PerSample()


def as_columns(values: Any) -> StoredColumns:
    return SparseColumns(values) if sparse.issparse(values) else DenseColumns(values)


class Inputs:
    """X, the outcome, the network and the options of `fit_path`.

    Rows of weight 0 are gone, and the other weights average 1, so that only their ratios matter.
    `kept_rows` gives the caller's position of each remaining row, and `cohorts` its cohort if X is
    pooled.
    """

    def __init__(
        self,
        X: Matrix,
        y: ArrayLike,
        given: PerSample = NOTHING_MORE,
        *,
        family: str,
        network: Network | None = None,
        standardize: bool = True,
        impute: Impute = None,
        penalty_factor: PerColumn | None = None,
        unpenalized: ColumnChoice | None = None,
        ties: str = "efron",
        tol: float = 1e-4,
    ) -> None:
        kind = family_named(family)
        check_choice(impute, "impute", (None, "median"))
        check_choice(ties, "ties", TIE_RULES)
        check_flag(standardize, "standardize")
        if not (network is None or isinstance(network, Network)):
            raise InputError(
                f"network must be a Network, not a {type(network).__name__}. Build one with "
                "netpen.read_network or Network.from_edges."
            )
        self.tol = check_number(tol, "tol", 0, 1, above=True)
        self.standardize, self.impute = bool(standardize), impute
        self.given_network, self.groups = network, given.groups
        check_same_order(X, y=y, **given._asdict())
        values, self.names = as_matrix(X)
        if self.names.labels is not None:
            distinct_index(self.names.labels)
        self.given_row_count = count = values.shape[0]

        weight = per_sample(given.sample_weight, "sample_weight", count, 1.0)
        refuse_samples(weight < 0, "sample_weight is negative")
        self.kept_rows: Indices = np.flatnonzero(weight)
        if not len(self.kept_rows):
            raise InputError("Every sample weight is zero.")
        rows, offset = self.kept_rows, per_sample(given.offset, "offset", count, 0.0)
        if y is None:
            raise InputError("This model requires y to be passed, but the target y is None.")
        outcome = kind.parse(y)
        if len(outcome) != count:
            raise InputError(
                f"X has {count:,} samples but y has {len(outcome):,}. X must be samples x genes."
            )
        self.family = kind.of(outcome[rows], weight[rows] / weight[rows].mean(), offset[rows], ties)
        cohorts = cohorts_of(X)
        self.cohorts = None if cohorts is None else cohorts[rows]
        self.columns = as_columns(values[rows] if len(rows) < count else values)

        factors = 1.0 if penalty_factor is None else penalty_factor
        self.factors = self.names.spread(factors, "penalty_factor", default=1.0)
        if (self.factors < 0).any():
            negative = self.names.describe(np.flatnonzero(self.factors < 0))
            raise InputError(f"penalty_factor is negative for columns {negative}.")
        if unpenalized is not None:
            self.factors[self.names.require(unpenalized, "unpenalized")] = 0.0
        if cohorts is not None and self.names.labels is not None:
            self.factors[is_indicator(self.names.labels)] = 0.0

    def __len__(self) -> int:
        return len(self.family)

    @cached_property
    def network(self) -> Network | None:
        """The network among the columns."""
        if self.given_network is None:
            return None
        if self.names.labels is None:
            return self.given_network.align(self.names.size)
        try:
            return self.given_network.align(self.names.labels)
        except InputError:  # The two may use different kinds of id.
            return spelt_as(self.given_network, self.names.labels).align(self.names.labels)

    @cached_property
    def incomplete_columns(self) -> Indices:
        """The columns to impute. Faults are refused; ask only once a pass over X has met one."""
        refuse_nonfinite(self.columns.values, self.names, allow_missing=self.impute is not None)
        return columns_where(self.columns.values, np.isnan)
