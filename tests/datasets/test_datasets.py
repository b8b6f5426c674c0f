import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import expit

import netpen
from netpen import InputError, Network
from netpen.datasets import make_pan, make_sun, plant_modules

ROOT_TEN = np.sqrt(10)


def sun_effects(model):
    return make_sun(model, n_samples=2, random_state=3).coef[:44].reshape(4, 11)


def test_sun_has_the_papers_size_and_star_network():
    data = make_sun()
    assert data.X.shape == (200, 1100)
    assert list(data.network.nodes) == list(data.X.columns)
    assert_array_equal(data.network.degrees, np.tile([10] + [1] * 10, 100))
    assert_array_equal(data.network.edges[:, 0], data.network.edges[:, 1] // 11 * 11)
    assert data.true_genes == list(data.X.columns[:44])


def test_sun_coefficients():
    first = sun_effects(1) * [[1], [1], [-1], [-1]]
    assert ((first > 0.1) & (first < 1)).all()
    assert_allclose(sun_effects(3), np.outer([2, -2, 4, -4], [1] + [1 / ROOT_TEN] * 10))
    assert_allclose(sun_effects(5), np.outer([2, -2, 4, -4], [1, *np.arange(5, 15) ** -0.5]))


@pytest.mark.parametrize("model", [2, 4, 6])
def test_even_models_flip_three_targets_a_module(model):
    ratio = sun_effects(model) / sun_effects(model - 1)
    assert_array_equal(ratio[:, 0], 1)
    assert_array_equal(np.sort(ratio), np.tile([-1] * 3 + [1] * 8, (4, 1)))


@pytest.mark.parametrize("model", [7, 8])
def test_last_models_silence_two_targets_a_module(model):
    ratio = sun_effects(model) / sun_effects(model - 2)
    assert_array_equal(ratio[:, 0], 1)
    assert_array_equal(np.sort(ratio), np.tile([0] * 2 + [1] * 9, (4, 1)))


@pytest.mark.parametrize(
    ("make", "correlations"), [(make_sun, [0.7] * 5 + [-0.7] * 5), (make_pan, [0.7] * 10)]
)
def test_genes_have_the_stated_covariance(make, correlations):
    module = np.outer([1, *correlations], [1, *correlations])
    np.fill_diagonal(module, 1)
    X = make(n_samples=40_000, n_modules=4).X
    assert_allclose(np.cov(X.T), np.kron(np.eye(4), module), atol=0.03)


def test_sun_times_follow_the_weibull_model():
    data = make_sun(4, n_samples=20_000, n_modules=4)
    time, event = data.y["time"], data.y["event"]
    # The cumulative hazard at failure is a unit exponential, here censored.
    hazard = (time / 2) ** 5 * np.exp(data.X.to_numpy() @ data.coef)
    curve = stats.ecdf(stats.CensoredData.right_censored(hazard, ~event)).sf
    points = np.array([0.1, 0.5, 1, 2])
    assert_allclose(curve.evaluate(points), np.exp(-points), atol=0.015)
    assert time[~event].min() > 2 and time.max() < 15


@pytest.mark.parametrize(
    ("setup", "first", "second"),
    [
        (1, [5 / ROOT_TEN] * 10, [-3 / ROOT_TEN] * 10),
        (2, [-5 / ROOT_TEN] * 3 + [5 / ROOT_TEN] * 7, [3 / ROOT_TEN] * 3 + [-3 / ROOT_TEN] * 7),
        (3, [5 / ROOT_TEN] * 10, [-0.3] * 10),
        (4, [-5 / ROOT_TEN] * 3 + [5 / ROOT_TEN] * 7, [0.3] * 3 + [-0.3] * 7),
        (5, [5 / ROOT_TEN] * 5 + [0] * 5, [-3 / ROOT_TEN] * 5 + [0] * 5),
    ],
)
def test_pan_coefficients_at_both_sizes(setup, first, second):
    first, second = np.array([5, *first]), np.array([-3, *second])
    assert_allclose(make_pan(setup, 3).coef, [*first, *second, *[0] * 11])
    assert_allclose(
        make_pan(setup, 10).coef, [*first, *second * 5 / 3, *first * 3 / 5, *second, *[0] * 66]
    )


def test_pan_noise_variance_is_half_the_squared_coefficients():
    test = make_pan(1, 10).draw(20_000)
    assert np.var(test.y - test.X @ test.coef) == pytest.approx(68, rel=0.04)


@pytest.mark.parametrize("make", [make_sun, make_pan])
def test_draws_share_the_truth_but_no_sample(make):
    data = make(n_samples=30, n_modules=4, random_state=0)
    tuning, test, named = data.draw(30), data.draw(30), data.draw(30, random_state=0)
    values = np.concatenate([part.X for part in (data, tuning, test, named, tuning.draw(30))])
    assert len(np.unique(values)) == values.size
    assert test.coef is data.coef and test.network is data.network

    again = pickle.loads(pickle.dumps(make(n_samples=30, n_modules=4, random_state=0)))
    assert again.draw(30, random_state=0).X.equals(named.X)
    assert again.draw(30).X.equals(tuning.X)
    assert not make(n_samples=30, n_modules=4, random_state=1).X.equals(data.X)


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (make_sun, {"model": 9}),
        (make_sun, {"n_modules": 3}),
        (make_sun, {"n_samples": 0}),
        (make_pan, {"setup": "1"}),
        (make_pan, {"n_modules": 2}),
    ],
)
def test_bad_options_are_named(make, options):
    with pytest.raises(InputError, match=next(iter(options))):
        make(**options)


@pytest.fixture(scope="module")
def cohort():
    data = make_pan(n_modules=6, n_samples=5_000)
    return data.X * np.linspace(0.5, 4, 66) + 8, data.network


def test_planted_modules_are_stars_with_the_stated_effects(cohort):
    X, network = cohort
    data = plant_modules(X, network, n_modules=2, module_size=5, flipped=0.25, signal=1.5)
    per_sd = (data.coef * X.std(ddof=0).to_numpy()).reshape(6, 11)
    planted = per_sd[per_sd.any(axis=1)]
    assert planted[:, 0].sum() == pytest.approx(0)
    expected = [-0.5, *[0] * 6, 0.5, 0.5, 0.5, 1]
    assert_allclose(np.sort(planted / planted[:, :1]), [expected] * 2)
    assert np.std(X.to_numpy() @ data.coef) == pytest.approx(1.5)


@pytest.mark.parametrize("censored", [0, 0.3, 0.8])
def test_planted_survival_has_the_censoring_asked_for(cohort, censored):
    assert np.mean(~plant_modules(*cohort, censored=censored).y["event"]) == censored


def test_planted_outcomes_follow_the_coefficients(cohort):
    linear = plant_modules(*cohort, family="linear")
    predictor = (linear.X - linear.X.mean()).to_numpy() @ linear.coef
    assert np.mean((linear.y - predictor) ** 2) == pytest.approx(1, abs=0.08)
    classes, high = plant_modules(*cohort, family="logistic").y, predictor > 0
    assert classes[high].mean() == pytest.approx(expit(predictor[high]).mean(), abs=0.03)


def test_planting_avoids_constant_and_incomplete_genes():
    X = np.random.default_rng(0).normal(size=(20, 5))
    X[:, 1], X[3, 2] = 0.1, np.nan
    star = Network.from_edges([(0, 1), (0, 2), (0, 3), (0, 4)])
    assert plant_modules(X, star, n_modules=1, module_size=3).true_genes == [0, 3, 4]
    with pytest.raises(InputError, match="only 0 separate modules"):
        plant_modules(pd.DataFrame(X), star, n_modules=1, module_size=4)


def test_suns_censoring_can_be_set_and_leaves_the_failure_times():
    plain, stretched = make_sun(1), make_sun(1, censored=0.3)
    assert np.mean(~plain.y["event"]) < np.mean(~stretched.y["event"]) == 0.3
    failed = stretched.y["event"]
    np.testing.assert_array_equal(stretched.y["time"][failed], plain.y["time"][failed])
    with pytest.raises(InputError, match="censored"):
        make_sun(censored=1)


def test_the_made_up_hospitals_share_one_truth_on_two_platforms():
    data = netpen.datasets.make_cohorts(netpen.default_network(), n_samples=200, n_genes=300)
    assert np.count_nonzero(data.coef) == 22
    for name, X in data.expression.items():
        clinical, logged = data.clinical[name], np.log2(X + 1) if name == "east" else X
        y = netpen.survival(clinical.iloc[:, 0], clinical["cause"] == "cancer")
        assert netpen.metrics.concordance_index(y, logged @ data.coef[X.columns]) > 0.58
    assert data.expression["east"].shape[1] < 280
