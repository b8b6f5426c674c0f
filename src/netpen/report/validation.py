"""The report on a frozen model in a new cohort."""

from __future__ import annotations

import os

from netpen import plots
from netpen.analysis import Validation, subnetworks
from netpen.analysis.validation.result import IN_SAMPLE
from netpen.models.base import Fitted, fitted_model
from netpen.report.flow import Account
from netpen.report.methods import Methods
from netpen.report.page import Finding, number, svg, write_page
from netpen.report.subject import shared_content


def write_validation_report(
    path: str | os.PathLike[str],
    model: Fitted,
    validation: Validation,
    *,
    account: Account | None = None,
) -> None:
    """Write the result of `validate` as one HTML file. `account` is the new cohort's."""
    methods, figures, unit = Methods(), {}, validation.time_unit
    ties, model = getattr(model, "ties", None), fitted_model(model)
    methods.add_model(model, ties)
    methods.add_validation(validation)
    if validation.outcome.has_times:
        outcome, groups = validation.outcome, validation.predictions["risk_group"].to_numpy()
        figures["survival"] = svg(
            plots.kaplan_meier,
            outcome.y,
            groups,
            sample_weight=outcome.weight,
            time_unit=unit,
            size=(4.7, 3.9),
        )
    if validation.calibration is not None:
        figures["calibration"] = svg(
            plots.calibration, validation.calibration, time_unit=unit, size=(4.7, 3.9)
        )
    if validation.random_signatures is not None:
        figures["random"] = svg(
            plots.random_signatures, validation.random_signatures, size=(4.7, 3.9)
        )
    write_page(
        path,
        "validation.html",
        **shared_content(model, account),
        findings=_findings(validation, unit),
        validation=validation,
        found=subnetworks(model),
        covariates=model.summary().query("not penalized"),
        figures=figures,
        methods=methods,
    )


def _findings(validation: Validation, time_unit: str | None) -> list[Finding]:
    score = f"{validation.metric} {number(validation.estimates['model'].value, '.2f')}"
    tone = "yes" if validation.beats_chance else "no"
    findings = [
        Finding("How well does it predict here?", score, tone, validation.performance_finding),
        Finding.of("Do the genes add anything?", validation.genes_help, validation.genes_finding),
    ]
    if (signatures := validation.random_signatures) is not None:
        findings.append(
            Finding.of(
                "Are they better than random genes?",
                signatures.are_beaten,
                signatures.describe(),
            )
        )
    question, calibration = "Are its predictions at the right level?", validation.calibration
    if calibration is None:
        findings.append(Finding(question, "Not assessed", "open", "The cautions below say why."))
    else:
        answer, tone = ("No", "no") if calibration.is_off else ("On average, yes", "yes")
        findings.append(Finding(question, answer, tone, calibration.describe(time_unit)))
    if drift := validation.proportional_hazards_finding:
        answer, tone = (
            ("No", "no")
            if validation.proportional_hazards_p <= 0.05
            else ("No sign of change", "plain")
        )
        findings.append(Finding("Is the effect steady over time?", answer, tone, drift))
    if not validation.is_training:
        return findings
    void = [finding._replace(answer="In sample: no evidence", tone="open") for finding in findings]
    return [Finding("Is this a new cohort?", "No", "no", IN_SAMPLE), *void]
