"""The rows and columns of a pooled X, and standardizing its genes within each cohort.

A pooled X says so itself: its index is named "cohort:sample" and holds such labels. So every
estimator and analysis finds the cohorts, in any subset of the rows, without being told.
"""

import numpy as np
import pandas as pd

from netpen.preprocessing.rescaling import moments
from netpen.typing import Array, Floats, Indices, Mask, Matrix

POOLED_INDEX = "cohort:sample"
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
    result, is_training = np.array(values, dtype=np.float64), np.zeros(len(values), dtype=bool)
    is_training[rows] = True
    for cohort in set(cohorts):
        members = cohorts == cohort
        if (members & is_training).sum() >= _FEWEST_ROWS:
            mean, scale = gene_moments(result[members & is_training])
            # A gene that varies only in the other rows is held at its mean there.
            factor = np.where(is_gene, np.nan_to_num(1 / scale), 1)
            result[members] = (result[members] - np.where(is_gene, mean, 0)) * factor
    return result
