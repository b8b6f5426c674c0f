"""Edge weights that span many orders of magnitude, and gene sets that overlap."""

import math

import numpy as np
import pytest

import netpen
from tests.oracle import Problem
from tests.problems import EDGES, assert_reaches_cvxpy, draw, each_family, fit


@each_family
@pytest.mark.parametrize("gamma", [2, math.inf])
@pytest.mark.parametrize("sets", [None, [range(6), range(3, 12), [0, 4, 8]]], ids=["edges", "sets"])
def test_steep_edge_weights_reach_cvxpys_objective(family, gamma, sets):
    weights = 10.0 ** -np.array([0, 6, 3, 7, 1, 5, 0, 7])
    problem = Problem(family, *draw(family, n=40), EDGES, edge_weights=weights)
    penalty = netpen.EdgeNorm(gamma, gene_sets=sets)
    model = fit(problem, penalty, 0.03)
    assert model.coef_.any()
    assert_reaches_cvxpy(problem, penalty, 0.03, model.coef_, model.intercept_)
