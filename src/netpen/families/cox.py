"""Cox's proportional hazards model."""

import warnings
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import gammaln

from netpen.checks import check_choice
from netpen.errors import InputError
from netpen.families.arrays import BRESLOW, EFRON, Loss
from netpen.families.base import Words
from netpen.families.hazard import Baseline, group_cutoffs, stratum_hazards
from netpen.families.likelihood import derivatives
from netpen.families.ranked import Ranked
from netpen.families.risk_sets import build_risk_sets
from netpen.metrics import aalen_johansen, brier_score
from netpen.metrics.agreement import effective_count, share_interval
from netpen.metrics.inputs import competing_events
from netpen.outcomes import as_survival
from netpen.typing import Array, Floats, Indices

TIE_RULES = {"efron": EFRON, "breslow": BRESLOW}


class Cox(Ranked):
    """loss = minus the log partial likelihood, as in R's coxph with timefix=FALSE"""

    name = "cox"
    criteria = ("likelihood", "pooled_likelihood", "c_index")
    deviance_factor = 1.0
    has_intercept = False
    has_times = True
    saturation = 0.9
    words = Words(
        model="Cox",
        effect="log hazard ratio",
        ratio="hazard ratio",
        directions=("lower risk", "higher risk"),
        equation="A patient's hazard is exp(score) times that of the average training patient, "
        "and the chance of no event by time t is S(t) ^ exp(score).",
        prediction="risk",
        error="Brier score",
        metric="C-index",
        metric_meaning="The C-index is how often, of two patients, the one with the higher score "
        "has the event first: 0.5 is a coin toss and 1 is perfect.",
        chance="chance",
        association="C-index",
        informative="subjects with an event",
    )

    def __init__(self, y: Array, weight: Floats, offset: Floats, ties: str = "efron") -> None:
        check_choice(ties, "ties", TIE_RULES)
        super().__init__(y, weight, offset)
        self.ties = ties

    @classmethod
    def parse(cls, y: Any) -> Array:
        return as_survival(y)

    @classmethod
    def of(cls, y: Array, weight: Floats, offset: Floats, ties: str) -> Self:
        return cls(y, weight, offset, ties)

    def _with(self, y: Array, weight: Floats, offset: Floats) -> Self:
        return type(self)(y, weight, offset, self.ties)

    def check_informative(self) -> None:
        if not self.y["event"].any():
            raise InputError("There are no events: every sample is censored, so nothing is learnt.")

    def outcome_table(self) -> pd.DataFrame:
        table = pd.DataFrame(self.y).filter(["start", "time", "event", "competing", "strata"])
        return table.astype(dict.fromkeys(table.select_dtypes(bool), int))

    @property
    def balance_labels(self) -> Array:
        return self.y["event"]

    def count_informative(self, subjects: Indices) -> int:
        return len(np.unique(subjects[self.y["event"]]))

    @cached_property
    def loss(self) -> Loss:
        event, share = self.y["event"].astype(np.float64), self.weight / self.total_weight
        return Loss(TIE_RULES[self.ties], event, share, self.offset, build_risk_sets(self.y))

    @property
    def loss_shift(self) -> float:
        """The kernels' weights sum to 1, which shifts each event's log risk."""
        return self.curvature * float(np.log(self.total_weight))

    @property
    def initial_intercept(self) -> float:
        return 0.0

    @cached_property
    def curvature(self) -> float:
        return float(self.loss.weight @ self.loss.response)

    @cached_property
    def saturated_loss(self) -> float:
        sets = self.loss.risk_sets
        tie_weight = np.add.reduceat(self.weight[sets.events], sets.event_starts[:-1])
        per_weight = np.log(tie_weight)
        if self.ties == "efron":
            count = np.diff(sets.event_starts).astype(np.float64)
            per_weight += gammaln(count + 1) / count - np.log(count)
        return float(tie_weight @ per_weight) / self.total_weight

    def log_hazard_steps(self, eta: Floats) -> tuple[Indices, Floats]:
        """For each tie, one of its rows and the log of the baseline hazard's jump at eta = 0."""
        sets, ties = self.loss.risk_sets, derivatives(self, eta).ties
        return sets.events[sets.event_starts[:-1]].astype(np.int64), np.log(ties[:, 3]) - ties[:, 4]

    def baseline(self, eta: Floats, optimism: Floats | float = 0.0) -> Baseline:
        hazards = stratum_hazards(self.y, *self.log_hazard_steps(eta - optimism))
        return Baseline(hazards, float(self.y["time"].max()), group_cutoffs(eta, self.weight))

    def as_times(self) -> Array:
        return self.y

    def observed(self, horizon: float | None) -> tuple[float, float, float]:
        """The risk by `horizon`; NaN if nobody was followed that long."""
        assert horizon is not None
        count = effective_count(self.weight)
        curve = aalen_johansen(self.y, self.weight * count / self.total_weight)
        risk, step = curve.at(horizon)[0], np.searchsorted(curve.times, horizon, "right")
        if np.isnan(risk):
            return risk, risk, risk
        if risk in (0, 1):  # The curve's own interval has no width here.
            known = (self.y["time"] >= horizon) | competing_events(self.y)
            return share_interval(risk, max(float(known.sum() if risk == 0 else count), 1))
        low, high = (np.append(0.0, limit)[step] for limit in curve.interval())
        return risk, low, high

    def squared_error(self, predicted: Floats, horizon: float | None) -> float:
        assert horizon is not None
        # Whoever is censored just at the horizon is known to have reached it without an event.
        y = self.y.copy()
        is_censored = ~y["event"] & ~competing_events(y)
        y["time"][(y["time"] == horizon) & is_censored] = np.nextafter(horizon, np.inf)
        with warnings.catch_warnings(action="ignore"):
            return float(brier_score(y, 1 - predicted, [horizon], self.weight)[0])
