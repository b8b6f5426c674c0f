"""Newton's method in NumPy, for a few columns. It needs none of the compiled solver."""

from typing import NamedTuple

import numpy as np

from netpen.families.base import Family
from netpen.families.likelihood import derivatives, information, mean_loss
from netpen.typing import Floats

_MOST_STEPS = 100
_MOST_HALVINGS = 30
_RELATIVE_GAIN = 1e-13


class SmallFit(NamedTuple):
    coef: Floats
    eta: Floats  # with the offset
    mean_loss: float  # without the ridge


def fit_small(family: Family, columns: Floats, ridge: Floats | float = 0.0) -> SmallFit:
    """Minimize the mean loss plus sum(ridge * coef**2) / 2, over `columns` (n x k).

    The columns should be standardized, and hold one of ones if an intercept is wanted. Where the
    outcome is separated, a coefficient stops far out, at a point with almost no information.
    """
    coef = np.zeros(columns.shape[1])
    ridges = np.broadcast_to(ridge, coef.shape)

    def at(coef: Floats) -> tuple[SmallFit, float]:
        eta = family.offset + columns @ coef
        loss = float(mean_loss(family, eta[None])[0])
        return SmallFit(coef, eta, loss), loss + float(ridges @ coef**2) / 2

    fit, objective = at(coef)
    for _ in range(_MOST_STEPS if len(coef) else 0):
        gradient = derivatives(family, fit.eta).gradient @ columns + ridges * fit.coef
        hessian = columns.T @ information(family, fit.eta, columns) + np.diag(ridges)
        step = np.linalg.lstsq(hessian, -gradient, rcond=1e-15)[0]
        # Near the end, a step gains less than the rounding of the loss can show.
        least = _RELATIVE_GAIN * abs(objective)
        for halving in range(_MOST_HALVINGS):
            tried, value = at(fit.coef + step / 2**halving)
            if value <= objective + least:
                break
        else:
            break
        fit, gain, objective = tried, objective - value, value
        if gain <= least:
            break
    return fit
