"""The norm terms' dual vectors, which the certificate rests on.

Each lies in its ball at all times. A live term, one with a nonzero gene, has a signed dual. In
any other, abs(dual) is each gene's share of a budget that it may use with either sign.
"""

import math
from typing import NamedTuple

import numpy as np

from netpen.compiled import signed, subroutine
from netpen.solvers.problem import Incidence, Norms, add_cover, incidence_of
from netpen.typing import Floats, Indices, Mask


class Duals(NamedTuple):
    incidence: Incidence
    values: Floats  # an entry
    cover: Floats  # a gene: the sum over its entries of weight * scale * abs(value)
    is_live: Mask  # a term


def even_duals(norms: Norms, gene_count: int) -> Duals:
    """Equal shares of 1, which lie on every term's dual ball. `cover` is left to `recount`."""
    values, is_live = np.ones(len(norms.genes)), np.zeros(len(norms.weights), dtype=bool)
    return Duals(incidence_of(norms, gene_count), values, np.zeros(gene_count), is_live)


def recount(norms: Norms, duals: Duals) -> None:
    """Compute the cover afresh, for new weights."""
    if len(norms.genes):
        duals.cover[:] = 0.0
        add_cover(norms, duals.values, duals.cover)


@subroutine
def set_dual(norms: Norms, duals: Duals, term: int, entry: int, value: float) -> float:
    """Returns the cover that the entry's gene gains."""
    gain = norms.weights[term] * norms.scales[entry] * (abs(value) - abs(duals.values[entry]))
    duals.cover[norms.genes[entry]] += gain
    duals.values[entry] = value
    return gain


@subroutine
def load_duals(
    norms: Norms, duals: Duals, terms: Indices, position: Indices, pull: Floats, out: Floats
) -> None:
    """The members' entries of `terms`. Shares get the sign that opposes the `pull` (w)."""
    count = 0
    for term in terms:
        for k in range(norms.starts[term], norms.starts[term + 1]):
            gene, value = norms.genes[k], duals.values[k]
            if position[gene] >= 0:
                opposed = math.copysign(value, -pull[position[gene]])
                out[count] = value if duals.is_live[term] else opposed
                count += 1


@subroutine
def store_duals(
    norms: Norms, duals: Duals, terms: Indices, position: Indices, values: Floats
) -> None:
    """The reverse. The members may have used the whole ball, so other genes get 0."""
    count = 0
    for term in terms:
        for k in range(norms.starts[term], norms.starts[term + 1]):
            is_member = position[norms.genes[k]] >= 0
            set_dual(norms, duals, term, signed(k), values[count] if is_member else 0.0)
            count += is_member
