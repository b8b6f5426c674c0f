"""Where the genes of a subnetwork go: on a ring, so that no edge can pass behind one."""

import heapq

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import depth_first_order

from netpen.typing import Floats, Indices


def core_of(links: sparse.csr_array, hub: int, most: int) -> Indices:
    """Up to `most` connected genes, grown from the hub by the lowest position first."""
    taken: list[int] = []
    frontier, seen = [hub], {hub}
    while frontier and len(taken) < most:
        taken.append(heapq.heappop(frontier))
        neighbors = links.indices[links.indptr[taken[-1]] : links.indptr[taken[-1] + 1]]
        for gene in set(neighbors.tolist()) - seen:
            seen.add(gene)
            heapq.heappush(frontier, gene)
    return np.array(taken)


def ring(links: sparse.csr_array) -> Floats:
    """The places of connected genes: x from -1 to 1, and y in rows down from the first.

    Each side has one gene a row, so their names stay level and apart. In depth-first order, the
    edges of a tree do not cross.
    """
    order = depth_first_order(sparse.csr_matrix(links), 0, False, return_predecessors=False)
    rows, places = rows_of(len(order)), np.empty((len(order), 2))
    for side, genes in ((-1, order[:rows]), (1, order[rows:][::-1])):
        down = np.arange(len(genes)) + (rows - len(genes)) / 2
        across = np.sqrt(1 - ((2 * down + 1 - rows) / rows) ** 2)
        places[genes] = np.column_stack([side * (0.25 + 0.75 * across), down])
    return places


def rows_of(gene_count: int) -> int:
    return (gene_count + 1) // 2


def stack(heights: list[float], columns: int) -> tuple[list[tuple[int, float]], float]:
    """Each panel's column and top, filling the shortest column first; and the whole height."""
    filled, corners = [0.0] * columns, []
    for height in heights:
        column = int(np.argmin(filled))
        corners.append((column, filled[column]))
        filled[column] += height
    return corners, max(filled)
