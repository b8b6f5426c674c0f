"""The rows and columns of a pooled X, and standardizing its genes within each cohort.

A pooled X says so itself: its index is named "cohort:sample" and holds such labels. So every
estimator and analysis finds the cohorts, in any subset of the rows, without being told.
"""

import numpy as np
import pandas as pd

from netpen.preprocessing.rescaling import moments
from netpen.typing import Array, Floats, Indices, Mask, Matrix

POOLED_INDEX = "cohort:sample"
# Months against years, or millimetres against centimetres, lie beyond this. Cohorts seldom do.
SAME_UNIT = 5.0
_FEWEST_ROWS = 5


def pooled_labels(cohort: str, samples: pd.Index | Array) -> list[str]:
    return [f"{cohort}:{sample}" for sample in samples]


def cohorts_of(X: Matrix) -> Array | None:
    """Each row's cohort, if X is pooled."""
    if not isinstance(X, pd.DataFrame) or X.index.name != POOLED_INDEX:
        return None
    return np.array([label.partition(":")[0] for label in X.index], dtype=object)


def indicator_name(cohort: str) -> str:
    """The column of X that gives a cohort its own intercept."""
    return f"cohort={cohort}"


def is_indicator(columns: Array | pd.Index) -> Mask:
    return np.array([str(name).startswith(indicator_name("")) for name in columns], dtype=bool)


def gene_moments(values: Floats) -> tuple[Floats, Floats]:
    """Each gene's mean and standard deviation; the latter is NaN if the gene does not vary."""
    mean, scale = moments(values)
    return mean, np.where(scale > 1e-12 * np.abs(mean), scale, np.nan)


def standardized_by_rows(values: Floats, cohorts: Array, rows: Indices, is_gene: Mask) -> Floats:
    """A copy in which each cohort's genes are standardized by its samples among `rows` alone.

    A cohort with hardly any of those keeps its own standardization, as a new cohort would.
    """
    codes = pd.factorize(cohorts)[0]
    weights = np.zeros((codes.max() + 1, len(values)))
    weights[codes[rows], rows] = 1
    counts = weights.sum(axis=1, keepdims=True)
    weights /= np.maximum(counts, 1)
    # Genes are about standardized already, so sums of squares lose no digits.
    result = np.square(values, dtype=np.float64)
    mean = weights @ values
    variance = weights @ result - mean**2
    is_moved = is_gene & (counts >= _FEWEST_ROWS) & ~np.isnan(mean)
    # A gene that varies only in the other rows is held at its mean there.
    factor = np.where(is_moved, np.where(variance > 1e-12, variance, np.inf) ** -0.5, 1)
    mean = np.where(is_moved, mean, 0)
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    for start, stop in zip(starts, [*starts[1:], len(codes)], strict=True):
        np.subtract(values[start:stop], mean[codes[start]], out=result[start:stop])
        result[start:stop] *= factor[codes[start]]
    return result
