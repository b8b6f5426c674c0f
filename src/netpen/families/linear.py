"""Least squares."""

from netpen.errors import InputError
from netpen.families.arrays import LINEAR, NO_RISK_SETS, Loss
from netpen.families.base import Family
from netpen.typing import Floats


class Linear(Family):
    """loss = 1/2 sum w (y - eta)^2"""

    name = "linear"
    saturation = 0.999

    def __init__(self, y: Floats, weight: Floats, offset: Floats) -> None:
        super().__init__(y, weight, offset)
        self.loss = Loss(LINEAR, y, weight / self.total_weight, offset, NO_RISK_SETS)

    def check_informative(self) -> None:
        if len(self) < 2:
            raise InputError("A model cannot be fitted to 1 sample.")

    @property
    def initial_intercept(self) -> float:
        return float(self.loss.weight @ (self.y - self.offset))
