"""All that a solver asks of a loss: its value, gradient and Hessian in the linear predictor."""

import math

from netpen.compiled import lean_kernel, subroutine
from netpen.families.arrays import LINEAR, LOGISTIC, Derivatives, Loss
from netpen.families.partial_likelihood import cox_value, subtract_cox_coupling
from netpen.typing import Floats


@subroutine
def evaluate(loss: Loss, eta: Floats, out: Derivatives) -> float:
    """The mean loss at eta (n, offset included); fills `out` with its derivatives."""
    if loss.kind > LOGISTIC:
        return cox_value(loss, eta, out)
    value = 0.0
    if loss.kind == LINEAR:
        for row in range(len(eta)):
            residual = eta[row] - loss.response[row]
            value += 0.5 * loss.weight[row] * residual * residual
            out.gradient[row] = loss.weight[row] * residual
            out.diagonal[row] = loss.weight[row]
        return value
    for row in range(len(eta)):
        side = 1.0 - 2.0 * loss.response[row]
        against = side * eta[row]
        odds = math.exp(-abs(against))
        likelier = 1.0 / (1.0 + odds)
        value += loss.weight[row] * ((against if against > 0.0 else 0.0) - math.log(likelier))
        out.gradient[row] = loss.weight[row] * side * (1.0 if against > 0.0 else odds) * likelier
        out.diagonal[row] = loss.weight[row] * odds * likelier * likelier
    return value


@subroutine
def curve(loss: Loss, at: Derivatives, vector: Floats, out: Floats) -> None:
    """out (n) = the exact Hessian in eta times vector (n)."""
    for row in range(len(vector)):
        out[row] = at.diagonal[row] * vector[row]
    if loss.kind > LOGISTIC:
        subtract_cox_coupling(loss.risk_sets, at, vector, out)


@lean_kernel
def evaluate_each(loss: Loss, etas: Floats, out: Derivatives, values: Floats) -> None:
    """values = the mean loss at each row of etas (fits x n); `out` is for the last row."""
    for fit in range(len(etas)):
        values[fit] = evaluate(loss, etas[fit], out)


@lean_kernel
def curve_each(loss: Loss, at: Derivatives, vectors: Floats, out: Floats) -> None:
    """`curve` for each row of vectors (k x n)."""
    for k in range(len(vectors)):
        curve(loss, at, vectors[k], out[k])
