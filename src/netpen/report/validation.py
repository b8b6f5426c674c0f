"""The report on a frozen model in a new cohort."""

import os
from collections.abc import Mapping

from netpen.analysis import AcrossCohorts, Validation, subnetworks
from netpen.analysis.validation.result import IN_SAMPLE
from netpen.analysis.wording import counted
from netpen.models.base import Fitted, fitted_model
from netpen.report.flow import Account
from netpen.report.page import Finding
from netpen.report.sections import (
    associations,
    cohorts,
    data,
    equation,
    external,
    gene_table,
    predictions,
)
from netpen.report.subject import new_page


def write_validation_report(
    path: str | os.PathLike[str],
    model: Fitted,
    validation: Validation,
    *,
    account: Account | None = None,
    title: str | None = None,
    folder: str | os.PathLike[str] | None = None,
) -> None:
    """Write the result of `validate` as one HTML file.

    Parameters
    ----------
    path, model, title, folder
        As for `write_report`.
    validation : Validation
    account : dict, optional
        The new cohort's.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> model, new = netpen.NetworkCox(alpha=9).fit(data.X, data.y), data.draw(50)
    >>> result = netpen.validate(model, new.X, new.y)
    >>> netpen.report.write_validation_report("report.html", model, result)
    """
    fitted, account, outcome = fitted_model(model), account or {}, validation.outcome
    counts = [
        counted(validation.subjects, "sample"),
        *([counted(outcome.y["event"].sum(), "event")] if outcome.has_times else []),
        f"{counted(len(fitted.used_genes), 'gene')} in the model",
        f"{validation.coverage:.0%} of their weight measured",
    ]
    page = new_page("netpen validation in a new cohort", fitted, account, title, counts)
    page.methods.add_model(fitted, model, {})
    page.methods.add_cohort(account, "The new cohort")

    external.add_findings(page, validation)
    data.add(page, account, None if validation.is_training else validation.clinical)
    external.add_scores(page, validation)
    # In-sample curves and ratios look good for pure noise, and would end up in a paper.
    if not validation.is_training:
        predictions.add(page, validation.clinical, validation.calibration, validation.time_unit)
        drift = validation.proportional_hazards_finding
        associations.add(page, validation.clinical, fitted, validation.calibration, drift)
    gene_table.add(page, fitted, subnetworks(fitted), {})
    equation.add(page, fitted, validation.calibration.horizon if validation.calibration else None)
    if validation.is_training:
        void = [
            each._replace(answer="In sample: no evidence", tone="open") for each in page.findings
        ]
        page.findings = [Finding("Is this a new cohort?", "No", "no", IN_SAMPLE), *void]
    page.write(path, folder)


def write_validations_report(
    path: str | os.PathLike[str],
    model: Fitted,
    combined: AcrossCohorts,
    *,
    links: Mapping[str, str] | None = None,
    title: str | None = None,
    folder: str | os.PathLike[str] | None = None,
) -> None:
    """Write a model's validations in several cohorts as one HTML file, with forest plots.

    Parameters
    ----------
    path, model, title, folder
        As for `write_report`.
    combined : AcrossCohorts
        From `netpen.analysis.combine_validations`.
    links : dict, optional
        The address of each cohort's own report.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> model, new = netpen.NetworkCox().fit(data.X, data.y), data.draw(50)
    >>> combined = netpen.analysis.combine_validations({"A": netpen.validate(model, new.X, new.y)})
    >>> netpen.report.write_validations_report("report.html", model, combined)
    """
    fitted, results = fitted_model(model), combined.results.values()
    counts = [
        counted(len(results), "cohort"),
        counted(sum(result.samples for result in results), "sample"),
        f"{counted(len(fitted.used_genes), 'gene')} in the model",
    ]
    page = new_page("netpen validation in several cohorts", fitted, {}, title, counts)
    page.methods.add_model(fitted, model, {})
    page.methods.say(
        f"The model's coefficients were applied to each of {counts[0]} without refitting. Each "
        "cohort's own report says whether its genes were rescaled or filled in."
    )
    cohorts.add_validations(page, combined, links or {})
    gene_table.add(page, fitted, subnetworks(fitted), {})
    equation.add(page, fitted, None)
    page.write(path, folder)
