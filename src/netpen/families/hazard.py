"""The baseline hazard of a Cox model, as R's survfit estimates it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from netpen.typing import Array, Floats, Indices

NO_STRATUM = ""
RISK_GROUPS = {
    2: ("low", "high"),
    3: ("low", "intermediate", "high"),
    4: ("lowest", "low", "high", "highest"),
}


@dataclass(frozen=True, eq=False)
class BaselineHazard:
    """A step function for a linear predictor of 0, kept as logarithms so as not to overflow."""

    times: Floats
    log_cumulative: Floats

    def log_cumulative_at(self, times: Floats) -> Floats:
        return np.append(-np.inf, self.log_cumulative)[np.searchsorted(self.times, times, "right")]

    def median_times(self, eta: Floats) -> Floats:
        """The first time at which survival is at most a half; infinite if it never is."""
        reached = np.searchsorted(self.log_cumulative, np.log(np.log(2)) - eta)
        return np.append(self.times, np.inf)[reached]


@dataclass(frozen=True, eq=False)
class Baseline:
    """What turns a Cox model's linear predictor into risks.

    Attributes
    ----------
    hazards : one for each stratum.
    follow_up : the last training time.
    cutoffs : the training quantiles that part the scores into each number of `RISK_GROUPS`.
    """

    hazards: Mapping[str, BaselineHazard]
    follow_up: float
    cutoffs: Mapping[int, Floats]

    @property
    def is_stratified(self) -> bool:
        return list(self.hazards) != [NO_STRATUM]

    def cumulative_hazard(self, eta: Floats, strata: Array, times: Floats) -> Floats:
        """samples x times; NaN in a stratum that has no baseline."""
        log_hazard = np.full((len(eta), len(times)), np.nan)
        for label, hazard in self.hazards.items():
            rows = strata == label
            log_hazard[rows] = eta[rows, None] + hazard.log_cumulative_at(times)
        with np.errstate(over="ignore"):
            return np.exp(log_hazard)

    def median_times(self, eta: Floats, strata: Array) -> Floats:
        medians = np.full(len(eta), np.nan)
        for label, hazard in self.hazards.items():
            rows = (strata == label) & ~np.isnan(eta)
            medians[rows] = hazard.median_times(eta[rows])
        return medians

    def risk_by(self, eta: Floats, y: Array, horizon: float) -> Floats:
        """The chance of the event for each row of y; NaN in a stratum that has no baseline."""
        has_strata = self.is_stratified and "strata" in (y.dtype.names or ())
        strata = y["strata"] if has_strata else np.full(len(y), NO_STRATUM)
        return -np.expm1(-self.cumulative_hazard(eta, strata, np.array([horizon]))[:, 0])

    def risk_groups(self, eta: Floats, count: int = 2) -> Array:
        """Labels from "low" to "high"; empty where there is no score."""
        labels = np.array(RISK_GROUPS[count])[np.searchsorted(self.cutoffs[count], eta)]
        return np.where(np.isnan(eta), "", labels)


def group_cutoffs(eta: Floats, weight: Floats) -> dict[int, Floats]:
    """Weighted quantiles, each halfway to the next score, where rounding cannot move a sample."""
    scores, cutoffs = np.unique(eta), {}
    for count in RISK_GROUPS:
        shares = np.arange(1, count) / count - 1e-12
        below = np.quantile(eta, shares, weights=weight, method="inverted_cdf")
        above = scores[np.minimum(np.searchsorted(scores, below, "right"), len(scores) - 1)]
        cutoffs[count] = (below + above) / 2
    return cutoffs


def stratum_hazards(y: Array, rows: Indices, log_steps: Floats) -> dict[str, BaselineHazard]:
    """One baseline a stratum, from the jump at the time of each of the `rows`."""
    strata = y["strata"] if "strata" in (y.dtype.names or ()) else np.full(len(y), NO_STRATUM)
    baselines = {
        str(label): BaselineHazard(np.zeros(0), np.zeros(0)) for label in np.unique(strata)
    }
    labels, firsts = np.unique(strata[rows], return_index=True)
    for label, ties in zip(labels, np.split(np.arange(len(rows)), firsts[1:]), strict=True):
        steps = np.logaddexp.accumulate(log_steps[ties])
        baselines[str(label)] = BaselineHazard(y["time"][rows[ties]], steps)
    return baselines
