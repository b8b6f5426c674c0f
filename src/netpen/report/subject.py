"""What a report says of the model that it is about."""

from __future__ import annotations

from typing import Any

from netpen.models.fitted import FittedModel
from netpen.report.equation import equation_of
from netpen.report.flow import Account, full_account, gene_flow, sample_flow


def shared_content(model: FittedModel, account: Account | None) -> dict[str, Any]:
    """What the templates of both reports need."""
    outcome, words = model.preparation and model.preparation.outcome, model.family.words
    name = f"{words.model} model"
    target = {
        "survival": "{0.time} and {0.event}",
        "continuous": "{0.column}",
        "binary": "{0.column} = {0.positive}",
    }
    return {
        "family": model.family,
        "words": words,
        "model": model,
        "model_name": f"{name} of {target[outcome.kind].format(outcome)}" if outcome else name,
        "time_unit": model.time_unit,
        "equation": equation_of(model),
        "sample_flow": sample_flow(account or {}),
        "gene_flow": gene_flow(account or {}),
        "account": full_account(account or {}),
    }
