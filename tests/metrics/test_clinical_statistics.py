import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import UndefinedMetricWarning

import netpen
from netpen import InputError, metrics
from tests.references.clinical import PATIENTS, TIMES, R, outcome

RISK, WEIGHT = PATIENTS["risk"], PATIENTS["weight"]


@pytest.mark.parametrize(
    ("name", "y", "options"),
    [
        ("plain", outcome("tied"), {}),
        ("strata", outcome("tied", strata=True, competing=True), {}),
        ("rho", outcome("tied", strata=True), {"rho": 1}),
        ("start", outcome(start=True), {}),
        (
            "robust",
            outcome("tied", start=True, strata=True),
            {"sample_weight": WEIGHT, "groups": PATIENTS["subject"]},
        ),
    ],
)
def test_log_rank_tests_agree_with_r(name, y, options):
    test = metrics.log_rank_test(y, PATIENTS["stage"], **options)
    assert test == pytest.approx((R["log_rank"][name], 2, np.exp(-R["log_rank"][name] / 2)))


def test_grays_test_agrees_with_cmprsk():
    plain = metrics.gray_test(outcome(competing=True), PATIENTS["arm"])
    tied = metrics.gray_test(outcome("tied", competing=True, strata=True), PATIENTS["stage"])
    assert [plain.statistic, tied.statistic] == pytest.approx(list(R["gray"].values()))
    with pytest.raises(InputError, match="delayed entry"):
        metrics.gray_test(outcome(start=True), PATIENTS["arm"])


@pytest.mark.parametrize("test", [metrics.log_rank_test, metrics.gray_test])
def test_groups_that_cannot_be_compared(test):
    with pytest.warns(UndefinedMetricWarning):
        assert np.isnan(test(outcome(strata=True), PATIENTS["site"]).p_value)
    with pytest.raises(InputError, match="not scores"):
        test(outcome(), PATIENTS["time"])
    with pytest.raises(InputError, match="one label"):
        test(outcome(), PATIENTS["arm"].where(RISK < 0.5))


def test_cumulative_incidence_agrees_with_survfit():
    curve = metrics.aalen_johansen(outcome("tied", competing=True))
    steps = np.searchsorted(curve.times, TIMES, "right") - 1
    found = [curve.at(TIMES), curve.competing[steps], curve.standard_error[steps]]
    assert_allclose(found, list(R["incidence"].values()))
    late = metrics.aalen_johansen(outcome("tied", competing=True, start=True), WEIGHT)
    assert_allclose(late.at(TIMES), R["late_incidence"])


def test_without_competing_events_incidence_mirrors_kaplan_meier():
    for y in (outcome("tied"), netpen.survival([1, 2, 3], [1, 1, 1])):
        curve, survival = metrics.aalen_johansen(y), metrics.kaplan_meier(y)
        assert_allclose(1 - np.array(curve.interval()[::-1]), survival.interval(), atol=1e-9)
        assert_allclose(1 - curve.at([2, 99]), survival.at([2, 99]), atol=1e-12)


@pytest.mark.parametrize("kind", ["censored", "competing"])
def test_auc_and_brier_score_agree_with_risk_regression(kind):
    y, expected = outcome(competing=kind == "competing"), R[kind]
    areas = [metrics.roc_curve(y, RISK, time).auc for time in TIMES]
    assert_allclose([area.value for area in areas], expected["auc"])
    assert_allclose(metrics.time_dependent_auc(y, RISK, TIMES), expected["auc"])
    assert_allclose([area.standard_error for area in areas], expected["error"], rtol=0.01)
    assert_allclose(metrics.brier_score(y, np.outer(1 - RISK, [1] * 3), TIMES), expected["brier"])


def test_the_concordance_of_incidence_agrees_with_pec():
    y = outcome(competing=True)
    found = [metrics.incidence_concordance(y, RISK, horizon=time).value for time in TIMES]
    assert_allclose(found, R["wolbers"])
    plain = outcome("tied", strata=True, start=True)
    ours = metrics.incidence_concordance(plain, RISK, WEIGHT, horizon=9)
    uno = metrics.concordance_estimate(plain, RISK, WEIGHT, uno=True, horizon=9)
    assert_allclose([ours.value, *ours.influence], [uno.value, *uno.influence], atol=1e-12)


def test_the_error_of_an_auc_is_its_derivative_in_the_weights():
    y = outcome("tied", competing=True, start=True, strata=True)

    def area(weights):
        return metrics.roc_curve(y, RISK, 6, weights, within=PATIENTS["arm"]).auc

    for direction in np.random.default_rng(0).normal(size=(3, len(y))):
        up, down = (area(WEIGHT * np.exp(step * direction)).value for step in (1e-5, -1e-5))
        assert (up - down) / 2e-5 == pytest.approx(area(WEIGHT).influence @ direction, rel=1e-6)


def test_a_curve_averaged_over_folds_encloses_its_auc():
    curve = metrics.roc_curve(outcome("tied"), RISK.round(1), 6, within=PATIENTS["stage"])
    points = curve.points
    area = np.trapezoid(points["sensitivity"], 1 - points["specificity"])
    assert area == pytest.approx(curve.auc.value)


def test_follow_up_that_is_cut_at_the_time_gives_the_same_curve():
    cut = netpen.survival(PATIENTS["time"].clip(upper=6), PATIENTS.eval("event == 1 and time <= 6"))
    ours, whole = (metrics.roc_curve(y, RISK, 6).auc for y in (cut, outcome()))
    assert_allclose([ours.value, *ours.influence], [whole.value, *whole.influence], atol=1e-12)


def test_two_classes_agree_with_proc():
    curve, expected = metrics.roc_curve(PATIENTS["response"], RISK), R["roc"]
    for name in ("sensitivity", "specificity"):
        assert_allclose(curve.points[name], expected[name], atol=1e-12)
    assert curve.auc.value == pytest.approx(expected["auc"])
    # DeLong divides by one less than each class's size.
    assert curve.auc.standard_error == pytest.approx(expected["error"], rel=0.01)
    assert_allclose(metrics.cutoff_accuracy(PATIENTS["response"], RISK > 0.4), R["cutoff"])


def test_sensitivity_by_a_time_is_a_point_of_the_curve():
    y = outcome(competing=True)
    point = metrics.roc_curve(y, RISK, 6).points.iloc[40]
    table = metrics.cutoff_accuracy(y, point["threshold"] <= RISK, 6)
    assert_allclose(table["value"].iloc[:2], point[["sensitivity", "specificity"]])


def test_net_benefit_agrees_with_r():
    y = outcome("tied", competing=True)
    curve = metrics.decision_curve(y, RISK, TIMES[1], thresholds=[0.1, 0.3, 0.5, 0, 0.999])
    assert_allclose(curve["net_benefit"], [*R["net_benefit"], R["incidence"]["incidence"][1], 0])
    assert curve.loc[0, "treat_all"] == curve.loc[0, "net_benefit"]


@pytest.mark.parametrize("score", [metrics.roc_curve, metrics.decision_curve])
def test_a_time_goes_with_survival_only(score):
    for y, time, cause in [
        (outcome(), None, "Give a `time`"),
        (PATIENTS["response"], 5, "Give a `time`"),
        (PATIENTS["arm"], None, "True or 1"),
    ]:
        with pytest.raises(InputError, match=cause):
            score(y, RISK, time)


@pytest.mark.parametrize("case", R["meta"], ids=lambda case: f"{len(case['values'])} cohorts")
def test_random_effects_agree_with_metafor(case):
    fit = metrics.random_effects(case["values"], case["errors"])
    summary = [fit.value, fit.standard_error, fit.tau_squared, fit.i_squared, fit.q, fit.q_p_value]
    assert_allclose([*summary, fit.p_value], case["summary"], rtol=1e-7, atol=1e-10)
    assert_allclose([*fit.interval(), *fit.prediction_interval()], case["intervals"])
    assert_allclose(fit.weights, case["weights"])
