"""What the generators return."""

from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral

import numpy as np
import pandas as pd

from netpen.errors import InputError
from netpen.network import Network
from netpen.typing import Array, Floats

Sampler = Callable[[int, np.random.Generator], tuple[Floats, Array]]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Samples whose true coefficients are known.

    Attributes
    ----------
    X : samples x genes.
    y : the outcome, ready for `fit`.
    network : node j is column j of X, under the same name.
    coef : the true coefficient of each column, on the scale of X.
    """

    X: pd.DataFrame
    y: Array
    network: Network
    coef: Floats

    @property
    def true_genes(self) -> list[str]:
        """The names of the genes whose coefficient is not 0."""
        return list(self.X.columns[self.coef != 0])

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({len(self.X):,} samples, {len(self.coef):,} genes, "
            f"{np.count_nonzero(self.coef):,} true genes, {self.network.n_edges:,} edges)"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Dataset):
    """A `Dataset` from a model, from which `draw` takes more samples.

    Attributes
    ----------
    X, y, network, coef : as for `Dataset`.
    """

    _sampler: Sampler = field(kw_only=True)
    _seeds: np.random.SeedSequence = field(kw_only=True)

    def draw(self, n_samples: int, random_state: int | None = None) -> Simulation:
        """New, independent samples from the same truth: a tuning set or a test set.

        Each call gives other samples, in an order fixed by the seed of the simulation. A
        `random_state` names one draw instead; none of them repeats the original samples.
        """
        if random_state is None:
            seeds = self._seeds.spawn(1)[0]
        else:
            seeds = np.random.SeedSequence([*self._seeds.generate_state(4), random_state])
        return simulate(self.network, self.coef, self._sampler, n_samples, seeds)


def simulate(
    network: Network, coef: Floats, sampler: Sampler, n_samples: int, seeds: np.random.SeedSequence
) -> Simulation:
    require_count(n_samples, "n_samples", 1)
    expression, y = sampler(n_samples, np.random.default_rng(seeds))
    samples = pd.Index([f"S{row + 1:04d}" for row in range(n_samples)], name="sample")
    X = pd.DataFrame(expression, index=samples, columns=network.nodes, copy=False)
    return Simulation(X, y, network, coef, _sampler=sampler, _seeds=seeds)


def require_count(value: object, name: str, least: int, most: int | None = None) -> None:
    if not isinstance(value, Integral) or not least <= int(value) <= (most or int(value)):
        allowed = f"from {least} to {most}" if most else f"of at least {least}"
        raise InputError(f"{name} must be a whole number {allowed}, not {value!r}.")
