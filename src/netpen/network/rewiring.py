"""Random networks in which every gene keeps its number of edges."""

from typing import Any

import numpy as np

from netpen.errors import InputError
from netpen.network.graph import Network
from netpen.typing import Indices, Mask

# Each round offers every edge one swap, and most offers are taken even in dense pathways.
_ROUNDS = 10


def rewire(network: Network, share: float = 1.0, random_state: Any = 0) -> Network:
    """Shuffle the ends of a random `share` of the edges; the other edges stay as they are.

    Two edges a-b and c-d become a-d and c-b, unless that makes a loop or repeats an edge. Each
    gene keeps its number of edges, and each edge its weight and sign. Some graphs, such as one
    star or one clique, have no other form and come back unchanged.

    Parameters
    ----------
    network : Network
    share : float, default 1
    random_state : int or Generator, default 0

    Returns
    -------
    Network

    Examples
    --------
    >>> network = netpen.datasets.make_sun(n_modules=10).network
    >>> bool((netpen.network.rewire(network).degrees == network.degrees).all())
    True
    """
    if not 0 <= share <= 1:
        raise InputError(f"share must be a number from 0 to 1, not {share!r}.")
    random = np.random.default_rng(random_state)
    source, target = network.edges.T.copy()
    moving = random.permutation(network.n_edges)[: round(share * network.n_edges)]
    half = len(moving) // 2
    for _ in range(_ROUNDS if half else 0):
        random.shuffle(moving)
        offered = moving[: 2 * half]
        is_turned = random.random(2 * half) < 0.5
        one, other = source[offered], target[offered]
        kept = np.where(is_turned, other, one)
        received = np.roll(np.where(is_turned, one, other), half)
        existing = _keys(source, target, network.n_nodes)
        is_allowed = (kept != received) & _is_new(_keys(kept, received, network.n_nodes), existing)
        is_taken = is_allowed & np.roll(is_allowed, half)
        source[offered[is_taken]], target[offered[is_taken]] = kept[is_taken], received[is_taken]
    shuffled = Network.from_indices(network.nodes, source, target, network.weights, network.signs)
    return Network(network.nodes, shuffled.edges, shuffled.weights, shuffled.signs)


def _keys(source: Indices, target: Indices, node_count: int) -> Indices:
    return np.minimum(source, target) * node_count + np.maximum(source, target)


def _is_new(proposed: Indices, existing: Indices) -> Mask:
    """Whether each proposed key is neither among the existing ones nor proposed twice."""
    keys = np.concatenate([proposed, existing])
    order = np.argsort(keys)
    repeats = np.flatnonzero(np.diff(keys[order]) == 0)
    is_new = np.ones(len(keys), dtype=bool)
    is_new[order[repeats]] = is_new[order[repeats + 1]] = False
    return is_new[: len(proposed)]
