import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import netpen
from netpen import metrics
from tests.analysis.test_clinical import read_nomogram
from tests.references.clinical import PATIENTS, TIMES, R, outcome

X = PATIENTS[["score", "age"]]


def simulated(count, seed):
    """G0 drives the event, and age the other deaths. Also the true incidence by time 1."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(count, 6)), columns=[*(f"G{j}" for j in range(5)), "age"])
    own, other = 0.6 * np.exp(0.8 * X["G0"]), 0.8 * np.exp(X["age"])
    ends = np.array(
        [rng.exponential(1 / own), rng.exponential(1 / other), rng.uniform(0, 4, count)]
    )
    y = netpen.survival(
        ends.min(axis=0), ends.argmin(axis=0) == 0, competing=ends.argmin(axis=0) == 1
    )
    return X, y, own / (own + other) * -np.expm1(-own - other)


def test_incidence_agrees_with_rs_multi_state_model():
    model = netpen.NetworkCox(alpha=0, unpenalized=["age"], tol=1e-9).fit(
        X, outcome(competing=True)
    )
    # R has no prior on the competing events' coefficients.
    assert_allclose(
        model.predict_cumulative_incidence(X[:6], TIMES), R["predicted_incidence"], atol=1e-3
    )


def test_without_competing_events_it_is_one_minus_survival():
    model = netpen.NetworkCox().fit(X, outcome("tied", strata=True))
    options = {"times": [0, *TIMES], "strata": PATIENTS["site"]}
    assert_allclose(
        model.predict_cumulative_incidence(X, **options),
        1 - model.predict_survival_function(X, **options),
        atol=1e-12,
    )


@pytest.mark.parametrize(
    ("estimator", "options"), [(netpen.NetworkCox, {}), (netpen.NetworkCoxCV, {"groups": X.index})]
)
def test_strata_ties_and_late_entry_are_saved_whole(estimator, options, tmp_path):
    y, site = outcome("tied", competing=True, strata=True, start=True), PATIENTS["site"]
    model = estimator(penalty="lasso", unpenalized=["age"])
    model.fit(X, y, PATIENTS["weight"], **options)
    found = model.predict_cumulative_incidence(X, TIMES, site)
    for stratum in (1, 2):
        rows = (site == stratum).to_numpy()
        observed = metrics.aalen_johansen(y[rows], PATIENTS["weight"][rows]).at(TIMES)
        assert_allclose(np.average(found[rows], 0, PATIENTS["weight"][rows]), observed, atol=0.04)
    netpen.save(model, tmp_path / "model.json")
    assert (netpen.load(tmp_path).predict_cumulative_incidence(X, TIMES, site) == found).all()


def test_the_true_incidence_is_found_evaluated_and_calibrated():
    (X, y, truth), (new_X, new_y, _) = simulated(3000, 0), simulated(3000, 1)
    model = netpen.NetworkCox(penalty="lasso", alpha=0.005, unpenalized=["age"]).fit(X, y)
    assert np.abs(model.predict_cumulative_incidence(X, [1])[:, 0] - truth).mean() < 0.02
    assert (1 - model.predict_survival_function(X, [1])).mean() > truth.mean() + 0.1
    evaluation = netpen.evaluate(model, X, y, baselines=[], horizon=1)
    for result in (evaluation, netpen.validate(model, new_X, new_y, horizon=1, n_random=0)):
        assert_allclose(
            result.calibration.overall[["predicted", "observed"]], truth.mean(), atol=0.02
        )
        assert list(result.clinical.group_tests.index) == ["log-rank", "Gray's"]

    unmarked = netpen.survival(new_y["time"], new_y["event"])
    result = netpen.validate(model, new_X, unmarked, horizon=1, n_random=0)
    assert result.calibration.overall["predicted"] > truth.mean() + 0.1
    assert "marks none" in result.verdict


def test_the_bayesian_model_and_its_signature_know_of_competing_events():
    X, y, truth = simulated(4000, 0)
    model = netpen.NetworkCoxBayes(unpenalized=["age"]).fit(X, y)
    for each in (model, netpen.signature(model, X, y, n_genes=1)):
        assert np.abs(each.predict_cumulative_incidence(X, [1])[:, 0] - truth).mean() < 0.025


def test_the_nomogram_reads_the_incidence_at_each_total_of_competing_points():
    X, y, _ = simulated(1000, 0)
    model = netpen.NetworkCox(penalty="lasso", alpha=0.01, unpenalized=["age"]).fit(X, y)
    values = {"Gene score": model.gene_score(X), "age": X["age"]}
    scales = netpen.analysis.nomogram(model, values["Gene score"], 1)
    own, other = (read_nomogram(scales, values, ruler) for ruler in ("Points", "Competing points"))
    predicted, checked = model.predict_cumulative_incidence(X, [1])[:, 0], 0
    for name, ticks in scales[scales["scale"].str.startswith("Risk")].groupby("scale"):
        rows = np.abs(other - float(name.split()[-3])) < 1
        read = np.interp(own[rows], ticks["points"], ticks["label"].str[:-1].astype(float) / 100)
        assert_allclose(read, predicted[rows], atol=0.03)
        checked += rows.sum()
    assert checked > 50
