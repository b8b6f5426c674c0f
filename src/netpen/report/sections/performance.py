"""The nested evaluation: whether the method predicts, beside simpler ones."""

import pandas as pd

from netpen import plots
from netpen.analysis import Evaluation
from netpen.analysis.wording import listed
from netpen.report import cells
from netpen.report.page import Finding, Page
from netpen.report.sections.predictions import calibration_finding

_BASELINE_WORDS = {
    "covariates": "the model without genes",
    "lasso": "the lasso",
    "enet": "the elastic net",
    "ridge": "ridge regression",
    "rewired": "the same method on a degree-preserving rewiring of the network",
}
_NOT_EVALUATED = (
    "This model was not evaluated, so nothing here says that it predicts, or that the genes or the "
    "network add anything. A model looks good on the patients it was fitted to even when the "
    "outcome is pure noise."
)


def predicts(question: str, is_shown: bool, metric: str, value: float, detail: str) -> Finding:
    finding = Finding.of(question, is_shown, detail)
    return finding._replace(answer=f"{finding.answer}: {metric} {cells.number(value, '.2f')}")


def genes_add(has_covariates: bool, is_shown: bool, detail: str, is_refuted: bool) -> Finding:
    question = "Do the genes add to clinical covariates?"
    if not has_covariates:
        return Finding(question, "Not tested", "open", detail, "--covariates")
    return Finding.of(question, is_shown, detail, is_refuted)


def add_evaluation(page: Page, result: Evaluation | None) -> None:
    """The findings."""
    question = "Does it predict?"
    if result is None:
        page.findings.append(
            Finding(question, "Not evaluated", "open", _NOT_EVALUATED, "--evaluate")
        )
        return
    value = result.estimates["model"].value
    page.findings += [
        predicts(question, result.beats_chance, result.metric, value, result.performance_finding),
        genes_add(
            result.has_covariates,
            result.genes_help,
            result.genes_finding,
            result.genes_harm or result.gain_is_slight,
        ),
    ]
    if result.uses_network:
        page.findings.append(
            Finding.of(
                "Did the network help?",
                result.network_helps,
                result.network_finding,
                result.network_fails,
            )
        )
    if (calibration := result.calibration) and (calibration.is_off or calibration.slope_is_off):
        page.findings.append(calibration_finding(calibration, result.time_unit))


def add_scores(page: Page, result: Evaluation) -> None:
    table = result.scores.join(
        result.differences.add_prefix("gain_").rename(columns={"gain_gain": "gain"})
    )
    shown = {
        "Method": [result.labels[method] for method in table.index],
        f"{result.metric} (95% interval)": cells.intervals(table, "score", ".3f"),
        "This method's gain (95% interval)": cells.intervals(table, "gain", "+z.3f", "gain_"),
        "Genes, median": cells.numbers(table["genes"], ",.0f"),
    }
    page.table("performance", table.reset_index(), pd.DataFrame(shown))
    page.figure("performance", plots.performance, result, height=0.6 + 0.36 * len(table))
    repeats = int(result.predictions["repeat"].max())
    page.section("performance", "Performance on held-out patients", "Performance", repeats=repeats)
    baselines = [words for name, words in _BASELINE_WORDS.items() if name in result.estimates]
    page.methods.say(
        f"The {result.metric} was estimated by nested cross-validation over "
        f"{result.predictions['fold'].max()} outer folds"
        + f", repeated {repeats} times" * (repeats > 1)
        + (f" (random seed {result.seed})" if result.seed is not None else "")
        + f", with all tuning inside each fold, and compared on the same folds with "
        f"{listed(baselines)}. Its interval comes from the infinitesimal jackknife.",
        "All further analyses used the held-out predictions"
        + " of the first repeat" * (repeats > 1)
        + ". Since the folds share training patients, variances were doubled for every C-index or "
        "AUC, and for the score's main effect, slope and group tests.",
    )
