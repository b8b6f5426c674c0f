"""The boosted lasso must approximate the penalty that the exact solver solves."""

import math

import numpy as np
import pytest

from benchmarks.papers.boosted_lasso import boosted_path
from netpen import EdgeNorm, fit_path
from netpen.datasets import make_pan


def boosted_and_exact(gamma, step):
    data = make_pan(2, n_modules=3, random_state=1)
    X, y = data.X.to_numpy(), data.y - data.y.mean()
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    edges, scales = data.network.edges, np.sqrt(data.network.degrees)
    lambdas, boosted = boosted_path(X, y, edges, scales, gamma, step, min_ratio=0.05)
    assert (np.diff(lambdas) < 0).all()
    assert lambdas[-1] < 0.1 * lambdas[0]
    kept = np.linspace(0, len(lambdas) - 1, 12).astype(int)
    lambdas, boosted = lambdas[kept], boosted[kept]
    exact = fit_path(
        data.X * 0 + X,
        y,
        family="linear",
        penalty=EdgeNorm(gamma, scales),
        network=data.network,
        alphas=lambdas / len(y),
        tol=1e-7,
    ).coef

    def objective(coef):
        norms = np.linalg.norm((coef / scales)[:, edges], gamma, axis=2).sum(axis=1)
        return ((y - coef @ X.T) ** 2).sum(axis=1) / 2 + lambdas * 2 ** (1 - 1 / gamma) * norms

    return np.abs(boosted - exact).max(), objective(boosted) / objective(exact) - 1


def test_small_steps_follow_the_exact_path_of_a_separable_penalty():
    rough, _ = boosted_and_exact(1, 0.2)
    fine, excess = boosted_and_exact(1, 0.002)
    assert fine < 0.02 < rough
    assert -1e-9 < excess.min() <= excess.max() < 1e-5


@pytest.mark.parametrize(("gamma", "least", "most"), [(2, 0, 0.02), (math.inf, 0.01, 0.2)])
def test_single_steps_stall_where_genes_must_move_together(gamma, least, most):
    _, excess = boosted_and_exact(gamma, 0.01)
    assert excess.min() > -1e-9
    assert least < excess.max() < most
