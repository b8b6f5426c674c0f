"""The optimality conditions on all p columns, in units of the L1 strength.

A gene's shortage is the part of its gradient that the penalty's subgradient leaves uncovered.
"""

import math

import numpy as np

from netpen.compiled import kernel, subroutine
from netpen.solvers.dual_ball import project
from netpen.solvers.problem import Incidence, Norms, Quadratic
from netpen.solvers.subproblem import least_subgradient
from netpen.typing import Floats, Indices, Mask


@kernel
def add_quadratic_gradient(
    quadratic: Quadratic, l2_strength: float, members: Indices, coef: Floats, gradient: Floats
) -> None:
    """gradient (p) += l2_strength * Q @ coef, which reaches zero genes through their neighbours."""
    for gene in members:
        if coef[gene] != 0.0:
            gradient[gene] += l2_strength * quadratic.diagonal[gene] * coef[gene]
            pull = l2_strength * quadratic.scale[gene] * coef[gene]
            for k in range(quadratic.starts[gene], quadratic.starts[gene + 1]):
                other = quadratic.columns[k]
                gradient[other] -= pull * quadratic.weights[k] * quadratic.scale[other]


@kernel
def l1_shortages(
    coef: Floats,
    gradient: Floats,
    error: Floats,
    l1: Floats,
    l1_strength: float,
    unit: float,
    shortage: Floats,
) -> float:
    """Fill shortage (p), at worst given the gradient's error, and return the largest."""
    worst = 0.0
    for j in range(len(coef)):
        if coef[j] == 0.0:
            shortage[j] = (abs(gradient[j]) + error[j] - l1_strength * l1[j]) / unit
        else:
            shortage[j] = abs(least_subgradient(coef[j], gradient[j], l1_strength * l1[j])) / unit
        if not shortage[j] <= worst:
            worst = shortage[j] if shortage[j] == shortage[j] else math.inf
    return worst


@kernel
def add_live_duals(
    norms: Norms,
    incidence: Incidence,
    members: Indices,
    position: Indices,
    coef: Floats,
    strength: float,
    curvature: float,
    dual: Floats,
    is_live: Mask,
    gradient: Floats,
) -> float:
    """Add the subgradients of the live terms, those with a nonzero gene, to the gradient (p).

    Marks them in is_live, and returns their worst ||u - Proj(u + tau z)||, which is 0 only if
    each dual u is a subgradient of its norm at z. tau = curvature / (strength * largest scale).
    """
    for term in range(len(is_live)):
        is_live[term] = False
    point, nearest = np.empty(len(coef)), np.empty(len(coef))
    worst = 0.0
    for gene in members:
        if coef[gene] == 0.0:
            continue
        for slot in range(incidence.starts[gene], incidence.starts[gene + 1]):
            term = incidence.terms[slot]
            if is_live[term] or norms.weights[term] == 0.0:
                continue
            is_live[term] = True
            first = np.int64(norms.starts[term])
            size = np.int64(norms.starts[term + 1]) - first
            inside, largest_scale = 0, 0.0
            for k in range(first, first + size):
                if position[norms.genes[k]] >= 0:
                    inside += 1
                else:
                    dual[k] = 0.0
                if norms.scales[k] > largest_scale:
                    largest_scale = norms.scales[k]
            if inside == 1:
                dual[incidence.entries[slot]] = math.copysign(norms.radii[term], coef[gene])
            for k in range(first, first + size):
                gradient[norms.genes[k]] += (
                    strength * norms.weights[term] * norms.scales[k] * dual[k]
                )
            if inside == 1:
                continue
            tau = curvature / (strength * largest_scale)
            for k in range(first, first + size):
                point[k - first] = abs(dual[k] + tau * norms.scales[k] * coef[norms.genes[k]])
            project(point, nearest, size, norms.radii[term], norms.dual_order)
            squares = 0.0
            for k in range(first, first + size):
                side = dual[k] + tau * norms.scales[k] * coef[norms.genes[k]]
                squares += (dual[k] - math.copysign(nearest[k - first], side)) ** 2
            worst = squares if squares > worst else worst
    return math.sqrt(worst)


@kernel
def share_budgets(
    norms: Norms,
    incidence: Incidence,
    is_live: Mask,
    negligible: float,
    max_sweeps: int,
    dual: Floats,
    shortage: Floats,
) -> float:
    """Cover the shortages (p) of zero genes from the dual budgets of their all-zero terms.

    There abs(dual) is a gene's share of the budget. Each sweep shares out anew the terms of the
    genes that are still short, by projecting their needs on the dual ball. Returns the largest
    shortage left; a negative one is slack.
    """
    for term in range(len(is_live)):
        if not is_live[term]:
            for k in range(norms.starts[term], norms.starts[term + 1]):
                shortage[norms.genes[k]] -= norms.weights[term] * norms.scales[k] * abs(dual[k])
    need, share = np.empty(len(shortage)), np.empty(len(shortage))
    visited = np.zeros(len(is_live), np.uint8)
    previous = math.inf
    for sweep in range(1, max_sweeps + 1):
        for gene in range(len(shortage)):
            for slot in range(incidence.starts[gene], incidence.starts[gene + 1]):
                if shortage[gene] <= negligible:
                    break
                term = incidence.terms[slot]
                if not is_live[term] and visited[term] != sweep and norms.weights[term] > 0.0:
                    visited[term] = sweep
                    _share_term(norms, term, dual, shortage, need, share)
        total = 0.0
        for gene in range(len(shortage)):
            total += shortage[gene] if shortage[gene] > negligible else 0.0
        if total == 0.0 or total > 0.99 * previous:
            break
        previous = total
    worst = 0.0
    for gene in range(len(shortage)):
        worst = shortage[gene] if shortage[gene] > worst else worst
    return worst


@subroutine
def _share_term(
    norms: Norms, term: int, dual: Floats, shortage: Floats, need: Floats, share: Floats
) -> None:
    first = np.int64(norms.starts[term])
    size = np.int64(norms.starts[term + 1]) - first
    weight, radius, order = norms.weights[term], norms.radii[term], norms.dual_order
    for i in range(size):
        k = first + i
        wanted = abs(dual[k]) + shortage[norms.genes[k]] / (weight * norms.scales[k])
        need[i] = wanted if wanted > 0.0 else 0.0
    if not project(need, share, size, radius, order):
        # All needs are met. Handing out the rest too lets slack travel to where it is needed.
        total = 0.0
        for i in range(size):
            total += (
                need[i]
                if order == 1.0
                else need[i] ** 2
                if order == 2.0
                else (need[i] / radius) ** order
            )
        norm = (
            total
            if order == 1.0
            else math.sqrt(total)
            if order == 2.0
            else radius * total ** (1.0 / order)
        )
        if norm > 0.0:
            for i in range(size):
                share[i] *= radius / norm
    for i in range(size):
        k = first + i
        shortage[norms.genes[k]] += weight * norms.scales[k] * (abs(dual[k]) - share[i])
        dual[k] = share[i]
