"""Logistic regression."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from netpen.errors import InputError, list_some
from netpen.families.arrays import LOGISTIC, NO_RISK_SETS, Loss
from netpen.families.base import Family
from netpen.outcomes import refuse_samples
from netpen.typing import Array, Floats


def encode_classes(y: Any) -> tuple[Array, Floats]:
    """The sorted class labels, and y as 0 for the first and 1 for the second."""
    labels = np.asarray(y)
    samples = y.index if isinstance(y, pd.Series) else None
    refuse_samples(pd.isna(labels) | (labels == np.inf), "y is missing (NaN) or infinite", samples)
    try:
        classes, codes = np.unique(labels, return_inverse=True)
    except TypeError:
        raise InputError("y mixes numbers and text. Give both classes the same type.") from None
    if len(classes) > 2:
        continuous = labels.dtype.kind == "f" and (labels % 1 != 0).any()
        raise InputError(
            "Only binary classification is supported. "
            f"y is {'continuous' if continuous else 'multiclass'}: {list_some(classes)}."
        )
    return classes, codes.astype(np.float64)


class Logistic(Family):
    """loss = sum w (log(1 + exp(eta)) - y eta), for y of 0 or 1"""

    name = "logistic"

    def __init__(self, y: Floats, weight: Floats, offset: Floats) -> None:
        super().__init__(y, weight, offset)
        self.loss = Loss(LOGISTIC, y, weight / self.total_weight, offset, NO_RISK_SETS)

    def check_informative(self) -> None:
        if self.y.min() == self.y.max():
            raise InputError("Logistic regression needs two classes, but y has only one class.")

    @property
    def balance_labels(self) -> Array:
        return self.y

    @property
    def initial_intercept(self) -> float:
        return float(logit(self.loss.weight @ self.y) - self.loss.weight @ self.offset)

    @cached_property
    def curvature(self) -> float:
        share = float(self.loss.weight @ self.y)
        return share * (1 - share)
