"""How numbers agree with their predictions, and intervals for a mean or a share."""

import numpy as np
from scipy.special import stdtrit

from netpen.metrics.estimate import Estimate, wilson_interval
from netpen.typing import Floats, Indices


def r_squared(
    y: Floats, predicted: Floats, reference: Floats | float, weight: Floats, subjects: Indices
) -> Estimate:
    """1 - the squared error of `predicted` over that of `reference`."""
    ours, theirs = (weight * (y - guess) ** 2 for guess in (predicted, reference))
    total = theirs.sum() or np.nan
    ratio = ours.sum() / total
    influence = np.bincount(subjects, (ratio * theirs - ours) / total).astype(np.float64)
    return Estimate(float(1 - ratio), influence, (-np.inf, 1.0))


def correlation(y: Floats, score: Floats, share: Floats, subjects: Indices) -> Estimate:
    """Pearson's, under weights that sum to 1."""
    centered = (values - share @ values for values in (score, y))
    x, y = (values / (np.sqrt(share @ values**2) or np.nan) for values in centered)
    value = float(share @ (x * y))
    influence = np.bincount(subjects, share * (x * y - value * (x**2 + y**2) / 2))
    return Estimate(value, influence.astype(np.float64), (-1.0, 1.0))


def effective_count(weight: Floats) -> float:
    return float(weight.sum() ** 2 / (weight @ weight))


def mean_interval(y: Floats, weight: Floats) -> tuple[float, float, float]:
    """The weighted mean, and Student's 95% interval."""
    mean, count = float(np.average(y, weights=weight)), effective_count(weight)
    freedom = count - 1 if count > 1 else np.nan
    error = np.sqrt(np.average((y - mean) ** 2, weights=weight) / freedom)
    margin = stdtrit(freedom, 0.975) * error
    return mean, mean - margin, mean + margin


def share_interval(share: float, count: float) -> tuple[float, float, float]:
    """The share, and Wilson's 95% interval."""
    return share, *wilson_interval(share, count)
