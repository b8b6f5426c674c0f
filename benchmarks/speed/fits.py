"""netpen's timed fits, all through `fit_path` with its default tolerance and checks."""

from dataclasses import replace

import numpy as np

import netpen
from benchmarks.speed.accuracy import edge_norm_violation
from benchmarks.speed.table import Run
from benchmarks.speed.timing import timed


def fit_path(data, penalty, **options):
    network = data.network if isinstance(penalty, netpen.Laplacian | netpen.EdgeNorm) else None
    options = {"network": network, "ties": "breslow"} | options
    return netpen.fit_path(data.X, data.y, family=data.family, penalty=penalty, **options)


def model_size(path):
    return np.count_nonzero(path.coef[-1])


def time_path(data, penalty, label="", **options):
    """The run, with the violation that netpen itself reports, and the path."""
    seconds, path = timed(lambda: fit_path(data, penalty, **options))
    note = f"self-reported, {model_size(path):,} genes"
    return Run(label, seconds, float(path.kkt.max()), note), path


def time_problem(problem, label=""):
    """The run on a `Problem`, checked independently at every alpha."""
    if problem.laplacian:
        penalty = netpen.Laplacian(problem.l1_ratio, signs="same")
    else:
        penalty = netpen.Lasso() if problem.l1_ratio == 1 else netpen.ElasticNet(problem.l1_ratio)
    run, path = time_path(problem.data, penalty, label, alphas=problem.alphas)
    violation = problem.violation(path.coef, path.intercept)
    return replace(run, violation=violation, note=f"{model_size(path):,} genes")


def time_edge_norm(data, gamma, **options):
    """The run, and the path. Five of its fits, the last among them, are checked independently."""
    run, path = time_path(data, netpen.EdgeNorm(gamma), **options)
    steps = np.unique(np.linspace(0, len(path.alphas) - 1, 6).astype(int)[1:])
    checked = max(
        edge_norm_violation(data, gamma, path.alphas[k], path.coef[k], path.intercept[k])
        for k in steps
    )
    note = f"{model_size(path):,} genes"
    return replace(run, violation=max(run.violation, checked), note=note), path


def grid_to_size(data, penalty, size):
    """50 alphas from alpha_max to where the model is nearest `size` genes, or to 0.001 of it."""
    for min_ratio in 0.7 ** np.arange(1, 21):
        path = fit_path(data, penalty, min_ratio=min_ratio)
        if model_size(path) >= size:
            break
    nearest = np.abs(np.count_nonzero(path.coef, axis=1) - size).argmin()
    return np.geomspace(path.alphas[0], path.alphas[nearest], 50)
