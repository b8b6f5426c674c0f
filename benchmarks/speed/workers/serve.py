"""Serves one Python solver to peers.py, which describes the exchange. It runs without netpen."""

import functools
import math
import multiprocessing
import sys
import time
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from scipy import sparse
from solvers import SOLVERS


@functools.lru_cache(maxsize=1)
def load_problem(folder):
    settings = dict(line.split(": ") for line in (folder / "settings").read_text().splitlines())
    X, y = (np.fromfile(folder / name).reshape(-1, int(settings["samples"])).T for name in "Xy")
    matrix = folder / "matrix.npz"
    return SimpleNamespace(
        X=X,
        y=y if settings["family"] == "cox" else y[:, 0],
        family=settings["family"],
        l1_ratio=float(settings["l1_ratio"]),
        gamma=float(settings["gamma"]),
        alphas=np.fromfile(folder / "alphas"),
        matrix=sparse.csc_matrix(sparse.load_npz(matrix)) if matrix.exists() else None,
    )


def warm_up(solver, problem, tolerance):
    """Solve a corner of the problem, so that imports and compilation are never timed."""
    corner = {"X": np.asfortranarray(problem.X[:100, :22]), "y": problem.y[:100].copy(order="F")}
    corner["matrix"] = None if problem.matrix is None else problem.matrix[:22, :22]
    solver(SimpleNamespace(**vars(problem) | corner), tolerance)


def solve(solver, folder, tolerance):
    try:
        began = time.perf_counter()
        intercept, coef = solver(load_problem(folder), tolerance)
        seconds = time.perf_counter() - began
    except Exception as error:
        return repr(error)
    np.column_stack([np.broadcast_to(intercept, len(coef)), coef]).tofile(folder / "fits")
    return seconds


def solve_within(cap, *arguments):
    """A forked child keeps the compiled code, and can be stopped."""
    if math.isinf(cap):
        return solve(*arguments)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            return pool.apply_async(solve, arguments).get(cap)
        except multiprocessing.TimeoutError:
            return math.inf


def main(name):
    replies, sys.stdout = sys.stdout, sys.stderr
    solver, default_tolerance = SOLVERS[name]
    print(version(name), default_tolerance, file=replies, flush=True)
    warm = set()
    for line in sys.stdin:
        folder, tolerance, cap = line.split("\t")
        problem = load_problem(Path(folder))
        if problem.family not in warm:
            warm_up(solver, problem, default_tolerance)
            warm.add(problem.family)
        answer = solve_within(float(cap), solver, Path(folder), float(tolerance))
        print(answer, file=replies, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
