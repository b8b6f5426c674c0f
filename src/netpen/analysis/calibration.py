"""Predicted against observed outcomes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from netpen.analysis.regression import NO_EFFECT, Effect
from netpen.analysis.wording import json_records, time_text, with_interval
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
    slope : of the outcome on the score. Below 1, the predictions are too extreme.
    """

    family: type[Family]
    horizon: float | None
    overall: pd.Series
    groups: pd.DataFrame
    error: float
    reference_error: float
    slope: Effect = NO_EFFECT

    @property
    def is_off(self) -> bool:
        """Whether the mean prediction lies outside the observed interval."""
        return not self.overall["low"] <= self.overall["predicted"] <= self.overall["high"]

    @property
    def slope_is_off(self) -> bool:
        return self.slope.low > 1 or self.slope.high < 1

    def quantity(self, time_unit: str | None = None) -> str:
        if self.horizon is None:
            return self.family.words.prediction
        return f"risk by {time_text(self.horizon, time_unit)}"

    def describe(self, time_unit: str | None = None) -> str:
        """The finding in plain words."""
        row, style = self.overall, ".0%" if self.family.predicts_probability else ".3g"
        observed = with_interval(row[["observed", "low", "high"]], style)
        side = "high" if row["predicted"] > row["observed"] else "low"
        return (
            f"The mean predicted {self.quantity(time_unit)} is {row['predicted']:{style}}, and the "
            f"observed one {observed}"
            + (f": the model predicts too {side} in this cohort." if self.is_off else ".")
            + f" {describe_slope(self.slope)}" * self.slope_is_off
        )

    def _repr_html_(self) -> str:
        return as_html(self.describe(), self.groups)

    def to_dict(self) -> dict[str, Any]:
        overall = self.overall.to_frame("all").T
        overall = overall.assign(error=self.error, reference_error=self.reference_error)
        overall[["slope", "slope_low", "slope_high"]] = self.slope[:3]
        groups = list(json_records(self.groups).values())
        return {"horizon": self.horizon, **json_records(overall)["all"], "groups": groups}


def describe_slope(slope: Effect) -> str:
    """What a calibration slope that is clearly not 1 means."""
    meaning = "more than" if slope.value > 1 else "less than"
    return (
        f"The calibration slope is {with_interval(slope, '.2f')} where 1 is right: patients' "
        f"outcomes differ {meaning} the model predicts."
    )


def calibrate(
    family: Family, predicted: Floats, horizon: float | None = None, slope: Effect = NO_EFFECT
) -> Calibration:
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
        type(family), horizon, pd.Series(overall), pd.DataFrame(groups), error, reference, slope
    )


def _compare(
    family: Family, predicted: Floats, rows: Indices, horizon: float | None
) -> dict[str, float]:
    observed, low, high = family.take(rows).observed(horizon)
    mean = np.average(predicted[rows], weights=family.weight[rows])
    return {"samples": len(rows), "predicted": mean, "observed": observed, "low": low, "high": high}
