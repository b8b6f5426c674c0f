"""The score's and the covariates' ratios, the subgroups, and the nomogram."""

import pandas as pd

from netpen import plots
from netpen.analysis import Calibration, ClinicalEvidence, nomogram
from netpen.analysis.clinical.associations import SCORE
from netpen.analysis.wording import capitalized, listed, p_text
from netpen.errors import InputError
from netpen.families.base import Words
from netpen.models.fitted import FittedModel
from netpen.report import cells
from netpen.report.page import Finding, Page

_ROW_HEIGHT = 0.19  # inches


def add(
    page: Page,
    clinical: ClinicalEvidence,
    model: FittedModel,
    calibration: Calibration | None,
    drift: str | None = None,
) -> None:
    """`drift` is the finding on proportional hazards."""
    words, table = model.family.words, clinical.ratios
    measure = capitalized(words.ratio or words.effect)
    name = f"{words.ratio}s".replace(" ", "_") if words.ratio else "slopes"
    labelled = table.assign(term=table["term"].replace(SCORE, "Gene score"))
    page.table(name, table, _side_by_side(labelled, {"term": "Term", "comparison": ""}, words))
    _add_forest(
        page,
        "forest",
        labelled.replace("Gene score", "Gene score (per\N{NO-BREAK SPACE}SD)"),
        words,
    )
    page.methods.say(
        f"The {words.ratio or words.effect} of the gene score, per standard deviation, "
        + "and of each covariate, alone and all together, " * (len(table) > 1)
        + "came from unpenalized regression, with Wald intervals."
        + " Proportional hazards were checked by a score test on the Schoenfeld residuals."
        * bool(drift)
    )
    if clinical.subgroups is not None:
        _add_subgroups(page, clinical, clinical.subgroups, words)
    no_nomogram = None
    if calibration is not None and len(model.used_genes):
        no_nomogram = _add_nomogram(page, model, clinical, calibration.horizon)
    page.section(
        "associations",
        "The score beside the covariates" if len(table) > 1 else "The score's effect",
        "Ratios" if words.ratio else "Slopes",
        name=name,
        measure=measure,
        has_covariates=len(table) > 1,
        has_gaps=table["estimate"].isna().any(),
        in_folds=clinical.associations.allowance > 1,
        drift=drift,
        interactions=[
            f"{name}, {p_text(p)}" for name, p in clinical.interactions.items() if p >= 0
        ],
        no_nomogram=no_nomogram,
    )


def _side_by_side(table: pd.DataFrame, labels: dict[str, str], words: Words) -> pd.DataFrame:
    """One row a term, with the univariable and the multivariable fit next to each other."""
    parts: list[pd.DataFrame] = []
    for model, rows in table.groupby("model", sort=False):
        if not parts:
            parts.append(rows[list(labels)].astype(str).rename(columns=labels))
        estimates = [
            cells.interval(value, low, high, _style(low, high) if words.ratio else "#.3g")
            for value, low, high in rows[["estimate", "low", "high"]].to_numpy()
        ]
        columns = {capitalized(str(model)): estimates, "p": cells.p_values(rows["p_value"])}
        parts.append(pd.DataFrame(columns))
    return pd.concat([part.reset_index(drop=True) for part in parts], axis=1).fillna(cells.NONE)


def _style(low: float, high: float) -> str:
    return ".3g" if low < 0.01 or high > 1000 else ".3f" if high - low < 0.05 else ".2f"


def _add_forest(page: Page, name: str, table: pd.DataFrame, words: Words) -> None:
    page.figure(
        name,
        plots.forest,
        table,
        xlabel=capitalized(words.ratio or words.effect),
        ratios=bool(words.ratio),
        height=0.8 + _ROW_HEIGHT * (len(table) + 0.5 * table.iloc[:, 0].nunique()),
    )


def _add_subgroups(
    page: Page, clinical: ClinicalEvidence, table: pd.DataFrame, words: Words
) -> None:
    labels = {
        name: capitalized(name) for name in ("subgroup", "patients", "events") if name in table
    }
    page.table("subgroups", table, _side_by_side(table, labels, words))
    _add_forest(page, "subgroups", table, words)
    differs, detail = bool(clinical.interacting), " ".join(clinical.subgroup_findings)
    page.findings.append(Finding.of("Does the effect differ between subgroups?", differs, detail))
    page.methods.say(
        f"The score's effect was estimated in each level of {listed(clinical.interactions)}, and "
        "its interaction with the levels was tested, adjusted for any covariates."
    )


def _add_nomogram(
    page: Page, model: FittedModel, clinical: ClinicalEvidence, horizon: float | None
) -> str | None:
    """Why there is none, if so."""
    try:
        scales = nomogram(model, clinical.associations.score, horizon)
    except InputError as error:
        return str(error)
    count = scales.groupby(["ruler", "scale"]).ngroups
    page.figure("nomogram", plots.nomogram, scales, wide=True, height=0.3 + 0.39 * count)
    page.table("nomogram", scales)
    page.methods.say("The nomogram is the final model's own equation.")
    return None
