"""Time the whole jobs that users wait for, each beside its yardstick. All rows take 15 minutes.

Jobs run on one thread unless stated. Those in Python are timed after compiling, and those of the
command line from start to end. cv.glmnet fits the Cox lasso with its defaults, on five folds.
"""

import argparse
import math
import os
import sys
import tempfile
import time
from pathlib import Path
from subprocess import DEVNULL
from typing import NamedTuple

import numpy as np

import netpen
from benchmarks.speed import fits
from benchmarks.speed.peers import Peers, shared
from benchmarks.speed.timing import ONE_THREAD, run_process, timed
from benchmarks.speed.workloads import cohort_workload, network_file, workload

ESTIMATORS = {"auto": netpen.NetworkCoxCV, "bayes": netpen.NetworkCoxBayes}


class Cost(NamedTuple):
    seconds: float
    peak: float = 0.0  # bytes

    def __str__(self):
        return f"{self.seconds:.3g} s" + (f", {self.peak / 1e6:,.0f} MB" if self.peak else "")


def load(name, data):
    return cohort_workload(data, *name.split(":")) if ":" in name else workload(name)


def time_estimator(method, name, data):
    """In the child process."""
    for problem in workload("60x110"), load(name, data):
        began = time.perf_counter()
        ESTIMATORS[method](network=problem.network, n_jobs=1).fit(problem.X, problem.y)
    print(time.perf_counter() - began)


def estimator(method, name, data=None):
    command = [sys.executable, "-m", __spec__.name, "--child", method, name, "--data", data or ""]
    _, peak, (*_, seconds) = run_process(command)
    return Cost(float(seconds), peak)


def command_line(*arguments, threads=1, environment=None):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "netpen", *arguments, "--out", Path(folder) / "out"]
        command += ["--jobs", threads] if threads else []
        return Cost(*run_process(command, environment)[:2])


def fit_cohort(data, cohort, *options, threads=1):
    folder = data / "cohorts" / cohort
    files = ["--expression", folder / "expression.tsv.gz", "--clinical", folder / "clinical.tsv"]
    return command_line("fit", *files, *options, threads=threads)


def cv_glmnet(problem):
    folds = np.arange(len(problem.X)) % 5
    with Peers(["glmnet"], math.inf, DEVNULL) as peers, shared(problem, [], folds=folds) as folder:
        (glmnet,) = peers.among(["glmnet"])
        return Cost(glmnet.run(folder, lambda _: None, glmnet.default_tolerance, math.inf).seconds)


def tall(_):
    large = estimator("auto", "4000x1000")
    yield "auto, 4,000 x 1,000", large, "cv.glmnet", cv_glmnet(workload("4000x1000"))
    yield "auto, 4,000 x 1,000", large, "400 x 1,000", estimator("auto", "400x1000")


def networks(data):
    files = {"coexpression": "coexpression", "Reactome": data / "networks/reactome_2024.gmt"}
    estimator("auto", "60x110")  # compiles
    for label, method in {"--penalty auto": ["--penalty", "auto"], "the default": []}.items():
        options = ["breast_scanb400", "--outcome", "er_status", *method, "--network"]
        kegg = fit_cohort(data, *options, network_file(data, "kegg"))
        for name, network in files.items():
            yield f"fit, {label}, {name}", fit_cohort(data, *options, network), "KEGG", kegg


def penalties(_):
    slow = {
        "MCP": netpen.ElasticNet(concave="mcp"),
        "SCAD": netpen.ElasticNet(concave="scad"),
        "Edge norm, l1_ratio 0.05": netpen.EdgeNorm(l1_ratio=0.05),
    }
    for problem in map(workload, "BC"):

        def path(penalty, problem=problem):
            return Cost(timed(lambda: fits.fit_path(problem, penalty, min_ratio=0.05))[0])

        plain = path(netpen.ElasticNet())
        for name, penalty in slow.items():
            yield f"{name}, path on {problem.name}", path(penalty), "elastic net", plain


def bayes(data):
    for name in "gbm_tcga_rnaseq:string", "breast_scanb400:string":
        ours = estimator("bayes", name, data)
        yield f"Bayesian, {name}", ours, "cv.glmnet", cv_glmnet(load(name, data))


def large(_):
    auto = estimator("auto", "2000x20000")
    for name in "2000x20000", "20000x2000":
        yield f"Bayesian, {name} (X is 320 MB)", estimator("bayes", name), "auto, 2000x20000", auto


def evaluate(data):
    options = ["gbm_tcga_rnaseq", "--time", "time", "--event", "event", "--covariates", "age"]
    plain = min(fit_cohort(data, *options) for _ in range(2))  # the first may compile
    one, two = (fit_cohort(data, *options, "--evaluate", threads=count) for count in (1, 2))
    yield "fit --evaluate, gbm_tcga_rnaseq", one, "fit", plain
    yield "The same on 2 cores", two, "1 core", one


def demo(_):
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        environment.pop("NUMBA_CACHE_LOCATOR_CLASSES", None)  # it would override that folder
        first, later = (command_line("demo", threads=0, environment=environment) for _ in range(2))
    yield "The first demo, all cores", first, "a later one", later


ROWS = {row.__name__: row for row in (tall, networks, penalties, bayes, large, evaluate, demo)}
NEED_COHORTS = {"networks", "bayes", "evaluate"}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed.jobs", description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, help="default: all that can run")
    parser.add_argument("--data", type=Path, help="the folder of cohorts/ and networks/")
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return time_estimator(*options.child, options.data)
    rows = options.rows or [row for row in ROWS if options.data or row not in NEED_COHORTS]
    if not options.data and NEED_COHORTS & set(rows):
        parser.error("real cohorts need --data")
    os.environ.update(ONE_THREAD)
    print("| Job | Cost | Beside | Its cost | Ratio of times |\n|---|---|---|---|---|")
    for row in rows:
        for job, ours, yardstick, theirs in ROWS[row](options.data):
            ratio = ours.seconds / theirs.seconds
            print(f"| {job} | {ours} | {yardstick} | {theirs} | {ratio:.3g} |", flush=True)


if __name__ == "__main__":
    main()
