"""What a Bayesian model found: probable genes, groups, a diffuse signal, the network's worth."""

import pandas as pd

from netpen import plots
from netpen.analysis import Subnetworks
from netpen.analysis.wording import counted
from netpen.errors import list_some
from netpen.models.bayesian_fit import BORNE_OUT, NOT_BORNE_OUT, BayesianFit
from netpen.models.fitted import FittedModel
from netpen.report import cells
from netpen.report.page import Finding, Page
from netpen.sampling.groups import LEAST_CORRELATION

_GENES_DRAWN = 20


def add(page: Page, model: FittedModel, method: BayesianFit, found: Subnetworks) -> None:
    page.findings.append(_genes_finding(method, found))
    if method.uses_network:
        chance = method.network_probability
        question = "Do the genes that matter cluster on the network?"
        page.findings.append(
            Finding.of(question, chance >= BORNE_OUT, method.about_network, chance <= NOT_BORNE_OUT)
        )
    count = min(len(model.used_genes), _GENES_DRAWN)
    for name, plot in (
        ("probabilities", plots.probabilities),
        ("gene_effects", plots.coefficients),
    ):
        page.figure(name, plot, model, most=count, height=0.8 + 0.14 * count)
    if method.groups:
        table = method.group_table(model.features.labels)
        shown = {
            "Chance that one matters": cells.numbers(table["probability"], ".0%"),
            "Genes, likeliest first": [list_some(genes, 12) for genes in table["members"]],
        }
        page.table("gene_groups", table, pd.DataFrame(shown))
    page.section(
        "posterior", "Which genes matter", "Genes", fit=method, correlation=LEAST_CORRELATION
    )


def _genes_finding(method: BayesianFit, found: Subnetworks) -> Finding:
    said = [method.about_genes, method.about_signal]
    answer = "Many, each a little" if method.has_signal else "None found"
    if method.has_own_effects:
        answer = "Some, but not clear which"
    if len(found.genes):
        answer = counted(len(found.genes), "probable gene")
        said.append(f"Largest effects first: {list_some(found.genes['feature'])}.")
        said.append(found.describe() if len(found.table) else "")
    said += [method.about_groups, "" if method.has_converged else method.about_sampling]
    return Finding("Which genes matter?", answer, "plain", " ".join(filter(None, said)))
