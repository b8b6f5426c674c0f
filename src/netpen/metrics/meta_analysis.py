"""One summary of several cohorts' estimates, allowing for true differences between them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import chdtrc, ndtr

from netpen.errors import InputError
from netpen.metrics.estimate import normal_quantile
from netpen.metrics.inputs import per_sample
from netpen.outcomes import refuse_samples
from netpen.typing import Floats


@dataclass(frozen=True, eq=False)
class RandomEffects:
    """A random-effects summary, as R's ``metafor::rma`` gives by default.

    Attributes
    ----------
    value, standard_error : the mean of the cohorts' true values.
    tau_squared : the variance of the true values, by restricted maximum likelihood.
    i_squared : the share of the estimates' variance that is not sampling error, from 0 to 1.
    q, q_p_value : Cochran's test of one common value.
    weights : each cohort's share of the summary.
    """

    value: float
    standard_error: float
    tau_squared: float
    i_squared: float
    q: float
    q_p_value: float
    weights: Floats

    @property
    def p_value(self) -> float:
        """Against a mean of 0."""
        return float(2 * ndtr(-abs(self.value) / self.standard_error))

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The confidence interval of the mean."""
        margin = normal_quantile(level) * self.standard_error
        return self.value - margin, self.value + margin

    def prediction_interval(self, level: float = 0.95) -> tuple[float, float]:
        """Where the true value of a further cohort is expected."""
        margin = normal_quantile(level) * (self.standard_error**2 + self.tau_squared) ** 0.5
        return self.value - margin, self.value + margin


def random_effects(values: ArrayLike, standard_errors: ArrayLike) -> RandomEffects:
    """Summarize independent estimates of one quantity.

    Parameters
    ----------
    values : one a cohort, on a scale where they are about normal, such as log hazard ratios.
    standard_errors : theirs, all positive.

    Examples
    --------
    >>> summary = random_effects([0.2, 0.5, 0.8], [0.1, 0.1, 0.1])
    >>> round(summary.value, 2), round(summary.tau_squared, 2), round(summary.i_squared, 2)
    (0.5, 0.08, 0.89)
    """
    count = np.size(values)
    if not count:
        raise InputError("There are no estimates to summarize.")
    estimates = per_sample(values, "values", count)
    errors = per_sample(standard_errors, "standard_errors", count)
    refuse_samples(errors <= 0, "the standard error is not positive")
    precision = errors**-2
    if count == 1:
        return RandomEffects(float(estimates[0]), float(errors[0]), 0, 0, 0, 1, np.ones(1))
    tau_squared = _between_variance(estimates, errors**2)
    weights = 1 / (errors**2 + tau_squared)
    q = float(precision @ (estimates - np.average(estimates, weights=precision)) ** 2)
    typical = (count - 1) / (precision.sum() - precision @ precision / precision.sum())
    return RandomEffects(
        value=float(np.average(estimates, weights=weights)),
        standard_error=float(weights.sum() ** -0.5),
        tau_squared=tau_squared,
        i_squared=float(tau_squared / (tau_squared + typical)),
        q=q,
        q_p_value=float(chdtrc(count - 1, q)),
        weights=weights / weights.sum(),
    )


def _between_variance(estimates: Floats, variances: Floats) -> float:
    """The highest peak of the restricted likelihood, which can have several."""

    def fit(between: float) -> tuple[Floats, Floats]:
        weights = 1 / (variances + between)
        return weights, (estimates - np.average(estimates, weights=weights)) ** 2

    def deviance(between: float) -> float:
        weights, squares = fit(between)
        return float(np.log(weights.sum()) - np.log(weights).sum() + weights @ squares)

    def slope(between: float) -> float:
        weights, squares = fit(between)
        return float(weights.sum() - weights @ weights / weights.sum() - weights**2 @ squares)

    least, most = 1e-6 * variances.min(), 4 * (np.ptp(estimates) ** 2 + variances.max())
    grid = np.append(0, np.geomspace(least, most, 100))
    falling = np.array([slope(between) < 0 for between in grid])
    turns = np.flatnonzero(falling[:-1] & ~falling[1:])
    peaks = [brentq(slope, grid[k], grid[k + 1], xtol=1e-6 * least) for k in turns]
    return float(min([0.0, *peaks], key=deviance))
