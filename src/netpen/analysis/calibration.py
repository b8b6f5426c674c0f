"""Predicted against observed outcomes."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from netpen.analysis.wording import json_records, with_interval
from netpen.families.base import Family
from netpen.metrics import brier_score, kaplan_meier
from netpen.typing import Floats, Indices

_SAMPLES_A_GROUP = 30
_MOST_GROUPS = 10
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, eq=False)
class Calibration:
    """Risks of an event by `horizon`, probabilities of the second class, or linear outcomes.

    Attributes
    ----------
    overall : predicted, observed, and the observed value's 95% interval, for the whole cohort.
    groups : the same for groups of similar predictions; NaN if none was followed to the horizon.
    error, reference_error : the mean squared error (for risks, the Brier score) of the
        predictions, and of predicting the cohort's own average for everyone.
    """

    family: str
    horizon: float | None
    overall: pd.Series
    groups: pd.DataFrame
    error: float
    reference_error: float

    @property
    def is_off(self) -> bool:
        """Whether the mean prediction lies outside the observed interval."""
        return not self.overall["low"] <= self.overall["predicted"] <= self.overall["high"]

    def quantity(self, time_unit: str | None = None) -> str:
        if self.horizon is None:
            return "outcome" if self.family == "linear" else "probability"
        return "risk by " + (
            f"{self.horizon:g} {time_unit}" if time_unit else f"time {self.horizon:g}"
        )

    def describe(self, time_unit: str | None = None) -> str:
        """The finding in plain words."""
        row, style = self.overall, ".3g" if self.family == "linear" else ".0%"
        observed = with_interval(row[["observed", "low", "high"]], style)
        side = "high" if row["predicted"] > row["observed"] else "low"
        return (
            f"The mean predicted {self.quantity(time_unit)} is {row['predicted']:{style}}, and the "
            f"observed one {observed}"
            + (f": the model predicts too {side} in this cohort." if self.is_off else ".")
        )

    def to_dict(self) -> dict[str, Any]:
        overall = self.overall.to_frame("all").T
        overall = overall.assign(error=self.error, reference_error=self.reference_error)
        groups = list(json_records(self.groups).values())
        return {"horizon": self.horizon, **json_records(overall)["all"], "groups": groups}


def calibrate(family: Family, predicted: Floats, horizon: float | None = None) -> Calibration:
    """`predicted` holds one risk by `horizon`, probability or expected outcome a row."""
    count = min(max(len(family) // _SAMPLES_A_GROUP, 2), _MOST_GROUPS)
    group = np.searchsorted(np.quantile(predicted, np.arange(1, count) / count), predicted)
    members = [np.flatnonzero(group == number) for number in np.unique(group)]
    overall, *groups = (
        _compare(family, predicted, rows, horizon) for rows in [np.arange(len(family)), *members]
    )
    guesses = (predicted, np.full(len(family), overall["observed"]))
    error, reference = (_squared_error(family, guess, horizon) for guess in guesses)
    return Calibration(
        family.name, horizon, pd.Series(overall), pd.DataFrame(groups), error, reference
    )


def _compare(
    family: Family, predicted: Floats, rows: Indices, horizon: float | None
) -> dict[str, float]:
    y, weight = family.y[rows], family.weight[rows]
    effective = weight.sum() ** 2 / (weight @ weight)
    if horizon is not None:
        curve = kaplan_meier(y, weight * effective / weight.sum())
        observed, step = 1 - curve.at(horizon)[0], np.searchsorted(curve.times, horizon, "right")
        high, low = (1 - np.append(1.0, limit)[step] for limit in curve.interval())
        if np.isnan(observed):
            low = high = np.nan
        elif observed in (0, 1):
            # Greenwood's interval has no width here.
            followed = np.count_nonzero(y["time"] >= horizon) if observed == 0 else effective
            low, high = _wilson(observed, max(float(followed), 1))
    else:
        observed = np.average(y, weights=weight)
        if family.name == "logistic":
            low, high = _wilson(observed, effective)
        else:
            freedom = effective - 1 if effective > 1 else np.nan
            error = np.sqrt(np.average((y - observed) ** 2, weights=weight) / freedom)
            low, high = observed + np.array([-1, 1]) * stats.t.ppf(0.975, freedom) * error
    mean = np.average(predicted[rows], weights=weight)
    return {"samples": len(rows), "predicted": mean, "observed": observed, "low": low, "high": high}


def _wilson(share: float, count: float) -> tuple[float, float]:
    center = (share + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
    margin = (
        _Z * np.sqrt(share * (1 - share) / count + (_Z / (2 * count)) ** 2) / (1 + _Z**2 / count)
    )
    return max(center - margin, 0.0), min(center + margin, 1.0)


def _squared_error(family: Family, predicted: Floats, horizon: float | None) -> float:
    if horizon is None:
        return float(family.loss.weight @ (family.y - predicted) ** 2)
    # Whoever is censored just at the horizon is known to have reached it without an event.
    y = family.y.copy()
    y["time"][(y["time"] == horizon) & ~y["event"]] = np.nextafter(horizon, np.inf)
    with warnings.catch_warnings(action="ignore"):
        return float(brier_score(y, 1 - predicted, [horizon], family.weight)[0])
