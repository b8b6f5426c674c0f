"""The baseline hazard of a Cox model, as R's survfit estimates it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from netpen.families.cox import Cox
from netpen.typing import Floats

NO_STRATUM = ""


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


def estimate_baselines(family: Cox, eta: Floats) -> dict[str, BaselineHazard]:
    """One baseline a stratum, under the family's rule for ties."""
    y = family.y
    rows, log_steps = family.log_hazard_steps(eta)
    strata = y["strata"] if "strata" in (y.dtype.names or ()) else np.full(len(y), NO_STRATUM)
    baselines = {
        str(label): BaselineHazard(np.zeros(0), np.zeros(0)) for label in np.unique(strata)
    }
    labels, firsts = np.unique(strata[rows], return_index=True)
    for label, ties in zip(labels, np.split(np.arange(len(rows)), firsts[1:]), strict=True):
        steps = np.logaddexp.accumulate(log_steps[ties])
        baselines[str(label)] = BaselineHazard(y["time"][rows[ties]], steps)
    return baselines
