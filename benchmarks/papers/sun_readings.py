"""Sun's tables do not follow from his tuning as described. Which other reading comes nearest?"""

from functools import partial

import numpy as np

from benchmarks.papers import published, sun
from benchmarks.replicates import count_replicates, markdown
from netpen.datasets import make_sun

METHODS = ("AdaLnet", "Enet")
SHORT = {"n_alphas": 10}
READINGS = {
    "as described": {},
    "30% censored": {"censored": 0.3},
    "one-standard-error rule": {"rule": "1se"},
    "tuned by C-index": {"scoring": "c_index"},
    "l1_ratio 0.01 alone": {"l1_ratios": [0.01]},
    "path ends at 0.3 alpha_max": {"min_ratio": 0.3, **SHORT},
    "path ends at 0.5 alpha_max": {"min_ratio": 0.5, **SHORT},
    "l1_ratio 0.05, ends at 0.5": {"l1_ratios": [0.05], "min_ratio": 0.5, **SHORT},
    "l1_ratio 0.05, ends at 0.6": {"l1_ratios": [0.05], "min_ratio": 0.6, **SHORT},
    "l1_ratio 0.2, ends at 0.5": {"l1_ratios": [0.2], "min_ratio": 0.5, **SHORT},
}


def with_reading(data, censored=None, **options):
    if censored is not None:
        data = sun.draw(data.model, data.seed, censored)
    rows = []
    for name in METHODS:
        model = sun.tuned(data, **sun.as_in_the_paper(name) | options)
        censoring = 1 - data.train.y["event"].mean()
        rows.append(sun.scores(data, model.coef_) | {"penalty": name, "censored": censoring})
    return rows


def compare(runner):
    methods = {name: partial(with_reading, **options) for name, options in READINGS.items()}
    results = runner.run("sun-readings", sun.cases(runner.seeds(5)), sun.draw, methods)
    paper = published.read("sun", ["method", "model"]).astype(float).loc[list(METHODS)]
    shown = ["mcc", "selected", "false_positives", "mse"]

    def describe(name, means):
        row = {"reading": name}
        for method in METHODS:
            mcc, genes, false, _ = means.loc[method, shown].mean()
            row[f"{method}: MCC"] = f"{mcc:.3f}"
            row[f"{method}: genes (false)"] = f"{genes:.0f} ({false:.0f})"
        row["MSE"] = f"{means['mse'].mean():.4f}"
        return row | {"MCC distance": f"{np.sqrt(((means - paper)['mcc'] ** 2).mean()):.3f}"}

    rows = [describe("published", paper)] + [
        describe(
            name, part.groupby(["penalty", "model"])[shown].mean().rename_axis(paper.index.names)
        )
        for name, part in results.groupby("method", sort=False)
    ]
    truths = [make_sun(model).coef for model in sun.MODELS]
    rows.append({"reading": "all coefficients 0", "MSE": f"{np.mean(np.square(truths)):.4f}"})
    yield markdown(f"Readings of Sun's tuning, eight models, {count_replicates(results)}", rows)

    censored = results.query("method == 'as described'").groupby("model")["censored"].mean()
    yield markdown("Share censored in each model, as described", [censored.map("{:.0%}".format)])
