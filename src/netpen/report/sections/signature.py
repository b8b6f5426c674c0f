"""The short list of genes to assay, with which a report leads."""

import pandas as pd

from netpen import plots
from netpen.analysis import Evaluation, subnetworks
from netpen.analysis.evidence import signature_doubt
from netpen.analysis.wording import capitalized, counted
from netpen.errors import list_some
from netpen.models.fitted import FittedModel
from netpen.models.signature_fit import SignatureFit
from netpen.report import cells
from netpen.report.page import Finding, Page
from netpen.report.sections.equation import baseline_tables, equation_of


def add(page: Page, model: FittedModel, panel: FittedModel, evaluation: Evaluation | None) -> None:
    method, found, sizes = panel.method, subnetworks(panel), evaluation and evaluation.sizes
    assert isinstance(method, SignatureFit)
    if found.genes.empty:
        return
    genes, words = found.genes, panel.family.words
    tested = sizes.describe() if sizes else "Whether they predict was not evaluated."
    doubt = signature_doubt(model, evaluation)
    page.findings.append(
        Finding(
            "Which genes should a lab assay?",
            f"The signature: {counted(len(genes), 'gene')}",
            "no" if doubt else "plain",
            f"{list_some(genes['feature'], 8)}. {tested} {doubt}".strip(),
        )
    )
    shown = {
        "Gene": genes["feature"].astype(str),
        "Higher goes with": [words.directions[int(effect > 0)] for effect in genes["per_sd"]],
        f"{capitalized(words.effect)} per SD": cells.numbers(genes["per_sd"], "#.2g"),
        "Subnetwork": [str(number or cells.NONE) for number in genes["subnetwork"]],
        "Stand-ins": genes["stand_ins"].str.replace(";", ","),
    }
    if not genes["stand_ins"].any():
        del shown["Stand-ins"]
    if found.table.empty:
        del shown["Subnetwork"]
    else:
        page.figure("signature_network", plots.subnetworks, panel)
    page.table("signature", genes, pd.DataFrame(shown))
    if sizes:
        page.figure("signature_sizes", plots.signature_sizes, sizes)
        page.table("signature_sizes", sizes.table)
    if panel.baseline is not None:
        horizons = [evaluation.horizon if evaluation else None, panel.horizon]
        page.table(
            "signature_baseline", *baseline_tables(panel.baseline, horizons, panel.time_unit)
        )
    if sentences := method.cutting_sentences():
        page.methods.say(*sentences, *["This was repeated inside each outer fold."] * bool(sizes))
        page.methods.end_paragraph()
    page.section(
        "signature",
        "The signature",
        "Signature",
        method=method,
        doubt=doubt,
        sizes=sizes,
        equation=equation_of(panel),
    )
