"""Redrawing what the genes share, given their effects. `active` lists the genes that have one."""

import math

from numpy import float32
from numpy.random import Generator

from netpen.compiled import signed, subroutine
from netpen.sampling.arrays import HUB, LARGE, SMALL, Grid, Links, Prior, Rotated, State
from netpen.sampling.effects import (
    draw_index,
    hub_gains,
    log_sum,
    set_kind,
    side,
    slab,
    small_chance,
)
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
    """The size of the small effects or of the large ones."""
    small = kind == SMALL
    count, total, squares = 0, 0.0, 0.0
    for gene in active:
        if (state.kind[gene] < LARGE) == small:
            effect = state.effect[gene]
            count += 1
            total += effect * side(signed(state.kind[gene]))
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
def draw_rate(prior: Prior, state: State, active: Indices, rng: Generator) -> None:
    """How common the small effects are that no hub accounts for."""
    rate, unprompted = prior.small_rate.values[state.at.small_rate], 0
    agreement, lone = prior.agreement.values[state.at.agreement], -0.5 * math.expm1(-rate)
    for gene in active:
        if state.kind[gene] < LARGE:
            unprompted += rng.random() * _own_chance(state, gene, rate, agreement) < lone
    others = len(state.kind) - state.at.large_count
    for index in range(len(prior.small_rate.values)):
        rate = prior.small_rate.values[index]
        state.saved[index] = unprompted * math.log(math.expm1(rate)) - others * rate
    state.at.small_rate = _draw_on(prior.small_rate, state.saved, rng)


@subroutine
def draw_agreement(prior: Prior, state: State, active: Indices, rng: Generator) -> None:
    """How far the recruits share the signs of their hubs."""
    rate = prior.small_rate.values[state.at.small_rate]
    for index in range(len(prior.agreement.values)):
        agreement, total = prior.agreement.values[index], 0.0
        for gene in active:
            if state.kind[gene] < LARGE:
                total += math.log(_own_chance(state, gene, rate, agreement))
        state.saved[index] = total
    state.at.agreement = _draw_on(prior.agreement, state.saved, rng)


@subroutine
def _own_chance(state: State, gene: int, rate: float, agreement: float) -> float:
    """The prior chance of a small effect of the sign that this gene has."""
    even, odd = small_chance(rate, state.pull[gene], agreement * state.lean[gene])
    return even + side(signed(state.kind[gene])) * odd


@subroutine
def draw_reach(prior: Prior, links: Links, state: State, active: Indices, rng: Generator) -> None:
    """Propose a reach and a share of hubs from their prior, and redraw which large genes are hubs.

    The ratio comes from unmaking the hubs one by one and making them again, as in `regrow_module`.
    `active` is overwritten.
    """
    count = 0
    for gene in active:
        if state.kind[gene] >= LARGE:
            active[count], state.saved_kind[count] = gene, state.kind[gene]
            count += 1
    old_reach, old_share, log_ratio = state.at.reach, state.at.hub_share, 0.0
    for position in range(count - 1, -1, -1):
        _set_hub(links, state, active[position], signed(0))
        log_ratio -= _weigh_hub(prior, links, state, active[position])
    state.at.reach = draw_index(prior.reach.log_prior, 0.0, rng)
    state.at.hub_share = draw_index(prior.hub_share.log_prior, 0.0, rng)
    for gene in active[:count]:
        total = _weigh_hub(prior, links, state, gene)
        _set_hub(links, state, gene, draw_index(state.odds[:2], total, rng))
        log_ratio += total

    if math.log(rng.random()) > log_ratio:
        for gene in active[:count]:
            _set_hub(links, state, gene, signed(0))
        state.at.reach, state.at.hub_share = old_reach, old_share
        for position in range(count):
            set_kind(links, state, active[position], signed(state.saved_kind[position]))


@subroutine
def _set_hub(links: Links, state: State, gene: int, is_hub: int) -> None:
    """Make a large gene a hub or not, keeping its sign."""
    set_kind(links, state, gene, (HUB if is_hub else LARGE) + (state.kind[gene] - LARGE) % 2)


@subroutine
def _weigh_hub(prior: Prior, links: Links, state: State, gene: int) -> float:
    """Set the first two odds to those of a large gene's being no hub and a hub; give their sum."""
    share = prior.hub_share.values[state.at.hub_share]
    up, down = hub_gains(prior, links, state, gene)
    state.odds[0] = math.log(1.0 - share)
    state.odds[1] = math.log(share) + (up if side(signed(state.kind[gene])) > 0.0 else down)
    return log_sum(state.odds[:2])
