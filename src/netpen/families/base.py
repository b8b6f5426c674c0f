"""What every family offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar

from netpen.families.arrays import Loss
from netpen.typing import Array, Floats, Indices


class Family(ABC):
    """An outcome with its sample weights and offset, and the loss that they define."""

    name: ClassVar[str]
    has_intercept: ClassVar[bool] = True
    # A default path ends once it explains this share of the deviance.
    saturation: ClassVar[float] = 0.99
    loss: Loss

    def __init__(self, y: Array, weight: Floats, offset: Floats) -> None:
        self.y, self.weight, self.offset = y, weight, offset
        self.total_weight = float(weight.sum())

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Indices) -> Family:
        """The same family on some of the rows."""
        return type(self)(self.y[rows], self.weight[rows], self.offset[rows])

    @abstractmethod
    def check_informative(self) -> None:
        """Refuse an outcome that no model can be fitted to."""

    @property
    def balance_labels(self) -> Array | None:
        """The labels that folds and subsamples are balanced on."""
        return None

    @property
    def loss_shift(self) -> float:
        """The constant that the kernels leave out of the mean loss."""
        return 0.0

    @property
    def initial_intercept(self) -> float:
        return 0.0

    @cached_property
    def curvature(self) -> float:
        """The scale of the Hessian for a column of unit variance."""
        return 1.0

    @cached_property
    def saturated_loss(self) -> float:
        """The mean loss of a perfect fit."""
        return 0.0
