"""What every family offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np

from netpen.families.arrays import Derivatives, Loss, empty_derivatives
from netpen.families.kernels import curve_each, evaluate_each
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

    def mean_loss(self, etas: Floats) -> Floats:
        """The loss over the sum of weights, for each row of etas (fits x n, offset included)."""
        values = np.empty(len(etas))
        evaluate_each(self.loss, np.ascontiguousarray(etas), empty_derivatives(self.loss), values)
        return values + self.loss_shift

    def derivatives(self, eta: Floats) -> Derivatives:
        """The derivatives of the mean loss at eta (offset included)."""
        derivatives = empty_derivatives(self.loss)
        evaluate_each(self.loss, np.ascontiguousarray(eta[None]), derivatives, np.empty(1))
        return derivatives

    def information(self, eta: Floats, columns: Floats) -> Floats:
        """The Hessian of the mean loss in eta, times `columns` (n x k)."""
        vectors = np.array(columns.T, dtype=np.float64, order="C")
        product = np.empty_like(vectors)
        curve_each(self.loss, self.derivatives(eta), vectors, product)
        return product.T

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
