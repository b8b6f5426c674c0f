"""The patients, and what became of the files' samples and genes."""

import pandas as pd

from netpen.analysis import ClinicalEvidence
from netpen.analysis.wording import capitalized, counted
from netpen.report import cells
from netpen.report.flow import Account, full_account, gene_flow, sample_flow
from netpen.report.page import Page

_MOST_COHORT_COLUMNS = 8


def counts(account: Account) -> list[str]:
    """For the page's head."""
    outcome = account.get("outcome", {})
    numbers = {
        "sample": account.get("samples", {}).get("used"),
        "event": outcome.get("events"),
        "competing event": outcome.get("competing_events"),
        "case": outcome.get("cases"),
    }
    return [counted(number, noun) for noun, number in numbers.items() if number]


def add(
    page: Page,
    account: Account,
    clinical: ClinicalEvidence | None,
    cohorts: pd.Series | None = None,
) -> None:
    flows = {"patient_flow": sample_flow(account), "gene_matching": gene_flow(account)}
    flows = {name: steps for name, steps in flows.items() if steps}
    for name, steps in flows.items():
        page.table(name, pd.DataFrame(steps))
    if clinical is not None:
        is_narrow = cohorts is not None and cohorts.nunique() <= _MOST_COHORT_COLUMNS
        table = clinical.patient_table(cohorts if is_narrow else None)
        shown = table.assign(
            characteristic=table["characteristic"].mask(table.duplicated("characteristic"), "")
        )
        for name in table.select_dtypes(float):
            shown[name] = cells.p_values(table[name], missing="")
        shown.columns = ["p" if name.endswith("p_value") else capitalized(name) for name in shown]
        page.table("patients", table, shown)
    if flows or clinical is not None:
        page.section(
            "data", "Patients and genes", "Patients", flows=flows, account=full_account(account)
        )
