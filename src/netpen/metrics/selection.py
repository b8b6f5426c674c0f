"""The papers' measures of how well the true genes were found."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from netpen.errors import InputError


@dataclass(frozen=True)
class SelectionScores:
    """A gene is selected, or true, where its coefficient is not 0.

    Attributes
    ----------
    sensitivity, specificity : the share of true genes selected, and of other genes left out;
        NaN if there are none.
    mcc : Matthews' correlation; 0 when all genes, or none, are selected or true.
    selected, true_positives, false_positives : counts of genes.
    q1, q0 : Pan's counts of true genes, and of other genes, left out.
    mse : Sun's mean over all genes of the squared error of the coefficient.
    """

    sensitivity: float
    specificity: float
    mcc: float
    selected: int
    true_positives: int
    false_positives: int
    q1: int
    q0: int
    mse: float


def selection_scores(true_coef: ArrayLike, coef: ArrayLike) -> SelectionScores:
    """Compare fitted coefficients with the true ones, position by position.

    Parameters
    ----------
    true_coef, coef : one value a gene.

    Examples
    --------
    >>> selection_scores([1, 1, 0, 0], [0.4, 0, 0, 0]).sensitivity
    0.5
    """
    truth, fitted = np.asarray(true_coef, dtype=np.float64), np.asarray(coef, dtype=np.float64)
    if truth.ndim != 1 or truth.shape != fitted.shape or len(truth) == 0:
        raise InputError(f"Both need one value a gene, not shapes {truth.shape}, {fitted.shape}.")
    if not np.isfinite([truth, fitted]).all():
        raise InputError("Coefficients must be finite.")
    # Python integers, as the product of four counts overflows 64 bits.
    q0, false, q1, found = np.bincount(2 * (truth != 0) + (fitted != 0), minlength=4).tolist()
    spread = math.sqrt((found + false) * (found + q1) * (q0 + false) * (q0 + q1))
    return SelectionScores(
        sensitivity=found / (found + q1) if found + q1 else math.nan,
        specificity=q0 / (q0 + false) if q0 + false else math.nan,
        mcc=(found * q0 - false * q1) / spread if spread else 0.0,
        selected=found + false,
        true_positives=found,
        false_positives=false,
        q1=q1,
        q0=q0,
        mse=float(np.mean((fitted - truth) ** 2)),
    )
