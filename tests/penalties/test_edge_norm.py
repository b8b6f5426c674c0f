"""The edge norm on random graphs, against cvxpy."""

import math
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from netpen import EdgeNorm, Lasso, NetworkLinear
from tests.oracle import Problem
from tests.problems import assert_reaches_cvxpy, draw, each_family, fit, path, plain_problem

SHAPES = {
    "star": lambda genes: [(genes[0], gene) for gene in genes[1:]],
    "clique": lambda genes: list(combinations(genes, 2)),
    "chain": lambda genes: list(pairwise(genes)),
    "isolated": lambda genes: [],
}
each_gamma = pytest.mark.parametrize("gamma", [1, 1.1, 2, 8, math.inf])


@st.composite
def cases(choose, family, gamma):
    """A problem and a penalty. The graph is a few shapes, perhaps joined by a hub."""
    seed = choose(st.integers(0, 2**32 - 1))
    rng = np.random.default_rng(seed)
    shapes = st.tuples(st.sampled_from(list(SHAPES)), st.integers(2, 6))
    edges, p = [], 0
    for shape, size in choose(st.lists(shapes, min_size=2, max_size=4)):
        edges += SHAPES[shape](range(p, p + size))
        p += size
    if choose(st.booleans()):
        edges += [(gene, p) for gene in np.flatnonzero(rng.random(p) < 0.7)]
        p += 1
    order = rng.permutation(p)
    n = choose(st.sampled_from([18, 35]))

    def maybe(value, otherwise=None):
        return value if choose(st.booleans()) else otherwise

    problem = Problem(
        family,
        *draw(family, n, p, seed),
        [(order[i], order[j]) for i, j in edges],
        edge_weights=maybe(rng.uniform(0.1, 2, len(edges))),
        sample_weight=maybe(rng.uniform(0.3, 3, n)),
        penalty_factor=maybe(rng.uniform(0.3, 3, p)),
        ties=maybe("breslow", "efron"),
    )
    weights = choose(st.sampled_from(["degree", "sqrt_degree", "equal", None]))
    penalty = EdgeNorm(
        gamma,
        weights or rng.uniform(0.5, 4, p),
        l1_ratio=maybe(choose(st.sampled_from([0.1, 0.6])), 1.0),
        extra_l1=maybe(maybe(rng.uniform(0, 1, p) * (rng.random(p) < 0.5), 0.2), 0.0),
        gene_sets=maybe([rng.choice(p, size, replace=False).tolist() for size in (2, 4)]),
    )
    return problem, penalty


@each_family
@each_gamma
@settings(max_examples=20)
@given(data=st.data(), share=st.sampled_from([0.3, 0.9, 0.6, 0.1, 0.03]))
def test_cold_starts_and_paths_reach_cvxpys_objective(family, gamma, data, share):
    problem, penalty = data.draw(cases(family, gamma))
    fits = path(problem, penalty, n_alphas=6, min_ratio=share)
    alpha = fits.alphas[-1]
    cold = fit(problem, penalty, alpha)
    assert max(cold.kkt_, *fits.kkt) <= 1e-4
    assert_reaches_cvxpy(problem, penalty, alpha, cold.coef_, cold.intercept_)
    warm = problem.objective(penalty, alpha, fits.coef[-1], fits.intercept[-1])
    assert warm == pytest.approx(
        problem.objective(penalty, alpha, cold.coef_, cold.intercept_), rel=1e-6
    )


@each_gamma
@settings(max_examples=15)
@given(data=st.data(), family=st.sampled_from(["linear", "logistic", "cox"]))
def test_alpha_max_is_the_dual_norm_of_the_gradient(gamma, data, family):
    problem, penalty = data.draw(cases(family, gamma))
    fits = path(problem, penalty, n_alphas=1)
    assert not fits.coef.any()
    threshold = problem.dual_norm(penalty, problem.gradient(fits.coef[0], fits.intercept[0]))
    assert fits.alphas[0] * penalty.l1_ratio == pytest.approx(threshold, rel=2e-4)
    assert not fit(problem, penalty, 1.001 * fits.alphas[0]).coef_.any()
    assert fit(problem, penalty, 0.99 * fits.alphas[0]).coef_.any()


@pytest.mark.parametrize("gamma", [1.001, 1.5, 50, 1e4])
def test_any_gamma_is_solved(gamma):
    problem, penalty = plain_problem("linear"), EdgeNorm(gamma, "equal")
    model = fit(problem, penalty, 0.1)
    assert_reaches_cvxpy(problem, penalty, 0.1, model.coef_, model.intercept_)


@each_family
def test_gamma_1_with_degree_weights_is_the_lasso(family):
    problem = plain_problem(family)
    edge, lasso = (fit(problem, penalty, 0.05, tol=1e-8) for penalty in (EdgeNorm(1), Lasso()))
    assert_allclose(edge.coef_, lasso.coef_, atol=1e-7)


def test_gene_sets_need_no_network():
    problem = Problem("linear", *draw("linear"))
    penalty = EdgeNorm(gene_sets=[[0, 1, 2, 3], [6, 7, 8]])
    model = NetworkLinear(penalty=penalty, alpha=0.25).fit(problem.X, problem.y)
    assert_reaches_cvxpy(problem, penalty, 0.25, model.coef_, model.intercept_)
    assert model.coef_[:4].all()
    assert not model.coef_[6:9].any()
