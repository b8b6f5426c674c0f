"""A model written out, so that a reader can compute its score by hand."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from netpen.analysis.absolute_risk import trained_outcome
from netpen.models.hazard import NO_STRATUM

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


def equation_of(model: Any) -> Equation:
    table = model.summary().query("coefficient != 0")
    constant = -model.mean_ @ model.coef_ if model.family == "cox" else model.intercept_
    preparation = getattr(model, "preparation_", None)
    return Equation(
        float(constant) + 0.0,
        list(zip(table["feature"], table["coefficient"], strict=True)),
        _TRANSFORMS[preparation.transform.name] if preparation else "the values of X",
        getattr(preparation, "offset", None),
        _baseline(model),
    )


def _baseline(model: Any) -> list[tuple[float, float]]:
    hazard = getattr(model, "baseline_hazard_", {}).get(NO_STRATUM)
    if hazard is None:
        return []
    rounded = [float(f"{time:.1g}") for time in np.quantile(hazard.times, _EVENT_QUANTILES)]
    horizon = getattr(trained_outcome(model), "horizon", None)
    times = np.unique(rounded + ([horizon] if horizon else []))
    times = times[times <= model.follow_up_]
    return list(
        zip(times, np.exp(-np.exp(np.minimum(hazard.log_cumulative_at(times), 700))), strict=True)
    )
