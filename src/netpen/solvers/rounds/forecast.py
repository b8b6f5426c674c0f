"""Extrapolating the last two solutions of a path to the next alpha."""

import math
from typing import NamedTuple

import numpy as np

from netpen.compiled import Record, record, subroutine
from netpen.typing import Floats, Indices

_MAX_REACH = 1.5


class Trend(NamedTuple):
    """Each array is 2 x p: the values at the last alpha, and their change from the one before."""

    coef: Floats
    gradient: Floats
    alphas: Record  # `last` and `earlier`; 0 before there is one


def empty_trend(size: int) -> Trend:
    return Trend(np.zeros((2, size)), np.zeros((2, size)), record("", "last earlier"))


@subroutine
def remember(trend: Trend, alpha: float, coef: Floats, gradient: Floats) -> None:
    for j in range(len(coef)):
        trend.coef[1, j], trend.coef[0, j] = coef[j] - trend.coef[0, j], coef[j]
    for j in range(len(coef)):
        trend.gradient[1, j], trend.gradient[0, j] = gradient[j] - trend.gradient[0, j], gradient[j]
    trend.alphas.earlier, trend.alphas.last = trend.alphas.last, alpha


@subroutine
def extrapolate(
    trend: Trend, alpha: float, is_linear: bool, members: Indices, coef: Floats, gradient: Floats
) -> None:
    """Gradients are nearly linear in alpha. So are linear coefficients; others in its log."""
    last, earlier, reach, coef_reach = trend.alphas.last, trend.alphas.earlier, 0.0, 0.0
    if 0.0 < alpha < last < 0.999 * earlier:
        reach = (last - alpha) / (earlier - last)
        coef_reach = reach if is_linear else math.log(last / alpha) / math.log(earlier / last)
        if coef_reach > _MAX_REACH:
            reach, coef_reach = reach * _MAX_REACH / coef_reach, _MAX_REACH
    for gene in members:
        forecast = trend.coef[0, gene] + coef_reach * trend.coef[1, gene]
        coef[gene] = forecast if forecast * trend.coef[0, gene] > 0.0 else 0.0
    for j in range(len(gradient)):
        gradient[j] = trend.gradient[0, j] + reach * trend.gradient[1, j]
