"""Which genes the model holds, and how it was chosen."""

import pandas as pd

from netpen import plots
from netpen.analysis import Subnetworks
from netpen.analysis.wording import counted
from netpen.errors import list_some
from netpen.models.fitted import FittedModel
from netpen.references import SUN
from netpen.report import cells
from netpen.report.page import Finding, Page

_EFFECTS_DRAWN = 20


def add(
    page: Page, model: FittedModel, found: Subnetworks, diagnostics: pd.DataFrame | None
) -> None:
    page.findings.append(_finding(model, found))
    if count := min(len(model.used_genes), _EFFECTS_DRAWN):
        page.figure(
            "gene_effects", plots.coefficients, model, most=count, height=0.8 + 0.14 * count
        )
    if tuning := getattr(model.method, "tuning", None):
        page.figure("tuning", plots.cv_curve, model, height=2.7 + 0.22 * len(tuning.labels))
    if diagnostics is not None and len(found.genes):
        table = diagnostics.reset_index(names="information")
        shown = {
            "Information matrix": table["information"],
            "Smallest eigenvalue": cells.numbers(table["min_eigenvalue"]),
            "Irrepresentable norm": cells.numbers(table["irrepresentable_norm"]),
        }
        page.table("diagnostics", table, pd.DataFrame(shown))
        source = page.methods.cite(SUN)
        page.methods.say(f"Conditions for consistent selection {source} were computed at the fit.")
    explanation = model.method and model.method.explanation
    page.section("genes", "The selection", "Selection", explanation=explanation)


def _finding(model: FittedModel, found: Subnetworks) -> Finding:
    question = "Which genes are in the model?"
    if found.genes.empty:
        reason = "The penalty is too strong to let any gene in."
        if getattr(model.method, "tuning", None):
            reason = (
                "In tuning, no model with genes did clearly better than the one without. The data "
                "may hold no signal, or too little for this many samples."
            )
        return Finding(question, "None", "plain", reason)
    detail = f"Largest effects first: {list_some(found.genes['feature'])}."
    if model.network is not None:
        detail += " The model's penalty does not use the network." * (not model.uses_network)
        detail += f" {found.describe()}"
    return Finding(question, counted(len(found.genes), "gene"), "plain", detail)
