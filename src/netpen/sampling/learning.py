"""Redrawing what the genes share, given their effects. `active` lists the genes that have one."""

import math

from numpy import float32
from numpy.random import Generator

from netpen.compiled import signed, subroutine
from netpen.sampling.arrays import HUB, LARGE, SMALL, Grid, Links, Prior, Rotated, State
from netpen.sampling.effects import draw_index, hub_gain, log_sum, set_kind, slab
from netpen.typing import Floats, Indices


@subroutine
def _draw_on(grid: Grid, log_likelihood: Floats, rng: Generator) -> int:
    """A position on the grid. `log_likelihood` may be longer, and is overwritten."""
    posterior = log_likelihood[: len(grid.values)]
    for index in range(len(posterior)):
        posterior[index] += grid.log_prior[index]
    return draw_index(posterior, log_sum(posterior), rng)


@subroutine
def draw_background(data: Rotated, prior: Prior, state: State, rng: Generator) -> None:
    """The background's variance and, where it is unknown, the noise's, as a pair."""
    shape = prior.noise_shape + 0.5 * data.noise_rows
    for index in range(len(data.weights)):
        half = _half_squares(data, state, index)
        misfit = shape * math.log(prior.noise_rate + half) if data.noise_rows else half
        state.saved[index] = 0.5 * data.log_weight[index] - misfit
    state.at.background = _draw_on(prior.background, state.saved, rng)
    if data.noise_rows:
        rate = prior.noise_rate + _half_squares(data, state, state.at.background)
        state.at.precision = rng.standard_gamma(shape) / rate


@subroutine
def _half_squares(data: Rotated, state: State, background: int) -> float:
    weights, total = data.weights[background], float32(0.0)
    for row in range(len(weights)):
        total += weights[row] * state.residual[row] * state.residual[row]
    return 0.5 * (float(total) + data.leftover)


@subroutine
def draw_size(prior: Prior, state: State, active: Indices, kind: int, rng: Generator) -> int:
    """The size of the small effects or of the large ones, given which hump each came from."""
    small = kind == SMALL
    size, precision = slab(prior, state, kind)
    count, total, squares = 0, 0.0, 0.0
    for gene in active:
        if (state.kind[gene] == SMALL) == small:
            effect = state.effect[gene]
            is_upper = rng.random() * (1.0 + math.exp(-2.0 * precision * size * effect)) < 1.0
            count += 1
            total += effect if is_upper else -effect
            squares += effect * effect
    grid = prior.small_size if small else prior.large_size
    spread = prior.small_spread if small else prior.large_spread
    other = slab(prior, state, signed(LARGE if small else SMALL))[0]
    for index in range(len(grid.values)):
        size = grid.values[index]
        misfit = (squares / size - 2.0 * total) / (2.0 * size * spread * spread)
        is_in_order = size <= other if small else size >= other
        state.saved[index] = -count * math.log(size) - misfit if is_in_order else -math.inf
    return _draw_on(grid, state.saved, rng)


@subroutine
def draw_rates(prior: Prior, state: State, active: Indices, rng: Generator) -> None:
    """How common large effects are, and small ones that no hub accounts for."""
    rate, large, unprompted = prior.small_rate.values[state.at.small_rate], 0, 0
    for gene in active:
        if state.kind[gene] != SMALL:
            large += 1
        elif rng.random() * math.expm1(-rate - state.pull[gene]) >= math.expm1(-rate):
            unprompted += 1
    others = len(state.kind) - large
    for index in range(len(prior.small_rate.values)):
        rate = prior.small_rate.values[index]
        state.saved[index] = unprompted * math.log(math.expm1(rate)) - others * rate
    state.at.small_rate = _draw_on(prior.small_rate, state.saved, rng)
    for index in range(len(prior.large_rate.values)):
        chance = prior.large_rate.values[index]
        state.saved[index] = large * math.log(chance) + others * math.log1p(-chance)
    state.at.large_rate = _draw_on(prior.large_rate, state.saved, rng)


@subroutine
def draw_reach(prior: Prior, links: Links, state: State, active: Indices, rng: Generator) -> None:
    """Propose a reach and a share of hubs from their prior, and redraw which large genes are hubs.

    The ratio comes from unmaking the hubs one by one and making them again, as in `regrow_module`.
    `active` is overwritten.
    """
    count = 0
    for gene in active:
        if state.kind[gene] >= LARGE:
            active[count], state.saved[count] = gene, state.kind[gene]
            count += 1
    old_reach, old_share, log_ratio = state.at.reach, state.at.hub_share, 0.0
    for position in range(count - 1, -1, -1):
        set_kind(links, state, active[position], signed(LARGE))
        log_ratio -= _weigh_hub(prior, links, state, active[position])
    state.at.reach = draw_index(prior.reach.log_prior, 0.0, rng)
    state.at.hub_share = draw_index(prior.hub_share.log_prior, 0.0, rng)
    for gene in active[:count]:
        total = _weigh_hub(prior, links, state, gene)
        set_kind(links, state, gene, LARGE + draw_index(state.odds[LARGE:], total, rng))
        log_ratio += total

    if math.log(rng.random()) > log_ratio:
        for gene in active[:count]:
            set_kind(links, state, gene, signed(LARGE))
        state.at.reach, state.at.hub_share = old_reach, old_share
        for position in range(count):
            set_kind(links, state, active[position], signed(state.saved[position]))


@subroutine
def _weigh_hub(prior: Prior, links: Links, state: State, gene: int) -> float:
    """Set the log prior odds of a large gene's two kinds, and return the log of their sum."""
    share = prior.hub_share.values[state.at.hub_share]
    state.odds[LARGE] = math.log(1.0 - share)
    state.odds[HUB] = math.log(share) + hub_gain(prior, links, state, gene)
    return log_sum(state.odds[LARGE:])
