"""Weighted counts of larger and smaller values within ranges: the core of every rank score."""

import numpy as np

from netpen.typing import Floats, Indices

# Up to this many comparisons, making them all beats the passes over the bits of the ranks.
DIRECT_COMPARISONS = 40_000


def range_totals(weights: Floats, low: Indices, high: Indices) -> Floats:
    """sum(weights[low[q]:high[q]]) for each q."""
    running = np.concatenate([[0.0], weights.cumsum()])
    return running[high] - running[low]


def signed_sums(
    values: Floats, weights: Floats, low: Indices, high: Indices, pivots: Floats
) -> Floats:
    """For each q, the sum of weights[i] * sign(values[i] - pivots[q]) over low[q] <= i < high[q].

    This is a wavelet matrix, in O(n log n). From the top bit of the ranks down, the values are
    split stably by that bit, and each range follows the side of its pivot. What it leaves on the
    other side is all larger or all smaller; what remains at the end is tied.
    """
    if len(values) * len(pivots) <= DIRECT_COMPARISONS:
        position = np.arange(len(values))
        inside = (low[:, None] <= position) & (position < high[:, None])
        return (np.sign(values - pivots[:, None]) * inside) @ weights
    distinct, ranks = np.unique(np.concatenate([values, pivots]), return_inverse=True)
    ranks, pivot_ranks = ranks[: len(values)], ranks[len(values) :]
    sums = np.zeros(len(pivots))
    for bit in reversed(range((len(distinct) - 1).bit_length())):
        upper, pivot_upper = (ranks >> bit) & 1 == 1, (pivot_ranks >> bit) & 1 == 1
        order = np.concatenate([np.flatnonzero(~upper), np.flatnonzero(upper)])
        ranks, weights = ranks[order], weights[order]
        lower_before = np.concatenate([[0], np.cumsum(~upper)])
        ends = np.stack([low, high])
        lower_ends = lower_before[ends]
        upper_ends = lower_before[-1] + ends - lower_ends
        left_behind = range_totals(weights, *np.where(pivot_upper, lower_ends, upper_ends))
        sums += np.where(pivot_upper, -left_behind, left_behind)
        low, high = np.where(pivot_upper, upper_ends, lower_ends)
    return sums
