"""What the posterior would say of each subject, had it not seen that subject's outcome."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from netpen.sampling.expansion import Expansion
from netpen.typing import Floats, Indices

# Of the subjects that say anything, the fit is taken to use up no more than this share.
_MOST_USED = 0.9
_LEAST_CURVATURE = 1e-9


class LeftOut(NamedTuple):
    optimism: Floats  # n: how far a subject's own outcome has moved its score
    variance: float  # of a subject's score, given the others


def leave_out(
    expansion: Expansion, subjects: Indices, mean: Floats, degrees_of_freedom: float
) -> LeftOut:
    """From a posterior with this mean score and this much spread, with no refitting.

    A subject whose score has a variance v without it is moved by v times its slope, and uses up
    v c / (1 + v c) degrees of freedom, where c is its curvature. All are given the same v.
    """
    curvature = np.bincount(subjects, expansion.curvature)
    log_curvature = np.log(curvature[curvature > _LEAST_CURVATURE])
    used = min(degrees_of_freedom, _MOST_USED * len(log_curvature))
    if used <= _LEAST_CURVATURE:
        return LeftOut(np.zeros(len(mean)), 0.0)
    variance = np.exp(brentq(lambda log: expit(log + log_curvature).sum() - used, -100, 100))
    slope = np.bincount(subjects, expansion.slope(mean))[subjects]
    return LeftOut(variance * slope, float(variance))
