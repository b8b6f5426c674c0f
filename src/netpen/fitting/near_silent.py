"""Keeping genes that are a trace in a few samples from being scaled up to unit variance."""

import numpy as np

from netpen.solvers.design import Design, SparseColumns
from netpen.typing import Floats, Indices

# That of a gene which is seen in 8% of the samples. Few samples then make nearly all its variance.
_LEAST_KURTOSIS = 10.0
_GENES_FOR_SPREAD = 500
_BAND_ENTRIES = 1_000_000


def near_silent_genes(design: Design, genes: Indices, weight: Floats) -> tuple[Indices, float]:
    """The `genes` that vary in few rows, and less than the median other gene; and its spread."""
    deviation = design.deviation[genes]
    if not len(genes) or deviation.min() > deviation.max() / 2:
        return genes[:0], 1.0
    some = genes[np.argsort(-deviation)[:: -(-len(genes) // _GENES_FOR_SPREAD)]]
    expressed = some[_kurtosis(design, some, weight) <= _LEAST_KURTOSIS]
    if not len(expressed):
        return genes[:0], 1.0
    typical = float(np.median(design.deviation[expressed]))
    quiet = genes[deviation < typical]
    return quiet[_kurtosis(design, quiet, weight) > _LEAST_KURTOSIS], typical


def _kurtosis(design: Design, genes: Indices, weight: Floats) -> Floats:
    """Of standardized columns, under weights that sum to 1."""
    if isinstance(design.columns, SparseColumns):
        mean = design.center[genes] * design.inverse_scale[genes]
        stored = design.columns.values[:, genes][design.rows].tocoo()
        values = stored.data * design.inverse_scale[genes[stored.col]] - mean[stored.col]
        share = weight[stored.row]
        has_zeros = np.bincount(stored.col, minlength=len(genes)) < len(weight)
        zeros = has_zeros * (1 - np.bincount(stored.col, share, len(genes)))
        return zeros * mean**4 + np.bincount(stored.col, share * values**4, len(genes))
    width, kurtosis = max(1, _BAND_ENTRIES // len(weight)), np.empty(len(genes))
    for first in range(0, len(genes), width):
        band = np.empty((len(genes[first : first + width]), len(weight)))
        design.gather(genes[first : first + width], band)
        kurtosis[first : first + width] = np.square(np.square(band, out=band), out=band) @ weight
    return kurtosis
