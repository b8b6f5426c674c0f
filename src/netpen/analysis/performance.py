"""The one score by which each family's predictions are compared, with its error."""

from __future__ import annotations

import warnings

import numpy as np

from netpen.families.base import Family
from netpen.families.risk_sets import stratum_codes
from netpen.metrics import Estimate, concordance_estimate
from netpen.outcomes import survival
from netpen.typing import Array, Floats, Indices

METRIC_NAMES = {"cox": "C-index", "logistic": "AUC", "linear": "R²"}
CHANCE = {"cox": 0.5, "logistic": 0.5, "linear": 0.0}


def ranked_outcome(family: Family, blocks: Indices | None = None) -> Array:
    """A Cox or logistic outcome as survival times, compared only within `blocks`."""
    y = family.y
    if family.name == "cox":
        fields = {name: y[name] for name in y.dtype.names or ()}
    else:
        fields = {"event": y == 1, "time": np.zeros(len(y))}
    if blocks is not None:
        fields["strata"] = stratum_codes(y) * (blocks.max() + 1) + blocks
    return survival(**fields)


def concordance(
    family: Family, eta: Floats, subjects: Indices, blocks: Indices | None = None
) -> Estimate:
    """Harrell's C, which for two classes is the AUC. NaN without a comparable pair."""
    with warnings.catch_warnings(action="ignore"):
        outcome = ranked_outcome(family, blocks)
        return concordance_estimate(outcome, eta, family.weight, groups=subjects)


def r_squared(
    family: Family, eta: Floats, reference: Floats | float, subjects: Indices
) -> Estimate:
    """1 - the squared error of eta over that of `reference`."""
    ours, theirs = (family.weight * (family.y - guess) ** 2 for guess in (eta, reference))
    total = theirs.sum() or np.nan
    ratio = ours.sum() / total
    influence = np.bincount(subjects, (ratio * theirs - ours) / total).astype(np.float64)
    return Estimate(float(1 - ratio), influence, (-np.inf, 1.0))


def correlation(family: Family, score: Floats, subjects: Indices) -> Estimate:
    """Pearson's, with the outcome."""
    weight = family.loss.weight
    centered = (values - weight @ values for values in (score, family.y))
    x, y = (values / (np.sqrt(weight @ values**2) or np.nan) for values in centered)
    value = float(weight @ (x * y))
    influence = np.bincount(subjects, weight * (x * y - value * (x**2 + y**2) / 2))
    return Estimate(value, influence.astype(np.float64), (-1.0, 1.0))


def interval_row(estimate: Estimate, name: str = "score") -> dict[str, float]:
    low, high = estimate.interval()
    return {name: estimate.value, "low": low, "high": high}
