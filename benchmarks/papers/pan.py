"""Pan's Tables 1 to 3: fit on 50 samples, tune on 50, test on 200."""

import math
import time
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit

from benchmarks.papers import published
from benchmarks.papers.boosted_lasso import boosted_path
from benchmarks.replicates import count_replicates, markdown, mean_and_error
from netpen import EdgeNorm, ElasticNet, Laplacian, Lasso, NetworkLinearCV, fit_path
from netpen.datasets import Simulation, make_pan
from netpen.metrics import selection_scores

SETUPS, GAMMAS, REPLICATES = range(1, 6), (2, 8, math.inf), 100
SHOWN_COEFFICIENTS = (1, 2, 11)
# Pan's lambda_2 runs from 0 to 0.05. That has an effect only for columns of unit length, as in
# Zou and Hastie, for which it is alpha (1 - l1_ratio), or half that for Li and Li.
LAMBDA_2 = np.geomspace(0.05, 0.005, 8)
L1_OVER_L2 = (100, 50, 25, 12, 6, 2, 0.5, 0.1)


class Replicate(NamedTuple):
    train: Simulation
    tune: Simulation
    test: Simulation


def draw(setup, modules, seed):
    train = make_pan(setup, modules, random_state=10 * seed + setup)
    return Replicate(train, train.draw(50), train.draw(200))


def errors(train, other, coef):
    """The mean squared error on `other` of each row of `coef`, with the training intercept."""
    predicted = train.y.mean() + coef @ (other.X.to_numpy() - train.X.to_numpy().mean(axis=0)).T
    return ((predicted - other.y) ** 2).mean(axis=-1)


def scores(data, coef):
    found = selection_scores(data.train.coef, coef)
    row = {"pmse": errors(data.train, data.test, coef), "q1": found.q1, "q0": found.q0}
    return row | {f"b{number}": coef[number - 1] for number in SHOWN_COEFFICIENTS}


def best_on_tuning_set(data, coef):
    return scores(data, coef[np.argmin(errors(data.train, data.tune, coef))])


def path_of(train, penalty, **options):
    return fit_path(
        train.X, train.y, family="linear", penalty=penalty, network=train.network, **options
    )


def with_path(penalty, data):
    return [best_on_tuning_set(data, path_of(data.train, penalty, n_alphas=100).coef)]


def with_l1_on_targets(gamma, data):
    is_target = data.train.network.degrees == 1
    return with_path(EdgeNorm(gamma, "sqrt_degree", extra_l1=1.0 * is_target), data)


def with_two_lambdas(make_penalty, weight, data):
    """The elastic net (weight 1) or Li and Li (weight 2), each fit times its 1 + lambda_2."""
    coef = [path_of(data.train, Lasso(), n_alphas=100).coef]
    for odds in L1_OVER_L2:
        penalty, alphas = make_penalty(odds / (1 + odds)), weight * LAMBDA_2 * (1 + odds)
        coef.append(path_of(data.train, penalty, alphas=alphas).coef * (1 + LAMBDA_2[:, None]))
    return [best_on_tuning_set(data, np.vstack(coef))]


def with_auto(data):
    X, y = pd.concat([data.train.X, data.tune.X]), np.append(data.train.y, data.tune.y)
    split = PredefinedSplit(np.repeat([-1, 0], [len(data.train.y), len(data.tune.y)]))
    model = NetworkLinearCV(network=data.train.network, cv=split, refit=False, n_jobs=1).fit(X, y)
    return [scores(data, model.coef_) | {"penalty": str(model.penalty_)}]


def with_both_solvers(gamma, data):
    """Boosting and the exact solver, in turn on the same problem and range of lambda."""
    train, count = data.train, len(data.train.y)
    X = train.X.to_numpy()
    deviation, y = X.std(axis=0), train.y - train.y.mean()
    X = (X - X.mean(axis=0)) / deviation
    edges, scales = train.network.edges, train.network.degrees ** ((1 + 1 / gamma) / 2)

    def objective(lambdas, coef):
        norms = np.linalg.norm((coef / scales)[:, edges], gamma, axis=2).sum(axis=1)
        return ((y - coef @ X.T) ** 2).sum(axis=1) / 2 + lambdas * 2 ** (1 - 1 / gamma) * norms

    penalty, rows = EdgeNorm(gamma, "sqrt_degree"), []
    began = time.process_time()
    exact = path_of(train, penalty, n_alphas=100, min_ratio=0.01)
    row = {"solver": "exact", "seconds": time.process_time() - began}
    rows.append(row | best_on_tuning_set(data, exact.coef))
    for step in (0.1, 0.01):
        began = time.process_time()
        lambdas, coef = boosted_path(X, y, edges, scales, gamma, step)
        row = {"solver": f"boosted, step {step}", "seconds": time.process_time() - began}
        best = [np.argmin(errors(train, data.tune, coef / deviation))]
        optimum = path_of(train, penalty, alphas=lambdas[best] / count).coef * deviation
        excess = objective(lambdas[best], coef[best]) / objective(lambdas[best], optimum) - 1
        rows.append(row | {"excess": excess[0]} | scores(data, coef[best[0]] / deviation))
    return rows


def _li_and_li(l1_ratio):
    return Laplacian(l1_ratio, signs="same")


TABLE_1 = {
    "Lasso": partial(with_path, Lasso()),
    "Enet": partial(with_two_lambdas, ElasticNet, 1),
    "Li and Li": partial(with_two_lambdas, _li_and_li, 2),
    **{f"gamma {g}": partial(with_path, EdgeNorm(g, "sqrt_degree")) for g in GAMMAS},
    "auto": with_auto,
}
TABLE_3 = {
    **{f"gamma {g} L1-T": partial(with_l1_on_targets, g) for g in GAMMAS},
    **{
        f"gamma {g} L1-A": partial(with_path, EdgeNorm(g, "sqrt_degree", extra_l1=1.0))
        for g in GAMMAS
    },
    **{f"gamma {g} equal": partial(with_path, EdgeNorm(g, "equal")) for g in (2, 8)},
    "gamma inf degree": partial(with_path, EdgeNorm(math.inf, "degree")),
}


def _run(runner, methods, sizes, study="pan", count=REPLICATES):
    cases = [
        {"setup": setup, "modules": modules, "seed": seed}
        for seed, setup, modules in product(runner.seeds(count), SETUPS, sizes)
    ]
    return runner.run(study, cases, draw, methods)


def _error_table(title, results):
    paper, rows = published.read("pan", ["setup", "modules", "method"]), []
    for (setup, modules, method), part in results.groupby(
        ["setup", "modules", "method"], sort=False
    ):
        row = {"set-up": setup, "method": method}
        for label, name in {"PMSE": "pmse", "q1": "q1", "q0": "q0"}.items():
            row[label] = published.beside(
                mean_and_error(part[name], 1), paper[name].get((setup, modules, method))
            )
        rows.append(row)
    return markdown(f"{title}, {count_replicates(results)}", rows)


def _auto_table(results):
    paper = published.read("pan", ["setup", "modules", "method"])["pmse"].astype(float)
    rows, ratios = [], []
    for setup, part in results.groupby("setup"):
        means = part.groupby("method")["pmse"].mean().drop("auto")
        best = paper[[(setup, 10, name) for name in TABLE_1 if name != "auto"]].min()
        own = part[part["method"] == "auto"].set_index("seed")["pmse"]
        ratios.append(own / best)
        rows.append(
            {
                "set-up": setup,
                "auto": mean_and_error(own, 1),
                "best of Table 1, published": best,
                "ratio": mean_and_error(own / best),
                "best of Table 1, rerun": f"{means.min():.1f}",
                "ratio to that": f"{own.mean() / means.min():.3f}",
            }
        )
    rerun = np.mean([float(row["ratio to that"]) for row in rows])
    overall = mean_and_error(sum(ratios) / len(ratios))
    rows.append({"set-up": "mean", "ratio": overall, "ratio to that": f"{rerun:.3f}"})
    return markdown("`auto` on Pan's set-ups, p = 110", rows)


def _coefficient_table(results):
    paper, rows = published.read("pan_coefficients", ["setup", "modules", "method"]), []
    for key, part in results.query("setup <= 2").groupby(list(paper.index.names), sort=False):
        truth = make_pan(key[0], key[1]).coef
        row = {"set-up": key[0], "p": len(truth), "method": key[2]}
        for number in SHOWN_COEFFICIENTS:
            values = part[f"b{number}"]
            measured = {
                "mean": mean_and_error(values, 2),
                "var": f"{values.var():.2f}",
                "mse": f"{((values - truth[number - 1]) ** 2).mean():.2f}",
            }
            for name, text in measured.items():
                row[f"b{number} {name}"] = published.beside(
                    text, paper[f"b{number}_{name}"].get(key)
                )
        rows.append(row)
    return markdown("Pan's Table 2", rows)


def tables_1_and_2(runner):
    results = _run(runner, TABLE_1, (3, 10))
    if "auto" in set(results["method"]):
        yield _auto_table(results.query("modules == 10"))
    for modules, part in results.groupby("modules"):
        yield _error_table(f"Pan's Table 1, p = {11 * modules}", part)
    yield _coefficient_table(results)


def table_3(runner):
    yield _error_table("Pan's Table 3, p = 110", _run(runner, TABLE_3, (10,)))


def boosting(runner):
    with_both_solvers(2, draw(1, 3, 0))  # compiles both solvers, which must not be timed
    methods = {f"gamma {gamma}": partial(with_both_solvers, gamma) for gamma in GAMMAS}
    results = _run(runner, methods, (10,), "pan-boosting", 20)
    paper = published.read("pan", ["modules", "method"])["pmse"].astype(float)
    rows = []
    for method, both in results.set_index(["setup", "seed"]).groupby("method", sort=False):
        exact = both.query("solver == 'exact'")["pmse"]
        for solver, part in both.groupby("solver", sort=False):
            is_exact = solver == "exact"
            rows.append(
                {
                    "penalty": method,
                    "solver": solver,
                    "PMSE": f"{part['pmse'].mean():.1f}",
                    "minus exact": "" if is_exact else mean_and_error(part["pmse"] - exact, 1, "+"),
                    "q1": f"{part['q1'].mean():.1f}",
                    "objective above the optimum": (
                        "" if is_exact else f"{part['excess'].median():.2%}"
                    ),
                    "CPU ms a path": f"{1000 * part['seconds'].median():.1f}",
                }
            )
        mean = paper.sort_index()[10, method].mean()
        rows.append({"penalty": method, "solver": "published", "PMSE": f"{mean:.1f}"})
    yield markdown(f"Boosting against the exact solver: {len(exact)} data sets, p = 110", rows)
