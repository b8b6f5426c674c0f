"""What a report is about: its title, and what every section may read."""

from pathlib import Path

from netpen.models.fitted import FittedModel
from netpen.preprocessing import BinaryOutcome, SurvivalOutcome
from netpen.report.flow import Account
from netpen.report.page import Page

# Names that expression files have in many studies. The folder then tells them apart.
_COMMON_NAMES = ("expr", "data", "count", "matrix", "gene", "rna", "mrna", "tpm", "fpkm")


def new_page(
    kind: str, model: FittedModel, account: Account, title: str | None, counts: list[str]
) -> Page:
    if title is None:
        title = f"{model.family.words.model} model{_target(model)}"
        study = _study_name(account)
        title = f"{study}: {title}" if study else title[0].upper() + title[1:]
    return Page(kind, title, counts, model=model, words=model.family.words)


def _study_name(account: Account) -> str | None:
    file = account.get("expression", {}).get("file")
    if not file:
        return None
    path = Path(file).absolute()
    stem = path.name.partition(".")[0]
    return path.parent.name if stem.lower().startswith(_COMMON_NAMES) else stem


def _target(model: FittedModel) -> str:
    outcome = model.preparation and model.preparation.outcome
    if isinstance(outcome, SurvivalOutcome):
        return f" of time to {outcome.event} = {', '.join(outcome.event_values)}".replace(
            "event = 1", "event"
        )
    if isinstance(outcome, BinaryOutcome):
        return f" of {outcome.column} = {outcome.positive}"
    return f" of {outcome.column}" if outcome else ""
