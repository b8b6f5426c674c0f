"""How well held-out predictions find the cases, and what acting on them would gain."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from netpen import metrics
from netpen.analysis.clinical.associations import Associations
from netpen.families.risk_sets import stratum_codes
from netpen.metrics import Estimate, RocCurve
from netpen.metrics.inputs import competing_events
from netpen.outcomes import survival
from netpen.preprocessing.outcomes import DAYS_IN
from netpen.typing import Array, Floats, Indices, Mask

MODEL, COVARIATES = "model", "covariates"
_YEARS = (1, 3, 5, 10)
# A further time is scored only with this many cases, and this many still followed.
_LEAST_AT_A_TIME = 10
_CUTOFFS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)


@dataclass(frozen=True, eq=False)
class Accuracy:
    """Predictions of a class, or of an event by `horizon`, by the "model" and the "covariates".

    Attributes
    ----------
    scores : what ranks the samples. They are compared within `folds`.
    probabilities : the absolute predictions, of those methods that have any.
    """

    patients: Associations
    scores: dict[str, Floats]
    probabilities: dict[str, Floats]
    horizon: float | None
    time_unit: str | None
    folds: Indices | None = None

    @cached_property
    def times(self) -> list[float | None]:
        """The horizon, then the usual times around it that the follow-up can speak for."""
        if self.horizon is None:
            return [None]
        others = np.array([0.5, 2.0]) * self.horizon
        if self.time_unit:
            others = np.array(_YEARS) * DAYS_IN["years"] / DAYS_IN[self.time_unit]
        y = self.patients.outcome.y
        return [self.horizon] + [
            time
            for time in others.tolist()
            if min(np.sum(y["event"] & (y["time"] <= time)), np.sum(y["time"] > time))
            >= _LEAST_AT_A_TIME
            and abs(time / self.horizon - 1) > 0.1
        ]

    @cached_property
    def roc_curves(self) -> dict[tuple[str, float | None], RocCurve]:
        """By method and time. Those that the data cannot define are left out."""
        outcome, curves = self.patients.outcome, {}
        for time in self.times:
            for method, score in self.scores.items():
                with warnings.catch_warnings(action="ignore"):
                    curve = metrics.roc_curve(
                        outcome.y,
                        score,
                        time,
                        outcome.weight,
                        groups=self.patients.subjects,
                        within=self.folds,
                    )
                if len(curve.points):
                    curves[method, time] = replace(curve, auc=self._widened(curve.auc))
        return curves

    @cached_property
    def discrimination(self) -> pd.DataFrame:
        """The AUC at each time, and with competing events the C-index of the incidence.

        The covariates' and the paired gain have columns of their own.
        """
        records = [
            _compared("AUC", time, {name: self.roc_curves[name, time].auc for name in self.scores})
            for time in sorted(self.times, key=lambda time: time or 0)
            if (MODEL, time) in self.roc_curves
        ]
        if records and self.horizon and competing_events(self.patients.outcome.y).any():
            found = {name: self._concordance(score) for name, score in self.scores.items()}
            records.append(_compared("C-index of incidence", self.horizon, found))
        return pd.DataFrame(records)

    def cutoffs(self, rules: dict[str, Mask]) -> pd.DataFrame:
        """Sensitivity, specificity and predictive values of `rules`, and of round cut-offs."""
        outcome, rules = self.patients.outcome, dict(rules)
        if MODEL in self.probabilities:
            name, risk = outcome.words.prediction, self.probabilities[MODEL]
            cuts = [cut for cut in _CUTOFFS if 0.03 <= np.mean(risk >= cut) <= 0.97]
            rules |= {f"{name} ≥ {cut:.0%}": risk >= cut for cut in cuts}
        records = []
        for rule, called in rules.items():
            if called.any() and not called.all():
                found = metrics.cutoff_accuracy(
                    outcome.y, called, self.horizon, outcome.weight, groups=self.patients.subjects
                )
                record = {"rule": rule, "called": outcome.loss.weight @ called}
                for name, (value, low, high) in found.iterrows():
                    record |= {str(name): value, f"{name}_low": low, f"{name}_high": high}
                records.append(record)
        return pd.DataFrame(records)

    @cached_property
    def decision_curves(self) -> dict[str, pd.DataFrame]:
        """Up to the highest threshold that more than a stray few of the patients reach."""
        outcome, risks = self.patients.outcome, self.probabilities.values()
        top = min(1.2 * max((np.quantile(risk, 0.97) for risk in risks), default=1), 0.95)
        steps = 100 if top > 0.2 else 500
        cuts = np.arange(1, max(top * steps, 10)) / steps
        return {
            method: metrics.decision_curve(
                outcome.y, risk, self.horizon, outcome.weight, thresholds=cuts
            )
            for method, risk in self.probabilities.items()
        }

    def _concordance(self, score: Floats) -> Estimate:
        outcome = self.patients.outcome
        fields: dict[str, Array] = {name: outcome.y[name] for name in outcome.y.dtype.names or ()}
        if self.folds is not None:
            fields["strata"] = stratum_codes(outcome.y) * (self.folds.max() + 1) + self.folds
        found = metrics.incidence_concordance(
            survival(**fields),
            score,
            outcome.weight,
            groups=self.patients.subjects,
            horizon=self.horizon or np.inf,
        )
        return self._widened(found)

    def _widened(self, estimate: Estimate) -> Estimate:
        return replace(estimate, influence=estimate.influence * self.patients.allowance)


def _compared(measure: str, time: float | None, found: dict[str, Estimate]) -> dict[str, object]:
    if COVARIATES in found:
        found = found | {"gain": found[MODEL] - found[COVARIATES]}
    record: dict[str, object] = {"measure": measure} | ({} if time is None else {"time": time})
    for name, estimate in found.items():
        low, high = estimate.interval()
        record |= {name: estimate.value, f"{name}_low": low, f"{name}_high": high}
    return record
