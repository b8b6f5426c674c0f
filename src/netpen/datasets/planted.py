"""A known signal in real expression data, which keeps its correlations and its real network."""

import numpy as np
import pandas as pd

from netpen.datasets.dataset import Dataset, require_count
from netpen.datasets.outcomes import draw_outcome
from netpen.errors import InputError
from netpen.network import Network
from netpen.typing import Indices, Mask, Matrix


def plant_modules(
    X: Matrix,
    network: Network,
    *,
    family: str = "cox",
    n_modules: int = 3,
    module_size: int = 11,
    signal: float = 2.0,
    flipped: float = 0.3,
    censored: float = 0.3,
    random_state: int | None = 0,
) -> Dataset:
    """Simulate an outcome from a few subnetworks of your own expression matrix.

    A module is a random gene, its hub, and some of its neighbours; modules share no gene. Per
    standard deviation, the hubs have equal effects of alternating sign, and each of the k
    neighbours has its hub's over sqrt(k). Genes that are constant or have missing values are never
    planted. For a test set, hold out rows of the result.

    Parameters
    ----------
    X : array or data frame
        Samples x genes.
    network : Network
    family : {"cox", "linear", "logistic"}, default "cox"
        Survival times follow `make_sun`. The linear family adds standard normal noise.
    n_modules, module_size : int, default 3 and 11
    signal : float, default 2
        The standard deviation of the linear predictor.
    flipped : float, default 0.3
        The share of neighbours whose effect has the opposite sign.
    censored : float, default 0.3
        The share of samples to censor.
    random_state : int, default 0

    Returns
    -------
    Dataset

    Examples
    --------
    >>> real = netpen.datasets.make_sun(n_modules=10)
    >>> len(netpen.datasets.plant_modules(real.X, real.network, n_modules=2).true_genes)
    22
    """
    require_count(n_modules, "n_modules", 1)
    require_count(module_size, "module_size", 2)
    if not (0 < signal < np.inf and 0 <= flipped <= 1 and 0 <= censored < 1):
        raise InputError(
            "signal must be positive, flipped from 0 to 1, and censored from 0 to under 1."
        )
    values = np.asarray(X, dtype=np.float64)
    if values.ndim != 2:
        raise InputError(f"X must be samples x genes, but its shape is {values.shape}.")
    network = network.align(X.columns if hasattr(X, "columns") else values.shape[1])
    rng = np.random.default_rng(random_state)
    usable = np.isfinite(values).all(axis=0) & (values != values[0]).any(axis=0)
    genes = _choose_modules(network, usable, n_modules, module_size, rng).ravel()

    neighbors = module_size - 1
    signs = np.where(np.arange(neighbors) < round(flipped * neighbors), -1, 1)
    effects = np.outer((-1) ** np.arange(n_modules), [1, *signs / np.sqrt(neighbors)]).ravel()
    effects = effects / values[:, genes].std(axis=0)
    predictor = values[:, genes] @ effects
    stretch = signal / predictor.std()
    coef = np.zeros(values.shape[1])
    coef[genes] = stretch * effects
    y = draw_outcome(family, stretch * (predictor - predictor.mean()), rng, censored=censored)
    frame = pd.DataFrame(values, index=getattr(X, "index", None), columns=network.nodes)
    return Dataset(frame, y, network, coef)


def _choose_modules(
    network: Network, usable: Mask, n_modules: int, size: int, rng: np.random.Generator
) -> Indices:
    """Modules x size columns: the hub, then its neighbours in random order."""
    adjacency, free = network.adjacency, usable.copy()
    chosen: list[list[int]] = []
    for hub in rng.permutation(network.n_nodes):
        neighbors = adjacency.indices[adjacency.indptr[hub] : adjacency.indptr[hub + 1]]
        neighbors = neighbors[free[neighbors]]
        if free[hub] and len(neighbors) >= size - 1:
            chosen.append([int(hub), *rng.choice(neighbors, size - 1, replace=False)])
            free[chosen[-1]] = False
            if len(chosen) == n_modules:
                return np.array(chosen)
    raise InputError(
        f"Found room in the network for only {len(chosen)} separate modules of {size} genes, "
        f"not {n_modules}. Lower n_modules or module_size."
    )
