"""Several chains on one least-squares problem, and their pooled draws."""

import numpy as np
from scipy import sparse

from netpen.parallel import run_tasks
from netpen.sampling.arrays import Prior, Rotated
from netpen.sampling.chain import Chain
from netpen.sampling.planning import make_plan
from netpen.sampling.prior import link
from netpen.typing import Floats, Indices

CHAINS = 4


class Sampler:
    """Each chain has its own random stream, so threads change nothing."""

    def __init__(
        self, prior: Prior, adjacency: sparse.csr_array, seed: int, n_jobs: int | None = 1
    ) -> None:
        self.prior, self.n_jobs = prior, n_jobs
        self.links = link(adjacency, prior.reach.values)
        streams = np.random.default_rng(seed).spawn(CHAINS)
        self.chains = [Chain(prior, self.links, stream) for stream in streams]
        self.probabilities, self.effects = np.zeros((2, adjacency.shape[0]))

    def restart(self, data: Rotated) -> None:
        """Drop the draws so far, and go on under this likelihood."""
        self.data = data
        for chain in self.chains:
            chain.forget(data)

    def replan(self) -> None:
        """Aim the moves by what all chains have found, so that each tries the others' finds."""
        data, at = self.data, self.chains[0].state.at
        weights = data.weights[at.background] * np.float32(at.precision)
        misfit = weights * (data.outcome - self.effects.astype(np.float32) @ data.genes)
        self.plan = make_plan(data, self.links, weights, misfit, self.effects, self.probabilities)

    def advance(self, sweeps: int) -> int:
        """Run each chain for at least this many sweeps, and return how many it was."""
        before = self.sweeps
        run_tasks(
            lambda chain: chain.advance(self.data, self.plan, sweeps),
            self.chains,
            n_jobs=self.n_jobs,
            in_process=True,
        )
        self.probabilities = self._total("chance") / np.maximum(self._total("visits"), 1)
        self.effects = self._each("effect").mean(axis=0)
        return self.sweeps - before

    @property
    def sweeps(self) -> int:
        """The number that each chain has made since the restart."""
        return int(self.chains[0].totals.sums.sweeps)

    def _total(self, name: str) -> Floats:
        return np.sum([getattr(chain.totals, name) for chain in self.chains], axis=0)

    def _each(self, name: str) -> Floats:
        """Chains x anything: each chain's mean."""
        return np.array([getattr(chain.totals, name) for chain in self.chains]) / self.sweeps

    def _means(self, name: str) -> Floats:
        """Each chain's mean of one of its `sums`."""
        return np.array([chain.totals.sums[name] for chain in self.chains]) / self.sweeps

    def background_effects(self, slab_unit: Floats) -> Floats:
        """The posterior mean of the background, in the unit of `effects`."""
        dual = self._each("dual").mean(axis=0).astype(np.float32)
        return self.data.genes @ dual / slab_unit**2

    @property
    def hub_probabilities(self) -> Floats:
        return self._total("hub_chance") / np.maximum(self._total("visits"), 1)

    @property
    def network_probability(self) -> float:
        return float(self._means("linked").mean())

    @property
    def draws(self) -> list[Indices]:
        """The genes with an effect, in draws spread over all chains."""
        return [draw for chain in self.chains for draw in chain.draws]

    @property
    def uncertainty(self) -> float:
        """The posterior variance of the fit, summed over rows: its degrees of freedom."""
        misfit = self._each("misfit").mean(axis=0)
        return max(float(self._means("uncertainty").mean() - misfit @ misfit), 0.0)

    @property
    def gene_errors(self) -> Floats:
        """The Monte Carlo standard error of each probability, from how the chains differ."""
        return _standard_error(np.array([chain.probabilities for chain in self.chains]))

    @property
    def network_error(self) -> float:
        return float(_standard_error(self._means("linked")))

    @property
    def fit_error(self) -> float:
        """The same for the fit, over its posterior standard deviation."""
        squares = (_standard_error(self._each("misfit")) ** 2).sum()
        return float(np.sqrt(squares / max(self.uncertainty, 1e-12)))


def _standard_error(each: Floats) -> Floats:
    return each.std(axis=0, ddof=1) / np.sqrt(len(each))
