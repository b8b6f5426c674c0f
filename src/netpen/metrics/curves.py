"""The Kaplan-Meier estimate, and the weights that make up for censoring."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from netpen.metrics.estimate import normal_quantile
from netpen.metrics.inputs import as_times, entry_times, outcome_and_weights
from netpen.typing import Array, Floats


@dataclass(frozen=True, eq=False)
class SurvivalCurve:
    """A step function, with one entry for each distinct time of an event or a censoring.

    Attributes
    ----------
    times : increasing.
    survival : the probability of no event up to and including each time.
    at_risk, events, censored : the number of samples, or their weight, at each time.
    """

    times: Floats
    survival: Floats
    at_risk: Floats
    events: Floats
    censored: Floats
    _y: Array = field(repr=False)
    _weights: Floats = field(repr=False)

    def at(self, times: ArrayLike) -> Floats:
        """Survival at any times. Past the last follow-up it is NaN, unless it has reached 0."""
        points = as_times(times)
        values = np.append(1.0, self.survival)[np.searchsorted(self.times, points, "right")]
        return np.where((points > self.times[-1]) & (values > 0), np.nan, values)

    def at_risk_at(self, times: ArrayLike) -> Floats:
        """The numbers at risk at any times, as printed under a plot."""
        return weight_at_risk(self._y, self._weights, as_times(times))

    def interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """Lower and upper limits at `times`: Greenwood's variance on the log-log scale."""
        staying = self.at_risk - self.events
        steps = self.events / (self.at_risk * np.where(staying > 0, staying, np.inf))
        return log_log_limits(self.survival, self.survival * np.sqrt(steps.cumsum()), level)

    @property
    def median(self) -> float:
        """The first time at which survival is at most one half; infinity if it never is."""
        reached = self.times[self.survival <= 0.5 + 1e-12]
        return float(reached[0]) if len(reached) else np.inf


def kaplan_meier(y: ArrayLike, sample_weight: ArrayLike | None = None) -> SurvivalCurve:
    """One survival curve for all rows of y, with their strata pooled.

    Parameters
    ----------
    y : from `netpen.survival`. Delayed entry counts. A competing event ends follow-up, so that
        one minus this curve overstates the risk: `aalen_johansen` gives that.
    sample_weight : frequencies.

    Examples
    --------
    >>> from netpen import survival
    >>> kaplan_meier(survival([1, 2, 3, 4], [1, 0, 1, 0])).at([1, 3]).tolist()
    [0.75, 0.375]
    """
    outcome, weights = outcome_and_weights(y, sample_weight)
    return product_limit(outcome[weights > 0], weights[weights > 0])


def product_limit(y: Array, weights: Floats) -> SurvivalCurve:
    """`kaplan_meier` of a checked outcome with positive weights."""
    times, position = np.unique(y["time"], return_inverse=True)
    events = np.bincount(position, weights * y["event"]).astype(np.float64)
    censored = np.bincount(position, weights * ~y["event"]).astype(np.float64)
    staying = weight_at_risk(y, weights, times, past=True)
    at_risk = staying + censored + events
    survival = np.cumprod((staying + censored) / at_risk, dtype=np.float64)
    return SurvivalCurve(times, survival, at_risk, events, censored, y, weights)


def log_log_limits(share: Floats, error: Floats, level: float) -> tuple[Floats, Floats]:
    """The limits of a share with this standard error, symmetric in log(-log(share))."""
    inside, power = (share > 0) & (share < 1), np.ones(len(share))
    spread = normal_quantile(level) * error[inside] / -(share[inside] * np.log(share[inside]))
    power[inside] = np.exp(np.minimum(spread, 700))
    return share**power, share ** (1 / power)


def inverse_observation(curve: SurvivalCurve, times: Floats) -> Floats:
    """1 / P(a subject is under observation at t, given no earlier event), at times of the curve.

    As at_risk(t) = n S(t-) G(t-), this is 1 / G(t-) of the censoring curve; but it holds under
    delayed entry too, up to a constant.
    """
    position = np.searchsorted(curve.times, times)
    before = np.append(1.0, curve.survival)[position]
    return curve._weights.sum() * before / curve.at_risk[position]


def weight_at_risk(y: Array, weights: Floats, times: Floats, *, past: bool = False) -> Floats:
    """The weight with start < t <= time, or with `past`, start < t < time."""
    tails = []
    for ends, strictly in ((y["time"], past), (entry_times(y), False)):
        order = np.argsort(ends)
        first = np.searchsorted(ends[order], times, "right" if strictly else "left")
        tails.append((first, np.append(weights[order][::-1].cumsum()[::-1], 0.0)[first]))
    (gone, not_gone), (entered, not_entered) = tails
    # The counts tell an empty risk set from a rounding error in the sums.
    return np.where(entered > gone, not_gone - not_entered, 0.0)
