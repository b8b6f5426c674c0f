"""Whether pooling cohorts pays, and whether it can fool a user.

    python -m benchmarks.pooling DATA gain [--method bayes] [--sets breast glioma]
    python -m benchmarks.pooling DATA shuffled [--method bayes] [--shuffles 20]
    python -m benchmarks.pooling DATA commands [--out DIR]

DATA/cohorts has a folder for each cohort, with expression.tsv.gz and clinical.tsv.
"""

import argparse
import warnings
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pandas as pd

import netpen
from netpen.cli import main
from netpen.metrics import concordance_index

# Each cohort with its unit of time.
SETS = {
    "breast": {
        "breast_desmedt_hatzis614": "years",
        "breast_gse42568": "months",
        "breast_metabric_489g": "months",
        "breast_nki295": "years",
        "breast_scanb400": "days",
        "breast_wang2005_sub150": "days",
    },
    "glioma": {
        "gbm_ducray": "months",
        "gbm_tcga_rnaseq": "days",
        "glioma_freije": "months",
        "glioma_phillips": "months",
        "tcga_lgg_1500g": "days",
    },
}
TRAINING = ("breast_gse42568", "breast_nki295", "breast_scanb400")
VALIDATION = ("breast_desmedt_hatzis614", "breast_metabric_489g")


@cache
def load(data, name):
    X = netpen.read_expression(data / "cohorts" / name / "expression.tsv.gz", symbols=True)
    clinical = netpen.read_clinical(data / "cohorts" / name / "clinical.tsv").loc[X.index]
    return X, netpen.survival(clinical["time"].to_numpy(), clinical["event"].to_numpy())


def standardized(X):
    return ((X - X.mean()) / X.std(ddof=0)).fillna(0)


def estimator_of(family, method, network=None):
    if method == "bayes":
        return getattr(netpen, f"Network{family}Bayes")(network=network)
    return getattr(netpen, f"Network{family}CV")(network=network, penalty=method)


def coefficients(X, y, method):
    model = estimator_of("Cox", method, netpen.default_network()).fit(X, y)
    return pd.Series(model.coef_, X.columns)


def gain(data, method, diseases):
    """The C-index in each cohort, of a model of all the others and of each other alone."""

    def score(coef, name):
        X, y = load(data, name)
        return concordance_index(y, standardized(X) @ coef.reindex(X.columns, fill_value=0))

    for disease in diseases:
        names = SETS[disease]
        given = {name: load(data, name) for name in names}
        alone = {name: coefficients(standardized(X), y, method) for name, (X, y) in given.items()}
        rows = {}
        for target in names:
            others = [name for name in names if name != target]
            study = netpen.pool({name: given[name] for name in others})
            rows[target] = {
                "pooled": score(coefficients(study.X, study.y, method), target),
                "single": np.mean([score(alone[name], target) for name in others]),
            }
        table = pd.DataFrame(rows).T.eval("gain = pooled - single")
        table.loc[f"{disease}, mean"], error = table.mean(), table["gain"].sem()
        print(f"{table.round(3)}\nstandard error of the gain: {error:.3f}\n", flush=True)


def shuffled(data, method, count):
    """Outcomes shuffled within the gliomas, whose platforms and levels of risk differ."""
    cohorts = {name: load(data, name) for name in SETS["glioma"]}
    rows = []
    for seed in range(count):
        random = np.random.default_rng(seed)
        genes = random.choice(cohorts["gbm_tcga_rnaseq"][0].columns, 1000, replace=False)
        given = {
            name: (X.filter(genes), random.permutation(np.asarray(y)))
            for name, (X, y) in cohorts.items()
        }
        dead = {name: (X, y["event"]) for name, (X, y) in given.items()}
        for family, outcomes in ("Cox", given), ("Logistic", dead):
            estimator, study = estimator_of(family, method), netpen.pool(outcomes)
            result = netpen.evaluate(estimator, study.X, study.y, baselines=[], random_state=seed)
            rows.append(
                {
                    "family": result.family,
                    "score": result.estimates["model"].value,
                    "genes help": result.genes_help,
                    "carries over": result.cohorts_left_out.beats_chance,
                }
            )
    totals = {"score": "mean", "genes help": "sum", "carries over": "sum"}
    print(f"Of {count} shuffles:\n{pd.DataFrame(rows).groupby('family').agg(totals).round(3)}")


def commands(data, out):
    """Three breast cohorts to a signature, validated on two more."""
    for file, names in {"training.toml": TRAINING, "new.toml": VALIDATION}.items():
        tables = [
            f"[{name.split('_')[1]}]\n"
            f"expression = '{data / 'cohorts' / name / 'expression.tsv.gz'}'\n"
            f"clinical = '{data / 'cohorts' / name / 'clinical.tsv'}'\n"
            f"time-unit = '{SETS['breast'][name]}'\n"
            for name in names
        ]
        (out / file).write_text("\n".join(['time = "time"\nevent = "event"\n', *tables]))
    fit = ["fit", "--cohorts", out / "training.toml", "--out", out / "fit"]
    # The signature is chosen among the genes that the new cohorts measure.
    for name in VALIDATION:
        fit += ["--restrict-genes", data / "cohorts" / name / "expression.tsv.gz"]
    validate = ["validate", out / "fit", "--signature", "--cohorts", out / "new.toml"]
    for command in (fit, [*validate, "--out", out / "validation"]):
        print("netpen", *command, flush=True)
        try:
            main([*map(str, command), "--overwrite"])
        except SystemExit as stopped:
            if stopped.code:
                raise


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda path: Path(path).absolute())
    parser.add_argument("part", choices=["gain", "shuffled", "commands"])
    parser.add_argument("--method", default="bayes", help="bayes, or a penalty")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--shuffles", type=int, default=20)
    parser.add_argument("--out", type=Path)
    arguments = parser.parse_args()
    warnings.simplefilter("once")
    if arguments.part == "gain":
        gain(arguments.data, arguments.method, arguments.sets)
    elif arguments.part == "shuffled":
        shuffled(arguments.data, arguments.method, arguments.shuffles)
    else:
        commands(arguments.data, arguments.out or Path(mkdtemp()))
