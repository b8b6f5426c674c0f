"""What every family offers. The class describes a kind of outcome; an instance holds its rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from netpen.errors import InputError
from netpen.families.arrays import NO_RISK_SETS, Loss
from netpen.families.hazard import Baseline
from netpen.metrics import Estimate
from netpen.metrics.agreement import correlation, mean_interval, r_squared
from netpen.outcomes import per_sample, plain_outcome
from netpen.typing import Array, Floats, Indices


@dataclass(frozen=True, kw_only=True)
class Words:
    """What reports and messages call a family's parts. The defaults suit a numeric outcome."""

    model: str  # as in "a Cox model"
    effect: str  # a coefficient
    directions: tuple[str, str]  # what a lower and a higher score go with
    equation: str  # from the score to the prediction
    ratio: str | None = None  # exp(coefficient), where that has a meaning
    prediction: str = "outcome"
    error: str = "mean squared error"
    metric: str = "R²"
    metric_meaning: str = (
        "R² is the share of the outcome's variance that is predicted: 0 is no better than the "
        "mean and 1 is perfect."
    )
    chance: str = "this cohort's mean"
    association: str = "correlation"
    informative: str = "subjects"  # those of whom every fold needs some


class Family(ABC):
    """An outcome with its sample weights and offset, and the loss that they define.

    The defaults suit one number a sample, whose mean is predicted.
    """

    name: ClassVar[str]
    words: ClassVar[Words]
    loss_kind: ClassVar[int]
    # What tuning may score by. The first is the held-out loss, times `deviance_factor`.
    criteria: ClassVar[tuple[str, ...]] = ("deviance",)
    deviance_factor: ClassVar[float] = 2.0
    has_intercept: ClassVar[bool] = True
    # The outcome has a unit and a variance of its own, and no coefficient can be infinite.
    has_dispersion: ClassVar[bool] = False
    # Rows are compared in risk sets, so the loss is no sum over rows and predictions need a time.
    has_times: ClassVar[bool] = False
    predicts_probability: ClassVar[bool] = False
    # The `performance` and `association` of a score that knows nothing.
    chance: ClassVar[float] = 0.0
    # A default path ends once it explains this share of the deviance.
    saturation: ClassVar[float] = 0.99

    classes: Array | None = None

    def __init__(self, y: Array, weight: Floats, offset: Floats) -> None:
        self.y, self.weight, self.offset = y, weight, offset
        self.total_weight = float(weight.sum())

    def __len__(self) -> int:
        return len(self.y)

    @classmethod
    def parse(cls, y: Any) -> Any:
        """The caller's outcome, checked, with one entry a sample."""
        y = plain_outcome(y, cls.words.model)
        return per_sample(y, "y", len(y), 0.0)

    @classmethod
    def of(cls, y: Any, weight: Floats, offset: Floats, ties: str) -> Self:
        """The family on some entries of what `parse` gave."""
        return cls(y, weight, offset)

    def take(self, rows: Indices) -> Self:
        """The same family on some of the rows."""
        return self._with(self.y[rows], self.weight[rows], self.offset[rows])

    def shifted(self, shift: Floats) -> Self:
        """The same family with `shift` added to its offset."""
        return self._with(self.y, self.weight, self.offset + shift)

    def reweighted(self, weight: Floats) -> Self:
        """The same family with other weights."""
        return self._with(self.y, weight, self.offset)

    def _with(self, y: Array, weight: Floats, offset: Floats) -> Self:
        return type(self)(y, weight, offset)

    def check_informative(self) -> None:
        """Refuse an outcome that no model can be fitted to."""
        if len(self) < 2:
            raise InputError("A model cannot be fitted to 1 sample.")

    def outcome_table(self) -> pd.DataFrame:
        """The outcome in the caller's terms, one row a sample."""
        return pd.DataFrame({"outcome": self.y})

    @property
    def balance_labels(self) -> Array | None:
        """The labels that folds and subsamples are balanced on."""
        return None

    def count_informative(self, subjects: Indices) -> int:
        """How many there are of `words.informative`."""
        return len(np.unique(subjects))

    @cached_property
    def loss(self) -> Loss:
        share = self.weight / self.total_weight
        return Loss(self.loss_kind, self.y, share, self.offset, NO_RISK_SETS)

    @property
    def loss_shift(self) -> float:
        """The constant that the kernels leave out of the mean loss."""
        return 0.0

    @property
    @abstractmethod
    def initial_intercept(self) -> float:
        """The best intercept without any column, or a start near it."""

    @cached_property
    def curvature(self) -> float:
        """The scale of the Hessian for a column of unit variance."""
        return 1.0

    @cached_property
    def saturated_loss(self) -> float:
        """The mean loss of a perfect fit."""
        return 0.0

    @property
    def unit(self) -> float:
        """The size of a typical difference in the linear predictor."""
        return 1.0

    @staticmethod
    def mean(eta: Floats) -> Floats:
        """The prediction at each linear predictor: the inverse link."""
        return eta

    def baseline(self, eta: Floats, optimism: Floats | float = 0.0) -> Baseline | None:
        """What predictions need besides the linear predictor, from the training rows' eta."""
        return None

    def performance(
        self,
        eta: Floats,
        subjects: Indices,
        blocks: Indices | None = None,
        reference: Floats | None = None,
    ) -> Estimate:
        """`words.metric`. Ranks count only within `blocks`; errors are set against `reference`.

        That is the linear predictor of a model that knows nothing, by default of these rows.
        """
        guess = self.loss.weight @ self.y if reference is None else self.mean(reference)
        return r_squared(self.y, self.mean(eta), guess, self.weight, subjects)

    def levelled(self, score: Floats) -> Floats:
        """A score whose level is unknown, moved so that `performance` does not judge its level."""
        return score + self.shifted(score - self.offset).initial_intercept

    def association(self, score: Floats, subjects: Indices) -> Estimate:
        """`words.association`, which depends on neither the level nor the scale of the score."""
        return correlation(self.y, score, self.loss.weight, subjects)

    def associations(self, scores: Floats) -> Floats:
        """The value of `association` for each row of scores."""
        each = np.arange(len(self))
        return np.array([self.association(score, each).value for score in scores])

    def observed(self, horizon: float | None) -> tuple[float, float, float]:
        """The mean of what is predicted, as it was observed, with its 95% interval."""
        return mean_interval(self.y, self.weight)

    def squared_error(self, predicted: Floats, horizon: float | None) -> float:
        """`words.error`."""
        return float(self.loss.weight @ (self.y - predicted) ** 2)
