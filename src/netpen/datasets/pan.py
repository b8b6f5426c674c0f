"""The five linear set-ups of Pan, Xie and Shen (2010), section 3.1."""

from functools import partial

import numpy as np

from netpen.datasets import modules
from netpen.datasets.dataset import Simulation, require_count, simulate
from netpen.datasets.modules import MODULE_SIZE, TARGETS
from netpen.datasets.outcomes import draw_outcome
from netpen.typing import Array, Floats

CORRELATIONS = np.full(TARGETS, 0.7)


def make_pan(
    setup: int = 1, n_modules: int = 10, n_samples: int = 50, random_state: int | None = 0
) -> Simulation:
    """A normal response on modules of 11 genes. The paper's sizes are 3 and 10 modules.

    A module is a transcription factor and ten targets, each correlated 0.7 with it. The first
    factors have coefficients 5, -3 with three modules, and 5, -5, 3, -3 with more. The noise
    variance is half the sum of squared coefficients.

    ======  =========================================================================
    setup   coefficients of the targets
    ======  =========================================================================
    1       their factor's, over sqrt(10)
    2       set-up 1, with the first three signs of each module flipped
    3       set-up 1, but over 10 in the second and fourth modules
    4       set-up 3, with the first three signs of each module flipped
    5       set-up 1, with the last five of each module set to 0
    ======  =========================================================================

    The paper tunes on ``data.draw(50)`` and tests on ``data.draw(200)``.

    Parameters
    ----------
    setup : int, default 1
        From 1 to 5.
    n_modules, n_samples : int, default 10 and 50
    random_state : int, default 0

    Returns
    -------
    Simulation

    Examples
    --------
    >>> netpen.datasets.make_pan(setup=2, n_modules=3).draw(200).X.shape
    (200, 33)
    """
    require_count(setup, "setup", 1, 5)
    require_count(n_modules, "n_modules", 3)
    factors = np.array([5.0, -3.0] if n_modules == 3 else [5.0, -5.0, 3.0, -3.0])[:, None]
    targets = np.tile(factors / np.sqrt(10), TARGETS)
    if setup in (3, 4):
        targets[1::2] = factors[1::2] / 10
    if setup in (2, 4):
        targets[:, :3] *= -1
    if setup == 5:
        targets[:, 5:] = 0
    coef = modules.all_coefficients(np.hstack([factors, targets]), n_modules)
    network, seeds = modules.module_network(n_modules), np.random.SeedSequence(random_state)
    return simulate(network, coef, partial(_sample, coef), n_samples, seeds)


def _sample(coef: Floats, n_samples: int, rng: np.random.Generator) -> tuple[Floats, Array]:
    X = modules.module_expression(n_samples, len(coef) // MODULE_SIZE, CORRELATIONS, rng)
    return X, draw_outcome("linear", X @ coef, rng, noise_sd=float(np.sqrt(coef @ coef / 2)))
