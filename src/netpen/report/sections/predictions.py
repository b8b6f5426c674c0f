"""Held-out predictions against outcomes: risk groups, calibration, ROC and decision curves."""

import numpy as np
import pandas as pd

from netpen import plots
from netpen.analysis import Calibration, ClinicalEvidence
from netpen.analysis.clinical.accuracy import COVARIATES, MODEL, Accuracy
from netpen.analysis.wording import capitalized, listed, p_text, time_text
from netpen.metrics.inputs import competing_events
from netpen.references import BLANCHE, GRAY, VICKERS, WOLBERS
from netpen.report import cells
from netpen.report.page import Finding, Page

CALIBRATED = "Are its predictions well calibrated?"
_NAMES = {MODEL: "Model", COVARIATES: "Covariates alone"}
_TESTS = {"log-rank": "Log-rank, of the hazard", "Gray's": "Gray's, of the cumulative incidence"}
_MEASURES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "positive_predictive_value": "Positive predictive value",
    "negative_predictive_value": "Negative predictive value",
}


def calibration_finding(result: Calibration, time_unit: str | None) -> Finding:
    answer, tone = "No sign of a fault", "yes"
    if result.is_off:
        side = "high" if result.overall["predicted"] > result.overall["observed"] else "low"
        answer, tone = f"No: too {side}", "no"
    elif result.slope_is_off:
        answer, tone = f"No: slope {cells.number(result.slope.value, '.2f')}", "no"
    return Finding(CALIBRATED, answer, tone, result.describe(time_unit))


def add(
    page: Page, clinical: ClinicalEvidence, calibration: Calibration | None, time_unit: str | None
) -> None:
    outcome, accuracy = clinical.associations.outcome, clinical.accuracy
    competes = outcome.has_times and bool(competing_events(outcome.y).any())
    has_curves = outcome.has_times and clinical.groups.notna().any()
    if has_curves:
        _add_curves(page, clinical, competes, time_unit)
    if calibration is not None:
        _add_calibration(page, calibration, competes, time_unit)
    if accuracy is not None and (MODEL, accuracy.horizon) in accuracy.roc_curves:
        _add_roc(page, accuracy, competes)
        _add_cutoffs(page, clinical, accuracy)
        if accuracy.probabilities:
            _add_decisions(page, accuracy)
    if has_curves or calibration is not None or accuracy is not None:
        horizon = accuracy and accuracy.horizon
        page.section(
            "predictions",
            "Predictions against outcomes",
            "Predictions",
            groups=clinical.groups,
            calibration=calibration,
            time_unit=time_unit,
            by=f" by {time_text(horizon, time_unit)}" if horizon else "",
            competes=competes,
            in_folds=clinical.associations.allowance > 1,
        )


def _add_curves(
    page: Page, clinical: ClinicalEvidence, competes: bool, time_unit: str | None
) -> None:
    outcome, tests = clinical.associations.outcome, clinical.group_tests
    rows, note = np.flatnonzero(clinical.groups.notna()), None
    if tests is not None and len(tests):
        note = f"{capitalized(tests.index[-1])} test, {p_text(tests['p_value'].iloc[-1])}"
        shown = {
            "Test": [_TESTS[name] for name in tests.index],
            "Chi-squared": cells.numbers(tests["statistic"], ".2f"),
            "p": cells.p_values(tests["p_value"]),
        }
        page.table("group_tests", tests.reset_index(), pd.DataFrame(shown))
    page.figure(
        "cumulative_incidence" if competes else "kaplan_meier",
        plots.cumulative_incidence if competes else plots.kaplan_meier,
        outcome.y[rows],
        clinical.groups.to_numpy()[rows],
        sample_weight=outcome.weight[rows],
        time_unit=time_unit,
        note=note,
        height=3.2,
    )
    curves = "Aalen-Johansen" if competes else "Kaplan-Meier"
    names = [
        f"Gray's test {page.methods.cite(GRAY)}" if name == "Gray's" else f"the {name} test"
        for name in (() if tests is None else tests.index)
    ]
    page.methods.say(
        f"Patients were split into low and high {clinical.groups.name} at a cut-off fixed in "
        f"training, and the groups' {curves} curves were "
        + (f"compared by {listed(names)}." if names else "drawn.")
    )


def _add_calibration(
    page: Page, calibration: Calibration, competes: bool, time_unit: str | None
) -> None:
    page.figure("calibration", plots.calibration, calibration, time_unit=time_unit, height=3.2)
    page.table("calibration", calibration.groups)
    observed = "the observed one"
    if calibration.horizon is not None:
        observed = f"the {'Aalen-Johansen' if competes else 'Kaplan-Meier'} estimate"
    page.methods.say(
        f"For calibration, the predicted {calibration.quantity(time_unit)} was set against "
        f"{observed}, overall and in {len(calibration.groups)} groups."
    )


def _add_roc(page: Page, accuracy: Accuracy, competes: bool) -> None:
    def named(method: str, time: float | None) -> str:
        at = "" if time is None else f", {time_text(time, accuracy.time_unit)}"
        return _NAMES[method].removesuffix(" alone" * bool(at)) + at

    horizon, curves = accuracy.horizon, accuracy.roc_curves
    nearest = sorted(accuracy.times, key=lambda time: abs(np.log((time or 1) / (horizon or 1))))
    wanted = [(MODEL, horizon), (COVARIATES, horizon), *((MODEL, time) for time in nearest[1:3])]
    drawn = {named(*key): curves[key] for key in wanted if key in curves}
    page.figure("roc", plots.roc, drawn, height=3.2 + 0.13 * len(drawn))
    points = pd.concat({name: curve.points for name, curve in drawn.items()}, names=["curve", ""])
    page.table("roc", points.reset_index("curve"))

    table = accuracy.discrimination
    at = [f" by {time_text(time, accuracy.time_unit)}" for time in table.get("time", [])]
    shown = {"Measure": table["measure"] + (at or "")}
    for name, heading in (_NAMES | {"gain": "Gain"}).items():
        if name in table:
            style = "+z.3f" if name == "gain" else ".3f"
            shown[heading] = cells.intervals(table, name, style, f"{name}_")
    page.table("auc", table, pd.DataFrame(shown))
    if horizon is not None:
        page.methods.say(
            "Time-dependent ROC curves set the patients with the event by then against all others, "
            "weighted by the inverse chance of being under observation "
            f"{page.methods.cite(BLANCHE)}."
        )
    if competes:
        source = page.methods.cite(WOLBERS)
        page.methods.say(f"The cumulative incidence was also scored by Wolbers' C-index {source}.")


def _add_cutoffs(page: Page, clinical: ClinicalEvidence, accuracy: Accuracy) -> None:
    groups = clinical.groups
    rules = {f"high {groups.name}": (groups == "high").to_numpy()} if groups.notna().all() else {}
    table = accuracy.cutoffs(rules)
    if len(table):
        shown = {
            "Called positive": table["rule"].map(capitalized),
            "Patients": cells.numbers(table["called"], ".0%"),
        }
        for name, heading in _MEASURES.items():
            shown[heading] = cells.intervals(table, name, ".0%", f"{name}_")
        page.table("cutoffs", table, pd.DataFrame(shown))
        page.methods.say("Sensitivity and specificity, at fixed cut-offs, have Wilson's intervals.")


def _add_decisions(page: Page, accuracy: Accuracy) -> None:
    curves = accuracy.decision_curves
    named = {_NAMES[method]: curve for method, curve in curves.items()}
    page.figure("decision_curve", plots.decision_curve, named, height=3.2)
    table = pd.DataFrame({method: curve["net_benefit"] for method, curve in curves.items()})
    page.table("decision_curve", table.join(next(iter(curves.values()))["treat_all"]).reset_index())
    source = page.methods.cite(VICKERS)
    page.methods.say(f"Decision curves {source} gave the net benefit of acting on the predictions.")
