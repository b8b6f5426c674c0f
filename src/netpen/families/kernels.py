"""All that a solver asks of a loss: its value, gradient and Hessian in the linear predictor."""

import math

from netpen.compiled import lean_kernel, subroutine
from netpen.families.arrays import BRESLOW, EFRON, LINEAR, LOGISTIC, Derivatives, Loss
from netpen.families.linear import linear_value
from netpen.families.logistic import logistic_value
from netpen.families.partial_likelihood import cox_value, subtract_cox_coupling
from netpen.typing import Floats


@subroutine
def evaluate(loss: Loss, eta: Floats, out: Derivatives) -> float:
    """The mean loss at eta (n, offset included); fills `out` with its derivatives."""
    if loss.kind == LINEAR:
        return linear_value(loss, eta, out)
    if loss.kind == LOGISTIC:
        return logistic_value(loss, eta, out)
    return cox_value(loss, eta, out) if _has_risk_sets(loss) else math.nan


@subroutine
def _has_risk_sets(loss: Loss) -> bool:
    return loss.kind in (BRESLOW, EFRON)


@subroutine
def curve(loss: Loss, at: Derivatives, vector: Floats, out: Floats) -> None:
    """out (n) = the exact Hessian in eta times vector (n)."""
    for row in range(len(vector)):
        out[row] = at.diagonal[row] * vector[row]
    if _has_risk_sets(loss):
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
