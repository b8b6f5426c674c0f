"""Making several rows of a subject fit a likelihood that takes its samples to be independent."""

import numpy as np
from scipy import sparse

from netpen.families.base import Family
from netpen.typing import Array, Floats, Indices, Mask

# Each gene's correlation within pairs is estimated as if this many more pairs had shown none.
_UNCORRELATED_PAIRS = 4


def repeat_codes(family: Family, subjects: Indices) -> Indices:
    """One integer a row, shared by those of a subject's rows that have the same outcome."""
    table = family.outcome_table().assign(subject=subjects)
    return table.groupby(list(table), sort=False).ngroup().to_numpy()


def one_vote_each(family: Family, subjects: Indices) -> tuple[Family, float]:
    """The family with a subject's rows sharing one weight, and the effective number of subjects."""
    weight = family.weight / np.bincount(subjects)[subjects]
    each = np.bincount(subjects, weight)
    return family.reweighted(weight), float(each.sum() ** 2 / (each @ each))


def average_repeats(values: Array, repeats: Indices, weight: Floats) -> None:
    """Give the repeats of an outcome their mean genes, in place.

    How they differ would otherwise pass for proof that the genes do not move the outcome.
    """
    rows = np.flatnonzero(np.bincount(repeats)[repeats] > 1)
    own = repeats[rows]
    shares = (weight[rows] / np.bincount(repeats, weight)[own]).astype(values.dtype)
    means = sparse.csr_array((shares, (own, rows)), shape=(len(repeats),) * 2)
    values[rows] = means[own] @ values


def unpair(values: Array, subjects: Indices, is_case: Mask) -> Floats | float:
    """Make a subject's case and control as unlike as two strangers, gene by gene and in place.

    Their likeness would also pass for such proof. A difference of the classes grows with the rest,
    as a paired test has more power. Returns the factors that take that out of the coefficients.
    """
    paired, cases, controls = np.intersect1d(
        subjects[is_case], subjects[~is_case], return_indices=True
    )
    if not len(paired):
        return 1.0
    case, control = (
        values[np.flatnonzero(side)[first]]
        for side, first in ((is_case, cases), (~is_case, controls))
    )
    middle = (case + control) / 2
    between, within = middle.var(axis=0), (case - middle).var(axis=0)
    correlation = np.maximum(between - within, 0) / (between + within + np.finfo(values.dtype).tiny)
    correlation *= len(paired) / (len(paired) + _UNCORRELATED_PAIRS)
    widen, narrow = (1 - correlation) ** -0.5, (1 + correlation) ** -0.5

    is_paired = np.isin(subjects, paired)
    own = middle[np.searchsorted(paired, subjects[is_paired])]
    values[is_paired] = narrow * own + widen * (values[is_paired] - own)
    share = (is_paired[is_case].mean() + is_paired[~is_case].mean()) / 2
    return 1 / (1 + share * (widen.astype(np.float64) - 1))
