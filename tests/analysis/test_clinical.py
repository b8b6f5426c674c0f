import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import netpen
from netpen import InputError, analysis, metrics
from tests.analysis.cohorts import FAMILIES, FIXED, cohort, in_two_periods
from tests.references.clinical import PATIENTS, R, outcome

OUTCOMES = {"cox": outcome("tied"), "logistic": PATIENTS["response"], "linear": PATIENTS["size"]}
COVARIATES = PATIENTS[["age", "stage"]].astype({"stage": "category"})
NUMBERS = ["estimate", "low", "high", "p_value"]


@pytest.mark.parametrize("family", FAMILIES)
def test_ratios_and_the_interaction_test_agree_with_r(family):
    y, score, expected = OUTCOMES[family], PATIENTS["score"], R["ratios"][family]
    table = analysis.ratios(y, score, COVARIATES, family=family)
    for model, rows in table.groupby("model"):
        assert list(rows["term"]) == ["gene_score", "age", "stage=II", "stage=III"]
        wanted = np.array(expected[model])
        wanted[0, :3] *= score.std(ddof=0) / score.std()  # R's sd divides by n - 1
        wanted[:, :3] = wanted[:, :3] if family == "linear" else np.exp(wanted[:, :3])
        assert_allclose(rows[NUMBERS], wanted, rtol=1e-5)
    levels = analysis.subgroup_effects(y, score, PATIENTS["stage"], family=family)
    assert_allclose(levels["interaction_p"], expected["interaction"], rtol=1e-6)
    rows = (PATIENTS["stage"] == "II").to_numpy()
    alone = analysis.ratios(np.asarray(y)[rows], score[rows], family=family)
    assert levels["p_value"][1] == pytest.approx(alone["p_value"][0])


def test_a_level_with_no_event_costs_only_its_own_ratio():
    y, spared = OUTCOMES["cox"], PATIENTS.index[PATIENTS["event"] == 0][:4]
    covariates = COVARIATES.astype({"stage": str})
    covariates.loc[spared, "stage"] = "rare"
    table = analysis.ratios(y, PATIENTS["score"], covariates, family="cox").set_index("term")
    assert table["estimate"].isna().to_dict() == {
        term: term == "stage=rare" for term in table.index
    }
    levels = analysis.subgroup_effects(y, PATIENTS["score"], covariates["stage"], family="cox")
    rest = PATIENTS.drop(spared)
    without = analysis.subgroup_effects(
        np.asarray(y)[rest.index], rest["score"], rest["stage"], family="cox"
    )
    assert levels["interaction_p"][0] == pytest.approx(without["interaction_p"][0])


def test_inputs_in_another_order_are_refused():
    with pytest.raises(InputError, match="different orders"):
        analysis.ratios(OUTCOMES["linear"], PATIENTS["score"], COVARIATES[::-1], family="linear")


def test_the_table_of_patients():
    by = pd.DataFrame(
        {"risk": np.where(PATIENTS["risk"] > 0.4, "high", "low"), "site": PATIENTS["site"]}
    )
    known = COVARIATES.assign(weight=PATIENTS["weight"].mask(PATIENTS.index < 7))
    known["rare"] = PATIENTS["risk"] > 0.7
    table = analysis.patient_table(known, by, y=outcome(competing=True))
    table = table.set_index(["characteristic", "level"])
    p_values = table["risk: p_value"].dropna().to_numpy()
    assert_allclose(p_values[:2], R["patients"])
    assert p_values[3] == pytest.approx(
        stats.fisher_exact(pd.crosstab(known["rare"], by["risk"]))[1]
    )
    site = PATIENTS.query("site == 2")
    count = (site["cause"] == 2).sum()
    assert (
        table.loc[("Outcome", "competing event"), "site: 2"] == f"{count} ({count / len(site):.0%})"
    )
    assert table.loc[("weight", "missing"), "All"] == "7"


def read_nomogram(scales, values, ruler):
    """The sum of the points that a reader would find for a patient's values."""
    points = 0.0
    for name, ticks in scales[scales["ruler"] == ruler].groupby("scale"):
        if name != ruler:
            points += np.interp(values[name], ticks["label"].astype(float), ticks["points"])
    return points


@pytest.mark.parametrize("family", FAMILIES)
def test_a_nomogram_gives_the_models_prediction(family):
    data = cohort(family, age=0.5)
    model = FIXED[family](**data.options).fit(data.X, data.y)
    horizon = float(np.median(data.y["time"])) if family == "cox" else None
    scales = analysis.nomogram(model, model.gene_score(data.X), horizon)
    ticks = scales[scales["scale"] == scales["scale"].iloc[-1]]
    marked = ticks["label"].str.rstrip("%").astype(float) / (1 if family == "linear" else 100)
    if family == "cox":
        predicted = model.predict_cumulative_incidence(data.X, [horizon])[:, 0]
    else:
        predicted = model.model_.family.mean(model.linear_predictor(data.X))
    values = {"Gene score": model.gene_score(data.X), "age": data.X["age"]}
    read = np.interp(read_nomogram(scales, values, "Points"), ticks["points"], marked)
    assert_allclose(read, predicted, atol=0.015)


def test_an_evaluation_reports_only_held_out_scores_with_doubled_variance():
    data = cohort("logistic", age=0.5)
    model = netpen.NetworkLogistic(**data.options)
    result = netpen.evaluate(model, data.X, data.y, baselines=[], subgroups=data.X["age"])
    table = result.predictions.set_index("sample")
    plain = analysis.ratios(
        table["outcome"], table["gene_score"], data.X.loc[table.index, ["age"]], family="logistic"
    )
    ours = result.clinical.ratios
    assert_allclose(ours["estimate"], plain["estimate"])
    widths = np.log(ours["high"] / ours["low"]) / np.log(plain["high"] / plain["low"])
    assert_allclose(widths, [2**0.5, 1] * 2)
    area, headline = (
        result.clinical.accuracy.roc_curves["model", None].auc,
        result.estimates["model"],
    )
    assert_allclose([area.value, *area.interval()], [headline.value, *headline.interval()])
    p_values = result.clinical.patient_table().set_index("characteristic")["gene score: p_value"]
    assert list(p_values.dropna().index) == ["age"]
    assert result.clinical.subgroups["patients"].sum() == 120


def test_periods_count_each_patient_once():
    data, new = cohort(), cohort(seed=1)
    model = netpen.NetworkCox(**data.options).fit(data.X, data.y)
    X, y, subjects = in_two_periods(new.X, new.y)
    whole = netpen.validate(model, new.X, new.y, n_random=0).clinical
    split = netpen.validate(model, X, y, groups=subjects, n_random=0).clinical
    pd.testing.assert_frame_equal(split.patient_table(), whole.patient_table())
    assert_allclose(split.ratios["estimate"], whole.ratios["estimate"])
    assert whole.group_tests["p_value"].item() == pytest.approx(
        metrics.log_rank_test(new.y, whole.groups).p_value, abs=0
    )


def test_a_significant_ratio_is_no_gain_and_a_wrong_slope_is_a_finding():
    old, new = cohort(), cohort(n=1500, signal=0.12, age=4.0, seed=1)
    model = netpen.NetworkCox(penalty="lasso").fit(old.X.drop(columns="age"), old.y)
    result = netpen.validate(model, new.X, new.y, covariates=["age"], absolute=False, n_random=0)
    assert result.associations.loc["gene_score_adjusted", "p_value"] < 0.01
    assert result.scores.loc["clinical", "score"] > 0.85
    assert not result.genes_help
    assert "too little to matter" in result.genes_finding
    assert f"{result.scores.loc['combined', 'score']:.3f}, a gain of" in result.genes_finding
    assert "differ less than the model predicts" in result.verdict
