"""A Cox model's risk of the event by a horizon, and which horizon to use."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from netpen.errors import InputError
from netpen.models.hazard import NO_STRATUM
from netpen.penalties.base import check_number
from netpen.typing import Array, Floats, Indices


def trained_outcome(model: Any) -> Any:
    """The outcome's columns, unit and horizon, for a model that was fitted to files; else None."""
    return getattr(getattr(model, "preparation_", None), "outcome", None)


def check_horizon(horizon: float | None, family: str) -> None:
    if horizon is not None:
        check_number(horizon, "horizon", 0, above=True)
        if family != "cox":
            raise InputError("horizon is a time, so it applies only to a Cox model.")


def usual_horizon(model: Any, times: Floats, latest: float = math.inf) -> float:
    """The time at which training was censored, or else a round one near the median of `times`."""
    stored: float | None = getattr(trained_outcome(model), "horizon", None)
    if stored is not None and stored <= min(times.max(), latest):
        return stored
    time = min(float(np.median(times[times > 0])), latest) if times.any() else 0.0
    if time == 0:
        return time
    unit = 10.0 ** math.floor(math.log10(time))
    return min(float(f"{math.floor(time / unit) * unit:.1g}"), time)


def has_periods(y: Array, subjects: Indices) -> bool:
    """Whether subjects have several (start, time] rows, so that no one row gives their risk."""
    return "start" in (y.dtype.names or ()) and subjects.max() + 1 < len(y)


def risk_by(model: Any, score: Floats, y: Array, horizon: float) -> Floats:
    """One risk a row of y; NaN in a stratum for which the model has no baseline hazard."""
    known, strata = model.baseline_hazard_, np.full(len(y), NO_STRATUM)
    if list(known) != [NO_STRATUM] and "strata" in (y.dtype.names or ()):
        strata = y["strata"]
    log_hazard = np.full(len(y), np.nan)
    for label in set(strata) & set(known):
        rows = strata == label
        log_hazard[rows] = score[rows] + known[label].log_cumulative_at(np.array([horizon]))
    return -np.expm1(-np.exp(np.minimum(log_hazard, 700)))
