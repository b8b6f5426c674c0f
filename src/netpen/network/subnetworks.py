"""The connected parts of a network among some of its genes."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from netpen.network.graph import Network
from netpen.typing import Floats, Indices


def number_subnetworks(network: Network, importance: Floats) -> Indices:
    """Each node's subnetwork, from 1 for the largest; 0 for a node with no edge.

    Of two subnetworks of one size, the one with the larger total `importance` comes first.
    """
    _, part = connected_components(network.adjacency, directed=False)
    sizes = np.bincount(part)
    rank = np.argsort(np.lexsort([-np.bincount(part, importance), -sizes]))
    return np.where(sizes[part] > 1, rank[part] + 1, 0)
