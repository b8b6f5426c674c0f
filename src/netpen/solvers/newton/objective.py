"""The smooth part of the objective on a working set of w columns."""

from typing import NamedTuple

from netpen.compiled import subroutine
from netpen.families.kernels import evaluate
from netpen.solvers.design.block import times, transpose_times
from netpen.solvers.newton.fading import Fading
from netpen.solvers.newton.hessian import Coupling, Hessian, add_links
from netpen.solvers.norms.envelope import Multipliers, add_envelopes
from netpen.solvers.problem import Norms
from netpen.typing import Floats

# The share of its usual curvature that the Hessian gives a column at least. In a singular system
# the step then runs far along the null space and drops a column; under separation it stays finite.
_DAMPING = 1e-12


class Restricted(NamedTuple):
    """The penalty on the working set, strengths included, with all other coefficients at 0."""

    l1: Floats
    fading: Fading
    ridge: Floats  # the diagonal of Q; its other entries are the links of the Hessian's coupling
    norms: Norms
    multipliers: Multipliers
    variance: Floats
    curvature: Floats  # about the diagonal of the Hessian without the norm terms


class Iterate(NamedTuple):
    coef: Floats  # w
    loss_gradient: Floats  # w
    penalty_gradient: Floats  # w: of the quadratic and the envelopes
    eta: Floats  # n


@subroutine
def loss_at(hessian: Hessian, point: Iterate) -> float:
    """The loss at point.coef. Sets eta, the loss's gradient and hessian.at."""
    times(hessian.block, point.coef, point.eta)
    for i in range(len(point.eta)):
        point.eta[i] += hessian.loss.offset[i]
    value = evaluate(hessian.loss, point.eta, hessian.at)
    transpose_times(hessian.block, hessian.at.gradient, point.loss_gradient)
    return value


@subroutine
def smooth_penalty(penalty: Restricted, coupling: Coupling, point: Iterate) -> float:
    """The value of the quadratic and the envelopes. Sets their gradient and Hessian."""
    coef, gradient = point.coef, point.penalty_gradient
    for j in range(len(coef)):
        gradient[j] = penalty.ridge[j] * coef[j]
        coupling.diagonal[j] = penalty.ridge[j] + _DAMPING * penalty.curvature[j]
    add_links(coupling, coef, gradient)
    value = 0.0
    for j in range(len(coef)):
        value += 0.5 * coef[j] * gradient[j]
    norms, multipliers = penalty.norms, penalty.multipliers
    return value + add_envelopes(norms, multipliers, coef, gradient, coupling)
