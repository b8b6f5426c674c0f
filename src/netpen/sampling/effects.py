"""One gene's effect, given all the others: its odds, its draw, and what it does to the state."""

import math

from numpy import float32
from numpy.random import Generator

from netpen.compiled import signed, subroutine
from netpen.sampling.arrays import HUB, LARGE, NONE, SMALL, Links, Prior, Rotated, State
from netpen.typing import Floats

# A pull below this is what rounding left of hubs that have gone.
_LEAST_PULL = 1e-9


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
def side(kind: int) -> float:
    """The sign of this kind of effect."""
    return 1.0 if kind % 2 else -1.0


@subroutine
def slab(prior: Prior, state: State, kind: int) -> tuple[float, float]:
    """(size, precision): an effect of this kind is normal about its `side` times the size."""
    if kind < LARGE:
        size, spread = prior.small_size.values[state.at.small_size], prior.small_spread
    else:
        size, spread = prior.large_size.values[state.at.large_size], prior.large_spread
    return size, 1.0 / (size * size * spread * spread)


@subroutine
def log_bayes_factors(
    score: float, information: float, size: float, precision: float
) -> tuple[float, float]:
    """The likelihood averaged over a positive slab and over a negative one, against no effect."""
    variance, tilt = 1.0 / (precision + information), size * precision
    both = variance * (score * score + tilt * tilt) - size * tilt + math.log(variance * precision)
    return 0.5 * both + variance * score * tilt, 0.5 * both - variance * score * tilt


@subroutine
def small_chance(rate: float, pull: float, lean: float) -> tuple[float, float]:
    """That of a small effect is the first of these plus its sign times the second.

    A lone effect is as likely of either sign. `lean` is the state's, times the agreement.
    """
    recruited = -math.exp(-rate) * math.expm1(-pull) if pull > _LEAST_PULL else 0.0
    return 0.5 * (recruited - math.expm1(-rate)), 0.5 * recruited * lean / max(pull, _LEAST_PULL)


@subroutine
def hub_gains(prior: Prior, links: Links, state: State, gene: int) -> tuple[float, float]:
    """The log prior of the neighbours' kinds with this gene a hub of each sign, less without."""
    pull, up, down = links.pull[state.at.reach, gene], 0.0, 0.0
    if pull == 0.0:
        return up, down
    rate = prior.small_rate.values[state.at.small_rate]
    agreement = prior.agreement.values[state.at.agreement]
    now = side(signed(state.kind[gene])) if state.kind[gene] >= HUB else 0.0
    for edge in range(links.starts[gene], links.starts[gene + 1]):
        neighbor, own = links.neighbors[edge], pull * links.strength[edge]
        if state.kind[neighbor] == NONE:
            up, down = up - abs(own), down - abs(own)
        elif state.kind[neighbor] < LARGE:
            toward = agreement * side(signed(state.kind[neighbor]))
            others, lean = state.pull[neighbor] - abs(now * own), state.lean[neighbor] - now * own
            even, odd = small_chance(rate, others, lean)
            without = even + toward * odd
            even, odd = small_chance(rate, others + abs(own), toward)
            up += math.log((even + odd * (lean + own)) / without)
            down += math.log((even + odd * (lean - own)) / without)
    return up, down


@subroutine
def weigh(
    data: Rotated, prior: Prior, links: Links, state: State, gene: int, kinds: int
) -> tuple[float, float]:
    """Set `state.odds` to the log odds of the first `kinds` kinds, and return the `evidence`."""
    score, information = evidence(data, state, gene)
    rate, odds = prior.small_rate.values[state.at.small_rate], state.odds
    lean = prior.agreement.values[state.at.agreement] * state.lean[gene]
    even, odd = small_chance(rate, state.pull[gene], lean)
    rate += state.pull[gene]
    size, precision = slab(prior, state, signed(SMALL))
    up, down = log_bayes_factors(score, information, size, precision)
    odds[NONE] = 0.0
    odds[SMALL] = rate + math.log(even + odd) + up
    odds[SMALL + 1] = rate + math.log(even - odd) + down
    if kinds > LARGE:
        others = state.at.large_count - (state.kind[gene] >= LARGE)
        share = prior.hub_share.values[state.at.hub_share]
        size, precision = slab(prior, state, signed(LARGE))
        up, down = log_bayes_factors(score, information, size, precision)
        hub = rate + prior.large_odds[others] + math.log(0.5 * share)
        lone = hub + math.log((1.0 - share) / share)
        gain_up, gain_down = hub_gains(prior, links, state, gene)
        odds[LARGE], odds[LARGE + 1] = lone + up, lone + down
        odds[HUB], odds[HUB + 1] = hub + up + gain_up, hub + down + gain_down
    return score, information


@subroutine
def draw_effect(
    prior: Prior, state: State, kind: int, score: float, information: float, rng: Generator
) -> float:
    if kind == NONE:
        return 0.0
    size, precision = slab(prior, state, kind)
    variance, tilt = 1.0 / (precision + information), side(kind) * size * precision
    return variance * (score + tilt) + math.sqrt(variance) * rng.standard_normal()


@subroutine
def set_kind(links: Links, state: State, gene: int, kind: int) -> None:
    old = side(signed(state.kind[gene])) if state.kind[gene] >= HUB else 0.0
    new = side(kind) if kind >= HUB else 0.0
    if new != old:
        for edge in range(links.starts[gene], links.starts[gene + 1]):
            own = links.pull[state.at.reach, gene] * links.strength[edge]
            state.pull[links.neighbors[edge]] += (abs(new) - abs(old)) * abs(own)
            state.lean[links.neighbors[edge]] += (new - old) * own
    state.at.large_count += int(kind >= LARGE) - int(state.kind[gene] >= LARGE)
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
