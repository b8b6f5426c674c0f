"""Hard problems: paths near saturation, the edge norm against cvxpy, and real networks."""

import math
from dataclasses import replace

import numpy as np

from benchmarks.speed import fits
from benchmarks.speed.accuracy import Problem, adjacency, edge_norm, edge_norm_violation
from benchmarks.speed.peers import shared
from benchmarks.speed.table import Line, faster
from benchmarks.speed.targets import peer_check

COHORT = "breast_scanb400"
PATH_SECONDS = {("string", 2): 1, ("biogrid", 2): 5}


def deep_paths(bench):
    """Cox paths on A down to 0.01 alpha_max, with glmnet at its default for comparison."""
    data = bench.workload("A")
    for label, l1_ratio, laplacian in (
        ("lasso", 1, False),
        ("elastic net", 0.5, False),
        ("Laplacian", 0.5, True),
    ):
        job = f"Cox {label} to 0.01 alpha_max"
        with bench.report.attempt(job, "A"):
            problem, theirs = Problem(data, l1_ratio, laplacian, min_ratio=0.01), ""
            ours = fits.time_problem(problem)
            for glmnet in bench.peers.among([] if laplacian else ["glmnet"]):
                with shared(data, problem.alphas, l1_ratio) as folder:
                    theirs = glmnet.at_default(folder, peer_check(problem), bench.peers.cap)
            yield Line(job, "A", ours, theirs, target="certified", met=ours.is_accurate)


def against_cvxpy(bench, name, gamma):
    """A whole linear path against its middle alpha in cvxpy, whose objective it must reach."""
    data, job = bench.workload(name, "linear"), f"Edge-norm path against one alpha, gamma {gamma}"
    ours, path = fits.time_edge_norm(data, gamma, min_ratio=0.05)
    middle = len(path.alphas) // 2
    alpha = path.alphas[middle]

    def objective(intercept, coef):
        loss = np.mean((data.y - intercept - data.X @ coef) ** 2) / 2
        return loss + alpha * edge_norm(data.network, coef, gamma)

    def check(fit):
        return edge_norm_violation(data, gamma, alpha, fit[1:], fit[0])

    for cvxpy in bench.peers.among(["cvxpy"]):
        with shared(data, [alpha], gamma=gamma, matrix=adjacency(data.network)) as folder:
            theirs = cvxpy.at_default(folder, check, bench.peers.cap)
            if theirs.is_finished:
                fit = np.fromfile(folder / "fits")
                excess = (
                    objective(path.intercept[middle], path.coef[middle])
                    / objective(fit[0], fit[1:])
                    - 1
                )
                theirs = replace(theirs, note=f"netpen's objective is off by {excess:+.0e}")
        yield faster(job, name, ours, theirs, 10)


def real_network(bench, network, gamma):
    """The default Cox path, then its middle and last alphas solved from nothing."""
    data = bench.workload(f"{COHORT}:{network}")
    run, path = fits.time_edge_norm(data, gamma)
    limit = PATH_SECONDS.get((network, gamma), math.inf)
    target = "certified" + (f", {limit} s" if math.isfinite(limit) else "")
    met = run.is_accurate and run.seconds <= limit
    run = replace(run, solver=f"{len(path.alphas)} alphas")
    yield Line(f"Default Cox edge-norm path, gamma {gamma}", data.name, run, target=target, met=met)
    for place, step in (("middle", len(path.alphas) // 2), ("last", -1)):
        run, _ = fits.time_edge_norm(data, gamma, alphas=[path.alphas[step]])
        job = f"Cold start at the {place} alpha, gamma {gamma}"
        yield Line(job, data.name, run, target="certified", met=run.is_accurate)


def measure(bench):
    yield from deep_paths(bench)
    for name in [name for name in bench.workloads if name in ("A", "B")]:
        for gamma in (2, math.inf):
            with bench.report.attempt(f"Against cvxpy, gamma {gamma}", name):
                yield from against_cvxpy(bench, name, gamma)


def measure_networks(bench):
    for network in ("kegg", "string", "biogrid"):
        for gamma in (2, 8, math.inf):
            with bench.report.attempt(f"Edge norm, gamma {gamma}", f"{COHORT}:{network}"):
                yield from real_network(bench, network, gamma)
