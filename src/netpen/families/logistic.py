"""Logistic regression."""

import math
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from netpen.compiled import subroutine
from netpen.errors import InputError, list_some
from netpen.families.arrays import LOGISTIC, Derivatives, Loss
from netpen.families.base import Words
from netpen.families.ranked import Ranked
from netpen.metrics.agreement import effective_count, share_interval
from netpen.outcomes import plain_outcome, refuse_samples, sample_index, survival
from netpen.typing import Array, Floats, Indices


@subroutine
def logistic_value(loss: Loss, eta: Floats, out: Derivatives) -> float:
    """sum w (log(1 + exp(eta)) - y eta) at eta (n), for y of 0 or 1; fills `out`."""
    value = 0.0
    for row in range(len(eta)):
        side = 1.0 - 2.0 * loss.response[row]
        against = side * eta[row]
        odds = math.exp(-abs(against))
        likelier = 1.0 / (1.0 + odds)
        value += loss.weight[row] * ((against if against > 0.0 else 0.0) - math.log(likelier))
        out.gradient[row] = loss.weight[row] * side * (1.0 if against > 0.0 else odds) * likelier
        out.diagonal[row] = loss.weight[row] * odds * likelier * likelier
    return value


class Logistic(Ranked):
    """y is 0 for the first of the sorted `classes`, and 1 for the second."""

    name = "logistic"
    loss_kind = LOGISTIC
    criteria = ("deviance", "auc")
    words = Words(
        model="logistic",
        effect="log odds ratio",
        ratio="odds ratio",
        directions=("lower odds", "higher odds"),
        equation="The probability is 1 / (1 + exp(\N{MINUS SIGN}score)).",
        prediction="probability",
        error="Brier score",
        metric="AUC",
        metric_meaning="The AUC is how often a case gets a higher score than a non-case: 0.5 is a "
        "coin toss and 1 is perfect.",
        chance="chance",
        association="AUC",
        informative="subjects in the smaller class",
    )

    def __init__(
        self, y: Floats, weight: Floats, offset: Floats, classes: Array | None = None
    ) -> None:
        super().__init__(y, weight, offset)
        self.classes = classes

    def _with(self, y: Array, weight: Floats, offset: Floats) -> Self:
        return type(self)(y, weight, offset, self.classes)

    @classmethod
    def parse(cls, y: Any) -> Array:
        labels = np.asarray(plain_outcome(y, cls.words.model))
        refuse_samples(labels == np.inf, "y is missing (NaN) or infinite", sample_index(y))
        return labels

    @classmethod
    def of(cls, y: Array, weight: Floats, offset: Floats, ties: str) -> Self:
        try:
            classes, codes = np.unique(y, return_inverse=True)
        except TypeError:
            raise InputError("y mixes numbers and text. Give both classes the same type.") from None
        if len(classes) > 2:
            continuous = y.dtype.kind == "f" and (y % 1 != 0).any()
            raise InputError(
                "Only binary classification is supported. "
                f"y is {'continuous' if continuous else 'multiclass'}: {list_some(classes)}."
            )
        return cls(codes.astype(np.float64), weight, offset, classes)

    def check_informative(self) -> None:
        if self.y.min() == self.y.max():
            raise InputError("Logistic regression needs two classes, but y has only one class.")

    def outcome_table(self) -> pd.DataFrame:
        codes = self.y.astype(np.int64)
        return pd.DataFrame({"outcome": codes if self.classes is None else self.classes[codes]})

    @property
    def balance_labels(self) -> Array:
        return self.y

    def count_informative(self, subjects: Indices) -> int:
        return min(len(np.unique(subjects[self.y == side])) for side in (0, 1))

    @property
    def initial_intercept(self) -> float:
        return float(logit(self.loss.weight @ self.y) - self.loss.weight @ self.offset)

    @cached_property
    def curvature(self) -> float:
        share = float(self.loss.weight @ self.y)
        return share * (1 - share)

    @staticmethod
    def mean(eta: Floats) -> Floats:
        return expit(eta)

    def as_times(self) -> Array:
        return survival(np.zeros(len(self)), self.y == 1)

    def observed(self, horizon: float | None) -> tuple[float, float, float]:
        share = float(np.average(self.y, weights=self.weight))
        return share_interval(share, effective_count(self.weight))
