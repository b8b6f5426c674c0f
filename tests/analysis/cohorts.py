"""Small cohorts for the tests of the analyses."""

from types import SimpleNamespace

import numpy as np
import pandas as pd

import netpen
from netpen.datasets.outcomes import draw_outcome

FAMILIES = ("cox", "linear", "logistic")
FIXED = {
    "cox": netpen.NetworkCox,
    "linear": netpen.NetworkLinear,
    "logistic": netpen.NetworkLogistic,
}
TUNED = {
    "cox": netpen.NetworkCoxCV,
    "linear": netpen.NetworkLinearCV,
    "logistic": netpen.NetworkLogisticCV,
}


def cohort(family="cox", n=120, modules=8, signal=0.5, age=0.0, seed=0):
    """Co-expressed stars of five genes, then the column age. The first star has the signal."""
    rng = np.random.default_rng(seed)
    genes = np.repeat(rng.normal(size=(n, modules)), 5, axis=1) + rng.normal(size=(n, 5 * modules))
    X = pd.DataFrame(genes, columns=[f"G{j}" for j in range(5 * modules)])
    X.index = [f"P{row}" for row in range(n)]
    X["age"] = rng.integers(40, 80, n).astype(float)
    eta = signal * genes[:, :5].sum(axis=1) / 2 + age * (X["age"].to_numpy() - 60) / 10
    edges = [(f"G{5 * k}", f"G{5 * k + j}") for k in range(modules) for j in range(1, 5)]
    network = netpen.Network.from_edges(edges)
    options = {"network": network, "unpenalized": ["age"]}
    return SimpleNamespace(X=X, y=draw_outcome(family, eta, rng), network=network, options=options)


def in_two_periods(X, y):
    """The same subjects as two (start, time] rows each, and the subject of each row."""
    half, zeros = y["time"] / 2, np.zeros(len(y))
    periods = netpen.survival(
        np.append(half, y["time"]), np.append(zeros, y["event"]), start=np.append(zeros, half)
    )
    return pd.concat([X, X]), periods, np.tile(np.arange(len(y)), 2)
