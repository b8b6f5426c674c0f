"""What each kind of estimator predicts.

Every method takes X and `offset` as `linear_predictor` does. Those that give an absolute
prediction first `check` that X is like the training data: they refuse a cohort on another scale or
without its offset, and give a stray sample no number.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score

from netpen.errors import InputError, list_some
from netpen.families.hazard import RISK_GROUPS
from netpen.metrics import concordance_index
from netpen.models.base import NetworkEstimator, fitted_attribute, fitted_model
from netpen.outcomes import (
    as_numbers,
    as_survival,
    check_same_order,
    refuse_samples,
    sample_index,
    stratum_labels,
)
from netpen.typing import Array, Floats, Matrix

PerRow = ArrayLike | None


class MeanPredictions(RegressorMixin, NetworkEstimator):
    family: ClassVar[str] = "linear"

    def predict(self, X: Matrix, offset: PerRow = None, *, check: bool = True) -> Floats:
        """The expected outcome."""
        return fitted_model(self).family.mean(self._absolute(X, offset, check))

    def score(
        self, X: Matrix, y: ArrayLike, sample_weight: PerRow = None, offset: PerRow = None
    ) -> float:
        """R squared."""
        check_same_order(X, y=y, sample_weight=sample_weight)
        predicted = self.predict(X, offset, check=False)
        return float(r2_score(y, predicted, sample_weight=sample_weight))


class LogisticPredictions(ClassifierMixin, NetworkEstimator):
    family: ClassVar[str] = "logistic"

    classes_ = fitted_attribute("classes")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def decision_function(self, X: Matrix, offset: PerRow = None) -> Floats:
        """The log odds of ``classes_[1]``."""
        return self.linear_predictor(X, offset)

    def predict_proba(self, X: Matrix, offset: PerRow = None, *, check: bool = True) -> Floats:
        """The probability of each of `classes_`, as samples x 2."""
        return expit(np.outer(self._absolute(X, offset, check), (-1, 1)))

    def predict_log_proba(self, X: Matrix, offset: PerRow = None, *, check: bool = True) -> Floats:
        """The logarithms of `predict_proba`."""
        return log_expit(np.outer(self._absolute(X, offset, check), (-1, 1)))

    def predict(self, X: Matrix, offset: PerRow = None, *, check: bool = True) -> Array:
        """The likelier class. A stray sample is refused, since no label means "unknown"."""
        eta = self._absolute(X, offset, check)
        fault = "no class can be given, as the warning explains; predict_proba scores the others"
        refuse_samples(np.isnan(eta), fault, sample_index(X))
        return self.classes_[(eta > 0).astype(np.int64)]

    def score(
        self, X: Matrix, y: ArrayLike, sample_weight: PerRow = None, offset: PerRow = None
    ) -> float:
        """The share of samples whose class is predicted."""
        check_same_order(X, y=y, sample_weight=sample_weight)
        predicted = self.predict(X, offset, check=False)
        return float(accuracy_score(y, predicted, sample_weight=sample_weight))


@dataclass(kw_only=True, repr=False, eq=False)
class CoxPredictions(NetworkEstimator):
    family: ClassVar[str] = "cox"

    ties: Literal["efron", "breslow"] = "efron"

    baseline_hazard_ = fitted_attribute("baseline.hazards")
    follow_up_ = fitted_attribute("baseline.follow_up")
    _baseline = fitted_attribute("baseline")

    @property
    def risk_cutoffs_(self) -> Floats:
        """The training median of `predict`, which parts low from high risk."""
        return self._baseline.cutoffs[2]

    def predict(self, X: Matrix, offset: PerRow = None) -> Floats:
        """The log hazard relative to the training mean: higher is worse."""
        return self.linear_predictor(X, offset)

    def score(
        self, X: Matrix, y: ArrayLike, sample_weight: PerRow = None, offset: PerRow = None
    ) -> float:
        """Harrell's C."""
        check_same_order(X, y=y, sample_weight=sample_weight)
        return concordance_index(as_survival(y), self.predict(X, offset), sample_weight)

    def predict_risk_group(
        self, X: Matrix, offset: PerRow = None, *, n_groups: int = 2, check: bool = True
    ) -> Array:
        """Labels from "low" to "high", by the training median, tertiles or quartiles."""
        if n_groups not in RISK_GROUPS:
            raise InputError(f"n_groups must be 2, 3 or 4, not {n_groups!r}.")
        return self._baseline.risk_groups(self._absolute(X, offset, check), n_groups)

    def predict_cumulative_hazard_function(
        self,
        X: Matrix,
        times: ArrayLike,
        strata: PerRow = None,
        offset: PerRow = None,
        *,
        check: bool = True,
    ) -> Floats:
        """samples x times. A stratified model needs `strata`: one label, or one a sample."""
        eta = self._absolute(X, offset, check)
        labels = self._strata(X, strata, len(eta))
        return self._baseline.cumulative_hazard(eta, labels, self._known_times(times))

    def predict_survival_function(
        self,
        X: Matrix,
        times: ArrayLike,
        strata: PerRow = None,
        offset: PerRow = None,
        *,
        check: bool = True,
    ) -> Floats:
        """The probability of no event up to each time, as samples x times.

        With competing events it is what would hold without them, so one minus it overstates the
        risk: use `predict_cumulative_incidence`.
        """
        hazard = self.predict_cumulative_hazard_function(X, times, strata, offset, check=check)
        return np.exp(-hazard)

    def predict_cumulative_incidence(
        self,
        X: Matrix,
        times: ArrayLike,
        strata: PerRow = None,
        offset: PerRow = None,
        *,
        check: bool = True,
    ) -> Floats:
        """The chance of the event itself by each time, as samples x times.

        It allows for the competing events of training, whose hazard depends on the covariates and
        the gene score. Without any, it is one minus `predict_survival_function`.
        """
        eta, other = self._absolute(X, offset, check), fitted_model(self).competing_score(X)
        labels = self._strata(X, strata, len(eta))
        return self._baseline.incidence(eta, other, labels, self._known_times(times))

    def predict_median_survival(
        self, X: Matrix, strata: PerRow = None, offset: PerRow = None, *, check: bool = True
    ) -> Floats:
        """The time at which survival falls to a half; infinite if not within the follow-up."""
        eta = self._absolute(X, offset, check)
        return self._baseline.median_times(eta, self._strata(X, strata, len(eta)))

    def _known_times(self, given: ArrayLike) -> Floats:
        try:
            times = as_numbers(np.ravel(given), "times")
        except InputError:
            raise InputError("times must be finite numbers, in the unit of training.") from None
        outside = times[(times < 0) | (times > self.follow_up_)]
        if len(outside):
            raise InputError(
                f"The training follow-up runs from 0 to {self.follow_up_:g}, so nothing is known "
                f"of times {list_some(f'{time:g}' for time in outside)}. Are they in the same unit?"
            )
        return times

    def _strata(self, X: Matrix, strata: PerRow, count: int) -> Array:
        known = self._baseline.hazards
        if strata is None and len(known) > 1:
            raise InputError(f"This model is stratified: pass strata=, from {list_some(known)}.")
        if strata is not None and not self._baseline.is_stratified:
            raise InputError("This model was fitted without strata: leave strata= out.")
        check_same_order(X, strata=strata)
        given = next(iter(known)) if strata is None else strata
        labels = stratum_labels(np.full(count, given) if np.ndim(given) == 0 else given)
        if labels.shape != (count,):
            raise InputError(f"strata has shape {labels.shape}, but X has {count:,} samples.")
        if unknown := sorted(set(labels) - set(known)):
            raise InputError(
                f"Stratum '{unknown[0]}' was not in the training data, which had "
                f"{list_some(known)}."
            )
        return labels
