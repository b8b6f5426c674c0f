"""Changes to the data that must not change the model."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import netpen
from netpen import EdgeNorm, ElasticNet, Laplacian, Lasso
from tests.problems import FIXED, NAMED_NETWORK, NETWORK, TUNED, draw, each_family, frame

each_penalty = pytest.mark.parametrize(
    "penalty",
    [Lasso(), ElasticNet(0), Laplacian(), EdgeNorm(), EdgeNorm(math.inf), Lasso(concave="mcp")],
    ids=str,
)


def estimator(family, penalty, **options):
    defaults = {"network": NETWORK, "alpha": 0.08, "tol": 1e-7}
    return FIXED[family](penalty=penalty, **defaults | options)


def assert_same_model(first, X, second, other_X, time_unit=1.0):
    assert len(first.selected_)
    assert sorted(first.selected_) == sorted(second.selected_)
    assert_allclose(second.linear_predictor(other_X), first.linear_predictor(X), atol=1e-5)
    if first.family == "cox":
        times = np.array([2.0, 5.0, 9.0])
        curves = second.predict_survival_function(other_X, time_unit * times)
        assert_allclose(curves, first.predict_survival_function(X, times), atol=1e-5)


@each_family
@each_penalty
@pytest.mark.parametrize(("scale", "shift"), [(1, 1e6), (1e-6, 0), (np.logspace(-6, 6, 12), 0)])
@pytest.mark.parametrize("kind", [np.asarray, sparse.csc_array])
def test_shifted_or_scaled_columns(family, penalty, scale, shift, kind):
    X, y = draw(family)
    moved = kind(X * scale + shift)
    first, second = (
        estimator(family, penalty, unpenalized=[3]).fit(each, y) for each in (X, moved)
    )
    assert_same_model(first, X, second, moved)


@each_family
@pytest.mark.parametrize(("scale", "shift"), [(1, 1e6), (1e-6, 0)])
def test_tuning_is_the_same_after_moving_columns_shuffling_rows_and_rescaling_times(
    family, scale, shift
):
    X, y = draw(family)
    order, moved = np.random.default_rng(0).permutation(len(X)), X * scale + shift
    other_y = y[order]
    if family == "cox":
        other_y["time"] /= 365.25
    first, second = (TUNED[family](network=NETWORK, n_alphas=10, tol=1e-7) for _ in range(2))
    first.fit(X, y), second.fit(moved[order], other_y)
    assert_allclose(second.cv_results_["mean_score"], first.cv_results_["mean_score"], rtol=1e-5)
    assert_same_model(first, X, second, moved, 1 / 365.25 * (1 + 1e-12))


def test_shuffling_rows_that_differ_only_in_weight_or_offset_keeps_the_folds():
    X, y = draw("logistic", p=2)
    X, rng = (np.median(X, axis=0) < X).astype(float), np.random.default_rng(0)
    rows, order = (X, y, rng.uniform(0.5, 2, 60), rng.normal(size=60)), rng.permutation(60)
    model = netpen.NetworkLogisticCV(penalty="lasso", alphas=[0.01], tol=1e-8)
    expected = model.fit(*rows).cv_results_["mean_score"]
    assert_allclose(model.fit(*(part[order] for part in rows)).cv_results_["mean_score"], expected)


@each_family
@each_penalty
def test_shuffled_columns(family, penalty):
    X, y = draw(family)
    X = frame(X)
    shuffled = X.sample(frac=1, axis=1, random_state=0)
    first, second = (
        estimator(family, penalty, network=NAMED_NETWORK).fit(each, y) for each in (X, shuffled)
    )
    assert_same_model(first, X, second, X)


@each_family
@each_penalty
@pytest.mark.parametrize("impute", [None, "median"])
def test_a_whole_weight_repeats_a_row_and_a_weight_of_0_drops_it(family, penalty, impute):
    X, y = draw(family)
    counts = np.random.default_rng(0).integers(0, 4, len(X))
    if impute:
        X[::5, :3] = np.nan
    options = {"impute": impute} | ({"ties": "breslow"} if family == "cox" else {})
    repeated = estimator(family, penalty, **options).fit(X.repeat(counts, 0), y.repeat(counts))
    spoilt = np.where(counts[:, None] == 0, np.inf, X)
    weighted = estimator(family, penalty, **options).fit(spoilt, y, counts)
    assert_same_model(repeated, X, weighted, X)


@each_family
@pytest.mark.parametrize("factor", [1e-9, 1e9])
def test_only_the_ratios_of_weights_matter(family, factor):
    X, y = draw(family)
    weights = np.linspace(0.5, 2, len(X))
    first, second = (
        TUNED[family](network=NETWORK, n_alphas=8, rule="1se", tol=1e-7).fit(X, y, each)
        for each in (weights, factor * weights)
    )
    assert second.choice_ == first.choice_
    assert_same_model(first, X, second, X)


@each_family
@pytest.mark.parametrize("shift", [3.0, 1000.0])
def test_a_constant_offset_changes_no_coefficient(family, shift):
    X, y = draw(family)
    plain = estimator(family, Laplacian()).fit(X, y)
    shifted = estimator(family, Laplacian()).fit(X, y, offset=np.full(len(X), shift))
    assert_allclose(shifted.coef_, plain.coef_, atol=1e-6)
    if family == "cox":
        curves = shifted.predict_survival_function(X, [5], offset=shift)
        assert_allclose(curves, plain.predict_survival_function(X, [5]), atol=1e-6)
    else:
        assert shifted.intercept_ == pytest.approx(plain.intercept_ - shift, abs=1e-5)


@pytest.mark.parametrize("penalty", [Lasso(), EdgeNorm()], ids=str)
@pytest.mark.parametrize(("scale", "shift"), [(1e-8, 0), (1e8, 0), (1, 1e6)])
def test_a_linear_path_follows_the_unit_of_y(penalty, scale, shift):
    X, y = draw("linear")
    options = {"family": "linear", "penalty": penalty, "network": NETWORK, "n_alphas": 10}
    first, second = (netpen.fit_path(X, each, **options) for each in (y, scale * y + shift))
    assert_allclose(second.alphas / scale, first.alphas, rtol=1e-4)
    assert_allclose(second.coef / scale, first.coef, atol=1e-3)


@pytest.mark.parametrize("penalty", [Lasso(), Laplacian(signs="same"), EdgeNorm()], ids=str)
def test_splitting_follow_up_into_periods(penalty):
    X, y = draw("cox")
    cut = 0.37 * y["time"]
    periods = netpen.survival(
        np.append(cut, y["time"]), np.append(0 * cut, y["event"]), start=np.append(0 * cut, cut)
    )
    whole = estimator("cox", penalty, alpha=0.08).fit(X, y)
    # Twice the rows halve the mean loss.
    split = estimator("cox", penalty, alpha=0.04).fit(np.vstack([X, X]), periods)
    assert_same_model(whole, X, split, X)


@each_family
def test_median_imputation_is_filling_in_first(family):
    X, y = draw(family)
    X[::4, 0], X[1::9, 2], X[:, 7] = np.nan, np.nan, np.nan
    medians = np.insert(np.nanmedian(np.delete(X, 7, axis=1), axis=0), 7, 0)
    filled = np.where(np.isnan(X), medians, X)
    imputed = estimator(family, Laplacian(), impute="median").fit(X, y)
    assert_same_model(estimator(family, Laplacian()).fit(filled, y), filled, imputed, X)
    for unknown in (np.full((1, 12), np.nan), frame(np.full((1, 12), None))):
        assert_allclose(imputed.linear_predictor(unknown), imputed.linear_predictor(medians[None]))
