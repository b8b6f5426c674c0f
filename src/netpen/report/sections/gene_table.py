"""Every selected gene, and for any other gene what became of it."""

from typing import NamedTuple

import numpy as np

from netpen.analysis import Subnetworks
from netpen.analysis.wording import capitalized
from netpen.models.fitted import FittedModel
from netpen.report import cells
from netpen.report.flow import Account
from netpen.report.page import Page


class Column(NamedTuple):
    heading: str
    texts: list[str]
    order: list[float]  # what a click on the heading sorts by


def add(page: Page, model: FittedModel, found: Subnetworks, account: Account) -> None:
    genes = found.genes
    if len(genes):
        page.table("genes", genes)
    page.section(
        "table",
        "Gene table",
        "Gene table",
        genes=genes["feature"].tolist(),
        rises=(genes["per_sd"] > 0).tolist(),
        columns=_columns(model, found),
        fates=_fates(model, account),
    )


def _columns(model: FittedModel, found: Subnetworks) -> list[Column]:
    genes, ratio = found.genes, model.family.words.ratio

    def column(heading: str, name: str, style: str) -> Column:
        return Column(heading, cells.numbers(genes[name], style), genes[name].tolist())

    columns = [
        column("Effect per SD", "per_sd", "#.3g")._replace(order=genes["per_sd"].abs().tolist()),
        column("Coefficient", "coefficient", "#.3g"),
    ]
    if ratio:
        name = f"{ratio} per sd".replace(" ", "_")
        columns.append(column(f"{capitalized(ratio)} per SD", name, "#.4g"))
    shares = [name for name in ("probability", "stability") if name in genes]
    columns += [column(capitalized(name), name, ".0%") for name in shares]
    if genes["degree"].any():
        places = [
            (str(number) if number else cells.NONE) + " (hub)" * is_hub
            for number, is_hub in zip(genes["subnetwork"], genes["is_hub"], strict=True)
        ]
        columns += [
            Column("Subnetwork", places, genes["subnetwork"].tolist()),
            column("Selected neighbours", "selected_neighbors", "d"),
            column("All neighbours", "degree", "d"),
        ]
    return columns


def _fates(model: FittedModel, account: Account) -> dict[str, object]:
    """What the search says of a gene that is not in the table."""
    features, others = model.features, model.features.penalized & ~model.is_selected
    known = {
        "was measured, but is not in the model.": features.labels[others & (model.coef == 0)],
        "is in the model with a small effect, but does not stand out.": features.labels[
            others & (model.coef != 0)
        ],
        "is a covariate: see the equation.": features.labels[~features.penalized],
    }
    for note, genes in account.get("genes", {}).items():
        if note.endswith("_dropped") and isinstance(genes, list):
            reason = note.removesuffix("_dropped").replace("_", " ")
            known[f"was measured, but left out ({reason})."] = np.array(genes)
    return {
        "known": [[fate, list(map(str, genes))] for fate, genes in known.items() if len(genes)],
        "unknown": "No gene of that name was analysed: it was not measured, was left out, or has "
        "another name here.",
    }
