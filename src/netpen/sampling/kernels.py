"""The compiled entry to the sampler."""

from numpy.random import Generator

from netpen.compiled import lean_kernel, signed, subroutine
from netpen.sampling.arrays import LARGE, SMALL, Links, Plan, Prior, Rotated, State, Totals
from netpen.sampling.learning import (
    draw_agreement,
    draw_background,
    draw_rate,
    draw_reach,
    draw_size,
)
from netpen.sampling.moves import regrow_module, sweep, trade_places
from netpen.typing import Floats

_MODULE_MOVES, _MOST_TRADES = 3, 20


@lean_kernel
def run_sweeps(
    data: Rotated,
    prior: Prior,
    links: Links,
    plan: Plan,
    state: State,
    totals: Totals,
    sweeps: int,
    rng: Generator,
) -> None:
    """Advance one chain, adding each sweep's draws to `totals`."""
    for _ in range(sweeps):
        for _ in range(_MODULE_MOVES if state.at.reach > 0 and plan.hub_choice[-1] > 0.0 else 0):
            regrow_module(data, prior, links, state, _pick(plan.hub_choice, rng), rng)
        for _ in range(min(len(plan.rivals), _MOST_TRADES)):
            pair = plan.rivals[int(rng.random() * len(plan.rivals))]
            trade_places(data, prior, links, state, pair[0], pair[1], rng)
        active = state.listed[: sweep(data, prior, links, plan, state, totals, rng)]
        draw_background(data, prior, state, rng)
        state.at.small_size = draw_size(prior, state, active, signed(SMALL), rng)
        state.at.large_size = draw_size(prior, state, active, signed(LARGE), rng)
        draw_rate(prior, state, active, rng)
        draw_agreement(prior, state, active, rng)
        draw_reach(prior, links, state, active, rng)
        _record(data, prior, state, totals)


@subroutine
def _pick(cumulative: Floats, rng: Generator) -> int:
    # By bisection, since np.searchsorted takes long to compile.
    target, low, high = rng.random() * cumulative[-1], 0, len(cumulative) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if cumulative[middle] <= target else (low, middle)
    return low


@subroutine
def _record(data: Rotated, prior: Prior, state: State, totals: Totals) -> None:
    weights = data.weights[state.at.background]
    background = prior.background.values[state.at.background]
    uncertainty = 0.0
    for row in range(len(weights)):
        misfit = weights[row] * state.residual[row]
        totals.misfit[row] += misfit
        totals.dual[row] += background * misfit
        uncertainty += (1.0 - weights[row]) / state.at.precision + misfit * misfit
    totals.sums.sweeps += 1
    totals.sums.linked += state.at.reach > 0
    totals.sums.uncertainty += uncertainty
