"""Results in several cohorts: those left out of a pool in turn, or new ones."""

from collections.abc import Mapping

import pandas as pd

from netpen import plots
from netpen.analysis import Evaluation
from netpen.analysis.across_cohorts import ADJUSTED, EFFECT, SCORE, SUMMARY, AcrossCohorts
from netpen.analysis.wording import capitalized
from netpen.report import cells
from netpen.report.page import Finding, Page
from netpen.report.sections.performance import predicts

MIXED_UNITS = (
    "The cohorts' follow-up differs so much that their times may be in different units, so no "
    "curves or risks over time are shown. State each cohort's unit of time to get them."
)


def add_left_out(page: Page, evaluation: Evaluation) -> None:
    if (result := evaluation.cohorts_left_out) is None:
        return
    detail = evaluation.cohorts_finding
    page.findings.append(_predicts("Does it carry over to another cohort?", result, detail))
    page.methods.say("Each cohort was also scored by a model tuned and fitted on the others alone.")
    _add(page, result, "Each cohort left out in turn", {})


def add_validations(page: Page, result: AcrossCohorts, links: Mapping[str, str]) -> None:
    """`links` gives the address of each cohort's own report."""
    effect = result.summaries.get(ADJUSTED if ADJUSTED in result.estimates else EFFECT)
    is_shown, beyond = bool(effect and effect.interval()[0] > 0), ADJUSTED in result.estimates
    asked = f"Does the gene score go with the outcome{', beyond the covariates' * beyond}?"
    question, detail = "Do the cohorts agree?", result.heterogeneity_finding
    page.findings += [
        _predicts("Does it predict in these cohorts?", result, result.performance_finding),
        Finding.of(asked, is_shown, result.effect_finding),
        Finding(question, "No", "no", detail)
        if result.differs
        else Finding(question, "No clear difference", "plain", detail),
    ]
    page.cautions += result.notes
    _add(page, result, "Performance in each cohort", links)


def _predicts(question: str, result: AcrossCohorts, detail: str) -> Finding:
    value = result.summaries[SCORE].value if SCORE in result.summaries else float("nan")
    return predicts(question, result.beats_chance, result.family.words.metric, value, detail)


def _add(page: Page, result: AcrossCohorts, title: str, links: Mapping[str, str]) -> None:
    words = result.family.words
    effect = capitalized(words.ratio or words.effect)
    labels = {SCORE: words.metric, EFFECT: f"{effect} per SD", ADJUSTED: "The same, adjusted"}
    tables = {measure: result.table(measure) for measure in result.summaries}
    if SCORE not in tables:
        return
    for measure, name in ((SCORE, "cohort_scores"), (EFFECT, "cohort_effects")):
        if measure in tables:
            page.figure(
                name,
                plots.forest,
                tables[measure][["cohort", "estimate", "low", "high"]],
                height=0.7 + 0.25 * len(tables[measure]),
                wide=True,
                xlabel=labels[measure] + " of the gene score" * (measure == EFFECT),
                ratios=measure == EFFECT and bool(words.ratio),
                null=result.family.chance if measure == SCORE else None,
                summaries=[SUMMARY],
            )
    first = tables[SCORE]
    shown = {
        "Cohort": [*first["cohort"], "I²"],
        "Samples": [*cells.numbers(first["samples"], ",.0f"), ""],
    }
    for measure, table in tables.items():
        intervals = cells.intervals(table, "estimate", ".3f" if measure == SCORE else "#.3g")
        shown[f"{labels[measure]} (95% interval)"] = [
            *intervals,
            f"{result.summaries[measure].i_squared:.0%}",
        ]
    long = pd.concat(tables, names=["measure"]).reset_index(level=0)
    page.table("cohorts", long, pd.DataFrame(shown))
    page.section("cohorts", title, "Cohorts", links=links, result=result, effect=effect)
    page.methods.say(
        f"The cohorts' values of the {words.metric}, and of the gene score's "
        f"{'log ' * bool(words.ratio)}{effect.lower()} per standard deviation within the cohort, "
        "were summarized by a random-effects model, fitted by restricted maximum likelihood"
        + (
            ", whose variance was doubled since the models share patients."
            if result.allowance > 1
            else "."
        )
    )
