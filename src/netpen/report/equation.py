"""A model written out, so that a reader can compute its score by hand."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from netpen.families.hazard import NO_STRATUM, Baseline
from netpen.models.fitted import FittedModel

_TRANSFORMS = {
    "none": "the values of the expression file",
    "log2": "log2(x + 1) of the values of the expression file",
    "log2cpm": "log2(x + 1) of the counts per million",
}
_EVENT_QUANTILES = (0.25, 0.5, 0.75, 0.95)


class Equation(NamedTuple):
    """score = constant + sum of coefficient * feature."""

    constant: float
    terms: list[tuple[Any, float]]
    gene_scale: str
    offset: str | None
    baseline: list[tuple[float, float]]  # times, and survival at a score of 0


def equation_of(model: FittedModel) -> Equation:
    table, preparation = model.summary().query("coefficient != 0"), model.preparation
    return Equation(
        float(model.level - model.features.mean @ model.coef) + 0.0,
        list(zip(table["feature"], table["coefficient"], strict=True)),
        _TRANSFORMS[preparation.transform.name] if preparation else "the values of X",
        (preparation and preparation.offset) or ("offset" if model.has_offset else None),
        _baseline(model.baseline, model.horizon),
    )


def _baseline(baseline: Baseline | None, horizon: float | None) -> list[tuple[float, float]]:
    if baseline is None or baseline.is_stratified:
        return []
    hazard = baseline.hazards[NO_STRATUM]
    rounded = [float(f"{time:.1g}") for time in np.quantile(hazard.times, _EVENT_QUANTILES)]
    times = np.unique(rounded + ([horizon] if horizon else []))
    times = times[times <= baseline.follow_up]
    return list(
        zip(times, np.exp(-np.exp(np.minimum(hazard.log_cumulative_at(times), 700))), strict=True)
    )
