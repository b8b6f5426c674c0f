"""The time by which a Cox model's risks are assessed."""

import math

import numpy as np

from netpen.checks import check_number
from netpen.errors import InputError
from netpen.families.base import Family
from netpen.typing import Array, Floats, Indices


def check_horizon(horizon: float | None, family: type[Family]) -> None:
    if horizon is not None:
        check_number(horizon, "horizon", 0, above=True)
        if not family.has_times:
            raise InputError("horizon is a time, so it applies only to a Cox model.")


def usual_horizon(stored: float | None, times: Floats, latest: float = math.inf) -> float:
    """The time at which training was censored, if `stored`; else a round one near the median."""
    if stored is not None and stored <= min(times.max(), latest):
        return stored
    time = min(float(np.median(times[times > 0])), latest) if times.any() else 0.0
    if time == 0:
        return time
    unit = 10.0 ** math.floor(math.log10(time))
    return min(float(f"{math.floor(time / unit) * unit:.1g}"), time)


def has_periods(y: Array, subjects: Indices) -> bool:
    """Whether subjects have several (start, time] rows, so that no one row gives their risk."""
    return "start" in (y.dtype.names or ()) and int(subjects.max()) + 1 < len(y)
