"""Covering the gradients of zero genes from the dual budgets of their all-zero terms."""

import math
from typing import NamedTuple

import numpy as np

from netpen.compiled import signed, subroutine
from netpen.solvers.norms.dual_ball import Projection, project
from netpen.solvers.norms.duals import Duals, set_dual
from netpen.solvers.problem import Norms
from netpen.typing import Floats, Indices, Mask

_MAX_SWEEPS = 100
_MOST_NEED = 1e30  # its powers must not overflow
_STALLED = 0.99
_SURPLUS = 10.0  # shares that a short gene collects beyond its need, to hand on later


class Queue(NamedTuple):
    """The genes to visit. Each array has room for all p."""

    genes: Indices
    later_genes: Indices  # sweeps read the two lists in turn, and write the other
    is_waiting: Mask  # all False between uses
    projection: Projection


def empty_queue(gene_count: int, projection: Projection) -> Queue:
    genes, later_genes = np.empty((2, gene_count), np.int64)
    return Queue(genes, later_genes, np.zeros(gene_count, dtype=bool), projection)


@subroutine
def share_budgets(
    norms: Norms, duals: Duals, negligible: float, is_even: bool, shortage: Floats, queue: Queue
) -> None:
    """Share out anew the terms of the genes that are short, until none is or that stalls.

    shortage (p) is in units of the L1 strength, and negative where a gene has slack. A gene
    that a term pulls on weakly, as a hub, goes first, which is quick. If the budgets do not quite
    suffice, that leaves its neighbour far shorter, unless the sharing `is_even`.
    """
    starts, now, later, count = duals.incidence.starts, queue.genes, queue.later_genes, 0
    for gene in range(len(shortage)):
        if shortage[gene] > 0.0 and starts[gene + 1] > starts[gene]:
            later[count], queue.is_waiting[gene] = gene, True
            count += 1
    previous = math.inf
    for _ in range(_MAX_SWEEPS):
        now, later, waiting, count = later, now, count, 0
        for gene in now[:waiting]:
            queue.is_waiting[gene] = False
            for slot in range(starts[gene], starts[gene + 1]):
                term, entry = signed(duals.incidence.terms[slot]), duals.incidence.entries[slot]
                if duals.is_live[term] or norms.weights[term] == 0.0:
                    continue
                if shortage[gene] < -_SURPLUS * norms.weights[term] * norms.scales[entry]:
                    break
                if _share_term(norms, duals, term, entry, is_even, shortage, queue.projection):
                    continue
                for k in range(norms.starts[term], norms.starts[term + 1]):
                    other = norms.genes[k]
                    # A hub passes its shortage on magnified, so it acts on a smaller one.
                    degree = starts[other + 1] - starts[other]
                    if shortage[other] * degree > negligible and not queue.is_waiting[other]:
                        later[count], queue.is_waiting[other] = other, True
                        count += 1
        total, worst, waiting, count = 0.0, 0.0, count, 0
        for gene in later[:waiting]:
            queue.is_waiting[gene] = shortage[gene] > 0.0
            if shortage[gene] > 0.0:
                later[count], count, total = gene, count + 1, total + shortage[gene]
                worst = shortage[gene] if shortage[gene] > worst else worst
        if worst <= negligible or total > _STALLED * previous:
            break
        previous = total
    for gene in later[:count]:
        queue.is_waiting[gene] = False


@subroutine
def _share_term(
    norms: Norms,
    duals: Duals,
    term: int,
    visitor: int,
    is_even: bool,
    shortage: Floats,
    projection: Projection,
) -> bool:
    """Project the needs of a term's genes on its ball. True if all are met.

    The `visitor` entry then gets all that the others leave, which lets slack travel.
    """
    (need, share), first = projection, signed(norms.starts[term])
    size, own = signed(norms.starts[term + 1]) - first, signed(visitor) - first
    weight, radius, order = norms.weights[term], norms.radii[term], norms.dual_order
    largest = 0.0
    for k in range(first, first + size if is_even else first):
        largest = norms.scales[k] if norms.scales[k] > largest else largest
    for i in range(size):
        k = first + i
        claim = shortage[norms.genes[k]] / (weight * norms.scales[k])
        if is_even and claim > 0.0:
            claim *= (norms.scales[k] / largest) ** 2
        wanted = abs(duals.values[k]) + claim
        need[i] = _MOST_NEED if wanted > _MOST_NEED else wanted if wanted > 0.0 else 0.0
    is_met = not project(need, share, size, radius, order)
    if is_met:
        left = 1.0
        for i in range(size):
            if i != own and need[i] > 0.0:
                left -= _power(need[i] / radius, order)
        share[own] = radius * _power(left, 1.0 / order) if left > 0.0 else need[own]
    for i in range(size):
        shortage[norms.genes[first + i]] -= set_dual(norms, duals, term, first + i, share[i])
    return is_met


@subroutine
def _power(base: float, exponent: float) -> float:
    """Quick for the exponents of gamma 2 and infinity."""
    if exponent == 1.0:
        return base
    if exponent == 2.0:
        return base * base
    return math.sqrt(base) if exponent == 0.5 else base**exponent
