"""Small random problems, and netpen's fits to them."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import netpen
from tests.oracle import Problem

FAMILIES = ("linear", "logistic", "cox")
FIXED = {
    "linear": netpen.NetworkLinear,
    "logistic": netpen.NetworkLogistic,
    "cox": netpen.NetworkCox,
}
TUNED = {
    "linear": netpen.NetworkLinearCV,
    "logistic": netpen.NetworkLogisticCV,
    "cox": netpen.NetworkCoxCV,
}
# A star, a triangle and a chain; genes 10 and 11 have no edge.
EDGES = [(0, 1), (0, 2), (0, 3), *combinations((4, 5, 6), 2), (7, 8), (8, 9)]
GENES = [f"G{j}" for j in range(12)]
NETWORK = netpen.Network.from_edges(EDGES)
NAMED_NETWORK = netpen.Network.from_edges([(GENES[i], GENES[j]) for i, j in EDGES])

each_family = pytest.mark.parametrize("family", FAMILIES)


def draw(family, n=60, p=12, seed=0, *, signal=1.0, strata=False, start=False):
    """Correlated columns on unequal scales, and an outcome that a few of them drive."""
    rng = np.random.default_rng(seed)
    Z = rng.normal(size=(n, p)) + 0.5 * rng.normal(size=(n, 1))
    eta = signal * Z[:, :5] @ np.array([1.0, -0.8, 0.6, 0.0, 0.5])[:p]
    X = Z * rng.uniform(0.5, 2, p) + rng.normal(size=p)
    if family == "linear":
        return X, 2 + eta + rng.normal(size=n)
    if family == "logistic":
        noisy = eta + rng.logistic(size=n)
        return X, (noisy > np.quantile(noisy, 0.6)).astype(int)
    time = np.ceil(8 * np.sqrt(rng.exponential(np.exp(-eta))))  # whole numbers, so there are ties
    return X, netpen.survival(
        time,
        rng.random(n) < 0.7,
        start=np.floor(time * rng.random(n)) * (rng.random(n) < 0.5) if start else None,
        strata=rng.choice(["a", "b"], n) if strata else None,
    )


def frame(X):
    return pd.DataFrame(X, columns=GENES, index=[f"S{i}" for i in range(len(X))])


def plain_problem(family, seed=0):
    return Problem(family, *draw(family, n=40, seed=seed), EDGES)


def full_problem(family, seed=0, **options):
    """Every option at once: weights, offsets, strata, late entry, factors and a constant column."""
    X, y = draw(family, n=40, seed=seed, strata=True, start=True)
    rng = np.random.default_rng([seed, 1])
    X[:, 9] = 3.0
    factors = rng.uniform(0.5, 2, 12)
    factors[3] = 0
    return Problem(
        family,
        X,
        y,
        EDGES,
        edge_weights=rng.uniform(0.2, 2, len(EDGES)),
        edge_signs=np.array([-1, 1, 1, -1, 1, 1, -1, 1]),
        sample_weight=rng.uniform(0.3, 3, len(X)),
        offset=rng.normal(0, 0.4, len(X)),
        penalty_factor=factors,
        **options,
    )


def _options(problem):
    return {
        "network": netpen.Network.from_edges(
            problem.edges, problem.edge_weights, problem.edge_signs
        ),
        "penalty_factor": problem.penalty_factor,
        "standardize": problem.standardize,
        **({"ties": problem.ties} if problem.family == "cox" else {}),
    }


def fit(problem, penalty, alpha, **options):
    model = FIXED[problem.family](penalty=penalty, alpha=alpha, **_options(problem) | options)
    return model.fit(problem.X, problem.y, problem.sample_weight, problem.offset)


def path(problem, penalty, **options):
    return netpen.fit_path(
        problem.X,
        problem.y,
        family=problem.family,
        penalty=penalty,
        sample_weight=problem.sample_weight,
        offset=problem.offset,
        **_options(problem) | options,
    )


def assert_reaches_cvxpy(problem, penalty, alpha, coef, intercept, **given):
    """The two objectives agree within 1e-6, relatively. Returns cvxpy's coefficients."""
    reference = problem.solve(penalty, alpha, **given)
    ours = problem.objective(penalty, alpha, coef, intercept, **given)
    assert ours == pytest.approx(problem.objective(penalty, alpha, *reference, **given), rel=1e-6)
    return reference[0]
