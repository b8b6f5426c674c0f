"""The Bayesian model with no options, beside `auto`, on simulations and real cohorts.

The data folder holds cohorts/NAME/{expression.tsv.gz,clinical.tsv} and networks/. With a first
seed of 1000 or more, only the cohorts on which the priors were tuned are used.
"""

from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.bayes import methods, trials
from benchmarks.papers import pan as pan_paper
from benchmarks.papers import published
from benchmarks.replicates import make_parser, markdown, mean_and_error, run_sections

BOTH = {"bayes": methods.bayes, "auto": methods.auto}
ON_COHORTS = {
    "bayes": partial(methods.bayes, sizes=(10, 20, 30)),
    "auto": methods.auto,
    "lasso": methods.lasso,
    "ridge": methods.ridge,
}
SCAN_B, DENSELY_LINKED = "breast_scanb400", ("tcga_hnsc_1500g", "tcga_luad_1500g")


def grid(**levels):
    return [dict(zip(levels, values, strict=True)) for values in product(*levels.values())]


def is_tuning(runner):
    return runner.first_seed >= 1000


def cohorts(runner):
    return trials.TUNING if is_tuning(runner) else trials.TUNING + trials.HELD_OUT


def summary(results, unit, **label):
    """Means, with standard errors over the levels of `unit`, and paired differences in C."""
    row, own = dict(label), results.query("method == 'bayes'")
    for column, name in {"mcc": "MCC", "c_index": "C"}.items():
        if column not in results:
            continue
        table = results.pivot_table(column, unit, "method", sort=False)
        row[name] = mean_and_error(table["bayes"])
        for other in table.columns.drop("bayes"):
            if column == "mcc":
                row[f"MCC, {other}"] = f"{table[other].mean():.3f}"
            else:
                row[f"minus {other}"] = mean_and_error(table["bayes"] - table[other], 3, "+")
    if "true" in own and own["selected"].sum():
        stated, true = own[["stated", "true"]].sum() / own["selected"].sum()
        row["stated; true"] = f"{stated:.2f}; {true:.2f} of {own['selected'].sum():.0f}"
    row["network"] = f"{own['network'].mean():.2f}"
    return row | {"converged": f"{own['converged'].astype(float).mean():.0%}"}


def sun(runner, folder):
    results = runner.run("sun", grid(seed=runner.seeds(10), model=range(1, 9)), trials.sun, BOTH)
    parts = [*results.groupby("model"), ("mean", results)]
    yield markdown("Sun's models", [summary(part, "seed", model=name) for name, part in parts])


def pan(runner, folder):
    cases = grid(seed=runner.seeds(20), setup=pan_paper.SETUPS)
    results = runner.run("pan", cases, trials.pan, BOTH)
    paper = published.read("pan", ["setup", "modules", "method"])["pmse"].astype(float)
    rivals = [name for name in pan_paper.TABLE_1 if name != "auto"]
    best = {setup: min(paper[setup, 10, name] for name in rivals) for setup in pan_paper.SETUPS}
    results["ratio"] = results["error"] / results["setup"].map(best)
    ratios = results.pivot_table("ratio", "seed", "method")
    rows = [{"method": name, "ratio": mean_and_error(ratios[name])} for name in ratios]
    yield markdown("Pan's set-ups, 100 samples to fit: error over his best", rows)


def _planted(runner, folder, title, cases, chosen=BOTH):
    results = runner.run("planted", cases, partial(trials.planted, folder), chosen)
    rows = [
        summary(part, "seed", cohort=cohort, given=network, truth=truth)
        for (cohort, network, truth), part in results.groupby(["cohort", "edges", "truth"])
    ]
    return markdown(title, [*rows, summary(results, "seed", cohort="all")])


def modules(runner, folder):
    seeds, dense = runner.seeds(15), DENSELY_LINKED[is_tuning(runner)]
    cases = grid(cohort=[SCAN_B], edges=trials.NETWORKS, truth=["modules"], seed=seeds)
    cases += grid(cohort=[dense], edges=["STRING"], truth=["modules"], seed=seeds)
    yield _planted(runner, folder, "Planted modules", cases)


def truths(runner, folder):
    kinds = ["walks", "scattered", "polygenic", "rewired"]
    cases = grid(cohort=[SCAN_B], edges=["STRING"], truth=kinds, seed=runner.seeds(20))
    yield _planted(runner, folder, "Other truths", cases)


def shuffled(runner, folder):
    cases = grid(cohort=cohorts(runner), seed=runner.seeds(2))
    make = partial(trials.shuffled, folder)
    results = runner.run("shuffled", cases, make, {"bayes": methods.bayes})
    row = {"fits": len(results), "genes": mean_and_error(results["selected"], 2)}
    row["network above 0.95"] = f"{(results['network'] > 0.95).mean():.0%}"
    yield markdown("Shuffled outcomes", [row])


def _slopes(results, unit):
    """One for each level of `unit`, with its folds, seeds or targets pooled."""
    parts = results.query("slope_weight > 0").groupby(unit)
    return [np.average(part["slope"], weights=part["slope_weight"]) for _, part in parts]


def _slope(results):
    return np.median(_slopes(results, "cohort"))


def _calibration(results, unit, **label):
    """A row a method. Medians and quartiles are over the levels of `unit`."""
    results = results.dropna(subset="observed")
    for name, own in results.groupby("method", sort=False):
        low, median, high = np.quantile(_slopes(own, unit), [0.25, 0.5, 0.75])
        yield label | {
            "sets": own.groupby(unit).ngroups,
            "method": name,
            "C or AUC": f"{own['c_index'].mean():.3f}",
            "loss": f"{own['loss'].mean():.4f}",
            "slope": f"{median:.2f} ({low:.2f} to {high:.2f})",
            "predicted over observed": f"{own['predicted'].sum() / own['observed'].sum():.2f}",
        }


def calibration(runner, folder):
    seeds, folds, names = runner.seeds(1), range(trials.FOLDS), cohorts(runner)
    adjusted = [name for name in names if not trials.covariate_table(folder, name).empty]
    classes = [
        case
        for name in names
        for case in grid(
            cohort=[name], outcome=trials.class_table(folder, name), seed=seeds, fold=folds
        )
    ]
    paired = [
        case
        for case in classes
        if trials.class_table(folder, case["cohort"])[case["outcome"]].value_counts().min() >= 80
    ]
    signals = {"truth": ["all genes", "3 genes", "both"], "signal": [0.7, 1.5, 3]}
    made = {"cohort": [DENSELY_LINKED[is_tuning(runner)]], **signals, "seed": runner.seeds(10)}
    studies = {
        "survival": (trials.outer_fold, grid(cohort=names, seed=seeds, fold=folds)),
        "with covariates": (trials.with_covariates, grid(cohort=adjusted, seed=seeds, fold=folds)),
        "classes": (trials.real_class, classes),
        "classes in pairs": (trials.paired_class, paired),
        "simulated survival": (trials.fixed_signal, grid(family=["cox"], **made)),
        "simulated classes": (trials.fixed_signal, grid(family=["logistic"], **made)),
    }
    rows = []
    for name, (make, cases) in studies.items():
        alone = {"covariates alone": methods.covariates_alone} if "covariates" in name else {}
        results = runner.run(f"calibration/{name}", cases, partial(make, folder), BOTH | alone)
        unit = [key for key in cases[0] if key not in ("seed", "fold")]
        rows += _calibration(results, unit, outcome=name)
    yield markdown("Held-out calibration", rows)


def _against_auto(title, results, is_held_out):
    """One row a method, with standard errors over the training cohorts."""
    rows = []
    for role, part in {"held-out": results[is_held_out], "all": results}.items():
        if part.empty:
            continue
        c_index, seconds = (part.pivot_table(x, "cohort", "method") for x in ("c_index", "seconds"))
        for name, own in part.groupby("method", sort=False):
            row = {"cohorts": f"{len(c_index)} {role}", "method": name}
            row |= {"C": f"{c_index[name].mean():.3f}", "slope": f"{_slope(own):.2f}"}
            for other in ("auto", "lasso"):
                if other != name and other in c_index:
                    row[f"minus {other}"] = mean_and_error(c_index[name] - c_index[other], 3, "+")
            if own["linked"].notna().any():
                row["linked"] = f"{own['linked'].mean():.0%}"
            elif "auto" in seconds:
                ratio = seconds[name] / seconds["auto"]
                row["time over auto's: median; most"] = f"{ratio.median():.1f}; {ratio.max():.1f}"
            rows.append(row)
    return markdown(title, rows)


def nested(runner, folder):
    cases = grid(cohort=cohorts(runner), seed=runner.seeds(2), fold=range(trials.FOLDS))
    chosen = ON_COHORTS | {"no network": methods.bayes_without_network}
    results = runner.run("nested", cases, partial(trials.outer_fold, folder), chosen)
    is_held_out = results["cohort"].isin(trials.HELD_OUT)
    yield _against_auto("Nested cross-validation", results, is_held_out)
    rows = []
    for name, part in results[results["linked"].isna()].groupby("cohort"):
        own = part.query("method == 'bayes'")
        row = summary(part, ["seed", "fold"], cohort=name) | {"slope": f"{_slope(own):.2f}"}
        rows.append(row | own[["selected", "seconds"]].astype(float).mean().round(2).to_dict())
    yield markdown("The same by cohort, with standard errors over folds", rows)


def other_cohort(runner, folder):
    cases = [
        {"cohort": source, "target": target, "seed": runner.first_seed}
        for source, target in trials.pairs(cohorts(runner))
    ]
    results = runner.run("transfer", cases, partial(trials.transfer, folder), ON_COHORTS)
    is_held_out = results[["cohort", "target"]].isin(trials.HELD_OUT).any(axis=1)
    title = f"Trained on one cohort and tested on another: {len(cases)} pairs"
    yield _against_auto(title, results, is_held_out)


def whole_cohorts(runner, folder):
    cases = grid(cohort=cohorts(runner), seed=runner.seeds(1))
    results = runner.run("whole", cases, partial(trials.whole, folder), {"bayes": methods.bayes})
    shown = ["cohort", "selected", "network", "log_evidence", "converged", "sweeps", "seconds"]
    yield markdown("Fitted to each whole cohort", results[shown].round(2))


def large(runner, folder):
    shapes = [(2000, 20000), (20000, 2000)]
    cases = [{"rows": rows, "genes": genes, "seed": runner.first_seed} for rows, genes in shapes]
    chosen = {name: partial(methods.with_memory, method) for name, method in BOTH.items()}
    results = runner.run("large", cases, trials.large, chosen)
    shown = ["rows", "genes", "method", "mcc", "c_index", "seconds", "megabytes", "x_megabytes"]
    yield markdown("Sun's Model 4 at large sizes", results[shown].round(3))


def main():
    each = (sun, pan, modules, truths, shuffled, nested, calibration)
    each += (other_cohort, whole_cohorts, large)
    sections = {section.__name__.replace("_", "-"): section for section in each}
    parser = make_parser("bayes", __doc__, sections)
    parser.add_argument("--data", type=Path, required=True)
    options = parser.parse_args()
    for method, warm in product(ON_COHORTS.values(), [trials.large(50, 55, 0), trials.pan(1, 0)]):
        method(warm)  # Compiling is not to be timed.
    run_sections(options, sections, options.data)


if __name__ == "__main__":
    main()
