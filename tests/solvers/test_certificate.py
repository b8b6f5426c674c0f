"""Errors planted in solutions must raise kkt above tol."""

import math

import numpy as np
import pytest

from netpen import EdgeNorm, ElasticNet, Laplacian, Network
from netpen.datasets import make_sun
from netpen.datasets.outcomes import draw_outcome
from netpen.fitting.fitter import Fitter
from netpen.fitting.inputs import Inputs
from netpen.fitting.training import Training

TOL = 1e-4
GENES = 110
PENALTIES = [
    ElasticNet(0.7),
    Laplacian(0.3),
    *(EdgeNorm(gamma) for gamma in (1.1, 2, 8, math.inf)),
    EdgeNorm(math.inf, "equal", gene_sets=[range(5), range(3, 30)]),
]


def fitter_for(family, penalty, seed):
    rng = np.random.default_rng(seed)
    data = make_sun(4, 80, GENES // 11, random_state=seed)
    X = data.X.to_numpy()
    extra = rng.integers(GENES, size=(60, 2))
    network = Network.from_edges(np.concatenate([data.network.edges, extra]))
    y = draw_outcome(family, X @ data.coef, rng, noise_sd=1.0)
    return Fitter(Training(Inputs(X, y, family=family, network=network, tol=TOL)), penalty)


def planted_errors(coef, rng):
    genes = coef[:GENES]
    large = np.flatnonzero(np.abs(genes) > 0.01)
    changes = {
        "a gene left out": (rng.choice(large), 0.0),
        "a gene let in": (rng.choice(np.flatnonzero(genes == 0)), 0.002),
        "a sign flipped": (large[0], -genes[large[0]]),
        "a coefficient a little off": (large[-1], genes[large[-1]] + 0.002),
        "all shrunk": (slice(GENES), 0.98 * genes),
        "the empty model": (slice(GENES), 0.0),
    }
    for name, (where, value) in changes.items():
        wrong = coef.copy()
        wrong[where] = value
        yield name, wrong


@pytest.mark.parametrize("family", ["linear", "logistic", "cox"])
@pytest.mark.parametrize("penalty", PENALTIES, ids=lambda penalty: str(penalty)[:30])
@pytest.mark.parametrize("seed", range(3))
def test_planted_errors_are_caught(family, penalty, seed):
    fitter = fitter_for(family, penalty, seed)
    alpha, solver = 0.45 * fitter.alpha_max, fitter.path.solver
    fitter.fit(alpha)
    strengths, right = fitter.path.strengths(alpha), solver.coef.copy()
    for name, wrong in planted_errors(right, np.random.default_rng(seed)):
        solver.solve(strengths, TOL)
        assert solver.check(strengths, TOL).kkt <= TOL
        solver.coef[:] = wrong
        assert solver.check(strengths, TOL).kkt > 2 * TOL, name


@pytest.mark.parametrize("gamma", [2, 8, math.inf])
def test_zero_is_refused_where_no_gene_could_enter_alone(gamma):
    """The point at which coordinate descent would stop."""
    fitter = fitter_for("linear", EdgeNorm(gamma), 0)
    lone_entry = np.abs(fitter.training.null.gradient).max() / 2 ** (1 - 1 / gamma)
    alpha_max = fitter.alpha_max
    assert lone_entry < 0.95 * alpha_max
    solver = fitter.path.solver
    solver.coef[:] = fitter.training.null.coef
    assert solver.check(fitter.path.strengths(0.99 * alpha_max), TOL).kkt > 2 * TOL


def test_the_solution_of_another_alpha_is_refused():
    fitter = fitter_for("cox", EdgeNorm(math.inf), 0)
    alpha = 0.3 * fitter.alpha_max
    fitter.fit(alpha)
    for share in (0.999, 1.001):
        assert fitter.path.solver.check(fitter.path.strengths(share * alpha), TOL).kkt > 2 * TOL
