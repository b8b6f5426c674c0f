"""Concordance: how often, of two subjects, the one with the higher risk has the event first."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from netpen.metrics.curves import inverse_observation, product_limit
from netpen.metrics.estimate import Estimate
from netpen.metrics.incidence import with_any_event
from netpen.metrics.inputs import (
    by_subject,
    competing_events,
    entry_times,
    outcome_and_weights,
    per_sample,
    rows_by_stratum,
    warn_undefined,
)
from netpen.metrics.ranks import range_totals, signed_sums
from netpen.typing import Array, Floats, Indices

_NO_PAIRS = "no subject is known to have outlived another's event"


def concordance_index(
    y: ArrayLike, risk: ArrayLike, sample_weight: ArrayLike | None = None
) -> float:
    """Harrell's C of `risk`, where higher means an earlier event. 0.5 is chance.

    Each event is compared with the rows of its stratum that are then at risk and have no event
    at that time. Tied risks count half. With no such pair the result is NaN, with a warning.

    Parameters
    ----------
    y : from `netpen.survival`. A competing event ends follow-up.
    risk : one a row.
    sample_weight : a pair weighs the product of its two weights.

    Examples
    --------
    >>> from netpen import survival
    >>> concordance_index(survival([1, 2, 3], [1, 1, 0]), [3, 1, 1])
    0.8333333333333333
    """
    outcome, weights = outcome_and_weights(y, sample_weight, risk)
    return _comparable_pairs(outcome, weights).concordance(per_sample(risk, "risk", len(outcome)))


def concordance_indices(
    y: ArrayLike, risks: ArrayLike, sample_weight: ArrayLike | None = None
) -> Floats:
    """Harrell's C of several models, finding the pairs only once.

    Parameters
    ----------
    y, sample_weight : as for `concordance_index`.
    risks : samples x models.

    Examples
    --------
    >>> from netpen import survival
    >>> concordance_indices(survival([1, 2], [1, 0]), [[2, 0], [1, 5]]).tolist()
    [1.0, 0.0]
    """
    outcome, weights = outcome_and_weights(y, sample_weight, risks)
    columns = per_sample(risks, "risks", len(outcome), ndim=2).T
    pairs = _comparable_pairs(outcome, weights)
    return np.array([pairs.concordance(risk) for risk in columns])


def uno_concordance_index(
    y: ArrayLike,
    risk: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    horizon: float = np.inf,
) -> float:
    """Uno's C: Harrell's, reweighted to undo the censoring in y.

    Parameters
    ----------
    y, risk, sample_weight : as for `concordance_index`.
    horizon : the last time whose events count. The last events can get very large weights, so
        choose one with subjects still at risk.

    Examples
    --------
    >>> from netpen import survival
    >>> uno_concordance_index(survival([1, 2, 3, 4], [1, 0, 1, 0]), [4, 3, 1, 2], horizon=2)
    1.0
    """
    outcome, weights = outcome_and_weights(y, sample_weight, risk)
    pairs = _comparable_pairs(outcome, weights, horizon, uno=True)
    return pairs.concordance(per_sample(risk, "risk", len(outcome)))


def concordance_estimate(
    y: ArrayLike,
    risk: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    uno: bool = False,
    horizon: float = np.inf,
) -> Estimate:
    """Harrell's or Uno's C with its error.

    Parameters
    ----------
    y, risk, sample_weight : as for `concordance_index`.
    groups : the subject of each row.
    uno, horizon : as for `uno_concordance_index`.

    Examples
    --------
    >>> from netpen import survival
    >>> concordance_estimate(survival([1, 2, 3, 4], [1, 1, 1, 0]), [4, 2, 3, 1])
    Estimate(0.8333, standard error 0.1667)
    """
    outcome, weights = outcome_and_weights(y, sample_weight, risk, groups)
    pairs = _comparable_pairs(outcome, weights, horizon, uno=uno)
    return _estimate([pairs], per_sample(risk, "risk", len(outcome)), groups)


def incidence_concordance(
    y: ArrayLike,
    risk: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    horizon: float = np.inf,
) -> Estimate:
    """The C of a predicted cumulative incidence (Wolbers et al. 2014), with its error.

    Each event is compared with those who outlast it, and with those whom a competing event has
    already spared. Pairs are weighted for censoring, so without competing events it is Uno's C.

    Parameters
    ----------
    y, sample_weight, groups : as for `concordance_estimate`.
    risk : the predicted chance of the event by `horizon`.
    horizon : the last time whose events count.

    Examples
    --------
    >>> from netpen import survival
    >>> y = survival([1, 2, 3], [0, 1, 0], competing=[1, 0, 0])
    >>> incidence_concordance(y, [0.9, 0.5, 0.1]).value
    0.5
    """
    outcome, weights = outcome_and_weights(y, sample_weight, risk, groups)
    competing, time = competing_events(outcome), outcome["time"]
    inverse = np.zeros(len(outcome))
    low, high = np.zeros((2, len(outcome)), dtype=np.int64)
    outlasting, earlier = _comparable_pairs(outcome, weights, horizon, warn=False), 0
    events = outlasting.events
    for rows in rows_by_stratum(outcome, weights):
        curve = product_limit(with_any_event(outcome[rows]), weights[rows])
        inverse[rows] = inverse_observation(curve, time[rows])
        count = int(np.sum(outcome["event"][rows] & (time[rows] <= horizon)))
        low[rows] = earlier + time[events[earlier : earlier + count]].searchsorted(
            time[rows], "right"
        )
        earlier += count
        high[rows] = earlier
    once = (weights * inverse)[events]
    kinds = [
        replace(outlasting, event_weights=once * inverse[events]),
        _Pairs(events, low, high, once, weights * inverse * competing),
    ]
    if not any(pairs.total for pairs in kinds):
        warn_undefined("The C-index", _NO_PAIRS)
    return _estimate(kinds, per_sample(risk, "risk", len(outcome)), groups)


def auc_estimate(
    positive: ArrayLike,
    score: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
) -> Estimate:
    """The area under the ROC curve with its error.

    Parameters
    ----------
    positive : True or 1 for the cases.
    score : higher for likelier cases.
    sample_weight, groups : each row's weight and subject.

    Examples
    --------
    >>> auc_estimate([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).value
    0.75
    """
    # The AUC is the C of an outcome in which all cases have their event at once.
    y = pd.DataFrame({"event": positive, "time": 0.0})
    return concordance_estimate(y, score, sample_weight, groups=groups)


@dataclass(frozen=True)
class _Pairs:
    """Row j outlives the rows events[low[j]:high[j]], the events sorted by stratum and time."""

    events: Indices
    low: Indices
    high: Indices
    event_weights: Floats
    weights: Floats

    @cached_property
    def total(self) -> float:
        return float(self.weights @ range_totals(self.event_weights, self.low, self.high))

    def concordance(self, risk: Floats) -> float:
        if self.total == 0:
            return np.nan
        balance = float(self.weights @ self._balance_as_survivor(risk))
        return min(max(0.5 + 0.5 * balance / self.total, 0.0), 1.0)

    def influence(self, risk: Floats, concordance: float) -> Floats:
        """The derivative of C in the logarithm of each row's weight."""
        somers_d = 2 * concordance - 1
        outlived = range_totals(self.event_weights, self.low, self.high)
        influence = self.weights * (self._balance_as_survivor(risk) - somers_d * outlived)
        # An event meets the rows whose range has opened at its position, less those now closed.
        position = np.arange(len(self.events))
        for ends, sign in ((self.low, 1), (self.high, -1)):
            order = np.argsort(ends)
            span = np.zeros_like(position), np.searchsorted(ends[order], position, "right")
            balance = -signed_sums(risk[order], self.weights[order], *span, risk[self.events])
            met = range_totals(self.weights[order], *span)
            influence[self.events] += sign * self.event_weights * (balance - somers_d * met)
        return influence / (2 * self.total)

    def _balance_as_survivor(self, risk: Floats) -> Floats:
        """For each row, the weight of the outlived events it orders rightly, less wrongly."""
        return signed_sums(risk[self.events], self.event_weights, self.low, self.high, risk)


def _estimate(kinds: list[_Pairs], risk: Floats, groups: ArrayLike | None) -> Estimate:
    """The concordance over several kinds of pair."""
    kinds = [pairs for pairs in kinds if pairs.total]
    if not kinds:
        return Estimate(np.nan, by_subject(np.full(len(risk), np.nan), groups), (0.0, 1.0))
    totals = np.array([pairs.total for pairs in kinds])
    shares = totals / totals.sum()
    value = float(shares @ [pairs.concordance(risk) for pairs in kinds])
    influence = shares @ np.array([pairs.influence(risk, value) for pairs in kinds])
    return Estimate(value, by_subject(influence, groups), (0.0, 1.0))


def _comparable_pairs(
    y: Array, weights: Floats, horizon: float = np.inf, *, uno: bool = False, warn: bool = True
) -> _Pairs:
    time, event, start = y["time"], y["event"], entry_times(y)
    low, high = np.zeros((2, len(y)), dtype=np.int64)
    event_weights, parts, earlier = weights.copy(), [], 0
    for rows in rows_by_stratum(y, weights):
        events = rows[event[rows] & (time[rows] <= horizon)]
        events = events[np.argsort(time[events])]
        event_times, stop = time[events], time[rows]
        low[rows] = earlier + event_times.searchsorted(start[rows], "right")
        # A row censored at t outlives the events at t; a row with an event at t does not.
        last_outlived = np.where(event[rows], np.nextafter(stop, -np.inf), stop)
        high[rows] = earlier + event_times.searchsorted(last_outlived, "right")
        if uno:
            curve = product_limit(y[rows], weights[rows])
            event_weights[events] *= inverse_observation(curve, event_times) ** 2
        parts.append(events)
        earlier += len(events)
    events = np.concatenate(parts)
    pairs = _Pairs(events, low, high, event_weights[events], weights)
    if warn and pairs.total == 0:
        warn_undefined("The C-index", _NO_PAIRS)
    return pairs
