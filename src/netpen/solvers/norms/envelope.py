"""Norm terms by the method of multipliers.

Coordinate descent cannot leave a point where both ends of an edge are 0. So each term
r ||z||, with z = scales * b[genes], is replaced by its smooth envelope

    max over the dual ball of  u.z - ||u - anchor||^2 / (2 stiffness),

and Newton's method minimizes that. The maximizer u then becomes the next anchor. The fixed point
is the exact solution, whatever the stiffness; a stiffer term only gets there in fewer updates.
"""

import math
from typing import NamedTuple

import numpy as np

from netpen.compiled import signed, subroutine
from netpen.solvers.design.block import fill
from netpen.solvers.newton.hessian import Coupling
from netpen.solvers.norms.dual_ball import Projection, project
from netpen.solvers.problem import Norms
from netpen.typing import Floats, Mask

_FIRST_STIFFENING, _STIFFENING, _MAX_STIFFENING = 30.0, 1.5, 1e8


class Multipliers(NamedTuple):
    """For the terms on a working set."""

    anchor: Floats  # an entry
    dual: Floats  # an entry: the maximizer u
    stiffness: Floats  # a term
    softest: Floats  # a term: the stiffness at which it weighs as much as the loss
    gaps: Floats  # a term
    interior: Mask  # a term: u lies inside its ball, so the term's genes belong at 0
    load: Floats  # a member: the sum over its entries of weight * scale
    projection: Projection


def empty_multipliers(entries: int, members: int, largest_term: int) -> Multipliers:
    terms = entries // 2
    return Multipliers(
        anchor=np.empty(entries),
        dual=np.empty(entries),
        stiffness=np.empty(terms),
        softest=np.empty(terms),
        gaps=np.empty(terms),
        interior=np.empty(terms, bool),
        load=np.empty(members),
        projection=Projection(*np.empty((2, largest_term))),
    )


@subroutine
def start_multipliers(norms: Norms, multipliers: Multipliers, curvature: Floats) -> None:
    """Anchor at the duals, with a stiffness in proportion to the genes' `curvature` (w)."""
    load = multipliers.load
    fill(load, 0.0)
    for term in range(len(norms.weights)):
        for k in range(norms.starts[term], norms.starts[term + 1]):
            load[norms.genes[k]] += norms.weights[term] * norms.scales[k]
            multipliers.anchor[k] = multipliers.dual[k]
    for term in range(len(norms.weights)):
        softest = math.inf
        for k in range(norms.starts[term], norms.starts[term + 1]):
            matching = curvature[norms.genes[k]] / (load[norms.genes[k]] * norms.scales[k])
            softest = matching if matching < softest else softest
        multipliers.softest[term] = softest
        multipliers.stiffness[term] = _FIRST_STIFFENING * softest


@subroutine
def add_envelopes(
    norms: Norms, multipliers: Multipliers, coef: Floats, gradient: Floats, coupling: Coupling
) -> float:
    """The envelopes' value at coef (w). Adds their gradient and Hessian, and sets the duals."""
    anchor, dual, order = multipliers.anchor, multipliers.dual, norms.dual_order
    point, nearest = multipliers.projection
    value = 0.0
    for term in range(len(norms.weights)):
        first = signed(norms.starts[term])
        size = signed(norms.starts[term + 1]) - first
        stiffness, weight = multipliers.stiffness[term], norms.weights[term]
        for i in range(size):
            k = first + i
            dual[k] = anchor[k] + stiffness * norms.scales[k] * coef[norms.genes[k]]
            point[i] = abs(dual[k])
        outside = project(point, nearest, size, norms.radii[term], order)
        multipliers.interior[term] = not outside
        # The projection's Jacobian is D - D n n' D / (n' D n), for the normal n and a diagonal D.
        normal_length, shrink = 0.0, (nearest[0] + nearest[1]) / (point[0] + point[1] + 1e-300)
        for i in range(size):
            k = first + i
            gene, scale, normal = norms.genes[k], norms.scales[k], point[i] - nearest[i]
            if not outside:
                slope = 1.0
            elif nearest[i] > 0.0:
                slope = nearest[i] / (nearest[i] + (order - 1.0) * abs(normal))
            else:
                slope = shrink if order == 2.0 else 1.0 if order > 2.0 else 0.0
            dual[k] = math.copysign(nearest[i], dual[k])
            moved = dual[k] - anchor[k]
            value += weight * (dual[k] * scale * coef[gene] - 0.5 * moved * moved / stiffness)
            gradient[gene] += weight * scale * dual[k]
            coupling.diagonal[gene] += weight * stiffness * slope * scale * scale
            coupling.term_vectors[k] = math.copysign(slope * normal * scale, dual[k])
            normal_length += slope * normal * normal
        factor = math.sqrt(weight * stiffness / normal_length) if normal_length > 1e-200 else 0.0
        for k in range(first, first + size):
            coupling.term_vectors[k] *= factor
    return value


@subroutine
def dual_gaps(norms: Norms, multipliers: Multipliers, curvature: Floats) -> float:
    """How far each term is from its fixed point, on the gradient's scale. Returns the largest.

    It bounds the certificate's edge residual. Where genes belong at 0, it also bounds the change
    in the gradient from putting them there, up to the most that the term can pull on each: the
    hub at the end of a very weak edge is not held back by it.
    """
    gaps, largest = multipliers.gaps, 0.0
    for term in range(len(norms.weights)):
        squares, reach, gentlest = 0.0, 0.0, math.inf
        for k in range(norms.starts[term], norms.starts[term + 1]):
            moved = abs(multipliers.dual[k] - multipliers.anchor[k]) / multipliers.stiffness[term]
            response = curvature[norms.genes[k]] / norms.scales[k]
            pull = norms.weights[term] * norms.radii[term] * norms.scales[k]
            change = moved * response if moved * response < pull else pull
            squares += moved * moved
            reach = change if change > reach else reach
            gentlest = response if response < gentlest else gentlest
        gap = gentlest * math.sqrt(squares)
        gaps[term] = reach if multipliers.interior[term] and reach > gap else gap
        largest = gaps[term] if gaps[term] > largest else largest
    return largest


@subroutine
def move_anchors(norms: Norms, multipliers: Multipliers, wide: float) -> None:
    """Anchor at the current duals, and stiffen the terms whose gap is `wide`."""
    for k in range(norms.starts[-1]):
        multipliers.anchor[k] = multipliers.dual[k]
    for term in range(len(norms.weights)):
        ceiling = _MAX_STIFFENING * multipliers.softest[term]
        if multipliers.gaps[term] > wide and multipliers.stiffness[term] < ceiling:
            multipliers.stiffness[term] *= _STIFFENING
