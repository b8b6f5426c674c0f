import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

import netpen
from netpen import InputError, NetworkCoxBayes, NetworkLinearBayes, NetworkLogisticBayes
from netpen.datasets import make_pan, make_sun
from netpen.datasets.outcomes import draw_outcome
from netpen.metrics import selection_scores
from netpen.network import rewire

ESTIMATORS = {
    "cox": NetworkCoxBayes,
    "linear": NetworkLinearBayes,
    "logistic": NetworkLogisticBayes,
}


@pytest.fixture(scope="module")
def sun():
    return make_sun(n_modules=20)


@pytest.fixture(scope="module")
def model(sun):
    return NetworkCoxBayes(network=sun.network).fit(sun.X, sun.y)


def genes(rows, count, rng):
    return pd.DataFrame(rng.normal(size=(rows, count))).add_prefix("G")


def test_it_finds_modules_and_trusts_a_true_network(sun, model):
    assert selection_scores(sun.coef, model.probabilities_ > 0.5).mcc > 0.9
    assert model.selected_.tolist() == sun.X.columns[model.probabilities_ > 0.5].tolist()
    assert model.network_probability_ > 0.99
    assert "The network is borne out" in model.findings_
    assert np.count_nonzero(model.coef_) == sun.X.shape[1]


def test_it_distrusts_a_false_network_and_says_nothing_of_none(sun):
    wrong = NetworkCoxBayes(network=rewire(sun.network), max_sweeps=1000).fit(sun.X, sun.y)
    assert wrong.network_probability_ < 0.5
    alone = NetworkCoxBayes(max_sweeps=300).fit(sun.X, sun.y)
    assert alone.network_probability_ == 0.5
    assert "network" not in alone.findings_


@pytest.mark.parametrize("family", ESTIMATORS)
def test_noise_gives_no_gene_and_no_signal(family, sun):
    y = draw_outcome(family, np.zeros(200), np.random.default_rng(0))
    model = ESTIMATORS[family](network=sun.network).fit(sun.X, y)
    assert len(model.selected_) == 0
    assert model.converged_
    assert "Nor do the genes together show a clear signal" in model.findings_


def test_a_diffuse_signal_is_called_so():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 5)) @ rng.normal(size=(5, 1000)) + 2 * rng.normal(size=(400, 1000))
    model = NetworkCoxBayes().fit(X, draw_outcome("cox", X @ rng.normal(0, 0.008, 1000), rng))
    assert "The signal is real, but spread over many genes" in model.findings_


def test_a_signal_that_near_copies_share_is_called_real():
    rng = np.random.default_rng(0)
    X, cause = rng.normal(size=(100, 3000)), rng.normal(size=100)
    X[:, :5] = cause[:, None] + 0.02 * X[:, :5]
    model = NetworkLogisticBayes().fit(X, draw_outcome("logistic", 4 * cause, rng))
    assert len(model.selected_) == 0
    assert "the signal is real, and some genes do have such an effect" in model.findings_


def test_threads_change_nothing_and_the_seed_does(sun, model):
    for n_jobs in (1, 3):
        again = clone(model).set_params(n_jobs=n_jobs).fit(sun.X, sun.y)
        assert np.array_equal(again.coef_, model.coef_)
        assert np.array_equal(again.probabilities_, model.probabilities_)
    other = clone(model).set_params(random_state=1).fit(sun.X, sun.y)
    assert not np.array_equal(other.coef_, model.coef_)
    assert other.probabilities_ == pytest.approx(model.probabilities_, abs=0.25)


def test_chains_that_disagree_are_reported(sun):
    model = NetworkCoxBayes(max_sweeps=100).fit(sun.X, sun.y)
    assert not model.converged_
    assert model.monte_carlo_error_ > 0.05
    assert "had not settled after 100 sweeps" in model.findings_


def test_covariates_get_their_own_hazard_ratios_within_strata():
    rng = np.random.default_rng(0)
    X = genes(400, 100, rng).assign(age=rng.normal(60, 10, 400), treated=rng.random(400) < 0.5)
    X, site = X.astype(float), rng.integers(0, 3, 400)
    X["G1"] += site  # It would pass for an effect, were the strata ignored.
    y = draw_outcome("cox", (X.G0 + 0.05 * X.age - 0.7 * X.treated + 2 * site).to_numpy() - 5, rng)
    y = netpen.survival(y["time"], y["event"], strata=site)
    model = NetworkCoxBayes(unpenalized=["age", "treated"]).fit(X, y)
    table = X[["G0", "age", "treated"]].assign(time=y["time"], event=y["event"], site=site)
    expected = CoxPHFitter().fit(table, "time", "event", strata="site")
    assert (abs(model.coef_[[0, -2, -1]] - expected.params_) < expected.standard_errors_).all()
    assert model.selected_.tolist() == ["G0"]
    assert model.probabilities_[-2:].tolist() == [1, 1]


def test_a_linear_fit_follows_the_unit_of_the_outcome_and_its_offset():
    data = make_pan(n_samples=100)
    model = NetworkLinearBayes(network=data.network, max_error=0.02).fit(data.X, data.y)
    offset = 500 * data.X.iloc[:, -1].to_numpy()
    other = clone(model).fit(data.X, 1000 * data.y + 7 + offset, offset=offset)
    assert other.coef_ / 1000 == pytest.approx(model.coef_, abs=0.3)
    assert other.predict(data.X, offset).mean() == pytest.approx(
        (1000 * data.y + 7 + offset).mean()
    )


@pytest.mark.parametrize("family", ESTIMATORS)
def test_patients_entered_twice_are_no_more_evidence(family):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 200))
    y, rows = draw_outcome(family, 0.6 * X[:, 0], rng), np.r_[:100, :70]
    estimator = ESTIMATORS[family](max_error=0.01, **{"ties": "breslow"} if family == "cox" else {})
    once, twice = clone(estimator).fit(X, y), estimator.fit(X[rows], y[rows])
    assert twice.probabilities_ == pytest.approx(once.probabilities_, abs=0.07)
    assert twice.coef_ == pytest.approx(once.coef_, abs=0.05)


def test_weights_count_by_their_ratios():
    rng = np.random.default_rng(0)
    X, half = rng.normal(size=(400, 50)), np.arange(400) < 200
    y = np.where(half, X[:, 0], X[:, 1]) + rng.normal(size=400)
    model = NetworkLinearBayes().fit(X, y, sample_weight=np.where(half, 1000.0, 1.0))
    assert model.coef_[:2] == pytest.approx([1, 0], abs=0.15)


def test_sparse_and_incomplete_data_give_the_fit_of_the_filled_matrix():
    rng = np.random.default_rng(0)
    X = rng.poisson(0.7, size=(150, 60)).astype(float)
    X[:, 5] = 0
    y = X[:, 0] + rng.normal(size=150)
    X[:9, 1] = np.nan
    filled = np.where(np.isnan(X), np.nanmedian(X, axis=0), X)
    expected = NetworkLinearBayes().fit(filled, y)
    assert expected.coef_[5] == expected.probabilities_[5] == 0
    for given in (X, sparse.csr_array(X)):
        model = NetworkLinearBayes(impute="median").fit(given, y)
        assert model.predict(given) == pytest.approx(expected.predict(filled), abs=0.05)


def test_a_near_silent_gene_does_not_decide_a_prediction():
    rng = np.random.default_rng(0)
    X = rng.normal(5, 1, size=(200, 100))
    y = draw_outcome("cox", X[:, 0] - 5, rng)
    X[:, 1] = 0
    X[np.argsort(y["time"])[:4], 1] = 0.01
    model = NetworkCoxBayes().fit(X, y)
    assert model.selected_.tolist() == [0]
    assert abs(model.coef_[1]) < 0.02


def test_a_heavier_edge_recruits_more():
    rng = np.random.default_rng(0)
    X = genes(200, 60, rng)
    y = 2 * X.G0 + 0.5 * X[[f"G{k}" for k in range(1, 7)]].sum(axis=1) + rng.normal(size=200)
    edges = [("G0", f"G{k}") for k in range(1, 13)]
    light, heavy = (
        NetworkLinearBayes(network=netpen.Network.from_edges(edges, [1] * 11 + [last]))
        .fit(X, y)
        .probabilities_[12]
        for last in (0.1, 3)
    )
    assert heavy > 5 * light


@pytest.mark.parametrize("edge_sign", [1, -1])
def test_neighbours_are_learnt_to_follow_their_hub_or_to_oppose_an_inhibitor(edge_sign):
    rng = np.random.default_rng(0)
    X, edges = genes(200, 60, rng), [("G0", f"G{k}") for k in range(1, 14)]
    y = 2 * X.G0 + edge_sign * 0.5 * X.iloc[:, 1:13].sum(axis=1) + rng.normal(size=200)
    # The last neighbour has a weak effect: either like those of the others, or against them.
    left = y - X.iloc[:, :14] @ np.linalg.lstsq(X.iloc[:, :14], y)[0]
    y = X.iloc[:, :13] @ np.linalg.lstsq(X.iloc[:, :13], y)[0] + left
    network = netpen.Network.from_edges(edges, signs=[edge_sign] * 12 + [1])
    like, against = (
        NetworkLinearBayes(network=network).fit(X, y + effect * X.G13).probabilities_[13]
        for effect in (0.15, -0.15)
    )
    assert like > against + 0.3


def test_a_saved_model_opens_whole(sun, model, tmp_path):
    netpen.save(model, tmp_path / "model.json")
    opened = netpen.load(tmp_path / "model.json")
    assert type(opened) is NetworkCoxBayes
    assert opened.findings_ == model.findings_
    pd.testing.assert_frame_equal(opened.summary(), model.summary())
    assert np.array_equal(opened.predict(sun.X), model.predict(sun.X))


@pytest.mark.parametrize("shape", [(2, 1), (3, 50), (30, 1), (30, 2)])
@pytest.mark.parametrize("family", ESTIMATORS)
def test_tiny_data_give_finite_answers(family, shape):
    rng = np.random.default_rng(0)
    X, order = rng.normal(size=shape), np.arange(shape[0])
    y = netpen.survival(order + 1, order % 2 == 0) if family == "cox" else order % 2
    model = ESTIMATORS[family](max_sweeps=500).fit(X, y)
    assert np.isfinite(model.coef_).all()
    assert ((model.probabilities_ >= 0) & (model.probabilities_ <= 1)).all()


def test_an_outcome_that_says_nothing_leaves_the_prior():
    X, order = np.random.default_rng(0).normal(size=(30, 40)), np.arange(30)
    model = NetworkCoxBayes().fit(X, netpen.survival(order + 1, order == 29))
    assert len(model.selected_) == 0
    assert np.abs(model.coef_).max() < 0.05


def test_what_it_cannot_take_is_refused(sun):
    late = netpen.survival(sun.y["time"], sun.y["event"], start=sun.y["time"] / 2)
    with pytest.raises(InputError, match="does not take start times"):
        NetworkCoxBayes().fit(sun.X, late)
    with pytest.raises(InputError, match="No gene varies"):
        NetworkCoxBayes().fit(0 * sun.X, sun.y)
    with pytest.raises(InputError, match="max_sweeps must be"):
        NetworkCoxBayes(max_sweeps=0).fit(sun.X, sun.y)


_BY_RATIOS = "A weight is no count: only the ratios of weights matter."


@parametrize_with_checks(
    [kind(max_sweeps=100, n_jobs=1) for kind in (NetworkLinearBayes, NetworkLogisticBayes)],
    expected_failed_checks=lambda estimator: {
        f"check_sample_weight_equivalence_on_{kind}_data": _BY_RATIOS
        for kind in ("dense", "sparse")
    },
)
def test_estimator_checks(estimator, check):
    check(estimator)
