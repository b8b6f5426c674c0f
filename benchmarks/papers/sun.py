"""Sun's Tables 1 and 2: fit and tune by 5-fold cross-validation on 200 samples."""

from functools import partial
from itertools import product
from typing import NamedTuple

from benchmarks.papers import published
from benchmarks.replicates import count_replicates, markdown, mean_and_error
from netpen import EdgeNorm, ElasticNet, Laplacian, Lasso, NetworkCoxCV
from netpen.datasets import Simulation, make_sun
from netpen.metrics import concordance_index, selection_scores
from netpen.network import rewire

MODELS, REPLICATES, TEST_SAMPLES = range(1, 9), 50, 1000
L1_RATIOS = (0.05, 0.2, 0.5, 0.9)
COLUMNS = {  # heading and digits
    "sensitivity": ("sensitivity", 3),
    "specificity": ("specificity", 3),
    "mcc": ("MCC", 3),
    "selected": ("genes", 1),
    "false_positives": ("false genes", 1),
    "mse": ("MSE", 3),
    "c_index": ("test C-index", 3),
}


class Replicate(NamedTuple):
    train: Simulation
    test: Simulation
    model: int
    seed: int


def draw(model, seed, censored=None):
    # Under one seed all models share X, so each model gets seeds of its own.
    train = make_sun(model, random_state=10 * seed + model, censored=censored)
    return Replicate(train, train.draw(TEST_SAMPLES), model, seed)


def cases(seeds):
    return [{"model": model, "seed": seed} for seed, model in product(seeds, MODELS)]


def scores(data, coef):
    c_index = concordance_index(data.test.y, data.test.X.to_numpy() @ coef)
    return vars(selection_scores(data.train.coef, coef)) | {"c_index": c_index}


def tuned(data, **options):
    options = {"network": data.train.network, "n_jobs": 1} | options
    return NetworkCoxCV(**options).fit(data.train.X, data.train.y)


def with_options(data, **options):
    model = tuned(data, **options)
    return [scores(data, model.coef_) | {"penalty": str(model.penalty_)}]


def with_correlation_weights(data, **options):
    network = data.train.network.with_correlation_weights(data.train.X)
    return with_options(data, network=network, **options)


def with_rewired_network(data):
    return with_options(data, network=rewire(data.train.network, random_state=data.seed))


PENALTIES = {
    "Lnet": Laplacian(signs="same"),
    "AdaLnet": Laplacian(),
    "Lasso": Lasso(),
    "Enet": ElasticNet(),
    "GL": EdgeNorm(2, "sqrt_degree"),
}


def as_in_the_paper(name):
    ratios = None if name == "GL" else L1_RATIOS
    return {"penalty": PENALTIES[name], "l1_ratios": ratios, "ties": "breslow"}


METHODS = {
    **{name: partial(with_options, **as_in_the_paper(name)) for name in PENALTIES},
    "AdaLnet, weighted": partial(with_correlation_weights, **as_in_the_paper("AdaLnet")),
    "auto": with_options,
}


def _summary(results):
    paper = published.read("sun", ["model", "method"])["mcc"].astype(float)
    best = paper.groupby("model").max()
    table = results.set_index(["method", "model", "seed"]).sort_index()
    auto, lasso = table.loc["auto"], table.loc["Lasso"]
    gain = auto["c_index"] - lasso["c_index"]
    columns = {
        "MCC, auto": (auto["mcc"], ""),
        "MCC, lasso": (lasso["mcc"], ""),
        "C-index, auto": (auto["c_index"], ""),
        "minus the lasso's": (gain, "+"),
    }
    rows = [
        {"model": model, "MCC, best published": f"{best[model]:.3f}"}
        | {name: mean_and_error(part[model], 3, sign) for name, (part, sign) in columns.items()}
        for model in MODELS
    ]
    rows.append(
        {"model": "mean", "MCC, best published": f"{best.mean():.3f}"}
        | {
            name: mean_and_error(part.groupby("seed").mean(), 3, sign)
            for name, (part, sign) in columns.items()
        }
    )
    count = count_replicates(results.query("method in ('auto', 'Lasso')"))
    return markdown(f"`auto` on Sun's models, {count}", rows)


def tables_1_and_2(runner):
    results = runner.run("sun", cases(runner.seeds(REPLICATES)), draw, METHODS)
    if {"auto", "Lasso"} <= set(results["method"]):
        yield _summary(results)
    paper, rows = published.read("sun", ["model", "method"]), []
    for key, part in results.groupby(["model", "method"], sort=False):
        printed = paper.loc[key] if key in paper.index else {}
        rows.append(
            {"model": key[0], "method": key[1]}
            | {
                heading: published.beside(mean_and_error(part[name], digits), printed.get(name))
                for name, (heading, digits) in COLUMNS.items()
            }
        )
    yield markdown(f"Sun's Tables 1 and 2, {count_replicates(results)}", rows)


def noise_network(runner):
    methods = {"Enet": METHODS["Enet"], "auto, rewired": with_rewired_network}
    results = runner.run("sun", cases(runner.seeds(10)), draw, methods)
    table = results.pivot_table("c_index", ["model", "seed"], "method")
    table["difference"] = table["auto, rewired"] - table["Enet"]
    parts = [*table.groupby("model"), ("mean", table.groupby("seed").mean())]
    rows = [
        {"model": model} | {name: mean_and_error(part[name]) for name in table}
        for model, part in parts
    ]
    title = f"Test C-index with every edge rewired, {count_replicates(results)}"
    yield markdown(title, rows)
