"""Predicted against observed outcomes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from netpen.analysis.wording import json_records, with_interval
from netpen.display import as_html
from netpen.families.base import Family
from netpen.typing import Floats, Indices

_SAMPLES_A_GROUP = 30
_MOST_GROUPS = 10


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

    family: type[Family]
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
            return self.family.words.prediction
        return "risk by " + (
            f"{self.horizon:g} {time_unit}" if time_unit else f"time {self.horizon:g}"
        )

    def describe(self, time_unit: str | None = None) -> str:
        """The finding in plain words."""
        row, style = self.overall, ".0%" if self.family.predicts_probability else ".3g"
        observed = with_interval(row[["observed", "low", "high"]], style)
        side = "high" if row["predicted"] > row["observed"] else "low"
        return (
            f"The mean predicted {self.quantity(time_unit)} is {row['predicted']:{style}}, and the "
            f"observed one {observed}"
            + (f": the model predicts too {side} in this cohort." if self.is_off else ".")
        )

    def _repr_html_(self) -> str:
        return as_html(self.describe(), self.groups)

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
    error, reference = (family.squared_error(guess, horizon) for guess in guesses)
    return Calibration(
        type(family), horizon, pd.Series(overall), pd.DataFrame(groups), error, reference
    )


def _compare(
    family: Family, predicted: Floats, rows: Indices, horizon: float | None
) -> dict[str, float]:
    observed, low, high = family.take(rows).observed(horizon)
    mean = np.average(predicted[rows], weights=family.weight[rows])
    return {"samples": len(rows), "predicted": mean, "observed": observed, "low": low, "high": high}
