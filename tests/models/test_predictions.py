import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score, r2_score
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.metrics import concordance_index_censored

import netpen
from netpen import InputError
from tests.problems import FIXED, GENES, NAMED_NETWORK, draw, each_family, frame

OFFSET = np.linspace(-2, 2, 60)


def fitted(family, **outcome):
    X, y = draw(family, **outcome)
    model = FIXED[family](penalty="edge", network=NAMED_NETWORK, alpha=0.1, unpenalized=["G11"])
    return model.fit(frame(X), y), frame(X), y


@each_family
def test_the_linear_predictor_and_its_gene_part(family):
    model, X, _ = fitted(family)
    centered = (X - X.mean()).to_numpy()
    expected = centered @ model.coef_ if family == "cox" else X @ model.coef_ + model.intercept_
    assert_allclose(model.linear_predictor(X, OFFSET), expected + OFFSET, atol=1e-12)
    assert_allclose(model.gene_score(X), centered[:, :11] @ model.coef_[:11], atol=1e-12)
    assert_array_equal(model.gene_score(X.drop(columns="G11")), model.gene_score(X))


def test_logistic_predictions_agree_with_each_other():
    model, X, _ = fitted("logistic")
    log_odds, chances = model.decision_function(X, OFFSET), model.predict_proba(X, OFFSET)
    assert_allclose(chances[:, 1], 1 / (1 + np.exp(-log_odds)))
    assert_allclose(chances.sum(axis=1), 1)
    assert_allclose(model.predict_log_proba(X, OFFSET), np.log(chances))
    assert_array_equal(model.predict(X, OFFSET), chances.argmax(axis=1))
    assert np.isfinite(model.predict_log_proba(1e6 * X, check=False)).all()


@each_family
def test_score_takes_an_offset_and_checks_the_order_of_samples(family):
    model, X, y = fitted(family)
    predicted = model.predict(X, offset=OFFSET)
    if family == "cox":
        expected = concordance_index_censored(y["event"], y["time"], predicted)[0]
    else:
        expected = (r2_score if family == "linear" else accuracy_score)(y, predicted)
    assert model.score(X, y, offset=OFFSET) == pytest.approx(expected)
    labelled = (pd.DataFrame if family == "cox" else pd.Series)(y, X.index)
    with pytest.raises(InputError, match="different orders"):
        model.score(X, labelled[::-1])


def test_curves_agree_with_scikit_survival_under_a_penalty():
    X, y = draw("cox")
    X, times = (X - X.mean(axis=0)) / X.std(axis=0), [2, 5, 9]
    y["time"] += np.linspace(0, 0.5, 60)
    peer = CoxnetSurvivalAnalysis(l1_ratio=0.5, alphas=[0.05], tol=1e-14, fit_baseline_model=True)
    curves = [curve(times) for curve in peer.fit(X, y).predict_survival_function(X)]
    model = netpen.NetworkCox(alpha=0.05, ties="breslow", tol=1e-8).fit(X, y)
    assert_allclose(model.predict_survival_function(X, times), curves, atol=1e-5)
    assert_allclose(np.exp(-model.predict_cumulative_hazard_function(X, times)), curves, atol=1e-5)


def test_median_survival_is_where_the_curve_first_reaches_a_half():
    model, X, y = fitted("cox", strata=True)
    times, given = np.unique(y["time"]), {"strata": y["strata"], "offset": 2 * OFFSET}
    reached = model.predict_survival_function(X, times, **given) <= 0.5
    expected = np.where(reached.any(axis=1), times[reached.argmax(axis=1)], np.inf)
    assert 0 < np.isinf(expected).sum() < 60
    assert_array_equal(model.predict_median_survival(X, **given), expected)


def test_curves_start_at_1_follow_the_order_of_times_and_never_overflow():
    model, X, _ = fitted("cox")
    curves = model.predict_survival_function(X, [9, 0, 4])
    assert (curves[:, 1] == 1).all()
    assert (curves[:, 0] < curves[:, 2]).all()
    assert set(model.predict_survival_function(1e8 * X, [0, 9], check=False).ravel()) == {0, 1}


@pytest.mark.parametrize("count", [2, 3, 4])
def test_risk_groups_use_the_training_cutoffs(count):
    model, X, _ = fitted("cox")
    groups, risk = model.predict_risk_group(X, n_groups=count), model.predict(X)
    ranked = groups[np.argsort(risk)].reshape(count, -1)
    assert (ranked == ranked[:, :1]).all()
    assert [label for label in ranked[:, 0] if label in ("low", "high")] == ["low", "high"]
    assert_array_equal(model.predict_risk_group(X[risk > 0], n_groups=count), groups[risk > 0])
    assert set(model.predict_risk_group(X, offset=100)) == {"high"}


@pytest.mark.parametrize(
    ("strata", "given", "message"),
    [
        (False, {"times": [3650]}, "follow-up runs from 0.*3650.*same unit"),
        (False, {"times": [-1]}, "follow-up"),
        (False, {"times": [1, np.nan]}, "times must"),
        (False, {"times": "5 years"}, "times must"),
        (False, {"strata": "a"}, "without strata"),
        (False, {"offset": [1, 2]}, "60 samples"),
        (True, {}, "pass strata=, from a, b"),
        (True, {"strata": "c"}, "'c' was not in the training data"),
        (True, {"strata": ["a", "b"]}, "60 samples"),
    ],
)
def test_curves_that_cannot_be_known_are_refused(strata, given, message):
    model, X, _ = fitted("cox", strata=strata)
    with pytest.raises(InputError, match=message):
        model.predict_survival_function(X, **{"times": [2]} | given)


def test_one_patient_of_a_numbered_stratum():
    X, y = draw("cox")
    doses = np.tile([1.0, 1.5], 30)
    model = netpen.NetworkCox().fit(X, netpen.survival(y["time"], y["event"], strata=doses))
    everyone = model.predict_survival_function(X, [4], doses)
    assert_allclose(model.predict_survival_function(X[:1], [4], 1), everyone[:1])


@each_family
def test_columns_are_aligned_by_name(family):
    model, X, _ = fitted(family)
    unused = X.columns[model.coef_ == 0]
    assert len(unused)
    for other in (
        X.iloc[:, ::-1],
        X.assign(note="text", gap=np.nan),
        X.drop(columns=unused),
        pd.concat([X, X[unused]], axis=1),
        X.rename(columns=str.lower),
        pl.from_pandas(X.iloc[:, ::-1].assign(note="text")),
        X.to_numpy(),
    ):
        assert_allclose(model.linear_predictor(other), model.linear_predictor(X), atol=1e-12)


def test_missing_features_are_refused_with_their_share_of_the_weight():
    model, X, _ = fitted("cox")
    weight = np.abs(model.coef_ * X.std(ddof=0))
    with pytest.raises(InputError, match=f"{weight['G0'] / weight.sum():.1%}.*: G0"):
        model.predict(X.drop(columns="G0"))
    with pytest.raises(InputError, match=": G11"):
        model.predict(X.drop(columns="G11"))
    with pytest.raises(InputError, match=r"missing values.*G0"):
        model.predict(X.assign(G0=np.nan))
    with pytest.raises(InputError, match="'G0' is repeated"):
        model.predict(pd.concat([X, X[["G0"]]], axis=1))
    with pytest.raises(InputError, match="11 features"):
        model.predict(X.to_numpy()[:, 1:])


def test_one_column_never_stands_for_two_features():
    X, y = draw("linear", p=2)
    model = netpen.NetworkLinear(penalty="ridge").fit(pd.DataFrame(X, columns=["Age", "AGE"]), y)
    with pytest.raises(InputError, match="lacks"):
        model.predict(pd.DataFrame({"age": X[:, 0]}))


def test_a_feature_is_not_taken_from_an_unselected_gene_of_another_case():
    X, y = draw("linear", p=2)
    X = pd.DataFrame({"Cat": X[:, 0], "CAT": 1.0})
    model = netpen.NetworkLinear().fit(X, y)
    with pytest.raises(InputError, match=r"lacks.*Cat"):
        model.predict(X[["CAT"]])


def test_an_empty_model_predicts_for_a_data_frame():
    X, y = draw("cox")
    model = netpen.NetworkCox(alpha=100).fit(frame(X), y)
    for given in (frame(X), pl.DataFrame(X, GENES)):
        assert_array_equal(model.predict(given), np.zeros(60))
        assert set(model.predict_risk_group(given)) == {"low"}


def test_summary_lists_covariates_then_genes_by_effect():
    model, X, _ = fitted("cox")
    table = model.summary().set_index("feature")
    per_sd = (model.coef_ * X.std(ddof=0))[model.selected_]
    assert table.index.tolist() == ["G11", *per_sd.abs().sort_values(ascending=False).index]
    assert_allclose(table["hazard_ratio_per_sd"][per_sd.index], np.exp(per_sd))
    assert table["degree"]["G0"] == 3
    assert table["selected_neighbors"]["G0"] == np.count_nonzero(model.coef_[1:4])


@each_family
def test_an_unfitted_model_says_so(family):
    for use in (lambda model: model.predict(np.eye(2)), lambda model: model.summary()):
        with pytest.raises(NotFittedError):
            use(FIXED[family]())
