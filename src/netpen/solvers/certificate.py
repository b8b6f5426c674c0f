"""The optimality conditions on all p columns.

A gene's shortage is the part of its gradient that the penalty's subgradient leaves uncovered,
on the scale of kkt.
"""

import math
from typing import NamedTuple

from netpen.compiled import Record, signed, subroutine
from netpen.solvers.budgets import Queue, share_budgets
from netpen.solvers.dual_ball import project
from netpen.solvers.duals import Duals, set_dual
from netpen.solvers.problem import Norms, PenaltyArrays, Quadratic
from netpen.solvers.subproblem import least_subgradient
from netpen.typing import Floats, Indices


class Evidence(NamedTuple):
    """What is known of each of the p columns."""

    coef: Floats
    loss_gradient: Floats
    error: Floats  # a bound on the error of that gradient; 0 for members
    gradient: Floats  # with the quadratic's and, once certified, the live terms'
    shortage: Floats


@subroutine
def add_quadratic_gradient(
    quadratic: Quadratic, strength: float, members: Indices, coef: Floats, gradient: Floats
) -> None:
    """gradient (p) += strength * Q @ coef, which reaches zero genes through their neighbours."""
    for gene in members:
        if coef[gene] != 0.0:
            gradient[gene] += strength * quadratic.diagonal[gene] * coef[gene]
            pull = strength * quadratic.scale[gene] * coef[gene]
            for k in range(quadratic.starts[gene], quadratic.starts[gene + 1]):
                other = quadratic.columns[k]
                gradient[other] -= pull * quadratic.weights[k] * quadratic.scale[other]


@subroutine
def certify(
    penalty: PenaltyArrays,
    duals: Duals,
    evidence: Evidence,
    members: Indices,
    position: Indices,
    step: Record,
    strength: float,
    curvature: float,
    queue: Queue,
    scratch: Floats,
) -> float:
    """Fill in the shortages, at worst given the gradient's error, and return kkt.

    `strength` is the L1 strength, and `curvature` the scale of the loss's Hessian.
    """
    coef, gradient, shortage = evidence.coef, evidence.gradient, evidence.shortage
    per_unit, has_norms = 1.0 / step.unit, len(duals.values) > 0 and strength > 0.0
    for j in range(len(coef)):
        shortage[j] = 0.0
    worst = 0.0
    if has_norms:
        worst = _add_live_terms(
            penalty.norms, duals, evidence, members, position, strength, curvature, scratch
        )
    for j in range(len(coef)):
        cover = strength * (penalty.l1[j] + duals.cover[j] - shortage[j])
        shortage[j] = (abs(gradient[j]) + evidence.error[j] - cover) * per_unit
    for j in members:
        if coef[j] != 0.0:
            excess = least_subgradient(coef[j], gradient[j], strength * penalty.l1[j])
            shortage[j] = abs(excess) * per_unit + 0.0 * gradient[j]  # keeps a NaN
    if has_norms:
        share_budgets(penalty.norms, duals, 0.1 * step.tol, shortage, queue, scratch)
    for j in range(len(coef)):
        if not shortage[j] <= worst:
            worst = shortage[j] if shortage[j] == shortage[j] else math.inf
    return worst


@subroutine
def _add_live_terms(
    norms: Norms,
    duals: Duals,
    evidence: Evidence,
    members: Indices,
    position: Indices,
    strength: float,
    curvature: float,
    scratch: Floats,
) -> float:
    """Add the live terms' subgradients to the gradient, and the cover they use to `shortage`.

    Returns their worst ||u - Proj(u + tau z)||, which is 0 only if each dual u is a subgradient
    of its norm at z. tau = curvature / (strength * largest scale).
    """
    coef, incidence, dual = evidence.coef, duals.incidence, duals.values
    for term in range(len(duals.is_live)):
        duals.is_live[term] = False
    point, nearest, worst = scratch[0], scratch[1], 0.0
    for gene in members:
        if coef[gene] == 0.0:
            continue
        for slot in range(incidence.starts[gene], incidence.starts[gene + 1]):
            term = signed(incidence.terms[slot])
            if duals.is_live[term] or norms.weights[term] == 0.0:
                continue
            duals.is_live[term] = True
            first, end = signed(norms.starts[term]), signed(norms.starts[term + 1])
            inside, largest_scale = 0, 0.0
            for k in range(first, end):
                if position[norms.genes[k]] >= 0:
                    inside += 1
                elif dual[k] != 0.0:
                    set_dual(norms, duals, term, k, 0.0)
                if norms.scales[k] > largest_scale:
                    largest_scale = norms.scales[k]
            if inside == 1:
                whole = math.copysign(norms.radii[term], coef[gene])
                set_dual(norms, duals, term, signed(incidence.entries[slot]), whole)
            for k in range(first, end):
                used = norms.weights[term] * norms.scales[k] * dual[k]
                evidence.gradient[norms.genes[k]] += strength * used
                evidence.shortage[norms.genes[k]] += abs(used)
            if inside == 1:
                continue
            tau = curvature / (strength * largest_scale)
            for k in range(first, end):
                point[k - first] = abs(dual[k] + tau * norms.scales[k] * coef[norms.genes[k]])
            project(point, nearest, end - first, norms.radii[term], norms.dual_order)
            squares = 0.0
            for k in range(first, end):
                side = dual[k] + tau * norms.scales[k] * coef[norms.genes[k]]
                squares += (dual[k] - math.copysign(nearest[k - first], side)) ** 2
            worst = squares if squares > worst else worst
    return math.sqrt(worst)
