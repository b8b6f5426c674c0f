"""Choosing where the chains spend their effort, from what they have found so far."""

import numpy as np
from scipy import sparse

from netpen.sampling.arrays import Links, Plan, Rotated
from netpen.typing import Array, Floats, Indices

# A sweep visits about this many genes at random, and as many again for their link to the outcome.
_VISITS = 30
# A gene that has had an effect is visited this many times as often.
_REVISITS = 6
_MOST_NEIGHBORS = 400
_MOST_LEADERS, _RIVALS_EACH, _LEAST_CORRELATION = 100, 4, 0.4


def make_plan(
    data: Rotated, links: Links, weights: Array, misfit: Floats, effects: Floats, chances: Floats
) -> Plan:
    """`weights` and `misfit` (r) are those of a typical draw, over the noise's variance."""
    information = np.einsum("jr,jr,r->j", data.genes, data.genes, weights) + 1e-12
    squared_z = (data.genes @ misfit.astype(np.float32) + information * effects) ** 2 / information
    promise = np.exp(0.4 * np.minimum(squared_z, 12))
    visit_rate = _VISITS * (1 / len(promise) + promise / promise.sum()) + _REVISITS * chances
    return Plan(
        visit_rate,
        np.cumsum(_hub_promise(links, squared_z, chances)),
        _rivals(data.genes, weights, information, chances),
    )


def _hub_promise(links: Links, squared_z: Floats, chances: Floats) -> Floats:
    """High where a gene and its neighbours all show something, and where trying costs little."""
    degrees, count = np.diff(links.starts), len(chances)
    edges = (np.abs(links.strength), links.neighbors, links.starts)
    adjacency = sparse.csr_array(edges, (count, count))
    excess = np.minimum(squared_z, 9) - np.minimum(squared_z, 9).mean()
    enrichment = (adjacency @ excess + 2 * excess) / np.sqrt(2 * degrees + 8)
    promise = np.exp(1.5 * np.minimum(enrichment, 4)) * (degrees > 0) / (degrees + 10)
    likely = chances * np.minimum(degrees, 10) ** 2
    promise = promise / max(promise.sum(), 1e-300) + likely / max(likely.sum(), 100)
    return promise * ((degrees > 0) & (degrees <= _MOST_NEIGHBORS))


def _rivals(genes: Array, weights: Array, information: Floats, chances: Floats) -> Indices:
    """Each likely gene, paired with those that the likelihood can least tell from it."""
    leaders = np.argsort(-chances)[:_MOST_LEADERS]
    leaders = leaders[chances[leaders] > 0.1]
    likeness = np.abs((genes[leaders] * weights) @ genes.T)
    likeness /= np.sqrt(np.outer(information[leaders], information))
    likeness[np.arange(len(leaders)), leaders] = 0
    most = min(_RIVALS_EACH, len(chances))
    nearest = np.argpartition(-likeness, most - 1, axis=1)[:, :most]
    rows, ranks = np.nonzero(np.take_along_axis(likeness, nearest, axis=1) > _LEAST_CORRELATION)
    return np.column_stack([leaders[rows], nearest[rows, ranks]])
