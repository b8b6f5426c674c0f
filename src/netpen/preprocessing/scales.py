"""Telling when the samples of one table plainly lie on two scales."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from netpen.errors import InputError, list_some
from netpen.preprocessing.rescaling import moments
from netpen.typing import Floats, Mask, Matrix

_GENES_JUDGED = 500
_CELLS_JUDGED = 2_000_000
_FEWEST_GENES, _FEWEST_SAMPLES = 5, 12
_POWER_STEPS = 15
# The gap between the groups, as a share of all samples' range along the main axis.
_LEAST_GAP = 0.1


def refuse_two_scales(
    values: Matrix, samples: ArrayLike | None = None, within: ArrayLike | None = None
) -> None:
    """Stop if samples x genes plainly lie on two scales, which genes would then merely tell apart.

    `samples` names the rows in the message. With `within`, such as cohorts or strata, each
    label's rows are judged by themselves.
    """
    count = values.shape[0]
    names = np.arange(count) if samples is None else np.asarray(samples)
    parts = np.zeros(count, int) if within is None else pd.factorize(np.asarray(within))[0]
    judged = _some_genes(values)
    for part in np.unique(parts):
        rows = parts == part
        if (apart := find_two_scales(judged[rows])) is not None:
            raise InputError(
                f"The samples lie on two scales: {apart.sum():,} of {rows.sum():,} "
                f"({list_some(names[rows][apart])}) stand apart from the others in most genes, as "
                "another platform, batch or transform does. A model would learn that difference. "
                "If they are unlogged or faulty, correct or remove them. If they are a batch, name "
                "its column with `batch`, or pool the two as cohorts. If the difference is "
                "biology, say so with `same_scale=True`."
            )


def find_two_scales(values: Matrix) -> Mask | None:
    """The smaller of two groups of samples (rows) that lie on different scales, or None.

    The groups are those on each side of a clear gap along the first principal axis. Biology
    can open such a gap too, but it moves some genes, while a platform moves the median gene.
    """
    judged = _some_genes(values)
    mean, scale = moments(judged)
    usable = (scale > 0) & (np.isnan(judged).mean(axis=0) < 0.25)
    if usable.sum() < _FEWEST_GENES or len(judged) < _FEWEST_SAMPLES:
        return None
    standard = (judged[:, usable] - mean[usable]) / scale[usable]
    position = _main_axis(np.nan_to_num(standard))
    ordered = np.sort(position)
    # Chance leaves wide gaps only near the ends, where the smaller group would be few.
    fewer = np.minimum(np.arange(1, len(ordered)), np.arange(len(ordered) - 1, 0, -1))
    gaps = np.diff(ordered) / np.ptp(ordered) / np.maximum(_LEAST_GAP, 0.5 / np.sqrt(fewer))
    if gaps.max() < 1:
        return None
    above = position > ordered[gaps.argmax()]
    apart = above if 2 * above.sum() <= len(above) else ~above
    chance = 4 / apart.sum() + 4 / usable.sum()
    return apart if _typical_shift(standard[apart], standard[~apart]) > 1 + chance else None


def _some_genes(values: Matrix) -> Floats:
    count, width = values.shape
    size = min(width, _GENES_JUDGED, max(_CELLS_JUDGED // max(count, 1), 50))
    columns = np.linspace(0, width - 1, size).astype(int)
    if sparse.issparse(values):
        return sparse.csr_array(values)[:, columns].toarray()
    return np.asarray(np.asarray(values)[:, columns], dtype=np.float64)


def _main_axis(standard: Floats) -> Floats:
    """Each sample's place on the first principal axis, by the power method."""
    position = standard @ standard[np.linalg.norm(standard, axis=1).argmax()]
    for _ in range(_POWER_STEPS):
        position = standard @ (position @ standard) / np.linalg.norm(position)
    return position


def _typical_shift(few: Floats, many: Floats) -> float:
    """The median gene's distance between the groups, in the smaller standard deviation.

    An unlogged group is far more spread out than a logged one, whichever is the larger.
    """
    (few_mean, few_scale), (many_mean, many_scale) = moments(few), moments(many)
    scale = np.fmin(few_scale, many_scale) if len(few) >= _FEWEST_SAMPLES else many_scale
    known = (scale > 0) & ~np.isnan(few_mean - many_mean)
    return (
        float(np.median(np.abs(few_mean - many_mean)[known] / scale[known])) if known.any() else 0
    )
