"""Concordance: how often, of two subjects, the one with the higher risk has the event first."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from netpen.errors import InputError
from netpen.metrics.curves import inverse_observation, product_limit
from netpen.metrics.estimate import Estimate
from netpen.metrics.inputs import (
    entry_times,
    outcome_and_weights,
    per_sample,
    rows_by_stratum,
    warn_undefined,
)
from netpen.metrics.ranks import range_totals, signed_sums
from netpen.typing import Array, Floats, Indices


def concordance_index(y: Any, risk: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
    """Harrell's C of `risk`, where higher means an earlier event. 0.5 is chance.

    Each event is compared with the rows of its stratum that are then at risk and have no event
    at that time. A pair weighs the product of its two weights, and tied risks count half.
    With no such pair the result is NaN, with a warning.
    """
    y, weights = outcome_and_weights(y, sample_weight, risk)
    return _comparable_pairs(y, weights).concordance(per_sample(risk, "risk", len(y)))


def concordance_indices(y: Any, risks: ArrayLike, sample_weight: ArrayLike | None = None) -> Floats:
    """Harrell's C of each column of `risks` (samples x models), finding the pairs only once."""
    y, weights = outcome_and_weights(y, sample_weight, risks)
    columns = per_sample(risks, "risks", len(y), ndim=2).T
    pairs = _comparable_pairs(y, weights)
    return np.array([pairs.concordance(risk) for risk in columns])


def uno_concordance_index(
    y: Any, risk: ArrayLike, sample_weight: ArrayLike | None = None, *, horizon: float = np.inf
) -> float:
    """Uno's C for events up to `horizon`: Harrell's, reweighted to undo the censoring in y.

    The last events can get very large weights, so choose a horizon with subjects still at risk.
    """
    y, weights = outcome_and_weights(y, sample_weight, risk)
    pairs = _comparable_pairs(y, weights, horizon, uno=True)
    return pairs.concordance(per_sample(risk, "risk", len(y)))


def concordance_estimate(
    y: Any,
    risk: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    uno: bool = False,
    horizon: float = np.inf,
) -> Estimate:
    """Harrell's or Uno's C with its error. `groups` names the subject of each row."""
    y, weights = outcome_and_weights(y, sample_weight, risk, groups)
    risk = per_sample(risk, "risk", len(y))
    pairs = _comparable_pairs(y, weights, horizon, uno=uno)
    value = pairs.concordance(risk)
    influence = np.full(len(y), np.nan) if np.isnan(value) else pairs.influence(risk, value)
    if groups is not None:
        subjects = pd.factorize(np.asarray(groups).ravel())[0]
        if len(subjects) != len(y) or (subjects < 0).any():
            raise InputError(f"groups must name the subject of each of the {len(y):,} rows.")
        influence = np.bincount(subjects, influence).astype(np.float64)
    return Estimate(value, influence, limits=(0.0, 1.0))


def auc_estimate(
    positive: ArrayLike,
    score: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
) -> Estimate:
    """The area under the ROC curve with its error. `positive` is True or 1 for the cases."""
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
    total: float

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


def _comparable_pairs(
    y: Array, weights: Floats, horizon: float = np.inf, *, uno: bool = False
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
    total = float(weights @ range_totals(event_weights[events], low, high))
    if total == 0:
        warn_undefined("The C-index", "no subject is known to have outlived another's event")
    return _Pairs(events, low, high, event_weights[events], weights, total)
