"""A frozen model's performance in a new cohort."""

import pandas as pd

from netpen import plots
from netpen.analysis import Validation
from netpen.analysis.validation import refits
from netpen.analysis.wording import capitalized, counted, listed
from netpen.references import VENET
from netpen.report import cells
from netpen.report.page import Finding, Page
from netpen.report.sections.performance import genes_add, predicts
from netpen.report.sections.predictions import CALIBRATED, calibration_finding

_SCORES = {
    "model": "of the model",
    "genes": "of its genes alone",
    "covariates": "of its covariates alone",
    "gain": "gained over its covariates",
    "clinical": "of all covariates, cross-validated here",
    "combined": "of all covariates and the gene score, cross-validated here",
    "combined_gain": "gained over all covariates",
}


def add_findings(page: Page, result: Validation) -> None:
    value, is_adjusted = (
        result.estimates["model"].value,
        not {"covariates", "clinical"}.isdisjoint(result.estimates),
    )
    question = "Does it predict here?"
    page.findings += [
        predicts(question, result.beats_chance, result.metric, value, result.performance_finding),
        genes_add(is_adjusted, result.genes_help, result.genes_finding, result.gain_is_slight),
    ]
    if (signatures := result.random_signatures) is not None:
        question = "Are they better than random genes?"
        page.findings.append(Finding.of(question, signatures.are_beaten, signatures.describe()))
    if result.calibration is not None:
        page.findings.append(calibration_finding(result.calibration, result.time_unit))
    elif result.slope_finding:
        detail = f"{result.slope_finding} The cautions below say why their level is not assessed."
        page.findings.append(Finding(CALIBRATED, "No", "no", detail))
    else:
        page.findings.append(
            Finding(CALIBRATED, "Not assessed", "open", "The cautions below say why.")
        )
    if result.proportional_hazards_p <= 0.05 and (drift := result.proportional_hazards_finding):
        page.findings.append(Finding("Is the effect steady over time?", "No", "no", drift))
    page.cautions += result.notes


def add_scores(page: Page, result: Validation) -> None:
    scores = result.scores.rename(columns={"score": "value"})
    others = result.associations.filter(["high_risk", "calibration_slope"], axis=0)
    labels = {name: f"{result.metric} {words}" for name, words in _SCORES.items()} | {
        "high_risk": f"{capitalized(result.outcome.words.ratio or '')}, high against low risk",
        "calibration_slope": "Calibration slope (1 is right)",
    }
    table = pd.concat([scores, others.drop(columns="p_value")]).reset_index(names="measure")
    shown = {
        "Measure": table["measure"].map(labels),
        "Value (95% interval)": cells.intervals(table, "value", "z.3f"),
    }
    page.table("performance", table, pd.DataFrame(shown))
    if (signatures := result.random_signatures) is not None:
        page.figure("random_signatures", plots.random_signatures, signatures, height=2.4)
    page.section("external", "Performance in this cohort", "Performance", signatures=signatures)

    changes = {
        "the genes were rescaled to the training cohort's means and spreads": result.is_rescaled,
        f"genes with {1 - result.coverage:.0%} of the coefficient weight were not measured and "
        "added nothing to the score": result.coverage < 1,
        "the model's covariates were left out": result.lacks_covariates,
    }
    made = [change for change, is_made in changes.items() if is_made]
    samples = counted(result.subjects, "training sample" if result.is_training else "new sample")
    page.methods.say(
        f"The model's coefficients were applied to {samples} without refitting"
        + (f", but {listed(made)}." if made else "."),
        f"The {result.metric} has an infinitesimal-jackknife interval.",
    )
    if "clinical" in result.estimates:
        page.methods.say(
            "The genes' gain was that from adding the gene score to an unpenalized model of the "
            f"covariates, by {refits.FOLDS}-fold cross-validation in this cohort, repeated "
            f"{refits.REPEATS} times."
        )
    if signatures is not None:
        page.methods.say(
            "The gene score was compared with the first principal components of "
            f"{len(signatures.scores):,} random sets of {signatures.size:,} genes "
            f"{page.methods.cite(VENET)}."
        )
    if result.seed is not None and (signatures is not None or "clinical" in result.estimates):
        page.methods.say(f"The random seed was {result.seed}.")
