"""The measurements behind two defaults: the ridge that gives the signs, and the early stop."""

from functools import partial
from itertools import product

import numpy as np

from benchmarks.papers import pan, sun
from benchmarks.replicates import count_replicates, markdown, mean_and_error
from netpen import ElasticNet, Laplacian, NetworkCox

SIGN_ALPHAS = (0.01, 0.1, 1, 10, 100)


def _signs_on_sun(strength, data):
    ridge = NetworkCox(penalty=ElasticNet(0), alpha=strength).fit(data.train.X, data.train.y)
    truth = data.train.coef
    right = np.mean((ridge.coef_ * truth)[truth != 0] > 0)
    (row,) = sun.with_options(data, penalty=Laplacian(0.2, sign_alpha=strength))
    return [row | {"right": right}]


def _signs_on_pan(strength, data):
    return pan.with_path(Laplacian(0.5, sign_alpha=strength), data)


def signs(runner):
    def methods(function):
        return {str(strength): partial(function, strength) for strength in SIGN_ALPHAS}

    on_sun = runner.run("signs-sun", sun.cases(runner.seeds(5)), sun.draw, methods(_signs_on_sun))
    cases = [
        {"setup": setup, "modules": 10, "seed": seed}
        for seed, setup in product(runner.seeds(20), pan.SETUPS)
    ]
    on_pan = runner.run("signs-pan", cases, pan.draw, methods(_signs_on_pan))
    errors = on_pan.groupby("method")["pmse"].mean()
    rows = [
        {
            "sign_alpha": strength,
            "Sun: true genes with the right sign": f"{part['right'].mean():.1%}",
            "Sun: MCC": f"{part['mcc'].mean():.3f}",
            "Sun: test C-index": f"{part['c_index'].mean():.3f}",
            "Pan: PMSE": f"{errors[strength]:.1f}",
        }
        for strength, part in on_sun.groupby("method", sort=False)
    ]
    counts = f"{count_replicates(on_sun)} of Sun's, {count_replicates(on_pan)} of Pan's"
    yield markdown(f"AdaLnet by sign_alpha, {counts}", rows)


def _with_path_length(data, **options):
    model = sun.tuned(data, **options)
    return [sun.scores(data, model.coef_) | {"choice": f"{model.penalty_} {model.alpha_:.6g}"}]


def early_stop(runner):
    """Giving `min_ratio` turns the stop off, and 0.01 leaves the grid as it is."""
    methods = {"stop": _with_path_length, "whole": partial(_with_path_length, min_ratio=0.01)}
    results = runner.run("early-stop", sun.cases(runner.seeds(3)), sun.draw, methods)
    stop, whole = (
        results[results["method"] == name].set_index(["model", "seed"]) for name in methods
    )
    row = {
        "data sets": len(stop),
        "same choice": (stop["choice"] == whole["choice"]).sum(),
        "MCC gained by stopping": mean_and_error(stop["mcc"] - whole["mcc"], 3, "+"),
        "share of the CPU time": f"{stop['seconds'].sum() / whole['seconds'].sum():.0%}",
    }
    yield markdown("`auto` with and without the early stop, on Sun's models", [row])
