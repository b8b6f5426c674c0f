"""The baseline hazard of a Cox model, as R's survfit estimates it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from netpen.typing import Array, Floats, Indices

NO_STRATUM = ""
_CELLS_AT_ONCE = 2**20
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
class CompetingHazard:
    """A second Cox model, of the other causes, on the first one's covariates and gene score.

    Attributes
    ----------
    columns, coef : the covariates' positions and coefficients, for centred values.
    gene_coef : the gene score's coefficient.
    hazards : one for each stratum.
    """

    columns: Indices
    coef: Floats
    gene_coef: float
    hazards: Mapping[str, BaselineHazard]


@dataclass(frozen=True, eq=False)
class Baseline:
    """What turns a Cox model's linear predictor into risks.

    Attributes
    ----------
    hazards : one for each stratum.
    follow_up : the last training time.
    cutoffs : the training quantiles that part the scores into each number of `RISK_GROUPS`.
    competing : None unless some training samples had a competing event.
    """

    hazards: Mapping[str, BaselineHazard]
    follow_up: float
    cutoffs: Mapping[int, Floats]
    competing: CompetingHazard | None = None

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

    def incidence(
        self, eta: Floats, competing_eta: Floats | None, strata: Array, times: Floats
    ) -> Floats:
        """The chance of the event, as samples x times; NaN in a stratum that has no baseline.

        Without `competing_eta`, it is the chance if nothing else could end follow-up.
        """
        if self.competing is None or competing_eta is None:
            return -np.expm1(-self.cumulative_hazard(eta, strata, times))
        chances = np.full((len(eta), len(times)), np.nan)
        for label, own in self.hazards.items():
            rows, other = np.flatnonzero(strata == label), self.competing.hazards[label]
            for part in np.array_split(rows, 1 + len(rows) * len(own.times) // _CELLS_AT_ONCE):
                chances[part] = _incidence(own, other, eta[part], competing_eta[part], times)
        return chances

    def risk_by(
        self, eta: Floats, competing_eta: Floats | None, y: Array, horizon: float
    ) -> Floats:
        """The `incidence` for each row of y."""
        has_strata = self.is_stratified and "strata" in (y.dtype.names or ())
        strata = y["strata"] if has_strata else np.full(len(y), NO_STRATUM)
        return self.incidence(eta, competing_eta, strata, np.array([horizon]))[:, 0]

    def risk_groups(self, eta: Floats, count: int = 2) -> Array:
        """Labels from "low" to "high"; empty where there is no score."""
        labels = np.array(RISK_GROUPS[count])[np.searchsorted(self.cutoffs[count], eta)]
        return np.where(np.isnan(eta), "", labels)


def _incidence(
    own: BaselineHazard, other: BaselineHazard, eta: Floats, other_eta: Floats, times: Floats
) -> Floats:
    """At each of its jumps the event takes its share of those who leave, as in R's survfit."""

    def around_jumps(hazard: BaselineHazard, score: Floats) -> tuple[Floats, Floats]:
        before, after = (
            np.exp(np.minimum(score[:, None] + hazard.log_cumulative_at(at), 700))
            for at in (np.nextafter(own.times, -np.inf), own.times)
        )
        return before, after - before

    (own_before, own_jump), (other_before, other_jump) = (
        around_jumps(own, eta),
        around_jumps(other, other_eta),
    )
    jump = own_jump + other_jump
    leaving = np.exp(-own_before - other_before) * -np.expm1(-jump)
    steps = leaving * own_jump / np.where(jump > 0, jump, 1)
    reached = np.column_stack([0 * (eta + other_eta), steps.cumsum(axis=1)])
    return np.minimum(reached[:, np.searchsorted(own.times, times, "right")], 1.0)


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
