"""Tune models on many small, awkward problems, and count those on which a fit does not converge.

A fit counts even if the choice went on without it. Problem k depends on k alone.
"""

import argparse
import math
import sys
import warnings
from unittest import mock

import numpy as np
from scipy import sparse

import netpen
from netpen.datasets.outcomes import draw_outcome

ESTIMATORS = {
    "linear": netpen.NetworkLinearCV,
    "logistic": netpen.NetworkLogisticCV,
    "cox": netpen.NetworkCoxCV,
}


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def draw_genes(rng, n, p):
    """Correlated modules; sometimes binary like mutations, or with repeated columns."""
    modules = rng.normal(size=(n, p // 6 + 1))[:, np.arange(p) // 6]
    X = rng.normal(size=(n, p)) + pick(rng, 0.0, 1.0, 3.0) * modules
    if rng.random() < 0.2:
        X = 1.0 * (np.quantile(X, 0.85) < X)
    if rng.random() < 0.15:
        X[:, 1] = X[:, 0]
    return X


def draw_network(rng, X):
    """Edges with hubs, whose weights are equal, or span up to 20 orders of magnitude and more."""
    p = X.shape[1]
    popularity = rng.permutation(np.arange(1, p + 1) ** -0.7)
    ends = rng.choice(p, (int(p * pick(rng, 0.5, 1.5, 5)), 2), p=popularity / popularity.sum())
    if rng.random() < 0.3:
        network = netpen.Network.from_indices(np.arange(p), *ends.T)
        return network.with_correlation_weights(X, power=pick(rng, 1, 6, 12))
    weights = 10 ** -rng.uniform(0, pick(rng, 0, 1, 4, 20), len(ends))
    return netpen.Network.from_indices(np.arange(p), *ends.T, weights)


def draw_penalty(rng, p):
    concave = pick(rng, None, None, None, None, "mcp", "scad")
    gamma = pick(rng, 1.5, 2, 2, 8, math.inf)
    sets = [rng.choice(p, rng.integers(2, p // 2), replace=False) for _ in range(p // 2)]
    return pick(
        rng,
        "auto",
        "edge",
        pick(rng, "lasso", "ridge", "enet", "lnet", "adalnet"),
        netpen.ElasticNet(pick(rng, 0.05, 0.5, 1.0), concave=concave),
        netpen.Laplacian(0.3, pick(rng, "same", "iterated"), rng.random() < 0.7, concave=concave),
        netpen.EdgeNorm(gamma, "degree", pick(rng, 0.05, 0.5, 1.0)),
        netpen.EdgeNorm(gamma, pick(rng, "degree", "sqrt_degree", "equal"), concave=concave),
        netpen.EdgeNorm(gamma, gene_sets=sets),
    )


def draw_problem(seed):
    """An estimator, and the arguments of its fit."""
    rng = np.random.default_rng(seed)
    family, n, p = pick(rng, *ESTIMATORS), rng.integers(40, 120), rng.integers(10, 90)
    X = draw_genes(rng, n, p)
    options = {"network": draw_network(rng, X), "penalty": draw_penalty(rng, p)}
    eta = X[:, :8] @ rng.normal(size=8)
    eta = pick(rng, 0.0, 1.0, 3.0) * (eta - np.median(eta)) / eta.std()
    y = draw_outcome(family, eta, rng)
    if family == "linear":
        y = y * 10.0 ** pick(rng, 0, 0, -4, 6)
    if family == "cox" and rng.random() < 0.3:
        y = netpen.survival(y["time"].argsort().argsort() // 8, y["event"], strata=np.arange(n) % 2)
    if rng.random() < 0.4:  # a covariate with a rare level
        level = np.arange(n) < rng.integers(1, 6)
        X = np.column_stack([X, level, rng.normal(60, 10, n)])
        options["unpenalized"] = [p, p + 1]
    weights = rng.lognormal(0, 1, n) if rng.random() < 0.3 else None
    stored = pick(rng, np.asarray, np.asarray, np.float32, sparse.csc_array)(X)
    return ESTIMATORS[family](n_alphas=20, cv=3, n_jobs=1, **options), (stored, y, weights)


def failures(seed):
    """The messages of every ConvergenceError that arises in tuning problem `seed`."""
    model, arguments = draw_problem(seed)
    with (
        mock.patch.object(netpen.ConvergenceError, "__init__", return_value=None) as raised,
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        try:
            model.fit(*arguments)
        except netpen.ConvergenceError:
            assert raised.called
    return [call.args[0] for call in raised.call_args_list]


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sweep", description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=1000)
    options, failed = parser.parse_args(), 0
    for seed in range(options.first, options.first + options.count):
        if messages := failures(seed):
            failed += 1
            print(f"{seed}: {messages[-1]}", flush=True)
    print(f"{failed} of {options.count} tuned fits had a ConvergenceError.")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
