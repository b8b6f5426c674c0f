"""The report on a fitted model. It shows no performance but that of `evaluate`."""

import os

import pandas as pd

from netpen.analysis import Evaluation, Smoothness, Stability, subnetworks
from netpen.analysis.wording import counted
from netpen.models.base import Fitted, fitted_model
from netpen.models.bayesian_fit import BayesianFit
from netpen.models.fitted import FittedModel
from netpen.report.flow import Account
from netpen.report.sections import (
    associations,
    cohorts,
    data,
    equation,
    gene_table,
    network,
    pathways,
    performance,
    posterior,
    predictions,
    selection,
)
from netpen.report.sections import signature as signature_section
from netpen.report.sections import stability as stability_section
from netpen.report.subject import new_page


def write_report(
    path: str | os.PathLike[str],
    model: Fitted,
    *,
    evaluation: Evaluation | None = None,
    stability: Stability | None = None,
    smoothness: Smoothness | None = None,
    enrichment: pd.DataFrame | None = None,
    diagnostics: pd.DataFrame | None = None,
    signature: Fitted | None = None,
    account: Account | None = None,
    title: str | None = None,
    folder: str | os.PathLike[str] | None = None,
) -> None:
    """Write a fitted model, and whichever results are given, as one HTML file.

    Parameters
    ----------
    path : path
    model : estimator or FittedModel
    evaluation, stability, smoothness, enrichment, diagnostics, signature : optional
        Results of `netpen.analysis`, as `gather_evidence` gives them.
    account : dict, optional
        A `Cohort`'s, for the patient flow, the gene matching and the methods.
    title : str, optional
        By default the study's file or folder, and the outcome.
    folder : path, optional
        Where to write figures/ and tables/ too. The page holds the same files as downloads.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> netpen.report.write_report("report.html", netpen.NetworkCox(alpha=9).fit(data.X, data.y))
    """
    fitted, account = fitted_model(model), account or {}
    found = subnetworks(fitted, stability)
    page = new_page("netpen report", fitted, account, title, _counts(fitted, account))
    page.methods.add_cohort(account, "The cohort")
    page.methods.add_model(fitted, model, account)

    performance.add_evaluation(page, evaluation)
    if signature is not None:
        signature_section.add(page, fitted, fitted_model(signature), evaluation)
    pooled = evaluation.first_repeat()[0].get("cohort") if evaluation else None
    data.add(page, account, evaluation.clinical if evaluation else None, pooled)
    if evaluation is not None:
        performance.add_scores(page, evaluation)
        cohorts.add_left_out(page, evaluation)
        if evaluation.mixes_time_units:
            page.cautions.append(cohorts.MIXED_UNITS)
        else:
            predictions.add(page, evaluation.clinical, evaluation.calibration, evaluation.time_unit)
        associations.add(page, evaluation.clinical, fitted, evaluation.calibration)
    page.methods.end_paragraph()
    if isinstance(fitted.method, BayesianFit):
        posterior.add(page, fitted, fitted.method, found)
    else:
        selection.add(page, fitted, found, diagnostics)
    stability_section.add(page, stability, evaluation)
    network.add(page, fitted, found, smoothness)
    if enrichment is not None and len(found.genes):
        pathways.add(page, enrichment)
    gene_table.add(page, fitted, found, account)
    equation.add(page, fitted, evaluation.horizon if evaluation else None)
    page.write(path, folder)


def _counts(model: FittedModel, account: Account) -> list[str]:
    return [
        *data.counts(account),
        counted(int(model.features.penalized.sum()), "gene"),
        *([] if model.network is None else [counted(model.network.n_edges, "network edge")]),
        *([f"{len(model.selected):,} selected"] if len(model.selected) else []),
    ]
