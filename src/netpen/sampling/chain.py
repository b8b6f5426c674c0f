"""One Markov chain, and what it has seen."""

import numpy as np

from netpen.compiled import record
from netpen.parallel import stop_if_cancelled
from netpen.sampling.arrays import KINDS, Grid, Links, Plan, Prior, Rotated, State, Totals
from netpen.sampling.kernels import run_sweeps
from netpen.typing import Floats, Indices

_GRIDS = [name for name, kind in Prior.__annotations__.items() if kind is Grid]
# Between these many sweeps the chain notes which genes have an effect, and heeds Ctrl-C.
STRIDE = 25


class Chain:
    """It starts with no effects, and keeps them when the likelihood is expanded afresh."""

    def __init__(self, prior: Prior, links: Links, rng: np.random.Generator) -> None:
        self.prior, self.links, self.rng = prior, links, rng
        count = len(links.starts) - 1
        at = record(" ".join([*_GRIDS, "large_count"]), "precision")
        for name in _GRIDS:
            at[name] = len(getattr(prior, name).values) // 2
        at.precision = 1.0
        longest = max(count, *(len(getattr(prior, name).values) for name in _GRIDS))
        self.state = State(
            kind=np.zeros(count, np.int8),
            effect=np.zeros(count),
            pull=np.zeros(count),
            lean=np.zeros(count),
            residual=np.zeros(0, np.float32),
            odds=np.zeros(KINDS),
            listed=np.zeros(count, np.int64),
            saved=np.zeros(longest),
            saved_kind=np.zeros(count, np.int8),
            at=at,
        )

    def forget(self, data: Rotated) -> None:
        """Drop the draws so far, and go on from the present state with this likelihood."""
        genes, rows = data.genes.shape
        sums = record("sweeps linked", "uncertainty")
        self.totals = Totals._make([*np.zeros((4, genes)), *np.zeros((2, rows)), sums])
        self.draws: list[Indices] = []

    def advance(self, data: Rotated, plan: Plan, sweeps: int) -> None:
        # The residual is summed afresh, so that rounding errors do not pile up.
        active = np.flatnonzero(self.state.kind)
        residual = data.outcome - self.state.effect[active] @ data.genes[active]
        self.state = state = self.state._replace(residual=residual.astype(np.float32))
        for _ in range(0, sweeps, STRIDE):
            stop_if_cancelled()
            run_sweeps(data, self.prior, self.links, plan, state, self.totals, STRIDE, self.rng)
            self.draws.append(np.flatnonzero(state.kind != 0))

    @property
    def probabilities(self) -> Floats:
        return self.totals.chance / np.maximum(self.totals.visits, 1)
