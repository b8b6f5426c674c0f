"""MCP and SCAD: an L1 weight that fades as its coefficient grows.

Each Newton step solves a convex problem, with the weights held fixed. The weights then creep, so
they are taken ahead of the fit for as long as it keeps its course (Nesterov's momentum).
"""

from typing import NamedTuple

import numpy as np

from netpen.compiled import subroutine
from netpen.typing import Floats


class Fade(NamedTuple):
    """A term's weight falls from 1 to 0 over a `run` of its value, which ends at `concavity`.

    Both are in units of the L1 strength.
    """

    concavity: float
    run: float


NO_FADE = Fade(np.inf, 1.0)


class Fading(NamedTuple):
    """For the members of a working set."""

    fade: Fade
    strength: float
    factors: Floats  # the L1 weights at 0, without the strength
    ahead: Floats  # where the weights were last taken


@subroutine
def fade_weight(fade: Fade, value: Floats | float, strength: float) -> Floats:
    return np.minimum(np.maximum((fade.concavity - value / strength) / fade.run, 0.0), 1.0)


@subroutine
def reweigh(fading: Fading, coef: Floats, l1: Floats) -> None:
    """l1 = the weights at coef."""
    for j in range(len(coef)):
        weight = fade_weight(fading.fade, fading.factors[j] * abs(coef[j]), fading.strength)
        l1[j] = fading.strength * fading.factors[j] * weight


@subroutine
def look_ahead(fading: Fading, coef: Floats, earlier: Floats, streak: int, l1: Floats) -> int:
    """l1 = the weights ahead of a move from `earlier`. Returns the new streak of steps on course.

    The streak starts at -1, when there has been no move.
    """
    ahead, agreement = fading.ahead[: len(coef)], 0.0
    for j in range(len(coef) if streak >= 0 else 0):
        agreement += (coef[j] - ahead[j]) * (coef[j] - earlier[j])
    streak = streak + 1 if agreement > 0.0 else 0
    for j in range(len(coef)):
        further = coef[j] + streak / (streak + 3) * (coef[j] - earlier[j]) if streak else coef[j]
        ahead[j] = further if further * coef[j] > 0.0 else 0.0
    reweigh(fading, ahead, l1)
    return streak
