"""Making several rows of a subject fit a likelihood that takes its samples to be independent."""

import numpy as np
from scipy import sparse

from netpen.families.base import Family
from netpen.families.likelihood import derivatives
from netpen.families.newton import fit_small
from netpen.typing import Array, Floats, Indices, Mask

# Each gene's correlation within pairs is estimated as if this many more pairs had shown none.
_UNCORRELATED_PAIRS = 4
# A gene that is the same in all of a subject's rows gets at most this many times its due weight.
_MOST_OVERSTATED = 1.15


def repeat_codes(family: Family, subjects: Indices) -> Indices:
    """One integer a row, shared by those of a subject's rows that have the same outcome."""
    table = family.outcome_table().assign(subject=subjects)
    return table.groupby(list(table), sort=False).ngroup().to_numpy()


def discount(
    family: Family, covariates: Floats, values: Array, subjects: Indices, repeats: Indices
) -> tuple[Family, float]:
    """The family with weights that allow for related rows, and the effective number of samples.

    Repeats share one weight. A subject's k different outcomes count as k / (1 + (k - 1) c), where
    c is the correlation of their evidence about the genes: the design effect of a cluster sample.
    """
    weight = family.weight / np.bincount(repeats)[repeats]
    each, first = np.bincount(repeats, weight), np.unique(repeats, return_index=True)[1]
    owners, design_effect = subjects[first], np.ones(len(first))
    others = np.bincount(owners)[owners] - 1
    if others.any():
        single = family.reweighted(weight)
        slopes = derivatives(single, fit_small(single, covariates).eta).gradient
        residual = np.bincount(repeats, slopes)[:, None].astype(values.dtype)
        typical = 1 + others * _correlation(residual * values[first], owners)
        worst = 1 + others * _correlation(residual, owners)
        design_effect = np.maximum(typical, worst / _MOST_OVERSTATED)
    counted = each / design_effect
    samples = counted.sum() ** 2 / (counted @ each)
    return family.reweighted(weight / design_effect[repeats]), float(samples)


def _correlation(rows: Array, owners: Indices) -> float:
    """That of two rows of one owner, about 0. A negative one counts as none."""
    squares, count = np.einsum("ij,ij->i", rows, rows, dtype=np.float64), len(rows)
    sums = sparse.csr_array((np.ones(count, rows.dtype), (owners, np.arange(count)))) @ rows
    products = np.einsum("ij,ij->", sums, sums, dtype=np.float64) - squares.sum()
    most = (np.bincount(owners)[owners] - 1) @ squares
    return float(np.clip(products / most, 0, 1)) if most > 0 else 0.0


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
