"""Data on which a careless solver overflows, hangs or returns NaN."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.exceptions import UndefinedMetricWarning

import netpen
from netpen import ConvergenceError, EdgeNorm, ElasticNet, Laplacian, Lasso, Network
from tests.oracle import Problem
from tests.problems import (
    EDGES,
    FIXED,
    NETWORK,
    TUNED,
    assert_reaches_cvxpy,
    draw,
    each_family,
    fit,
)

PENALTIES = [Lasso(), ElasticNet(0), Laplacian(signs="same"), EdgeNorm(), EdgeNorm(math.inf)]
each_penalty = pytest.mark.parametrize("penalty", PENALTIES, ids=str)
each_likelihood = pytest.mark.parametrize("family", ["logistic", "cox"])


def assert_sound(model, X):
    assert model.kkt_ <= model.tol
    assert np.isfinite(model.linear_predictor(X)).all()
    assert not model.summary().isna().any(axis=None)
    if model.family == "cox":
        curves = model.predict_survival_function(X, np.linspace(0, model.follow_up_, 5))
        assert ((curves >= 0) & (curves <= 1)).all()


def separated(family):
    X = draw("linear")[0]
    if family == "logistic":
        return X, X[:, 0] > np.median(X[:, 0])
    return X, netpen.survival(np.argsort(np.argsort(-X[:, 0])), np.ones(len(X)))


@each_likelihood
@each_penalty
def test_perfect_separation_has_a_finite_answer(family, penalty):
    X, y = separated(family)
    assert_sound(FIXED[family](penalty=penalty, network=NETWORK, alpha=1e-4).fit(X, y), X)
    model = TUNED[family](penalty=penalty, network=NETWORK, n_alphas=10, cv=3).fit(X, y)
    assert_sound(model, X)
    assert model.summary()["feature"][0] == 0


@each_likelihood
@pytest.mark.parametrize(
    "options",
    [{"alpha": 0}, {"alpha": 1e-12}, {"unpenalized": [0]}, {"penalty": Lasso(concave="mcp")}],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:The unpenalized columns")
def test_an_infinite_optimum_gives_a_finite_answer(family, options):
    X, y = separated(family)
    model = FIXED[family](**{"penalty": Lasso()} | options).fit(X, y)
    assert_sound(model, X)
    assert model.score(X, y) == 1


@each_likelihood
def test_an_unpenalized_level_with_no_event(family):
    X, y = draw(family)
    events = y["event"] if family == "cox" else y
    X[:, 11] = np.isin(np.arange(60), np.flatnonzero(events == 0)[:3])
    with pytest.warns(UserWarning, match="columns 11 predict the outcome of some samples"):
        model = TUNED[family](network=NETWORK, unpenalized=[10, 11], n_alphas=10).fit(X, y)
    assert_sound(model, X)
    assert model.coef_[11] < 0
    assert 0 in model.selected_
    X[:, 9:11] = np.eye(2)[np.arange(60) % 2] * (1 - X[:, [11]])
    with pytest.warns(UserWarning, match="columns 9, 10 predict"):  # now as the reference level
        FIXED[family](unpenalized=[8, 9, 10]).fit(X[:, :11], y)


@each_likelihood
@pytest.mark.filterwarnings("error")
def test_a_strong_covariate_is_no_separation(family):
    X, y = draw(family, n=200, signal=8)
    assert FIXED[family](unpenalized=[0, 1, 2, 4]).fit(X, y).score(X, y) > 0.9


@each_family
@pytest.mark.filterwarnings("error")
def test_unpenalized_indicators_of_every_level(family):
    X, y = draw(family)
    X[:, 9:] = np.eye(3)[np.arange(60) % 3]
    options = {"penalty": "lasso", "alpha": 0.05, "tol": 1e-7}
    full = FIXED[family](unpenalized=[9, 10, 11], **options).fit(X, y)
    coded = FIXED[family](unpenalized=[9, 10], **options).fit(X[:, :11], y)
    assert_allclose(full.linear_predictor(X), coded.linear_predictor(X[:, :11]), atol=1e-5)
    assert np.abs(full.coef_).max() < 10


@each_family
@each_penalty
def test_a_tiny_alpha_with_more_genes_than_samples(family, penalty):
    X, y = draw(family, n=20, p=50)
    model = FIXED[family](penalty=penalty, network=NETWORK, alpha=1e-5).fit(X, y)
    assert_sound(model, X)
    assert model.score(X, y) > 0.999


@each_family
@each_penalty
def test_a_tolerance_out_of_reach_is_an_error(family, penalty):
    # With only a few nonzero coefficients, every violation can round to exactly 0.
    model = FIXED[family](penalty=penalty, network=NETWORK, alpha=0.01, tol=1e-30)
    with pytest.raises(ConvergenceError, match=r"alpha = 0\.01.*tol"):
        model.fit(*draw(family, n=100, p=30))


@each_family
@each_penalty
def test_one_column_and_one_alpha_and_a_network_with_no_edges(family, penalty):
    problem = Problem(family, *draw(family, p=1))
    model = TUNED[family](penalty=penalty, network=Network.from_edges([]), alphas=[0.05])
    model.fit(problem.X, problem.y)
    assert model.alpha_ == 0.05
    assert_reaches_cvxpy(problem, penalty, 0.05, model.coef_, model.intercept_)
    assert_sound(TUNED[family](n_alphas=1).fit(problem.X, problem.y), problem.X)


@each_family
@each_penalty
def test_duplicated_columns(family, penalty):
    X, y = draw(family, n=40)
    X[:, [3, 10, 11]] = X[:, [0]]
    problem = Problem(family, X, y, EDGES)
    model = fit(problem, penalty, 0.05)
    assert_reaches_cvxpy(problem, penalty, 0.05, model.coef_, model.intercept_)


@each_family
@each_penalty
@pytest.mark.parametrize("kind", [np.asarray, sparse.csc_array])
def test_columns_constant_overall_or_within_a_fold(family, penalty, kind):
    X, y = draw(family)
    X[:, [1, 5, 10]] = 0.1, 0.0, 1e6 + 0.1
    X[:, [2, 11]] = 0.3 + np.eye(60)[:, [0, 1]]
    model = TUNED[family](
        penalty=penalty, network=NETWORK, unpenalized=[10], relax=[0.1], n_alphas=5, cv=3
    ).fit(kind(X), y)
    assert not model.coef_[[1, 5, 10]].any()
    assert model.cv_results_["mean_score"].notna().all()
    assert_sound(model, X)


@each_family
@pytest.mark.parametrize("penalty", ["auto", "ridge"])
def test_nothing_to_select(family, penalty):
    X, y = draw(family, n=100)
    constant = TUNED[family](penalty=penalty, network=NETWORK, n_alphas=5).fit(0 * X + 1, y)
    assert not constant.coef_.any()
    assert_sound(constant, X)
    covariates = TUNED[family](penalty=penalty, network=NETWORK, penalty_factor=0, n_alphas=5)
    assert covariates.fit(X, y).coef_.all()
    assert len(covariates.selected_) == 0


@pytest.mark.parametrize("penalty", ["auto", "ridge"])
@pytest.mark.parametrize("level", [0.0, 0.1])
def test_a_constant_outcome(penalty, level):
    X = draw("linear")[0]
    model = netpen.NetworkLinearCV(penalty=penalty, network=NETWORK).fit(X, np.full(60, level))
    assert not model.coef_.any()
    assert_allclose(model.predict(X), level)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("time", [0.0, 5.0])
def test_all_times_tied(ties, time):
    X, classes = draw("logistic")
    some = netpen.NetworkCoxCV(network=NETWORK, ties=ties, n_alphas=10)
    assert_sound(some.fit(X, netpen.survival(np.full(60, time), classes)), X)
    assert some.coef_[0] > 0
    y = netpen.survival(np.full(60, time), np.ones(60))
    model = netpen.NetworkCoxCV(network=NETWORK, ties=ties, n_alphas=10).fit(X, y)
    assert not model.coef_.any()
    with pytest.warns(UndefinedMetricWarning, match="undefined"):
        assert np.isnan(model.score(X, y))
    with pytest.raises(netpen.InputError, match="undefined"):
        model.set_params(scoring="c_index").fit(X, y)


def test_matched_pairs_and_strata_without_events():
    X, y = draw("cox", n=120, signal=2)
    pairs = netpen.survival(y["time"], y["event"], strata=np.arange(120) // 2)
    model = netpen.NetworkCoxCV(network=NETWORK, n_alphas=10).fit(X, pairs, groups=pairs["strata"])
    assert model.coef_[0] > 0
    idle = next(
        label for label in pairs["strata"] if not pairs["event"][pairs["strata"] == label].any()
    )
    assert (model.predict_survival_function(X, [1], strata=idle) == 1).all()


@each_penalty
def test_an_outcome_in_large_units(penalty):
    X, y = draw("linear")
    fits = netpen.fit_path(X, 1e8 * y, family="linear", penalty=penalty, network=NETWORK)
    assert fits.kkt.max() <= 1e-4
    assert fits.coef[-1].any()
