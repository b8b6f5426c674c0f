"""The selected genes' subnetworks, and whether linked genes have similar effects."""

import pandas as pd

from netpen import plots
from netpen.analysis import Smoothness, Subnetworks
from netpen.errors import list_some
from netpen.models.fitted import FittedModel
from netpen.references import SUN
from netpen.report import cells
from netpen.report.page import Page


def add(page: Page, model: FittedModel, found: Subnetworks, smoothness: Smoothness | None) -> None:
    if len(table := found.table):
        page.figure("subnetworks", plots.subnetworks, model)
        shown = {
            "No.": cells.numbers(table["subnetwork"], "d"),
            "Hub": table["hub"],
            "Genes": cells.numbers(table["genes"], ","),
            "Edges": cells.numbers(table["edges"], ","),
            "Share of effect": cells.numbers(table["effect_share"], ".1%"),
            "Members, largest effect first": [list_some(genes, 6) for genes in table["members"]],
        }
        page.table("subnetworks", table, pd.DataFrame(shown))
    if smoothness is not None:
        page.figure("smoothness", plots.smoothness, smoothness, height=2.1)
        is_permuted = smoothness.method == "outcome"
        null = "permutations of the outcome" if is_permuted else "random sets of gene pairs"
        page.methods.say(
            f"The likeness of linked genes' effects {page.methods.cite(SUN)} was tested against "
            f"{len(smoothness.null):,} {null}."
        )
    if len(table) or smoothness is not None:
        page.section("network", "The network", "Network", smoothness=smoothness)
