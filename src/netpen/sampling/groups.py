"""Groups of correlated genes in which the data show an effect, but not whose it is."""

from typing import NamedTuple

import numpy as np

from netpen.typing import Array, Floats, Indices

LEAST_CORRELATION = 0.6
_LEAST_CHANCE, _MOST_CANDIDATES = 0.02, 500


class Group(NamedTuple):
    members: Indices  # the likeliest first
    probability: float  # that at least one has an effect


def find_groups(values: Array, probabilities: Floats, draws: list[Indices]) -> list[Group]:
    """Groups more likely than not to hold an effect, among genes that alone are not.

    `values` is n x p and centred; each of `draws` lists the genes that have an effect in it.
    """
    order = np.argsort(-probabilities, kind="stable")
    ranked = probabilities[order]
    candidates = order[(ranked <= 0.5) & (ranked >= _LEAST_CHANCE)][:_MOST_CANDIDATES]
    columns = values[:, candidates]
    columns = columns / np.linalg.norm(columns, axis=0)
    is_close = np.abs(columns.T @ columns) >= LEAST_CORRELATION
    drawn = np.concatenate(draws)
    owners = np.repeat(np.arange(len(draws)), [len(draw) for draw in draws])
    groups, is_free = [], np.ones(len(candidates), bool)
    for leader in range(len(candidates)):
        chosen = is_close[leader] & is_free
        members = candidates[chosen]
        if is_free[leader] and probabilities[members].sum() > 0.5:
            share = len(np.unique(owners[np.isin(drawn, members)])) / len(draws)
            if share > 0.5:
                groups.append(Group(members, min(share, float(probabilities[members].sum()))))
                is_free &= ~chosen
    return sorted(groups, key=lambda group: -group.probability)
