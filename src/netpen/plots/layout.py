"""Where the genes of a few subnetworks go on a grid, so that no two names overlap."""

from __future__ import annotations

import heapq
import math
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from netpen.typing import Floats, Indices

COLUMNS = 12
_CELLS_A_GENE = 1.7
_ROWS_A_COLUMN = 2.2  # a cell is about this much wider than high


class Panel(NamedTuple):
    """One subnetwork. x counts columns to the right, and y rows down, from its corner."""

    genes: Indices
    places: Floats
    corner: tuple[float, float]
    size: tuple[int, int]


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


def arrange(links: sparse.csr_array, parts: list[Indices]) -> list[Panel]:
    """Set the parts side by side in full rows, each with a line for its title."""
    shelves: list[list[tuple[Indices, int]]] = [[]]
    for genes in parts:
        cells = _CELLS_A_GENE * len(genes)
        width = next((w for w in (2, 3, 4, 6, 8) if cells <= _ROWS_A_COLUMN * w * (w - 1)), COLUMNS)
        if width + sum(taken for _, taken in shelves[-1]) > COLUMNS:
            shelves.append([])
        shelves[-1].append((genes, width))
    panels, top = [], 0.0
    for shelf in shelves:
        widths = np.array([width for _, width in shelf])
        widths = np.diff(np.rint(np.cumsum([0, *widths]) * COLUMNS / widths.sum())).astype(int)
        counts = np.array([len(genes) for genes, _ in shelf])
        height = max(math.ceil((_CELLS_A_GENE * counts / (widths - 0.5)).max()), 2)
        left = 0
        for (genes, _), width in zip(shelf, widths.tolist(), strict=True):
            places = _snap(_spread(links[genes][:, genes]), width, height)
            panels.append(Panel(genes, places, (left, top), (width, height)))
            left += width
        top += height + 1.2
    return panels


def _spread(links: sparse.csr_array) -> Floats:
    """Places whose distances follow those in the graph, by stress majorization."""
    wanted = shortest_path(links, unweighted=True, directed=False)
    weight = np.divide(1, wanted**2, out=np.zeros_like(wanted), where=wanted > 0)
    solver = np.linalg.pinv(np.diag(weight.sum(axis=1)) - weight, rcond=1e-10, hermitian=True)
    squares = wanted**2 - (wanted**2).mean(axis=0)
    start = np.linalg.eigh(squares.mean(axis=1, keepdims=True) - squares)[1][:, :-3:-1]
    places = start + np.random.default_rng(0).normal(0, 0.02, start.shape)
    for _ in range(80):
        pull = weight * wanted / np.maximum(cdist(places, places), 1e-9)
        places = solver @ (np.diag(pull.sum(axis=1)) - pull) @ places
    return places


def _snap(places: Floats, width: int, height: int) -> Floats:
    """Give each gene the nearest free cell of a brick pattern."""
    cells = np.array(
        [
            (column + 0.5 + row % 2 / 2, row + 1.3)
            for row in range(height)
            for column in range(width - row % 2)
        ]
    )
    # A few genes in a large panel stay together, in its middle.
    span = np.ptp(cells, axis=0) * min(1, math.sqrt(2.5 * len(places) / len(cells)))
    spread = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-9) - 0.5
    wanted = cells.mean(axis=0) + span * spread
    aspect = np.array([_ROWS_A_COLUMN, 1])
    return cells[linear_sum_assignment(cdist(wanted * aspect, cells * aspect, "sqeuclidean"))[1]]
