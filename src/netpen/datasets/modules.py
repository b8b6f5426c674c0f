"""The regulatory modules of both papers: one transcription factor with ten targets."""

import numpy as np

from netpen.network import Network
from netpen.typing import Floats

TARGETS = 10
MODULE_SIZE = TARGETS + 1


def module_network(n_modules: int) -> Network:
    """Disjoint stars. The genes run TF1, TF1_G1, ..., TF1_G10, TF2, and so on."""
    suffixes = ["", *(f"_G{target + 1}" for target in range(TARGETS))]
    names = [f"TF{module + 1}{suffix}" for module in range(n_modules) for suffix in suffixes]
    genes = np.arange(len(names)).reshape(n_modules, MODULE_SIZE)
    return Network.from_indices(names, np.repeat(genes[:, 0], TARGETS), genes[:, 1:].ravel())


def module_expression(
    n_samples: int, n_modules: int, correlations: Floats, rng: np.random.Generator
) -> Floats:
    """Standard normal genes, target j having `correlations[j]` with its factor."""
    genes = rng.standard_normal((n_modules, MODULE_SIZE, n_samples))
    for target, correlation in enumerate(correlations, start=1):
        genes[:, target] *= np.sqrt(1 - correlation**2)
        genes[:, target] += correlation * genes[:, 0]
    return genes.reshape(-1, n_samples).T


def all_coefficients(informative: Floats, n_modules: int) -> Floats:
    """The coefficients of the first modules (one row each), then zeros for the others."""
    coef = np.zeros(n_modules * MODULE_SIZE)
    coef[: informative.size] = informative.ravel()
    coef.flags.writeable = False
    return coef
