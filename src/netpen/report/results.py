"""The files that describe a fit or a validation, and the files of a simulated study."""

import json
import platform
import re
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

import netpen
from netpen.cohorts.cohort import Cohort
from netpen.cohorts.new_cohort import NewCohort
from netpen.io.source import FilePath
from netpen.report.output import checksum, write_table
from netpen.version import __version__

if TYPE_CHECKING:
    from netpen.analysis import Evidence, Subnetworks, Validation
    from netpen.models.base import NetworkEstimator
    from netpen.models.fitted import FittedModel

_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "pandas", "pyarrow")


def write_fit(
    folder: Path,
    estimator: NetworkEstimator,
    cohort: Cohort,
    evidence: Evidence,
    options: dict[str, Any],
) -> None:
    """Write all the results of `netpen fit` but the report."""
    model = estimator.model_
    found = netpen.analysis.subnetworks(model, evidence.stability)
    tables = {
        "coefficients.tsv": coefficient_table(model, cohort, found),
        "subnetworks.tsv": found.table,
        "enrichment.tsv": evidence.enrichment,
        "stability.tsv": evidence.stability and evidence.stability.table(),
        "out_of_fold.tsv": evidence.evaluation and evidence.evaluation.predictions,
    }
    if evidence.signature is not None:
        panel = evidence.signature.model_
        links = netpen.analysis.subnetworks(panel)
        tables["signature.tsv"] = coefficient_table(panel, cohort, links)
        netpen.save(evidence.signature, folder / "signature.json")
    for name, table in tables.items():
        if table is not None:
            write_table(table, Path(folder, name))
    found.write_graphml(folder / "subnetwork.graphml")
    netpen.save(estimator, folder / "model.json")
    write_json(summarize_fit(model, cohort, evidence, options), folder / "summary.json")


def coefficient_table(model: FittedModel, cohort: Cohort, found: Subnetworks) -> pd.DataFrame:
    """The model's summary, with each gene's subnetwork, stability and gene sets."""
    table = model.summary()
    more = found.genes.set_index("feature").filter(["subnetwork", "is_hub", "stability"])
    table = table.join(more.astype({"subnetwork": "Int64", "is_hub": "boolean"}), on="feature")
    if cohort.gene_sets is not None:
        sets_of: dict[str, list[str]] = {feature: [] for feature in table["feature"]}
        for name, members in cohort.gene_sets.items():
            for gene in sets_of.keys() & members:
                sets_of[gene].append(name)
        table["gene_sets"] = [sets_of[feature] for feature in table["feature"]]
    return table


def summarize_fit(
    model: FittedModel, cohort: Cohort, evidence: Evidence, options: dict[str, Any]
) -> dict[str, Any]:
    """What summary.json holds: the counts, the choice, the account, and what it takes to repeat."""
    method = model.method
    return {
        "family": cohort.family,
        **cohort.counts,
        "selected": len(model.selected),
        **dict.fromkeys(("kkt", "penalty", "alpha", "relax")),
        **(method.to_summary() if method else {}),
        "intercept": model.intercept if model.family.has_intercept else None,
        "choice": method and method.explanation,
        **evidence.to_dict(),
        "account": cohort.account,
        **_provenance(options, cohort.files),
    }


def write_validations(
    folder: Path,
    model: NetworkEstimator,
    cohorts: Mapping[str, NewCohort],
    results: Mapping[str, Validation],
    provenance: tuple[dict[str, Any], Iterable[FilePath]],
    title: str | None,
) -> list[str]:
    """Write the results of `netpen validate`, given its options and files. Returns the findings."""
    if len(results) == 1:
        (cohort,), (result,) = cohorts.values(), results.values()
        summary, predictions, findings = (
            _summarize(result, cohort),
            result.predictions,
            result.findings,
        )
        netpen.report.write_validation_report(
            folder / "report.html",
            model,
            result,
            account=cohort.account,
            title=title,
            folder=folder,
        )
    else:
        combined, links = netpen.analysis.combine_validations(results), {}
        (folder / "cohorts").mkdir()
        for number, (name, result) in enumerate(results.items(), start=1):
            links[name] = f"cohorts/{number}-{re.sub('[^A-Za-z0-9]+', '_', name)[:60]}.report.html"
            netpen.report.write_validation_report(
                folder / links[name], model, result, account=cohorts[name].account, title=name
            )
        netpen.report.write_validations_report(
            folder / "report.html", model, combined, links=links, title=title, folder=folder
        )
        each = {name: _summarize(result, cohorts[name]) for name, result in results.items()}
        summary = {"family": model.family, **combined.to_dict(), "cohorts": each}
        tables = {name: result.predictions for name, result in results.items()}
        predictions = pd.concat(tables, names=["cohort"]).reset_index(level=0)
        findings = combined.findings
    write_table(predictions, folder / "predictions.tsv")
    write_json(summary | _provenance(*provenance), folder / "summary.json")
    return findings


def _summarize(result: Validation, cohort: NewCohort) -> dict[str, Any]:
    events = {"events": cohort.account["outcome"]["events"]} if result.outcome.has_times else {}
    return {
        "family": result.family,
        "samples": cohort.X.index.nunique(),
        **events,
        **result.to_dict(),
        "account": cohort.account,
    }


def _provenance(options: dict[str, Any], files: Iterable[FilePath]) -> dict[str, Any]:
    return {
        "options": options,
        "inputs": [{"path": str(path), "sha256": checksum(path)} for path in files],
        "versions": {"netpen": __version__, "python": platform.python_version()}
        | {library: version(library) for library in _LIBRARIES},
    }


def write_json(content: dict[str, Any], path: Path) -> None:
    path.write_text(json.dumps(content, indent=2, allow_nan=False, default=str) + "\n", "utf-8")
