"""A cohort's account of what was read, matched and dropped, as the page's tables."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from netpen.errors import list_some

Account = Mapping[str, Mapping[str, Any]]
_NAMES_SHOWN = 20


class Step(NamedTuple):
    """`kind` is "total", "dropped" or "part"."""

    label: str
    number: int
    kind: str = "part"


def sample_flow(account: Account) -> list[Step]:
    samples, outcome = account.get("samples", {}), account.get("outcome", {})
    if "used" not in samples:
        return []
    steps = [Step("With expression data", samples["with_expression"], "total"), *_dropped(samples)]
    steps.append(Step("Analysed", samples["used"], "total"))
    steps += _parts(
        outcome,
        {
            "events": "with an event",
            "competing_events": "with a competing event",
            "cases": "in the modelled class",
            "events_past_the_horizon_censored": "censored at the horizon, before an event",
        },
    )
    return steps + _parts(
        account.get("covariates", {}),
        {"missing_values_imputed": "missing covariate values imputed"},
    )


def gene_flow(account: Account) -> list[Step]:
    genes, read = account.get("genes", {}), account.get("expression", {}).get("gene_rows_read")
    steps = [] if read is None else [Step("Rows in the expression file", read, "total")]
    steps += _dropped(genes)
    steps += _parts(genes, {"genes_averaged_over_several_rows": "genes averaged over several rows"})
    steps += [Step("Genes analysed", genes["used"], "total")] if "used" in genes else []
    steps += _parts(
        account.get("network", {}),
        {
            "genes_with_an_edge": "matched to the network",
            "edges_used": "edges between those",
            "genes_without_an_edge": "without an edge, but kept",
        },
    )
    return steps + _parts(
        genes,
        {
            "model_genes_measured": "model genes measured",
            "model_genes_filled_in": "model genes held at their training mean",
            "missing_values_imputed": "missing values imputed",
        },
    )


def full_account(account: Account) -> dict[str, dict[str, str]]:
    """Every note that says something, in words."""
    sections = {
        heading.capitalize(): {_words(key): _value(value) for key, value in notes.items() if value}
        for heading, notes in account.items()
    }
    return {heading: notes for heading, notes in sections.items() if notes}


def _dropped(notes: Mapping[str, Any]) -> list[Step]:
    reasons = {
        key: _words(key.removesuffix("_dropped")) for key in notes if key.endswith("_dropped")
    }
    return [step._replace(kind="dropped") for step in _parts(notes, reasons)]


def _parts(notes: Mapping[str, Any], labels: dict[str, str]) -> list[Step]:
    counts = {label: notes[key] for key, label in labels.items() if notes.get(key)}
    return [Step(label, len(n) if isinstance(n, list) else n) for label, n in counts.items()]


def _words(key: str) -> str:
    return key.replace("_", " ")


def _value(value: Any) -> str:
    if isinstance(value, list):
        return f"{len(value):,}: {list_some(value, _NAMES_SHOWN)}"
    return f"{value:,}" if isinstance(value, int | float) else str(value)
