"""What the posterior would say of each subject, had it not seen that subject's outcome."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import expit

from netpen.sampling.expansion import Expansion
from netpen.typing import Array, Floats, Indices

# Of the samples that say anything, the fit is taken to use up no more than this share.
_MOST_USED = 0.9
_LEAST_CURVATURE = 1e-9


class LeftOut(NamedTuple):
    optimism: Floats  # n: how far a subject's own outcome has moved its score
    variance: float  # of a subject's score, given the others


def likeness_within(subjects: Indices, values: Array) -> sparse.csr_array:
    """n x n: the cosine of two rows of `values` that belong to one subject, and otherwise 0."""
    sizes, order = np.bincount(subjects), np.argsort(subjects, kind="stable")
    if sizes.max() == 1:
        return sparse.eye_array(len(subjects), format="csr")
    parts = np.split(order, sizes.cumsum()[:-1])
    blocks = [sparse.coo_array(_cosines(values[rows])) for rows in parts]
    place = np.argsort(order)
    return sparse.block_diag(blocks, "csr")[place][:, place]


def _cosines(rows: Array) -> Floats:
    # A row at the mean of all genes is then like itself alone.
    products = (rows @ rows.T).astype(np.float64) + 1e-30 * np.eye(len(rows))
    lengths = np.sqrt(products.diagonal())
    return products / np.outer(lengths, lengths)


def leave_out(
    expansion: Expansion, likeness: sparse.csr_array, mean: Floats, degrees_of_freedom: float
) -> LeftOut:
    """From a posterior with this mean score and this much spread, with no refitting.

    A sample whose score has a variance v without it is moved by v times its slope, and uses up
    v c / (1 + v c) degrees of freedom, where c is its curvature. All are given the same v. The
    other rows of its subject go with it, and count by their `likeness` to it.
    """
    own = expansion.curvature
    says_some, joint = own > _LEAST_CURVATURE, likeness.power(2) @ own
    shares, log_joint = (own / joint)[says_some], np.log(joint[says_some])
    used = min(degrees_of_freedom, _MOST_USED * shares.sum())
    if used <= _LEAST_CURVATURE:
        return LeftOut(np.zeros(len(mean)), 0.0)
    variance = np.exp(brentq(lambda log: shares @ expit(log + log_joint) - used, -100, 100))
    return LeftOut(variance * (likeness @ expansion.slope(mean)), float(variance))
