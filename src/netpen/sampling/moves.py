"""The moves that change which genes have an effect. Each leaves the posterior as it is."""

import math

from numpy.random import Generator

from netpen.compiled import signed, subroutine
from netpen.sampling.arrays import (
    HUB,
    KINDS,
    LARGE,
    NONE,
    SMALL,
    Links,
    Plan,
    Prior,
    Rotated,
    State,
    Totals,
)
from netpen.sampling.effects import draw_effect, draw_index, log_sum, place, weigh

# A hub's neighbours are visited this many times as often as it recruits them.
_NEIGHBOR_VISITS = 3.0


@subroutine
def sweep(
    data: Rotated,
    prior: Prior,
    links: Links,
    plan: Plan,
    state: State,
    totals: Totals,
    rng: Generator,
) -> int:
    """Redraw each gene with an effect, and some others. List the former, and return their number.

    A gene with no effect is visited with a chance a, and the odds of no effect are a in place of
    1. The two cancel, and a gene enters as often as in a full sweep while its odds are below a.
    """
    count, wait = 0, -math.log(1.0 - rng.random())
    for gene in range(len(state.kind)):
        rate = plan.visit_rate[gene] + _NEIGHBOR_VISITS * state.pull[gene]
        if state.kind[gene] == NONE:
            wait -= rate
            if wait > 0.0:
                continue
            wait = -math.log(1.0 - rng.random())
        visit = -math.expm1(-rate)
        score, information = weigh(data, prior, links, state, gene, signed(KINDS))
        some = log_sum(state.odds[SMALL:])
        chance = 1.0 / (1.0 + math.exp(-some))
        weight = 1.0 / visit if state.kind[gene] == NONE else 1.0
        totals.visits[gene] += weight
        totals.chance[gene] += weight * chance
        totals.hub_chance[gene] += weight * chance * math.exp(log_sum(state.odds[HUB:]) - some)
        kind = signed(NONE)
        if rng.random() * (chance + visit * (1.0 - chance)) < chance:
            kind = SMALL + draw_index(state.odds[SMALL:], some, rng)
            state.listed[count] = gene
            count += 1
        effect = draw_effect(prior, state, kind, score, information, rng)
        place(data, links, state, gene, kind, effect)
        totals.effect[gene] += effect
    return count


@subroutine
def trade_places(
    data: Rotated, prior: Prior, links: Links, state: State, one: int, other: int, rng: Generator
) -> None:
    """If just one of two genes has an effect, redraw which."""
    if (state.kind[one] == NONE) == (state.kind[other] == NONE):
        return
    place(data, links, state, one, signed(NONE), 0.0)
    place(data, links, state, other, signed(NONE), 0.0)
    weigh(data, prior, links, state, other, signed(KINDS))
    rival = log_sum(state.odds[SMALL:])
    score, information = weigh(data, prior, links, state, one, signed(KINDS))
    some = log_sum(state.odds[SMALL:])
    if rng.random() * (1.0 + math.exp(rival - some)) > 1.0:
        one, some = other, rival
        score, information = weigh(data, prior, links, state, one, signed(KINDS))
    kind = SMALL + draw_index(state.odds[SMALL:], some, rng)
    place(data, links, state, one, kind, draw_effect(prior, state, kind, score, information, rng))


@subroutine
def regrow_module(
    data: Rotated, prior: Prior, links: Links, state: State, hub: int, rng: Generator
) -> None:
    """Propose that a gene becomes a hub or stops being one, with new small effects around it.

    The genes are cleared and redrawn one by one, each given those before it. The products of the
    sums of odds on the way out and on the way back in give the Metropolis-Hastings ratio.
    """
    state.listed[0], count = hub, 1
    for edge in range(links.starts[hub], links.starts[hub + 1]):
        if state.kind[links.neighbors[edge]] < LARGE:
            shuffled = 1 + int(rng.random() * count)
            state.listed[count] = state.listed[shuffled]
            state.listed[shuffled] = links.neighbors[edge]
            count += 1

    was_hub, log_ratio = state.kind[hub] >= HUB, 0.0
    for position in range(count - 1, -1, -1):
        gene = state.listed[position]
        state.saved[position], state.saved_kind[position] = state.effect[gene], state.kind[gene]
        place(data, links, state, gene, signed(NONE), 0.0)
        low, high = _choices(position, was_hub)
        weigh(data, prior, links, state, gene, high)
        log_ratio -= log_sum(state.odds[low:high])
    for position in range(count):
        gene = state.listed[position]
        low, high = _choices(position, not was_hub)
        score, information = weigh(data, prior, links, state, gene, high)
        total = log_sum(state.odds[low:high])
        log_ratio += total
        kind = low + draw_index(state.odds[low:high], total, rng)
        effect = draw_effect(prior, state, kind, score, information, rng)
        place(data, links, state, gene, kind, effect)

    if math.log(rng.random()) > log_ratio:
        for position in range(count):
            kind, effect = signed(state.saved_kind[position]), state.saved[position]
            place(data, links, state, state.listed[position], kind, effect)


@subroutine
def _choices(position: int, as_hub: bool) -> tuple[int, int]:
    """The range of kinds open to the gene at a position in a module's list."""
    if position > 0:
        return signed(NONE), signed(LARGE)
    return (signed(HUB), signed(KINDS)) if as_hub else (signed(NONE), signed(HUB))
