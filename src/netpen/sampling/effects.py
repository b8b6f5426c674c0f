"""One gene's effect, given all the others: its odds, its draw, and what it does to the state."""

import math

from numpy import float32
from numpy.random import Generator

from netpen.compiled import signed, subroutine
from netpen.sampling.arrays import HUB, LARGE, NONE, SMALL, Links, Prior, Rotated, State
from netpen.typing import Floats


@subroutine
def log_sum(log_weights: Floats) -> float:
    top = log_weights[0]
    for value in log_weights:
        top = value if value > top else top
    total = 0.0
    for value in log_weights:
        total += math.exp(value - top)
    return top + math.log(total)


@subroutine
def draw_index(log_weights: Floats, log_total: float, rng: Generator) -> int:
    """An index, with a chance of exp(its log weight - log_total)."""
    left, last = rng.random(), 0
    for index in range(len(log_weights)):
        chance = math.exp(log_weights[index] - log_total)
        left -= chance
        if left < 0.0:
            return index
        last = index if chance > 0.0 else last
    return last


@subroutine
def evidence(data: Rotated, state: State, gene: int) -> tuple[float, float]:
    """(score, information): the log likelihood of an effect b is score b - information b^2 / 2."""
    column, weights = data.genes[gene], data.weights[state.at.background]
    product = square = float32(0.0)
    for row in range(len(column)):
        weighted = column[row] * weights[row]
        product += weighted * state.residual[row]
        square += weighted * column[row]
    precision = state.at.precision
    return precision * (product + square * state.effect[gene]), precision * square


@subroutine
def slab(prior: Prior, state: State, kind: int) -> tuple[float, float]:
    """(size, precision): an effect of this kind is normal about plus or minus the size."""
    if kind == SMALL:
        size, spread = prior.small_size.values[state.at.small_size], prior.small_spread
    else:
        size, spread = prior.large_size.values[state.at.large_size], prior.large_spread
    return size, 1.0 / (size * size * spread * spread)


@subroutine
def log_bayes_factor(score: float, information: float, size: float, precision: float) -> float:
    """The likelihood averaged over a slab, against no effect."""
    variance, tilt = 1.0 / (precision + information), size * precision
    nearer = abs(score) + tilt
    farther = math.exp(-2.0 * variance * abs(score) * tilt)
    height = 0.5 * (1.0 + farther) * math.sqrt(variance * precision)
    return 0.5 * (variance * nearer * nearer - size * tilt) + math.log(height)


@subroutine
def hub_gain(prior: Prior, links: Links, state: State, gene: int) -> float:
    """The log prior of the neighbours' kinds if this gene is a hub, less that if it is not."""
    pull = links.pull[state.at.reach, gene]
    if pull == 0.0:
        return 0.0
    rate, gain = prior.small_rate.values[state.at.small_rate], 0.0
    for edge in range(links.starts[gene], links.starts[gene + 1]):
        neighbor, own = links.neighbors[edge], pull * links.strength[edge]
        if state.kind[neighbor] == NONE:
            gain -= own
        elif state.kind[neighbor] == SMALL:
            others = rate + state.pull[neighbor] - (own if state.kind[gene] == HUB else 0.0)
            gain += math.log(math.expm1(-others - own) / math.expm1(-others))
    return gain


@subroutine
def weigh(
    data: Rotated, prior: Prior, links: Links, state: State, gene: int, kinds: int
) -> tuple[float, float]:
    """Set `state.odds` to the log odds of the first `kinds` kinds, and return the `evidence`."""
    score, information = evidence(data, state, gene)
    rate = prior.small_rate.values[state.at.small_rate] + state.pull[gene]
    size, precision = slab(prior, state, signed(SMALL))
    small = rate + math.log(-math.expm1(-rate))
    state.odds[NONE] = 0.0
    state.odds[SMALL] = small + log_bayes_factor(score, information, size, precision)
    if kinds > LARGE:
        chance = prior.large_rate.values[state.at.large_rate]
        share = prior.hub_share.values[state.at.hub_share]
        size, precision = slab(prior, state, signed(LARGE))
        large = rate + log_bayes_factor(score, information, size, precision)
        large += math.log(share * chance / (1.0 - chance))
        state.odds[LARGE] = large + math.log((1.0 - share) / share)
        state.odds[HUB] = large + hub_gain(prior, links, state, gene)
    return score, information


@subroutine
def draw_effect(
    prior: Prior, state: State, kind: int, score: float, information: float, rng: Generator
) -> float:
    if kind == NONE:
        return 0.0
    size, precision = slab(prior, state, kind)
    variance, tilt = 1.0 / (precision + information), size * precision
    if rng.random() * (1.0 + math.exp(-2.0 * variance * score * tilt)) > 1.0:
        tilt = -tilt
    return variance * (score + tilt) + math.sqrt(variance) * rng.standard_normal()


@subroutine
def set_kind(links: Links, state: State, gene: int, kind: int) -> None:
    if (kind == HUB) != (state.kind[gene] == HUB):
        pull = links.pull[state.at.reach, gene] * (1.0 if kind == HUB else -1.0)
        for edge in range(links.starts[gene], links.starts[gene + 1]):
            state.pull[links.neighbors[edge]] += pull * links.strength[edge]
    state.kind[gene] = kind


@subroutine
def place(data: Rotated, links: Links, state: State, gene: int, kind: int, effect: float) -> None:
    """Give a gene its kind and effect, keeping the residual and the pulls up to date."""
    set_kind(links, state, gene, kind)
    change, column = float32(effect - state.effect[gene]), data.genes[gene]
    state.effect[gene] = effect
    if change != 0.0:
        for row in range(len(column)):
            state.residual[row] -= change * column[row]
