"""The optimality conditions on all p columns.

A gene's shortage is the part of its gradient that the penalty's subgradient leaves uncovered,
on the scale of kkt. With norm terms, it is counted from an allowance within the tolerance.
"""

import math
from typing import NamedTuple

from netpen.compiled import Record, signed, subroutine
from netpen.solvers.design.block import fill
from netpen.solvers.newton.fading import Fade, fade_weight
from netpen.solvers.newton.subproblem import least_subgradient
from netpen.solvers.norms.budgets import Queue, share_budgets
from netpen.solvers.norms.dual_ball import Projection, project
from netpen.solvers.norms.duals import Duals, set_dual
from netpen.solvers.problem import Norms, PenaltyArrays, Quadratic
from netpen.solvers.rounds.working_set import WorkingSet
from netpen.typing import Floats, Indices

_ALLOWANCE = 0.4


class Genes(NamedTuple):
    """What is known of each of the p columns."""

    coef: Floats
    loss_gradient: Floats
    error: Floats  # a bound on the error of that gradient; 0 for members
    gradient: Floats  # of the loss and the quadratic
    live_gradient: Floats  # the live terms' subgradient, for an L1 strength of 1
    live_cover: Floats  # the part of `Duals.cover` that those terms take up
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
    genes: Genes,
    working: WorkingSet,
    step: Record,
    strength: float,
    curvature: float,
    queue: Queue,
) -> float:
    """Fill in the shortages, at worst given the gradient's error, and return kkt.

    `strength` is the L1 strength, and `curvature` the scale of the loss's Hessian.
    """
    coef, gradient, shortage = genes.coef, genes.gradient, genes.shortage
    per_unit, has_norms = 1.0 / step.unit, len(duals.values) > 0 and strength > 0.0
    members, position, worst = working.members[: working.counts.count], working.position, 0.0
    allowance = _ALLOWANCE * step.tol if has_norms else 0.0
    for j in range(len(coef)):
        shortage[j] = (abs(gradient[j]) + genes.error[j] - strength * penalty.l1[j]) * per_unit
    if has_norms:
        worst = _add_live_terms(
            penalty.norms, duals, genes, members, position, strength, curvature, queue.projection
        )
        for j in range(len(coef)):
            pull = abs(gradient[j] + strength * genes.live_gradient[j]) + genes.error[j]
            cover = penalty.l1[j] + duals.cover[j] - genes.live_cover[j]
            shortage[j] = (pull - strength * cover) * per_unit
    for j in members:
        if coef[j] != 0.0:
            total = gradient[j] + strength * genes.live_gradient[j]
            l1 = strength * penalty.l1[j]
            if step.concavity < math.inf:
                fade = Fade(step.concavity, step.run)
                l1 *= fade_weight(fade, penalty.l1[j] * abs(coef[j]), strength)
            excess = least_subgradient(coef[j], total, l1)
            shortage[j] = abs(excess) * per_unit + 0.0 * total  # keeps a NaN
    if has_norms:
        # A hub would take a weak neighbour's whole budget to make up for its own rounding error.
        for j in range(len(coef)):
            shortage[j] -= allowance
        share_budgets(penalty.norms, duals, 0.1 * step.tol, step.shares_evenly > 0, shortage, queue)
    for j in range(len(coef)):
        if not shortage[j] + allowance <= worst:
            worst = shortage[j] + allowance if shortage[j] == shortage[j] else math.inf
    return worst


@subroutine
def _add_live_terms(
    norms: Norms,
    duals: Duals,
    genes: Genes,
    members: Indices,
    position: Indices,
    strength: float,
    curvature: float,
    projection: Projection,
) -> float:
    """Find the live terms, and fill in their gradient and cover.

    Returns their worst ||u - Proj(u + tau z)||, which is 0 only if each dual u is a subgradient
    of its norm at z. tau = curvature / (strength * largest scale).
    """
    coef, incidence, dual = genes.coef, duals.incidence, duals.values
    for term in range(len(duals.is_live)):
        duals.is_live[term] = False
    fill(genes.live_gradient, 0.0)
    fill(genes.live_cover, 0.0)
    (point, nearest), worst = projection, 0.0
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
                genes.live_gradient[norms.genes[k]] += used
                genes.live_cover[norms.genes[k]] += abs(used)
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
