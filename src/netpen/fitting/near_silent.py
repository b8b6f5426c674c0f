"""Keeping genes that are a trace in a few samples from being scaled up to unit variance."""

import numpy as np

from netpen.solvers.design import Design, SparseColumns
from netpen.typing import Floats, Indices

# Most rows of a whole RNA-seq table can be near silent, so a typical spread is taken from the top:
# half the 90th percentile is about the median among expressed genes.
_PERCENTILE, _SHARE = 0.9, 0.5
# That of a gene which is seen in 8% of the samples. Few samples then make nearly all its variance.
_LEAST_KURTOSIS = 10.0
_BAND_ENTRIES = 1_000_000


def near_silent_genes(design: Design, genes: Indices, weight: Floats) -> tuple[Indices, float]:
    """Those of the `genes` that vary little, and only in a few rows; and a typical spread."""
    if not len(genes):
        return genes, 1.0
    deviation = design.deviation[genes]
    typical = _SHARE * float(np.quantile(deviation, _PERCENTILE, method="lower"))
    quiet = genes[deviation < typical]
    return quiet[_kurtosis(design, quiet, weight) > _LEAST_KURTOSIS], typical


def _kurtosis(design: Design, genes: Indices, weight: Floats) -> Floats:
    """Of standardized columns, under weights that sum to 1."""
    if isinstance(design.columns, SparseColumns):
        mean = design.center[genes] * design.inverse_scale[genes]
        stored = design.columns.values[:, genes][design.rows].tocoo()
        values = stored.data * design.inverse_scale[genes[stored.col]] - mean[stored.col]
        excess = weight[stored.row] * (values**4 - mean[stored.col] ** 4)
        return mean**4 + np.bincount(stored.col, excess, len(genes))
    width, kurtosis = max(1, _BAND_ENTRIES // len(weight)), np.empty(len(genes))
    for first in range(0, len(genes), width):
        band = np.empty((len(genes[first : first + width]), len(weight)))
        design.gather(genes[first : first + width], band)
        kurtosis[first : first + width] = np.square(np.square(band, out=band), out=band) @ weight
    return kurtosis
