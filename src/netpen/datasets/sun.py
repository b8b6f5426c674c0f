"""The eight survival models of Sun, Lin, Feng and Li (2014), section 4."""

from functools import partial

import numpy as np

from netpen.datasets import modules
from netpen.datasets.dataset import Simulation, require_count, simulate
from netpen.datasets.modules import MODULE_SIZE, TARGETS
from netpen.datasets.outcomes import draw_outcome
from netpen.errors import InputError
from netpen.typing import Array, Floats

FACTOR_EFFECTS = np.array([2.0, -2.0, 4.0, -4.0])
CORRELATIONS = np.repeat([0.7, -0.7], TARGETS // 2)


def make_sun(
    model: int = 4,
    n_samples: int = 200,
    n_modules: int = 100,
    random_state: int | None = 0,
    *,
    censored: float | None = None,
) -> Simulation:
    """Survival data on modules of 11 genes, of which the first four affect the hazard.

    A module is a transcription factor and ten targets, five correlated 0.7 with it and five
    -0.7. The baseline cumulative hazard is (t / 2)^5, and censoring is uniform on (2, 15).
    That censors fewer samples than the 30% that the paper reports; `censored` stretches the
    censoring times to reach a given share.

    ======  =========================================================================
    model   coefficients
    ======  =========================================================================
    1       uniform on (0.1, 1) in two modules, and on (-1, -0.1) in two
    3       factors 2, -2, 4, -4; each target has its factor's, over sqrt(10)
    5       the same factors; target j has its factor's, over sqrt(j + 4)
    7       model 5, with two random targets a module set to 0
    even    the model before it, with the signs of three random targets a module flipped
    ======  =========================================================================

    Under one seed all models share X, and the random choices that they have in common.

    Parameters
    ----------
    model : int, default 4
        From 1 to 8.
    n_samples, n_modules : int, default 200 and 100
    random_state : int, default 0
    censored : float, optional
        The share of samples to censor.

    Returns
    -------
    Simulation

    Examples
    --------
    >>> netpen.datasets.make_sun(model=3)
    Simulation(200 samples, 1,100 genes, 44 true genes, 1,000 edges)
    """
    require_count(model, "model", 1, 8)
    require_count(n_modules, "n_modules", len(FACTOR_EFFECTS))
    if censored is not None and not 0 <= censored < 1:
        raise InputError(f"censored must be a share from 0 to under 1, not {censored!r}.")
    truth_seeds, sample_seeds = np.random.SeedSequence(random_state).spawn(2)
    effects = _effects(model, np.random.default_rng(truth_seeds))
    coef = modules.all_coefficients(effects, n_modules)
    network = modules.module_network(n_modules)
    return simulate(network, coef, partial(_sample, coef, censored), n_samples, sample_seeds)


def _effects(model: int, rng: np.random.Generator) -> Floats:
    """The coefficients of the informative modules, one row each, the factor first."""
    count = len(FACTOR_EFFECTS)
    flipped, silenced = rng.permuted(np.tile(np.arange(TARGETS), (2, count, 1)), axis=2)
    if model <= 2:
        effects = np.array([[1], [1], [-1], [-1]]) * rng.uniform(0.1, 1, (count, MODULE_SIZE))
    else:
        divisors = np.full(TARGETS, 10) if model <= 4 else np.arange(1, TARGETS + 1) + 4
        effects = FACTOR_EFFECTS[:, None] / np.sqrt([1, *divisors])
    if model % 2 == 0:
        effects[:, 1:][flipped < 3] *= -1
    if model >= 7:
        effects[:, 1:][silenced < 2] = 0
    return effects


def _sample(
    coef: Floats, censored: float | None, n_samples: int, rng: np.random.Generator
) -> tuple[Floats, Array]:
    X = modules.module_expression(n_samples, len(coef) // MODULE_SIZE, CORRELATIONS, rng)
    return X, draw_outcome("cox", X @ coef, rng, censored=censored)
