"""The optimality conditions on all p columns.

A gene's shortage is the part of its gradient that the penalty's subgradient leaves uncovered,
on the scale of kkt. With norm terms, it is counted from an allowance within the tolerance.
"""

import math

from netpen.compiled import Record, signed, subroutine
from netpen.solvers.design.block import fill
from netpen.solvers.newton.fading import Fade, fade_weight
from netpen.solvers.newton.subproblem import least_subgradient
from netpen.solvers.norms.budgets import Queue, share_budgets
from netpen.solvers.norms.dual_ball import Projection, project
from netpen.solvers.norms.duals import set_dual
from netpen.solvers.problem import Quadratic
from netpen.solvers.rounds.state import CHECK, Problem, State
from netpen.typing import Floats, Indices

_ALLOWANCE = 0.4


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
def certify(problem: Problem, state: State, step: Record, strength: float, queue: Queue) -> float:
    """Fill in the shortages at this L1 strength, at worst given their error, and return kkt."""
    penalty, genes, duals = problem.penalty, state.genes, state.duals
    coef, gradient, shortage = genes.coef, genes.gradient, genes.shortage
    per_unit, has_norms = 1.0 / step.unit, len(duals.values) > 0 and strength > 0.0
    worst = 0.0
    allowance = _ALLOWANCE * step.tol if has_norms else 0.0
    for j in range(len(coef)):
        shortage[j] = (abs(gradient[j]) + genes.error[j] - strength * penalty.l1[j]) * per_unit
    if has_norms:
        worst = _add_live_terms(problem, state, strength, queue.projection)
        for j in range(len(coef)):
            pull = abs(gradient[j] + strength * genes.live_gradient[j]) + genes.error[j]
            cover = penalty.l1[j] + duals.cover[j] - genes.live_cover[j]
            shortage[j] = (pull - strength * cover) * per_unit
    for j in state.working.members[: state.working.counts.count]:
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
        is_even = step.kind == CHECK or step.futile_rounds > 1
        share_budgets(penalty.norms, duals, 0.1 * step.tol, is_even, shortage, queue)
    for j in range(len(coef)):
        if not shortage[j] + allowance <= worst:
            worst = shortage[j] + allowance if shortage[j] == shortage[j] else math.inf
    return worst


@subroutine
def _add_live_terms(
    problem: Problem, state: State, strength: float, projection: Projection
) -> float:
    """Find the live terms, and fill in their gradient and cover.

    Returns their worst ||u - Proj(u + tau z)||, which is 0 only if each dual u is a subgradient
    of its norm at z. tau = curvature / (strength * largest scale).
    """
    norms, genes, duals, working = problem.penalty.norms, state.genes, state.duals, state.working
    coef, incidence, dual = genes.coef, duals.incidence, duals.values
    for term in range(len(duals.is_live)):
        duals.is_live[term] = False
    fill(genes.live_gradient, 0.0)
    fill(genes.live_cover, 0.0)
    (point, nearest), worst = projection, 0.0
    for gene in working.members[: working.counts.count]:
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
                if working.position[norms.genes[k]] >= 0:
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
            tau = problem.mean_curvature / (strength * largest_scale)
            for k in range(first, end):
                point[k - first] = abs(dual[k] + tau * norms.scales[k] * coef[norms.genes[k]])
            project(point, nearest, end - first, norms.radii[term], norms.dual_order)
            squares = 0.0
            for k in range(first, end):
                side = dual[k] + tau * norms.scales[k] * coef[norms.genes[k]]
                squares += (dual[k] - math.copysign(nearest[k - first], side)) ** 2
            worst = squares if squares > worst else worst
    return math.sqrt(worst)
