"""A score with its sampling error."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from netpen.errors import InputError
from netpen.typing import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """A score, and the share of its error that each subject brings (infinitesimal jackknife).

    Subtracting two estimates from the same subjects, in the same order, gives their paired
    difference. The error is that of scoring fixed predictions; it leaves out that of training.

    Attributes
    ----------
    value : the score.
    influence : one share a subject.
    limits : the least and the most that the score can be.
    """

    value: float
    influence: Floats
    limits: tuple[float, float] = (-np.inf, np.inf)

    @property
    def standard_error(self) -> float:
        return float(np.linalg.norm(self.influence))

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The normal confidence interval, cut to the values that the score can take."""
        margin = normal_quantile(level) * self.standard_error
        low, high = np.clip([self.value - margin, self.value + margin], *self.limits)
        return float(low), float(high)

    def __sub__(self, other: Estimate) -> Estimate:
        if len(self.influence) != len(other.influence):
            raise InputError("A paired difference needs two scores of the same subjects.")
        limits = self.limits[0] - other.limits[1], self.limits[1] - other.limits[0]
        return Estimate(self.value - other.value, self.influence - other.influence, limits)

    def __repr__(self) -> str:
        return f"Estimate({self.value:.4f}, standard error {self.standard_error:.4f})"


def normal_quantile(level: float) -> float:
    """The half-width of a two-sided interval, in standard errors."""
    if not 0 < level < 1:
        raise InputError(f"level must lie between 0 and 1, such as 0.95, not {level}.")
    return NormalDist().inv_cdf((1 + level) / 2)


def wilson_interval(share: float, count: float, level: float = 0.95) -> tuple[float, float]:
    """Wilson's interval for a share of `count` samples. It has a width even at 0 and 1."""
    pull = normal_quantile(level) ** 2 / count
    center = (share + pull / 2) / (1 + pull)
    margin = (pull * share * (1 - share) + pull**2 / 4) ** 0.5 / (1 + pull)
    return max(center - margin, 0.0), min(center + margin, 1.0)
