import json

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from scipy import stats
from sklearn.metrics import brier_score_loss, r2_score, roc_auc_score
from sksurv.metrics import concordance_index_censored

import netpen
from netpen import InputError, validate
from tests.analysis.cohorts import FAMILIES, FIXED, cohort


def trained(family="cox", alpha=0.03, **options):
    old, new = (cohort(family, n=300, modules=30, age=0.5, seed=seed) for seed in (0, 1))
    return FIXED[family](alpha=alpha, **old.options, **options).fit(old.X, old.y), new


def test_a_cox_model_against_lifelines_and_scikit_survival():
    model, new = trained()
    result = validate(model, new.X, new.y, horizon=2, n_random=0)
    time, event = new.y["time"], new.y["event"]
    for name, score in (("model", model.predict(new.X)), ("covariates", new.X["age"])):
        assert result.scores.loc[name, "score"] == pytest.approx(
            concordance_index_censored(event, time, score)[0]
        )
    genes = stats.zscore(model.gene_score(new.X))
    for name, others in (
        ("gene_score", {}),
        ("gene_score_adjusted", {"age": new.X["age"].to_numpy()}),
    ):
        rows = pd.DataFrame({"genes": genes, "time": time, "event": event, **others})
        expected = CoxPHFitter().fit(rows, "time", "event").summary.loc["genes"]
        names = ["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%"]
        assert list(result.associations.loc[name][:3]) == pytest.approx(
            list(expected[names]), rel=1e-3
        )
    overall = result.calibration.overall
    assert overall["observed"] == pytest.approx(1 - KaplanMeierFitter().fit(time, event).predict(2))
    assert overall["predicted"] == pytest.approx(
        1 - model.predict_survival_function(new.X, [2]).mean()
    )
    assert list(result.predictions["risk_group"]) == list(model.predict_risk_group(new.X))
    assert result.genes_help
    assert result.notes == []


def test_logistic_and_linear_models_against_scikit_learn():
    model, new = trained("logistic")
    result, probability = (
        validate(model, new.X, new.y, n_random=0),
        model.predict_proba(new.X)[:, 1],
    )
    assert result.scores.loc["model", "score"] == pytest.approx(roc_auc_score(new.y, probability))
    assert result.calibration.error == pytest.approx(brier_score_loss(new.y, probability))
    wilson = stats.binomtest(int(new.y.sum()), len(new.y)).proportion_ci(method="wilson")
    assert list(result.calibration.overall[["low", "high"]]) == pytest.approx(list(wilson))
    with pytest.raises(InputError, match="was fitted to"):
        validate(model, new.X, np.where(new.y, "a", "b"))

    model, new = trained("linear")
    result = validate(model, new.X, new.y + 1, n_random=0)
    assert result.scores.loc["model", "score"] == pytest.approx(
        r2_score(new.y + 1, model.predict(new.X))
    )
    assert "too low" in result.calibration.describe()


@pytest.mark.parametrize("family", FAMILIES)
def test_real_genes_beat_random_ones_unless_any_gene_predicts(family):
    model, new = trained(family, alpha=0.2)
    result = validate(model, new.X, new.y, n_random=200)
    assert result.random_signatures.size == len(model.selected_)
    assert result.random_signatures.are_beaten
    json.dumps(result.to_dict(), allow_nan=False)

    X = new.X.copy()
    X.iloc[:, 5:-1] = X.iloc[:, 5:-1] * 0.1 + X.iloc[:, :5].mean(axis=1).to_numpy()[:, None]
    signatures = validate(model, X, new.y, n_random=201).random_signatures
    assert not signatures.are_beaten
    assert signatures.gain.value == pytest.approx(
        signatures.observed - np.median(signatures.scores)
    )


def test_a_gene_score_that_only_repeats_a_covariate_adds_nothing():
    model, new = trained()
    rng = np.random.default_rng(0)
    stage = model.gene_score(new.X) + rng.normal(0, 0.2, 300)
    y = netpen.survival(rng.exponential(np.exp(-stage)), np.ones(300))
    result = validate(model, new.X.assign(stage=stage), y, covariates=["stage"], n_random=0)
    assert result.adjusted_for == ["age", "stage"]
    assert result.effects["gene_score"].low > 0
    assert not result.genes_help


def test_what_would_make_absolute_risks_wrong_withholds_them():
    model, new = trained()
    in_days = netpen.survival(new.y["time"] * 365, new.y["event"])
    for X, y, options, reason in (
        (new.X, new.y, {"absolute": False}, "rescaled"),
        (new.X.drop(columns="age"), new.y, {"genes_only": True}, "without the model's covariates"),
        (new.X + 8, new.y, {}, "another scale"),
        (new.X, in_days, {}, "different units"),
    ):
        result = validate(model, X, y, n_random=0, **options)
        assert result.calibration is None
        assert reason in result.verdict
    with pytest.raises(InputError, match="same unit"):
        validate(model, new.X, in_days, horizon=1000)


def test_genes_held_at_their_mean_count_against_the_coverage():
    model, new = trained()
    weight = model.summary().query("penalized").set_index("feature")["per_sd"].abs()
    result = validate(model, new.X.assign(G0=0.0).iloc[:, ::-1], new.y, n_random=10)
    assert result.coverage == pytest.approx(1 - weight["G0"] / weight.sum())
    assert result.random_signatures.size == len(weight) - 1
    assert "only that part" in result.verdict
    with pytest.raises(InputError, match="G0"):
        validate(model, new.X.drop(columns="G0"), new.y)


def test_strata_have_their_own_baseline_risks():
    old, new = cohort(seed=0), cohort(seed=1)
    sites = np.arange(120) % 2

    def outcome(data, strata):
        return netpen.survival(data.y["time"] * (1 + sites), data.y["event"], strata=strata)

    model = netpen.NetworkCox(**old.options).fit(old.X, outcome(old, sites))
    result = validate(model, new.X, outcome(new, sites), horizon=3, n_random=0)
    expected = 1 - model.predict_survival_function(new.X, [3], strata=sites).mean()
    assert result.calibration.overall["predicted"] == pytest.approx(expected)
    assert "strata" in validate(model, new.X, outcome(new, sites + 1), n_random=0).notes[0]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_model_without_genes_claims_nothing_for_them(family):
    model, new = trained(family, alpha=50)
    result = validate(model, new.X, new.y)
    assert not result.genes_help
    assert result.random_signatures is None
    assert "holds no genes" in result.verdict
    json.dumps(result.to_dict(), allow_nan=False)


def test_the_training_samples_are_recognized_but_a_centred_cohort_is_not():
    old, new = cohort(), cohort(seed=1)
    model = netpen.NetworkCox(alpha=0.05).fit(old.X, old.y)
    assert netpen.validate(model, old.X[::-1], old.y[::-1], n_random=0).is_training
    assert not netpen.validate(model, new.X, new.y, n_random=0).is_training
    model.fit(old.X - old.X.mean(), old.y)
    assert not netpen.validate(model, new.X - new.X.mean(), new.y, n_random=0).is_training


def test_censoring_at_the_horizon_leaves_the_calibration_as_it_was():
    old, new = cohort(), cohort(seed=1)
    model, time = netpen.NetworkCox(alpha=0.05).fit(old.X, old.y), new.y["time"]
    horizon = float(np.median(time))
    cut = netpen.survival(np.minimum(time, horizon), new.y["event"] & (time <= horizon))
    whole, censored = (
        netpen.validate(model, new.X, y, horizon=horizon, n_random=0).calibration
        for y in (new.y, cut)
    )
    assert censored.error == pytest.approx(whole.error)
    assert censored.groups.to_numpy() == pytest.approx(whole.groups.to_numpy(), nan_ok=True)
