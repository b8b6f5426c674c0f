"""The genes as the model sees them, each in the unit that its prior is stated in."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from netpen.typing import Array, Floats

_BAND_ENTRIES = 500_000
# The background's variance follows a gene's spread over the median gene's, within these limits.
_SPREAD_LIMITS = (0.01, 4.0)
# No sample is further from the mean than this, in the unit of a gene's own effect. One outlying
# sample then cannot make the case for a gene.
_FARTHEST = 5.0


class Genes(NamedTuple):
    """`values` (n x p, float32) is the standardized genes times `shrink`.

    The background gives each of its columns the same variance, and they sum to a variance of 1.
    A column times its `slab_unit` is in the unit of the gene's own effect.
    """

    values: Array
    shrink: Floats
    slab_unit: Floats


def relative_variance(deviation: Floats) -> Floats:
    """That of each gene's effect in the background, from its raw standard deviation."""
    return np.clip(deviation / np.median(deviation), *_SPREAD_LIMITS)


def scale_genes(standardized: Callable[[slice], Floats], rows: int, deviation: Floats) -> Genes:
    """`standardized` gives some of the genes (genes x rows); `deviation` is each one's raw SD."""
    count = len(deviation)
    variance = relative_variance(deviation)
    shrink = np.sqrt(variance / variance.sum())
    values, farthest = np.empty((rows, count), np.float32), np.empty(count)
    width = max(16, _BAND_ENTRIES // rows)
    for first in range(0, count, width):
        band = slice(first, first + width)
        block = standardized(band)
        farthest[band] = np.maximum(block.max(axis=1), -block.min(axis=1))
        values[:, band] = block.T
    values *= shrink.astype(np.float32)
    return Genes(values, shrink, 1 / (shrink * np.maximum(1, farthest / _FARTHEST)))
