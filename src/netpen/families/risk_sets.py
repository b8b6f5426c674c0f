"""Building the forest of risk sets from a survival outcome."""

import numpy as np

from netpen.families.arrays import RiskSets
from netpen.typing import Array, Indices


def stratum_codes(y: Array) -> Indices:
    """Each row's position among the sorted stratum labels."""
    if "strata" not in (y.dtype.names or ()):
        return np.zeros(len(y), dtype=np.int64)
    return np.unique(y["strata"], return_inverse=True)[1]


def build_risk_sets(y: Array) -> RiskSets:
    """Ties are ordered by stratum, then time, so each row is at risk over a run of them."""
    event_rows = np.flatnonzero(y["event"])
    event_times = np.unique(y["time"][event_rows])
    stratum_key = stratum_codes(y) * (len(event_times) + 1)
    stop_key = stratum_key + np.searchsorted(event_times, y["time"], side="right")
    event_rows = event_rows[np.argsort(stop_key[event_rows], kind="stable")]
    tie_keys, event_starts = np.unique(stop_key[event_rows], return_index=True)

    first = np.searchsorted(tie_keys, stratum_key)
    end = np.searchsorted(tie_keys, stop_key, side="right")
    entry = first
    if "start" in (y.dtype.names or ()):
        start_key = stratum_key + np.searchsorted(event_times, y["start"], side="right")
        entry = np.searchsorted(tie_keys, start_key, side="right")
    rows = np.flatnonzero(entry < end)
    if np.array_equal(entry[rows], first[rows]):
        parent, tie_node, nodes = _chains(tie_keys // (len(event_times) + 1), end[rows])
    else:
        parent, tie_node, nodes, rows = _segment_tree(len(tie_keys), rows, entry[rows], end[rows])
    order = np.argsort(nodes, kind="stable")
    return RiskSets(
        parent,
        np.searchsorted(nodes[order], np.arange(len(parent) + 1)).astype(np.uint32),
        rows[order].astype(np.uint32),
        tie_node.astype(np.uint32),
        np.append(event_starts, len(event_rows)).astype(np.uint32),
        event_rows.astype(np.uint32),
    )


def _chains(tie_stratum: Indices, end: Indices) -> tuple[Indices, Indices, Indices]:
    """With no delayed entry, each risk set holds the next later one: a chain a stratum."""
    count = len(tie_stratum)
    parent = np.arange(count) - 1
    parent[np.diff(tie_stratum[::-1], prepend=-1) != 0] = -1
    return parent, np.arange(count)[::-1], count - end


def _segment_tree(
    count: int, rows: Indices, low: Indices, high: Indices
) -> tuple[Indices, Indices, Indices, Indices]:
    """Put each row in the few nodes of a binary tree that together cover ties [low, high)."""
    parent = np.arange(2 * count) // 2
    parent[:2] = -1
    low, high = low + count, high + count
    nodes, members = [], []
    while len(rows):
        left, right = low % 2 == 1, high % 2 == 1
        nodes += [low[left], high[right] - 1]
        members += [rows[left], rows[right]]
        low, high = (low + 1) // 2, high // 2
        unfinished = low < high
        rows, low, high = rows[unfinished], low[unfinished], high[unfinished]
    return parent, np.arange(count, 2 * count), np.concatenate(nodes), np.concatenate(members)
