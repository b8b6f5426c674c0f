"""The main table: six jobs, each against the peers or against netpen's own simpler path."""

import math

import numpy as np
from sklearn.model_selection import PredefinedSplit

import netpen
from benchmarks.speed import fits
from benchmarks.speed.accuracy import Problem
from benchmarks.speed.peers import shared
from benchmarks.speed.table import Line, Run, faster, within
from benchmarks.speed.timing import timed

COX_PEERS = ["adelie", "glmnet", "scikit-survival", "skglm"]
LASSO_PEERS = {
    "linear": ["glmnet", "adelie", "celer", "scikit-learn", "skglm"],
    # celer's logistic regression has no intercept, so it solves another problem.
    "logistic": ["glmnet", "adelie", "skglm", "scikit-learn"],
}
CV_ESTIMATORS = {
    "cox": "NetworkCoxCV",
    "linear": "NetworkLinearCV",
    "logistic": "NetworkLogisticCV",
}


def peer_check(problem):
    def check(numbers):
        table = numbers.reshape(-1, problem.data.X.shape[1] + 1)
        return problem.violation(table[:, 1:], table[:, 0])

    return check


def race(bench, job, problem, names):
    """The fastest peer at its default and at equal accuracy. Each peer's runs are reported too."""
    matrix = problem.quadratic if problem.laplacian else None
    with shared(problem.data, problem.alphas, problem.l1_ratio, matrix=matrix) as folder:
        defaults, equals = bench.peers.race(names, folder, peer_check(problem))
    for default, equal in zip(defaults, equals, strict=True):
        line = Line(job, problem.data.name, "", f"default: {default}; equal accuracy: {equal}")
        bench.report.add(line, section="Each peer")
    equals = [run for run in equals if run.is_accurate or run.capped]
    return [min(runs, key=lambda run: run.seconds, default=None) for runs in (defaults, equals)]


def cox(bench, name):
    for job, l1_ratio in (("Cox lasso", 1.0), ("Cox elastic net", 0.5)):
        problem = Problem(bench.workload(name), l1_ratio)
        ours = fits.time_problem(problem)
        default, equal = race(bench, job, problem, COX_PEERS)
        yield faster(f"{job}, peers' defaults", name, ours, default, 3 if name in ("A", "B") else 2)
        yield faster(f"{job}, equal accuracy", name, ours, equal, 5)


def cox_laplacian(bench, name):
    data = bench.workload(name)
    problem = Problem(data, 0.5, laplacian=True)
    baseline = fits.time_problem(Problem(data, 0.5), "elastic net")
    yield within("Cox Laplacian, same signs", name, fits.time_problem(problem), baseline, 1.3)
    adaptive, _ = fits.time_path(data, netpen.Laplacian(0.5), alphas=problem.alphas)
    yield within("Cox Laplacian, adaptive signs", name, adaptive, baseline, 1.3)


def lasso(bench, name):
    for family, names in LASSO_PEERS.items():
        job, problem = f"{family.title()} lasso", Problem(bench.workload(name, family))
        ours = fits.time_problem(problem)
        yield faster(f"{job}, equal accuracy", name, ours, race(bench, job, problem, names)[1], 2)


def laplacian(bench, name):
    if name in ("C", "D"):
        return
    for family in LASSO_PEERS:
        job = f"{family.title()} Laplacian"
        problem = Problem(bench.workload(name, family), 0.5, laplacian=True)
        ours = fits.time_problem(problem)
        yield faster(
            f"{job}, equal accuracy", name, ours, race(bench, job, problem, ["glum"])[1], 5
        )


def edge(bench, name):
    for family in ("cox", "linear"):
        data = bench.workload(name, family)
        problem = Problem(data)
        baseline = fits.time_problem(problem, "lasso")
        size = fits.model_size(fits.fit_path(data, netpen.Lasso(), alphas=problem.alphas))
        for gamma, factor in ((2, 3), (8, 6), (math.inf, 3)):
            job = f"{family.title()} edge norm, gamma {gamma}"
            with bench.report.attempt(job, name):
                alphas = fits.grid_to_size(data, netpen.EdgeNorm(gamma), size)
                ours, _ = fits.time_edge_norm(data, gamma, alphas=alphas)
                yield within(job, name, ours, baseline, factor)


def time_cv(problem, folds, cores):
    data = problem.data
    model = getattr(netpen, CV_ESTIMATORS[data.family])(
        penalty=netpen.Lasso(),
        alphas=problem.alphas,
        cv=PredefinedSplit(folds),
        n_jobs=cores,
        **({"ties": "breslow"} if data.family == "cox" else {}),
    )
    seconds, _ = timed(lambda: model.fit(data.X, data.y))
    violation = problem.violation(model.coef_[None], model.intercept_, np.array([model.alpha_]))
    return Run(f"{cores} core{'s' * (cores > 1)}", seconds, violation)


def cv(bench, name):
    for family in CV_ESTIMATORS:
        job, problem = f"{family.title()} lasso, 5-fold CV", Problem(bench.workload(name, family))
        folds = np.random.default_rng(bench.seed).permutation(len(problem.data.X)) % 5
        one, two = time_cv(problem, folds, 1), time_cv(problem, folds, 2)
        for glmnet in bench.peers.among(["glmnet"]):
            with shared(problem.data, problem.alphas, folds=folds) as folder:
                theirs = glmnet.at_default(folder, peer_check(problem), bench.peers.cap)
            yield faster(f"{job}, cv.glmnet's default", name, one, theirs, 3)
        yield faster(f"{job}, second core", name, two, one, 1.7)


JOBS = {job.__name__: job for job in (cox, cox_laplacian, lasso, laplacian, edge, cv)}


def measure(bench):
    for name in bench.workloads:
        for job in bench.jobs:
            with bench.report.attempt(job, name):
                yield from JOBS[job](bench, name)
