"""Whether other patients would give the same genes."""

from netpen import plots
from netpen.analysis import Evaluation, Stability
from netpen.analysis.wording import counted
from netpen.errors import list_some
from netpen.references import MEINSHAUSEN, SHAH
from netpen.report import cells
from netpen.report.page import Finding, Page


def add(page: Page, result: Stability | None, evaluation: Evaluation | None) -> None:
    page.findings.append(_finding(result, evaluation))
    if result is None:
        return
    page.figure("stability", plots.stability, result)
    table = result.summary().reset_index(names="among")
    if table["genes"].any():
        shares = table[["min", "median", "mean", "max"]].apply(cells.numbers, style=".0%")
        shown = table[["among", "genes"]].join(shares)
        page.table("stability", table, shown.astype(str).rename(columns=str.capitalize))
    strays = list_some(result.table().query("stable and not in_model")["feature"], 30)
    page.section("stability", "Stability", "Stability", stability=result, strays=strays)
    design = f"half-samples {page.methods.cite(MEINSHAUSEN)}"
    if result.sampling == "pairs":
        design += f" in complementary pairs {page.methods.cite(SHAH)}"
    page.methods.say(
        f"Stability selection used {result.n_subsamples:,} {design}, which selected "
        f"{result.mean_size:.1f} genes on average; the cut-off of {result.threshold:g} bounds "
        f"the expected number of false genes by {result.expected_false:.2f}."
    )


def _finding(result: Stability | None, evaluation: Evaluation | None) -> Finding:
    question, varied = "Would other patients give the same genes?", ""
    if evaluation is not None:
        sizes = evaluation.fits.query("method == 'model'")["selected"]
        if sizes.min() < sizes.max():
            varied = f" The evaluation's folds selected {sizes.min():,} to {sizes.max():,} genes."
    if result is None:
        detail = "Gene lists like this one often change with the sample, and even with the seed."
        return Finding(question, "Not checked", "open", detail + varied, "--stability")
    count = len(result.selected)
    tone = "yes" if count > max(result.expected_false, 1) else "no"
    answer = counted(count, "stable gene") if count else "No stable gene"
    return Finding(question, answer, tone, result.describe() + varied)
