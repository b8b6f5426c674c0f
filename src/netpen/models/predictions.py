"""What each family predicts."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit, log_expit
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score

from netpen.errors import InputError, list_some
from netpen.families.cox import Cox
from netpen.fitting.fitter import Fit, linear_predictors
from netpen.fitting.training import Training
from netpen.metrics import concordance_index
from netpen.models.base import NetworkModel
from netpen.models.hazard import NO_STRATUM, BaselineHazard, estimate_baselines
from netpen.outcomes import as_numbers, as_survival, check_same_order, stratum_labels
from netpen.typing import Array, Floats, Indices, Matrix

RISK_GROUPS = {
    2: ("low", "high"),
    3: ("low", "intermediate", "high"),
    4: ("lowest", "low", "high", "highest"),
}


class LinearPredictions(RegressorMixin, NetworkModel):
    family: ClassVar[str] = "linear"

    def predict(self, X: Matrix, offset: Any = None) -> Floats:
        """The expected outcome."""
        return self.linear_predictor(X, offset)

    def score(self, X: Matrix, y: Any, sample_weight: Any = None, offset: Any = None) -> float:
        """R squared."""
        check_same_order(X, y=y, sample_weight=sample_weight)
        return float(r2_score(y, self.predict(X, offset), sample_weight=sample_weight))


class LogisticPredictions(ClassifierMixin, NetworkModel):
    family: ClassVar[str] = "logistic"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _keep_outcome(self, training: Training, fit: Fit) -> None:
        assert training.inputs.classes is not None
        self.classes_ = training.inputs.classes

    def decision_function(self, X: Matrix, offset: Any = None) -> Floats:
        """The log odds of ``classes_[1]``."""
        return self.linear_predictor(X, offset)

    def predict_proba(self, X: Matrix, offset: Any = None) -> Floats:
        """The probability of each of `classes_`, as samples x 2."""
        return expit(np.outer(self.linear_predictor(X, offset), (-1, 1)))

    def predict_log_proba(self, X: Matrix, offset: Any = None) -> Floats:
        return log_expit(np.outer(self.linear_predictor(X, offset), (-1, 1)))

    def predict(self, X: Matrix, offset: Any = None) -> Array:
        """The likelier class."""
        is_second = self.linear_predictor(X, offset) > 0
        return self.classes_[is_second.astype(np.int64)]

    def score(self, X: Matrix, y: Any, sample_weight: Any = None, offset: Any = None) -> float:
        """The share of samples whose class is predicted."""
        check_same_order(X, y=y, sample_weight=sample_weight)
        return float(accuracy_score(y, self.predict(X, offset), sample_weight=sample_weight))


@dataclass(kw_only=True, repr=False, eq=False)
class CoxPredictions(NetworkModel):
    family: ClassVar[str] = "cox"

    ties: str = "efron"

    def _keep_outcome(self, training: Training, fit: Fit) -> None:
        family = training.family
        assert isinstance(family, Cox)
        eta = linear_predictors([fit], training, training.rows)[0]
        self.baseline_hazard_ = estimate_baselines(family, eta)
        self.follow_up_ = float(family.y["time"].max())
        self.group_cutoffs_ = {count: _cutoffs(eta, family.weight, count) for count in RISK_GROUPS}

    @property
    def risk_cutoffs_(self) -> Floats:
        """The training median of `predict`, which parts low from high risk."""
        return self.group_cutoffs_[2]

    def predict(self, X: Matrix, offset: Any = None) -> Floats:
        """The log hazard relative to the training mean: higher is worse."""
        return self.linear_predictor(X, offset)

    def score(self, X: Matrix, y: Any, sample_weight: Any = None, offset: Any = None) -> float:
        """Harrell's C."""
        check_same_order(X, y=y, sample_weight=sample_weight)
        return concordance_index(as_survival(y), self.predict(X, offset), sample_weight)

    def predict_risk_group(self, X: Matrix, offset: Any = None, *, n_groups: int = 2) -> Array:
        """Labels from "low" to "high", by the training median, tertiles or quartiles."""
        if n_groups not in RISK_GROUPS:
            raise InputError(f"n_groups must be 2, 3 or 4, not {n_groups!r}.")
        eta = self.predict(X, offset)
        return np.array(RISK_GROUPS[n_groups])[np.searchsorted(self.group_cutoffs_[n_groups], eta)]

    def predict_cumulative_hazard_function(
        self, X: Matrix, times: Any, strata: Any = None, offset: Any = None
    ) -> Floats:
        """samples x times. A stratified model needs `strata`: one label, or one a sample."""
        eta = self.predict(X, offset)
        try:
            times = as_numbers(np.ravel(times), "times")
        except InputError:
            raise InputError("times must be finite numbers, in the unit of training.") from None
        outside = times[(times < 0) | (times > self.follow_up_)]
        if len(outside):
            raise InputError(
                f"The training follow-up runs from 0 to {self.follow_up_:g}, so nothing is known "
                f"of times {list_some(f'{time:g}' for time in outside)}. Are they in the same unit?"
            )
        log_hazard = np.empty((len(eta), len(times)))
        for baseline, rows in self._by_stratum(X, strata, len(eta)):
            log_hazard[rows] = eta[rows, None] + baseline.log_cumulative_at(times)
        with np.errstate(over="ignore"):
            return np.exp(log_hazard)

    def predict_survival_function(
        self, X: Matrix, times: Any, strata: Any = None, offset: Any = None
    ) -> Floats:
        """The probability of no event up to each time, as samples x times."""
        return np.exp(-self.predict_cumulative_hazard_function(X, times, strata, offset))

    def predict_median_survival(self, X: Matrix, strata: Any = None, offset: Any = None) -> Floats:
        """The time at which survival falls to a half; infinite if not within the follow-up."""
        eta = self.predict(X, offset)
        medians = np.empty(len(eta))
        for baseline, rows in self._by_stratum(X, strata, len(eta)):
            medians[rows] = baseline.median_times(eta[rows])
        return medians

    def _by_stratum(
        self, X: Matrix, strata: Any, count: int
    ) -> Iterator[tuple[BaselineHazard, Indices]]:
        known = self.baseline_hazard_
        if strata is None and len(known) > 1:
            raise InputError(f"This model is stratified: pass strata=, from {list_some(known)}.")
        if strata is not None and list(known) == [NO_STRATUM]:
            raise InputError("This model was fitted without strata: leave strata= out.")
        check_same_order(X, strata=strata)
        given = next(iter(known)) if strata is None else strata
        labels = stratum_labels(np.full(count, given) if np.ndim(given) == 0 else given)
        if labels.shape != (count,):
            raise InputError(f"strata has shape {labels.shape}, but X has {count:,} samples.")
        for label in np.unique(labels):
            if label not in known:
                raise InputError(
                    f"Stratum '{label}' was not in the training data, which had {list_some(known)}."
                )
            yield known[label], np.flatnonzero(labels == label)


def _cutoffs(eta: Floats, weight: Floats, count: int) -> Floats:
    """Weighted quantiles, each halfway to the next score, where rounding cannot move a sample."""
    scores = np.unique(eta)
    shares = np.arange(1, count) / count - 1e-12
    below = np.quantile(eta, shares, weights=weight, method="inverted_cdf")
    above = scores[np.minimum(np.searchsorted(scores, below, "right"), len(scores) - 1)]
    return (below + above) / 2
