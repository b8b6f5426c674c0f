"""Aalen and Johansen's estimate of the chance of an event when other events compete with it."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from netpen.metrics.curves import SurvivalCurve, log_log_limits, product_limit
from netpen.metrics.inputs import as_times, competing_events, outcome_and_weights
from netpen.typing import Array, Floats


@dataclass(frozen=True, eq=False)
class IncidenceCurve:
    """A step function, with one entry for each distinct time at which a follow-up ends.

    Attributes
    ----------
    incidence : the chance of the event itself up to and including each time.
    competing : the same for the competing events.
    standard_error : that of `incidence`, by the delta method.
    event_free : the Kaplan-Meier curve of neither having happened, with the numbers at risk.
    """

    incidence: Floats
    competing: Floats
    standard_error: Floats
    event_free: SurvivalCurve = field(repr=False)

    @property
    def times(self) -> Floats:
        return self.event_free.times

    def at(self, times: ArrayLike) -> Floats:
        """The incidence at any times. Past the last follow-up it is NaN, unless nobody is left."""
        steps = np.searchsorted(self.times, as_times(times), "right")
        values = np.append(0.0, self.incidence)[steps]
        return np.where(np.isnan(self.event_free.at(times)), np.nan, values)

    def interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """Lower and upper limits at `times`. With no competing event they mirror Kaplan-Meier's."""
        low, high = log_log_limits(1 - self.incidence, self.standard_error, level)
        return 1 - high, 1 - low


def aalen_johansen(y: ArrayLike, sample_weight: ArrayLike | None = None) -> IncidenceCurve:
    """The cumulative incidence of the event, for all rows of y with their strata pooled.

    Parameters
    ----------
    y : from `netpen.survival`. Without `competing`, the result is one minus Kaplan-Meier's.
    sample_weight : frequencies.

    Examples
    --------
    >>> from netpen import survival
    >>> y = survival([1, 2, 3, 4], [0, 1, 0, 1], competing=[1, 0, 0, 0])
    >>> aalen_johansen(y).at([2, 4]).tolist()
    [0.25, 0.75]
    """
    outcome, weights = outcome_and_weights(y, sample_weight)
    return cumulative_incidence(outcome[weights > 0], weights[weights > 0])


def cumulative_incidence(y: Array, weights: Floats) -> IncidenceCurve:
    """`aalen_johansen` of a checked outcome with positive weights."""
    free = product_limit(with_any_event(y), weights)
    at_risk, before = free.at_risk, np.append(1.0, free.survival[:-1])
    position = np.searchsorted(free.times, y["time"])
    own, other = (
        np.bincount(position, weights * kind) for kind in (y["event"], competing_events(y))
    )
    steps = before * own / at_risk
    incidence = np.minimum(steps.cumsum(), 1.0)

    # The sum over s <= t of a_s (F(t) - F(s))^2 - 2 b_s (F(t) - F(s)) + c_s, in powers of F(t).
    staying = at_risk - free.events
    a = np.divide(free.events, at_risk * staying, out=np.zeros_like(steps), where=staying > 0)
    b = steps / at_risk
    c = b * (before - steps)
    variance = (
        incidence**2 * a.cumsum()
        - 2 * incidence * (a * incidence + b).cumsum()
        + (a * incidence**2 + 2 * b * incidence + c).cumsum()
    )
    if free.survival[-1] == 0 and not other.any():
        incidence[free.survival == 0] = 1.0
    error = np.sqrt(np.maximum(variance, 0))
    return IncidenceCurve(incidence, (before * other / at_risk).cumsum(), error, free)


def with_any_event(y: Array) -> Array:
    """The outcome in which a competing event counts as an event too."""
    either = y.copy()
    either["event"] |= competing_events(y)
    return either
