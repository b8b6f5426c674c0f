"""The report on a fitted model. It shows no performance but that of `evaluate`."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from netpen import plots
from netpen.analysis import Evaluation, Smoothness, Stability, Subnetworks, subnetworks
from netpen.analysis.wording import counted
from netpen.errors import list_some
from netpen.models.base import Fitted, fitted_model
from netpen.models.fitted import FittedModel
from netpen.report.flow import Account
from netpen.report.methods import Methods
from netpen.report.page import Finding, svg, write_page
from netpen.report.subject import shared_content

_EFFECTS_DRAWN = 20


def write_report(
    path: str | os.PathLike[str],
    model: Fitted,
    *,
    evaluation: Evaluation | None = None,
    stability: Stability | None = None,
    smoothness: Smoothness | None = None,
    enrichment: pd.DataFrame | None = None,
    diagnostics: pd.DataFrame | None = None,
    account: Account | None = None,
) -> None:
    """Write a fitted model, and whichever results of `netpen.analysis` are given, as one HTML file.

    `account` is a `Cohort`'s, and gives the patient flow and the gene matching.
    """
    ties, model = getattr(model, "ties", None), fitted_model(model)
    found, methods, figures = subnetworks(model, stability), Methods(), {}
    methods.add_model(model, ties)
    if found.genes.empty:
        enrichment = diagnostics = None
    if len(found.genes):
        height = 0.9 + 0.19 * min(len(found.genes), _EFFECTS_DRAWN)
        figures["effects"] = svg(plots.coefficients, model, most=_EFFECTS_DRAWN, size=(4.7, height))
    if len(found.table):
        figures["subnetworks"] = svg(plots.subnetworks, model)
    if getattr(model.method, "tuning", None):
        figures["tuning"] = svg(plots.cv_curve, model)
    if evaluation is not None:
        methods.add_evaluation(evaluation)
        figures |= _performance_figures(evaluation, model.time_unit)
    if stability is not None:
        methods.add_stability(stability)
        figures["stability"] = svg(plots.stability, stability)
    if smoothness is not None:
        methods.add_smoothness(smoothness)
        figures["smoothness"] = svg(plots.smoothness, smoothness, size=(4.7, 2.8))
    if diagnostics is not None:
        methods.add_diagnostics()
    if enrichment is not None:
        methods.add_enrichment()
    write_page(
        path,
        "fit.html",
        **shared_content(model, account),
        findings=[
            *_performance_findings(evaluation),
            _genes(model, found),
            _stability(stability, evaluation),
        ],
        explanation=model.method and model.method.explanation,
        found=found,
        covariates=model.summary().query("not penalized"),
        evaluation=evaluation,
        stability=stability,
        smoothness=smoothness,
        enrichment=enrichment,
        diagnostics=diagnostics,
        figures=figures,
        methods=methods,
    )


def _performance_figures(evaluation: Evaluation, time_unit: str | None) -> dict[str, Markup]:
    figures = {"performance": svg(plots.performance, evaluation, size=(4.7, 3.9))}
    if evaluation.calibration is not None:
        figures["calibration"] = svg(
            plots.calibration, evaluation.calibration, time_unit=time_unit, size=(4.7, 3.9)
        )
    if not evaluation.outcome.has_times:
        return figures
    table, outcome = evaluation.first_repeat()
    # A fold whose model has no genes puts its patients in neither group.
    scores = table["gene_score"].to_numpy()
    rows = np.flatnonzero(table["gene_score"].ne(0).groupby(table["fold"]).transform("any"))
    if len(rows):
        groups, weights = np.where(scores[rows] > 0, "high", "low"), outcome.weight[rows]
        options: dict[str, Any] = {
            "sample_weight": weights,
            "time_unit": time_unit,
            "size": (4.7, 3.9),
        }
        figures["survival"] = svg(plots.kaplan_meier, outcome.y[rows], groups, **options)
    return figures


def _performance_findings(evaluation: Evaluation | None) -> list[Finding]:
    question = "How well does it predict?"
    if evaluation is None:
        detail = (
            "This model was not evaluated, so nothing here says that it predicts, or that the "
            "genes or the network add anything. A model looks good on the patients it was fitted "
            "to even when the outcome is pure noise."
        )
        return [Finding(question, "Not evaluated", "open", detail, "--evaluate")]
    score = f"{evaluation.metric} {evaluation.estimates['model'].value:.2f}"
    findings = [
        Finding(question, score, "plain", evaluation.performance_finding),
        Finding.of("Do the genes add anything?", evaluation.genes_help, evaluation.genes_finding),
    ]
    if evaluation.uses_network:
        findings.append(
            Finding.of(
                "Did the network help?", evaluation.network_helps, evaluation.network_finding
            )
        )
    return findings


def _genes(model: FittedModel, found: Subnetworks) -> Finding:
    question, count = "Which genes are in the model?", len(found.genes)
    if not count:
        reason = (
            "In tuning, no model with genes did better than the one without. The data may hold no "
            "signal, or too little for this many samples."
        )
        return Finding(
            question,
            "None",
            "plain",
            reason
            if getattr(model.method, "tuning", None)
            else "The penalty is too strong to let any gene in.",
        )
    detail = f"Largest effects first: {list_some(found.genes['feature'])}."
    if model.network is not None:
        detail += " The model's penalty does not use the network." * (not model.uses_network)
        detail += f" {found.describe()}"
    return Finding(question, counted(count, "gene"), "plain", detail)


def _stability(stability: Stability | None, evaluation: Evaluation | None) -> Finding:
    question, varied = "Would other patients give the same genes?", ""
    if evaluation is not None:
        sizes = evaluation.fits.query("method == 'model'")["selected"]
        if sizes.min() < sizes.max():
            varied = f" The evaluation's folds selected {sizes.min():,} to {sizes.max():,} genes."
    if stability is None:
        detail = "Gene lists like this one often change with the sample, and even with the seed."
        return Finding(
            question,
            "Not checked",
            "open",
            detail + varied,
            "--stability",
        )
    count = len(stability.selected)
    tone = "yes" if count > max(stability.expected_false, 1) else "no"
    answer = counted(count, "stable gene") if count else "No stable gene"
    return Finding(question, answer, tone, stability.describe() + varied)
