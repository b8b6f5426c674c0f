"""Proximal Newton on a working set of w columns, for every family and penalty."""

import math
from typing import NamedTuple

import numpy as np

from netpen.compiled import kernel, subroutine
from netpen.families.arrays import LINEAR, Derivatives, Loss
from netpen.families.kernels import evaluate
from netpen.solvers.block import Block, times, transpose_times
from netpen.solvers.envelope import (
    Multipliers,
    add_envelopes,
    dual_gaps,
    move_anchors,
    start_multipliers,
)
from netpen.solvers.hessian import Coupling, Gram, Hessian, add_links, assemble, fill_gram
from netpen.solvers.problem import Norms
from netpen.solvers.subproblem import solve_subproblem, worst_violation
from netpen.typing import Array, Floats

_MAX_ITERATIONS = 150
_MAX_HALVINGS = 50


class Restricted(NamedTuple):
    """The penalty on the working set, with all other coefficients at 0."""

    l1: Floats
    ridge: Floats  # the diagonal of Q
    link_starts: Array  # the rest of Q, as CSR
    link_columns: Array
    link_values: Floats
    norms: Norms


class Target(NamedTuple):
    l1_strength: float
    l2_strength: float
    tolerance: float  # on the gradient's own scale
    curvature: float  # the scale of the loss's Hessian for a column of unit variance


@kernel
def minimize(
    loss: Loss,
    current: Derivatives,
    block: Block,
    gram: Gram,
    penalty: Restricted,
    variance: Floats,
    target: Target,
    coef: Floats,
    dual: Floats,
    eta: Floats,
    loss_gradient: Floats,
    knobs: Floats,
    stats: Floats,
) -> int:
    """Improve coef (w) and the norm terms' `dual` in place, until optimal or out of progress.

    Leaves the linear predictor in eta (n), the loss's derivatives in `current` and its gradient
    in loss_gradient (w). Returns the number of conjugate gradient steps. The caller
    certifies the result.
    """
    width, norms, strength = len(coef), penalty.norms, target.l1_strength
    has_norms, has_matrix = len(dual) > 0, len(gram.matrix) > 0
    l1, ridge, curvature = np.empty(width), np.empty(width), np.empty(width)
    for j in range(width):
        l1[j], ridge[j] = strength * penalty.l1[j], target.l2_strength * penalty.ridge[j]
        curvature[j] = target.curvature * variance[j] + ridge[j]
    links = np.empty(len(penalty.link_values))
    for k in range(len(links)):
        links[k] = target.l2_strength * penalty.link_values[k]
    coupling = Coupling(
        np.empty(width),
        penalty.link_starts,
        penalty.link_columns,
        links,
        norms.starts,
        norms.genes,
        np.empty(len(dual)),
    )
    side = width if has_matrix else 0
    hessian = Hessian(np.empty((side, side)), np.empty(width), loss, current, block, coupling)
    multipliers = start_multipliers(norms, dual, curvature, strength, knobs[0])
    gaps = np.empty(len(norms.weights))
    gradient, origin, move = np.empty(width), np.empty(width), np.empty(width)
    earlier_gradient, eta_move = np.empty(width), np.empty(len(eta))

    loss_value = _evaluate_at(loss, block, coef, eta, current, loss_gradient)
    penalty_value = _penalty(norms, multipliers, strength, l1, ridge, coupling, coef, gradient)
    is_assembled, conjugate_steps = False, 0
    for _ in range(_MAX_ITERATIONS):
        for j in range(width):
            gradient[j] += loss_gradient[j]
        violation = worst_violation(coef, gradient, l1)
        gap = strength * dual_gaps(norms, multipliers, curvature, strength, gaps)
        if violation <= target.tolerance and gap <= target.tolerance:
            break
        if violation <= target.tolerance or violation <= knobs[2] * gap:
            stats[1] += 1
            move_anchors(multipliers, gaps, knobs[3] * target.tolerance / strength, knobs[1])
            penalty_value = _penalty(
                norms, multipliers, strength, l1, ridge, coupling, coef, gradient
            )
            continue

        stats[0] += 1
        if not has_matrix:
            _estimate_diagonal(current, variance, coupling, hessian.diagonal)
        elif has_norms or not is_assembled or gram.filled[0] == 0:
            if gram.filled[0] == 0:
                stats[2] += 1
                evaluate(loss, eta, gram.at)
            fill_gram(loss, block.dense, gram)
            assemble(gram.matrix, coupling, hessian.matrix, hessian.diagonal)
            is_assembled = True
        for j in range(width):
            origin[j], move[j], earlier_gradient[j] = coef[j], gradient[j], loss_gradient[j]
        forcing = 0.0 if loss.kind == LINEAR and not has_norms else knobs[4]
        goal = 0.7 * target.tolerance + forcing * violation
        conjugate_steps += solve_subproblem(
            hessian, coef, move, l1, goal if goal < 0.9 * violation else 0.9 * violation
        )

        promised = 0.0
        for j in range(width):
            move[j] = coef[j] - origin[j]
            promised += gradient[j] * move[j] + l1[j] * (abs(coef[j]) - abs(origin[j]))
        times(block, move, eta_move)
        start_value = loss_value + penalty_value
        # Near the optimum, a real decrease is smaller than the objective's rounding error.
        rounding = 1e-13 * (abs(start_value) + (0.0 if loss.kind == LINEAR else 1.0))
        length, taken, is_accepted = 1.0, 0.0, False
        for halving in range(_MAX_HALVINGS + 1):
            stats[3] += 1
            if halving == _MAX_HALVINGS:
                length = 0.0
            for i in range(len(eta)):
                eta[i] += (length - taken) * eta_move[i]
            if halving > 0:
                for j in range(width):
                    coef[j] = origin[j] + length * move[j] if length > 0.0 else origin[j]
                _predict(loss, block, coef, eta)
            loss_value = evaluate(loss, eta, current)
            penalty_value = _penalty(
                norms, multipliers, strength, l1, ridge, coupling, coef, gradient
            )
            excess = loss_value + penalty_value - start_value
            if excess <= 1e-4 * length * promised + rounding:
                is_accepted = length > 0.0
                break
            taken, length = length, 0.5 * length
        transpose_times(block, current.gradient, loss_gradient)
        if not is_accepted:
            gram.filled[0] = 0
            break
        if has_matrix and loss.kind != LINEAR:
            if _mispredicts(gram.matrix, move, length, earlier_gradient, loss_gradient, knobs[5]):
                gram.filled[0] = 0

    if has_norms and _zero_specks(coef, curvature, knobs[6] * target.tolerance):
        _evaluate_at(loss, block, coef, eta, current, loss_gradient)
    return conjugate_steps


@subroutine
def _predict(loss: Loss, block: Block, coef: Floats, eta: Floats) -> None:
    times(block, coef, eta)
    for i in range(len(eta)):
        eta[i] += loss.offset[i]


@subroutine
def _evaluate_at(
    loss: Loss, block: Block, coef: Floats, eta: Floats, current: Derivatives, gradient: Floats
) -> float:
    _predict(loss, block, coef, eta)
    value = evaluate(loss, eta, current)
    transpose_times(block, current.gradient, gradient)
    return value


@subroutine
def _penalty(
    norms: Norms,
    multipliers: Multipliers,
    strength: float,
    l1: Floats,
    ridge: Floats,
    coupling: Coupling,
    coef: Floats,
    gradient: Floats,
) -> float:
    """The penalty's value. Sets the gradient and the Hessian (`coupling`) of its smooth part."""
    for j in range(len(coef)):
        gradient[j], coupling.diagonal[j] = ridge[j] * coef[j], ridge[j]
    add_links(coupling.link_starts, coupling.link_columns, coupling.link_values, coef, gradient)
    value = 0.0
    for j in range(len(coef)):
        value += l1[j] * abs(coef[j]) + 0.5 * coef[j] * gradient[j]
    return value + add_envelopes(norms, multipliers, strength, coef, gradient, coupling)


@subroutine
def _estimate_diagonal(
    current: Derivatives, variance: Floats, coupling: Coupling, diagonal: Floats
) -> None:
    """The Hessian's diagonal, taking the loss's curvature as equal on all rows."""
    mean_curvature = 1e-150
    for i in range(len(current.diagonal)):
        mean_curvature += current.diagonal[i]
    for j in range(len(diagonal)):
        diagonal[j] = coupling.diagonal[j]
    for k in range(len(coupling.term_vectors)):
        diagonal[coupling.term_genes[k]] -= coupling.term_vectors[k] ** 2
    for j in range(len(diagonal)):
        diagonal[j] = abs(diagonal[j]) + mean_curvature * variance[j]


@subroutine
def _mispredicts(
    gram: Floats, move: Floats, length: float, before: Floats, after: Floats, limit: float
) -> bool:
    """Whether the kept Hessian missed the gradient's change over the last step."""
    change, miss = 0.0, 0.0
    for j in range(len(move)):
        predicted = 0.0
        for k in range(len(move)):
            predicted += gram[j, k] * move[k]
        change += (after[j] - before[j]) ** 2
        miss += (after[j] - before[j] - length * predicted) ** 2
    return math.sqrt(miss) > limit * math.sqrt(change)


@subroutine
def _zero_specks(coef: Floats, curvature: Floats, threshold: float) -> bool:
    """Multipliers only approach 0: set coefficients too small to matter to exactly 0."""
    found = False
    for j in range(len(coef)):
        if coef[j] != 0.0 and abs(coef[j]) * curvature[j] < threshold:
            coef[j], found = 0.0, True
    return found
