"""The benchmark's checks must pass exact answers and catch wrong ones."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.speed.accuracy import Problem, adjacency, edge_norm_violation
from benchmarks.speed.workers.solvers import cvxpy_edge_norm
from benchmarks.speed.workloads import Workload, workload
from tests.references.stored import GLMNET_CASES


def test_workloads_have_the_shape_asked_for():
    data = workload("60x100x400x7")
    assert (data.X.shape, data.network.n_edges) == ((60, 100), 400)
    assert len(np.unique(data.y["time"])) == 7
    np.testing.assert_allclose(data.X.std(axis=0), 1)


@pytest.mark.parametrize("name", ["linear", "logistic", "cox+breslow"])
def test_the_l1_check_on_glmnets_paths(name):
    case = GLMNET_CASES[name]
    problem = Problem(Workload(name, case.family, case.X / case.X.std(axis=0), case.y, None))
    coef = case.coef * case.X.std(axis=0)
    assert problem.violation(coef, case.intercept, case.alphas) < 1e-7
    assert problem.violation(coef * 1.001, case.intercept, case.alphas) > 1e-3
    assert problem.violation(coef[:-1], case.intercept[:-1], case.alphas) == math.inf
    assert problem.alphas[0] == pytest.approx(case.alphas[0] / 0.95, rel=1e-3)


@pytest.mark.parametrize("gamma", [2, math.inf])
def test_the_edge_norm_check_on_cvxpys_fits(gamma):
    data, alpha = workload("50x66x150", "linear"), 0.5

    def solve(X):
        problem = SimpleNamespace(
            X=X, y=data.y, alphas=[alpha], gamma=gamma, matrix=adjacency(data.network)
        )
        return cvxpy_edge_norm(problem, 1e-11)[1][0]

    def violation(coef):
        return edge_norm_violation(data, gamma, alpha, coef, data.y.mean())

    coef = solve(data.X)
    assert violation(coef) < 1e-4
    assert violation(coef * 1.01) > 1e-3
    assert violation(solve(data.X * (np.arange(66) != np.abs(coef).argmax()))) > 1e-2
