"""What every estimator shares: its options, its fitted state and the linear predictor."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from netpen.errors import InputError
from netpen.fitting.fitter import Fit, intercept_of
from netpen.fitting.inputs import Inputs, per_sample
from netpen.fitting.matrix import as_matrix, column_medians, fill_missing, refuse_nonfinite
from netpen.fitting.training import Training
from netpen.network import Network
from netpen.network.columns import ColumnNames
from netpen.network.labels import column_labels, match_labels
from netpen.outcomes import check_same_order
from netpen.penalties import Penalty, as_penalty
from netpen.typing import Array, Floats, Indices, Matrix


@dataclass(kw_only=True, repr=False, eq=False)
class NetworkModel(BaseEstimator):
    """The options are described in `NetworkCox`."""

    family: ClassVar[str]

    penalty: Any = None
    network: Network | None = None
    relax: Any = None
    standardize: bool = True
    impute: str | None = None
    penalty_factor: Any = None
    unpenalized: Any = None
    tol: float = 1e-4

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.impute is not None
        tags.target_tags.required = True
        return tags

    def set_params(self, **params: Any) -> Self:
        """Set options. ``penalty__l1_ratio`` also works where the penalty is None or a name."""
        if any(name.startswith("penalty__") for name in params):
            has_network = params.get("network", self.network) is not None
            penalty = params.get("penalty", self.penalty)
            if isinstance(penalty, list | tuple) or (
                isinstance(penalty, str) and penalty == "auto"
            ):
                nested = next(name for name in params if name.startswith("penalty__"))
                raise InputError(f"{nested} needs one penalty to apply to, such as Laplacian().")
            if not isinstance(penalty, Penalty):
                params["penalty"] = as_penalty(penalty, has_network)
        return super().set_params(**params)

    def inputs(self, X: Matrix, y: Any, sample_weight: Any = None, offset: Any = None) -> Inputs:
        """The checked data under this estimator's options, for code that resamples it."""
        return Inputs(
            X,
            y,
            family=self.family,
            network=self.network,
            sample_weight=sample_weight,
            offset=offset,
            standardize=self.standardize,
            impute=self.impute,
            penalty_factor=self.penalty_factor,
            unpenalized=self.unpenalized,
            ties=getattr(self, "ties", "efron"),
            tol=self.tol,
        )

    def _keep(
        self, training: Training, fit: Fit, penalty: Penalty, alpha: float, relax: float | None
    ) -> None:
        inputs, design = training.inputs, training.design
        network = training.network
        for stale in ("feature_names_in_", "preparation_"):
            self.__dict__.pop(stale, None)
        if inputs.names.labels is not None:
            self.feature_names_in_ = inputs.names.labels
        self.n_features_in_ = inputs.names.size
        self.penalty_, self.alpha_, self.relax_, self.kkt_ = penalty, alpha, relax, float(fit.kkt)
        self.coef_ = np.zeros(self.n_features_in_)
        self.coef_[fit.columns] = fit.values
        self.intercept_ = intercept_of(fit, training)
        self.penalized_ = inputs.factors > 0
        self.mean_, self.scale_ = design.center, design.deviation
        self.network_ = network
        self.medians_: Floats | None = None
        if self.impute is not None:
            self.medians_ = np.full(self.n_features_in_, np.nan)
            self.medians_[fit.columns] = column_medians(
                inputs.columns.values, training.rows, training.family.weight, fit.columns
            )
        self._keep_outcome(training, fit)

    def _keep_outcome(self, training: Training, fit: Fit) -> None:
        """Keep what a family needs besides the coefficients."""

    @property
    def _names(self) -> ColumnNames:
        return ColumnNames(self.n_features_in_, getattr(self, "feature_names_in_", None))

    def _labels(self, columns: Indices) -> Array:
        labels = self._names.labels
        return columns if labels is None else labels[columns]

    @property
    def selected_(self) -> Array:
        """The penalized columns with a nonzero coefficient: names, or positions for an array."""
        check_is_fitted(self)
        return self._labels(np.flatnonzero((self.coef_ != 0) & self.penalized_))

    def summary(self) -> pd.DataFrame:
        """One row a feature of the model: covariates, then genes by effect per standard deviation.

        `degree` counts a gene's edges among the columns; `selected_neighbors` those to other
        selected genes. Coefficients are shrunken, so no p-value or interval would be valid.
        """
        check_is_fitted(self)
        per_sd = self.coef_ * self.scale_
        columns = np.flatnonzero((self.coef_ != 0) | ~self.penalized_)
        columns = columns[np.lexsort([-np.abs(per_sd[columns]), self.penalized_[columns]])]
        table = {
            "feature": self._labels(columns),
            "coefficient": self.coef_[columns],
            "per_sd": per_sd[columns],
        }
        if self.family != "linear":
            ratio = "hazard_ratio_per_sd" if self.family == "cox" else "odds_ratio_per_sd"
            table[ratio] = np.exp(np.minimum(per_sd[columns], 700))
        table["penalized"] = self.penalized_[columns]
        edges = np.zeros((0, 2), int) if self.network_ is None else self.network_.edges
        linked = edges[(self.coef_[edges] != 0).all(axis=1)]
        for name, counted in (("degree", edges), ("selected_neighbors", linked)):
            table[name] = np.bincount(counted.ravel(), minlength=self.n_features_in_)[columns]
        return pd.DataFrame(table)

    def linear_predictor(self, X: Matrix, offset: Any = None) -> Floats:
        """offset + intercept + X @ coef; for Cox, relative to the training mean.

        A data frame is aligned by name, and needs only the columns that the model uses.
        """
        check_is_fitted(self)
        check_same_order(X, offset=offset)
        level = 0.0 if self.family == "cox" else self.intercept_ + self.mean_ @ self.coef_
        score = self._centered_score(X, np.flatnonzero(self.coef_))
        return score + level + per_sample(offset, "offset", len(score), 0.0)

    def gene_score(self, X: Matrix) -> Floats:
        """The penalized columns' part of the linear predictor, relative to the training mean."""
        check_is_fitted(self)
        return self._centered_score(X, np.flatnonzero((self.coef_ != 0) & self.penalized_))

    def _centered_score(self, X: Matrix, columns: Indices) -> Floats:
        values = self._take_columns(X, columns)
        names = ColumnNames(len(columns), self._labels(columns))
        refuse_nonfinite(values, names, allow_missing=self.medians_ is not None)
        if self.medians_ is not None:
            values = fill_missing(values, self.medians_[columns])
        coef, mean = self.coef_[columns], self.mean_[columns]
        return values @ coef - mean @ coef if sparse.issparse(values) else (values - mean) @ coef

    def _take_columns(self, X: Matrix, columns: Indices) -> Any:
        given, known = column_labels(X), self._names.labels
        if given is None or known is None:
            values, names = as_matrix(X)
            if names.size != self.n_features_in_:
                raise InputError(
                    f"X has {names.size} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input."
                )
            refuse_nonfinite(values, names, allow_missing=self.medians_ is not None)
            return values[:, columns]
        is_repeated = pd.Index(given).duplicated(keep=False)
        relevant = np.flatnonzero(~is_repeated | pd.Index(given).isin(known[columns]))
        # Unused features take part, so that a gene "CAT" never stands in for a gene "Cat".
        found = match_labels(known, given[relevant])[columns]
        if (found < 0).any():
            self._refuse_missing(columns[found < 0])
        if not len(columns):
            return np.zeros((len(X), 0))
        positions = relevant[found].tolist()
        picked = X.iloc[:, positions] if isinstance(X, pd.DataFrame) else X[:, positions]
        return as_matrix(picked)[0]

    def _refuse_missing(self, missing: Indices) -> None:
        weight = np.abs(self.coef_ * self.scale_)
        missing = missing[np.argsort(-weight[missing], kind="stable")]
        raise InputError(
            f"X lacks {len(missing):,} of the model's {np.count_nonzero(self.coef_):,} features, "
            f"which carry {weight[missing].sum() / weight.sum():.1%} of its coefficient weight: "
            f"{self._names.describe(missing)}. Add them, refit on the genes that both cohorts "
            "measure, or fill them with the training means in `mean_`."
        )
