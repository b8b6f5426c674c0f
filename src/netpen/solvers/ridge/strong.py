"""One strongly penalized ridge fit, from a few passes over X and no product of X with itself.

With Z the penalized columns and F their factors, the coefficients are F^-1 Z' u for a vector u over
the rows. Each pass adds the gradient to a basis for u, and Newton's method moves within that basis.
"""

import numpy as np
from scipy.linalg import lapack

from netpen.families.likelihood import derivatives, information
from netpen.solvers.null_fit import NullFit
from netpen.typing import Floats

_MAX_PASSES = 64
_MAX_HALVINGS = 10
_MARGIN = 0.6  # the rest of tol is left for the sketch's error
_FINEST_TOL = 1e-5  # the sketch cannot reach further


@np.errstate(all="ignore")  # what overflows the sketch fails the exact check
def strong_ridge(null: NullFit, factors: Floats, alpha: float, tol: float) -> Floats | None:
    """The coefficients (p) of the penalized columns, or None if this way does not reach `tol`."""
    design, family, genes, free = null.design, null.family, null.penalized, len(null.free)
    if tol < _FINEST_TOL or not len(genes):
        return None
    # The basis starts with the free columns, which have an image in eta but no part in u.
    basis, images = np.zeros((2, free + _MAX_PASSES, len(family)))
    design.gather(null.free, images)
    position, penalty = np.zeros(len(basis)), np.zeros((len(basis), len(basis)))
    weights, eta, goal = 1 / factors[genes], null.eta, tol * null.largest_gradient
    residual = null.residual
    for last in range(free, len(basis)):
        direction = residual + alpha * position[:last] @ basis[:last]
        gradient, image = design.there_and_back(direction, genes, weights)
        if np.abs(gradient).max() <= _MARGIN * goal:
            break
        length, used = np.sqrt(gradient @ (weights * gradient)), slice(last + 1)
        basis[last], images[last] = direction / length, image / length
        penalty[last, free : last + 1] = alpha * images[free : last + 1] @ basis[last]
        penalty[used, last] = penalty[last, used]
        moved = _newton_step(null, images[used], penalty[used, used], position[used], eta)
        if moved is None:
            return None
        eta, residual = moved
    else:
        return None

    coef = np.zeros(design.n_columns)
    coef[genes] = weights * design.there_and_back(position @ basis, genes, weights)[0]
    exact = null.eta + position[:free] @ images[:free] + design.times(coef)
    residual = derivatives(family, exact).gradient
    gradient = design.transpose_times(residual) + alpha * factors[:-1] * coef
    return coef if np.abs(np.append(gradient, residual.sum())).max() <= goal else None


def _newton_step(
    null: NullFit, images: Floats, penalty: Floats, position: Floats, eta: Floats
) -> tuple[Floats, Floats] | None:
    """Move `position` in place. Returns eta and the loss's gradient there, or None if stuck."""
    family = null.family
    slopes = images @ derivatives(family, eta).gradient + penalty @ position
    _, step, failed = lapack.dposv(images @ information(family, eta, images.T) + penalty, -slopes)
    for _ in range(0 if failed else _MAX_HALVINGS):
        moved = eta + step @ images
        residual = derivatives(family, moved).gradient
        slope = step @ (images @ residual + penalty @ (position + step))
        if slope < -0.5 * (step @ slopes):
            position += step
            return moved, residual
        step /= 2
    return None
