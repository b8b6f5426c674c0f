"""Comparing a new cohort's scale with the training cohort's, and moving it there."""

import numpy as np

from netpen.errors import InputError
from netpen.typing import Floats

MIN_RESCALE_SAMPLES = 20
_MIN_SAMPLES_FOR_SPREAD = 10
_LARGEST_SPREAD_RATIO = 2.0


def moments(values: Floats) -> tuple[Floats, Floats]:
    """The mean and standard deviation of each column's known values; NaN if it has none."""
    known = ~np.isnan(values)
    counts = np.where(known.any(axis=0), known.sum(axis=0), np.nan)
    mean = np.where(known, values, 0).sum(axis=0) / counts
    return mean, np.sqrt((np.where(known, values - mean, 0) ** 2).sum(axis=0) / counts)


def describe_scale_difference(values: Floats, mean: Floats, scale: Floats) -> str | None:
    """How samples x genes clearly differ from training genes of this `mean` and `scale`, if so.

    The median gene is judged, so that biology, which moves some genes, is not taken for a change
    of platform, which moves most. The allowance grows as samples and genes get fewer.
    """
    new_mean, new_scale = moments(values)
    usable = (scale > 0) & ~np.isnan(new_mean)
    if not usable.any():
        return None
    chance = (1 + 3 / np.sqrt(usable.sum())) / np.sqrt(len(values))
    shift = np.median(np.abs(new_mean - mean)[usable] / scale[usable])
    if shift > 1 + chance:
        return (
            f"the typical gene's mean lies {shift:,.1f} standard deviations from the training mean"
        )
    varies = usable & (new_scale > 0)
    if len(values) >= _MIN_SAMPLES_FOR_SPREAD and varies.any():
        ratio = np.median(new_scale[varies] / scale[varies])
        if abs(np.log(ratio)) > np.log(_LARGEST_SPREAD_RATIO) + chance:
            return f"the typical gene's standard deviation is {ratio:.2g} times that in training"
    return None


def are_training_means(new_mean: Floats, mean: Floats, scale: Floats) -> bool:
    """Whether most genes have just their training mean, as only the training samples give.

    Not all need agree, since gaps may be filled in another way. Centred data cannot tell.
    """
    is_known, tiny = ~np.isnan(new_mean), 1e-9 * scale
    agrees = (np.abs(new_mean - mean) <= tiny) & (np.abs(mean) > tiny)
    return bool(agrees.sum() > is_known.sum() / 2)


def rescale(values: Floats, reference: Floats, mean: Floats, scale: Floats) -> Floats:
    """Standardize each gene by the `reference` samples, then give it the training mean and scale.

    A gene that does not vary in the reference becomes missing.
    """
    if len(reference) < MIN_RESCALE_SAMPLES:
        raise InputError(
            f"--rescale needs at least {MIN_RESCALE_SAMPLES} samples to estimate each gene's mean "
            f"and spread, but has {len(reference)}. Give a larger cohort from the same platform "
            "with --reference."
        )
    own_mean, own_scale = moments(reference)
    varies = own_scale > 1e-12 * np.abs(own_mean)
    return (values - own_mean) / np.where(varies, own_scale, np.nan) * scale + mean
