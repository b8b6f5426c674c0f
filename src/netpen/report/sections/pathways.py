"""The gene sets in which the selected genes lie."""

import pandas as pd

from netpen.errors import list_some
from netpen.report import cells
from netpen.report.page import Page

_SETS_SHOWN = 15


def add(page: Page, enrichment: pd.DataFrame) -> None:
    leading = enrichment.query("overlap > 0").head(_SETS_SHOWN)
    rows = leading.to_dict("records")
    shown = {
        "Gene set": [
            f"{row['description']} ({row['gene_set']})"
            if row.get("description")
            else row["gene_set"]
            for row in rows
        ],
        "Selected": [f"{row['overlap']} of {row['size']}" for row in rows],
        "Expected": cells.numbers(leading["expected"], ".1f"),
        "FDR": cells.numbers(leading["fdr"], ".2g"),
        "Genes": [list_some(row["genes"]) for row in rows],
    }
    if rows:
        page.table("pathways", leading, pd.DataFrame(shown))
    enriched = int((enrichment["fdr"] <= 0.05).sum())
    page.section("pathways", "Pathways", "Pathways", enriched=enriched, tested=len(enrichment))
    page.methods.say(
        "Gene sets were tested by the hypergeometric test against the measured genes of all sets, "
        "with Benjamini-Hochberg false discovery rates."
    )
