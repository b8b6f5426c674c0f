"""Comparing a new cohort's scale with the training cohort's, and moving it there."""

import numpy as np

from netpen.errors import InputError
from netpen.typing import Floats, Mask

MIN_RESCALE_SAMPLES = 20
_MIN_SAMPLES_FOR_SPREAD = 10
_LARGEST_SPREAD_RATIO = 2.0
# A short list holds mostly the genes of a model, which a selected subgroup can move together.
_FEW_GENES, _SHIFT_IN_FEW_GENES = 100, 2.5
# A sample's median gene lies about 0.7 standard deviations from its mean, and seldom over 2.
_STRAY = 4.0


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
    if shift > (1 if usable.sum() >= _FEW_GENES else _SHIFT_IN_FEW_GENES) + chance:
        return (
            f"the typical gene's mean lies {shift:,.1f} standard deviations from the training mean"
        )
    varies = usable & (new_scale > 0)
    if len(values) >= _MIN_SAMPLES_FOR_SPREAD and varies.sum() > usable.sum() / 2:
        ratio = np.median(new_scale[varies] / scale[varies])
        if abs(np.log(ratio)) > np.log(_LARGEST_SPREAD_RATIO) + chance:
            return f"the typical gene's standard deviation is {ratio:.2g} times that in training"
    return None


def stray_samples(values: Floats, center: Floats, spread: Floats) -> Mask:
    """The rows of samples x genes whose typical gene lies far from its `center`."""
    distance = np.abs(values - center) / np.where(spread > 0, spread, np.nan)
    known = np.count_nonzero(~np.isnan(distance), axis=1)
    limit = _STRAY * (1 + 2 / np.maximum(known, 1))
    return (np.count_nonzero(distance > limit[:, None], axis=1) > known / 2) & (known > 2)


def strays_within(values: Floats, reference: Floats) -> Mask:
    """`stray_samples`, judged by the `reference` samples, a few of which may be strays too."""
    genes = np.flatnonzero(~np.isnan(reference).all(axis=0))
    genes = genes[:: max(1, len(genes) // _FEW_GENES // 5)]
    if len(reference) < _MIN_SAMPLES_FOR_SPREAD or not len(genes):
        return np.zeros(len(values), dtype=bool)
    low, center, high = np.nanquantile(reference[:, genes], [0.16, 0.5, 0.84], axis=0)
    return stray_samples(values[:, genes], center, (high - low) / 2)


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
            f"Rescaling needs at least {MIN_RESCALE_SAMPLES} samples to estimate each gene's "
            f"mean and spread, but has {len(reference)}. Give a larger cohort from the same "
            "platform as `reference`."
        )
    own_mean, own_scale = moments(reference)
    varies = own_scale > 1e-12 * np.abs(own_mean)
    return (values - own_mean) / np.where(varies, own_scale, np.nan) * scale + mean
