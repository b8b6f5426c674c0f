"""Every penalty and option, on small problems, against the independent oracle."""

import math
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from netpen import EdgeNorm, ElasticNet, Laplacian, Lasso
from tests.oracle import Problem
from tests.problems import (
    EDGES,
    assert_reaches_cvxpy,
    draw,
    each_family,
    fit,
    full_problem,
    path,
    plain_problem,
)

RIDGE = ElasticNet(0.0)
SETS = [[0, 1, 4, 10], [3, 4, 5, 9], [11]]
CONVEX = {
    "lasso": Lasso(),
    "elastic net": ElasticNet(0.3),
    "ridge": RIDGE,
    "lnet": Laplacian(signs="same"),
    "dense lnet": Laplacian(0.05, signs="same"),
    "combinatorial": Laplacian(signs="same", normalized=False),
    "isolated lasso": Laplacian(signs="same", isolated="lasso"),
    "given signs": Laplacian(signs=np.array([1, -1, 1, 0, -1, 1, 1, -1, 1, 1, -1, 1])),
    "edge 2": EdgeNorm(),
    "edge 1": EdgeNorm(1, "equal"),
    "edge 8 with ridge": EdgeNorm(8, "sqrt_degree", l1_ratio=0.5),
    "edge inf with L1": EdgeNorm(math.inf, extra_l1=0.2),
    "edge with heavier lone genes": EdgeNorm(isolated_weight=1.5),
    "edge with sets": EdgeNorm(gene_sets=SETS),
}
each_problem = pytest.mark.parametrize("make", [plain_problem, full_problem])


def assert_same_solution(problem, penalty, alpha, **given):
    model = fit(problem, penalty, alpha, tol=1e-7)
    assert model.kkt_ <= 1e-7
    expected = assert_reaches_cvxpy(problem, penalty, alpha, model.coef_, model.intercept_, **given)
    assert_allclose(model.coef_, expected, atol=1e-4)
    assert not model.coef_[np.abs(expected) < 1e-9].any(), "zeros must be exact"
    assert len(model.selected_)


@each_family
@each_problem
@pytest.mark.parametrize("name", CONVEX)
def test_coefficients(family, make, name):
    assert_same_solution(make(family), CONVEX[name], 0.08)


@each_family
@pytest.mark.parametrize("name", ["lasso", "ridge", "lnet", "edge 2"])
def test_unstandardized_columns_and_breslow_ties(family, name):
    problem = full_problem(family, standardize=False, ties="breslow")
    assert_same_solution(problem, CONVEX[name], 0.08)


@each_family
@pytest.mark.parametrize("name", ["lasso", "ridge", "dense lnet", "edge 2"])
def test_more_genes_than_samples(family, name):
    assert_same_solution(Problem(family, *draw(family, n=25, p=70), EDGES), CONVEX[name], 0.1)


@each_family
@pytest.mark.parametrize("normalized", [True, False])
def test_edge_signs(family, normalized):
    assert_same_solution(full_problem(family), Laplacian(0.3, "edges", normalized), 0.15)


@each_family
@each_problem
@pytest.mark.parametrize("sign_alpha", [0.05, 20.0])
def test_adaptive_signs_are_those_of_a_ridge_fit(family, make, sign_alpha):
    problem = make(family)
    signs = np.where(problem.solve(RIDGE, sign_alpha)[0] < 0, -1, 1)
    assert_same_solution(problem, Laplacian(0.3, sign_alpha=sign_alpha), 0.15, signs=signs)


@each_family
@each_problem
def test_iterated_signs_are_those_of_their_own_fit(family, make):
    problem, penalty = make(family), Laplacian(0.2, "iterated")
    fits = path(problem, penalty, n_alphas=8, min_ratio=0.05)
    for alpha, coef, intercept in zip(fits.alphas, fits.coef, fits.intercept, strict=True):
        signs = np.sign(np.where(coef != 0, coef, -problem.gradient(coef, intercept)))
        assert problem.kkt(penalty, alpha, coef, intercept, signs=signs) <= 1e-4


@each_family
@each_problem
@pytest.mark.parametrize(("concave", "concavity"), [("mcp", None), ("scad", None), ("mcp", 8)])
@pytest.mark.parametrize("name", ["lasso", "lnet", "edge 2", "edge inf with L1"])
def test_a_concave_fit_is_optimal_under_its_own_weights(family, make, concave, concavity, name):
    problem, convex = make(family), CONVEX[name]
    penalty = type(convex)(**convex.get_params() | {"concave": concave, "concavity": concavity})
    alpha = 0.25 * path(problem, convex, n_alphas=1).alphas[0]
    model = fit(problem, penalty, alpha)
    weights = problem.concave_weights(penalty, alpha, model.coef_)
    assert weights.min() < 0.99
    assert model.kkt_ <= 1e-4
    solution = (penalty, alpha, model.coef_, model.intercept_)
    if isinstance(penalty, EdgeNorm):
        assert_reaches_cvxpy(problem, *solution, term_weights=weights)
    else:
        assert problem.kkt(*solution, term_weights=weights) <= 1e-4


@pytest.mark.parametrize("concave", ["mcp", "scad"])
def test_a_concave_penalty_leaves_large_effects_unshrunk(concave):
    problem = Problem("linear", *draw("linear", n=300, signal=5))
    model = fit(problem, Lasso(concave=concave), 0.3, tol=1e-8)
    assert_array_equal(model.selected_, [0, 1, 2, 4])
    design = np.column_stack([problem.X[:, model.selected_], np.ones(300)])
    least_squares = np.linalg.lstsq(design, problem.y)[0]
    assert_allclose([*model.coef_[model.selected_], model.intercept_], least_squares, atol=1e-6)


@each_family
@each_problem
@pytest.mark.parametrize("name", ["lasso", "lnet", "edge 2"])
def test_relax_is_a_ridge_on_the_selected_and_unpenalized_columns(family, make, name):
    problem, penalty = make(family), CONVEX[name]
    alpha = 0.5 * path(problem, penalty, n_alphas=1).alphas[0]
    kept = fit(problem, penalty, alpha, tol=1e-7).coef_ != 0
    assert 0 < kept.sum() < 11
    expected, intercept = replace(problem, X=problem.X * kept).solve(RIDGE, 0.05)
    relaxed = fit(problem, penalty, alpha, relax=0.05, tol=1e-7)
    assert_array_equal(relaxed.coef_ != 0, kept)
    assert_allclose([*relaxed.coef_, relaxed.intercept_], [*expected, intercept], atol=1e-4)
    along = path(problem, penalty, alphas=[1.5 * alpha, alpha], relax=0.05, tol=1e-7)
    assert_allclose(along.coef[-1], expected, atol=1e-4)


@each_family
@each_problem
@pytest.mark.parametrize("name", [name for name in CONVEX if name != "ridge"])
def test_a_path_starts_at_the_smallest_alpha_that_selects_nothing(family, make, name):
    problem, penalty = make(family), CONVEX[name]
    fits = path(problem, penalty, n_alphas=2, min_ratio=0.99)
    assert not fits.coef[0, problem.f > 0].any()
    assert fits.coef[1, problem.f > 0].any()
    threshold = problem.dual_norm(penalty, problem.gradient(fits.coef[0], fits.intercept[0]))
    assert fits.alphas[0] * penalty.l1_ratio == pytest.approx(threshold, rel=2e-4)


@pytest.mark.parametrize("name", ["lasso", "edge inf with L1", "edge with sets"])
def test_fraction_is_the_share_of_the_last_penalty(name):
    problem = full_problem("linear")
    fits = path(problem, CONVEX[name], n_alphas=6)
    sizes = np.array([problem.term_values(CONVEX[name], coef).sum() for coef in fits.coef])
    assert_allclose(fits.fraction, sizes / sizes[-1], atol=1e-12)


def test_the_oracle_rejects_a_wrong_answer():
    problem = full_problem("cox")
    model = fit(problem, Lasso(), 0.08)
    assert problem.kkt(Lasso(), 0.08, 1.01 * model.coef_, 0) > 1e-3
    with pytest.raises(AssertionError):
        assert_reaches_cvxpy(problem, Lasso(), 0.08, 1.01 * model.coef_, 0)
