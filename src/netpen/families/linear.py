"""Least squares."""

import math

from netpen.compiled import subroutine
from netpen.families.arrays import LINEAR, Derivatives, Loss
from netpen.families.base import Family, Words
from netpen.typing import Floats


@subroutine
def linear_value(loss: Loss, eta: Floats, out: Derivatives) -> float:
    """1/2 sum w (y - eta)^2 at eta (n); fills `out`."""
    value = 0.0
    for row in range(len(eta)):
        residual = eta[row] - loss.response[row]
        value += 0.5 * loss.weight[row] * residual * residual
        out.gradient[row] = loss.weight[row] * residual
        out.diagonal[row] = loss.weight[row]
    return value


class Linear(Family):
    name = "linear"
    loss_kind = LINEAR
    criteria = ("squared_error",)
    has_dispersion = True
    saturation = 0.999
    words = Words(
        model="linear",
        effect="change in outcome",
        directions=("lower outcome", "higher outcome"),
        equation="The score is the predicted outcome.",
    )

    @property
    def initial_intercept(self) -> float:
        return float(self.loss.weight @ (self.y - self.offset))

    @property
    def unit(self) -> float:
        residual = self.y - self.offset - self.initial_intercept
        return math.sqrt(self.loss.weight @ residual**2) or 1.0
