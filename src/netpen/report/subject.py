"""What a report says of the model that it is about."""

from __future__ import annotations

from typing import Any

from netpen.analysis.absolute_risk import trained_outcome
from netpen.report.equation import equation_of
from netpen.report.flow import Account, full_account, gene_flow, sample_flow
from netpen.report.methods import MODEL_NAMES

METRIC_MEANINGS = {
    "cox": "The C-index is how often, of two patients, the one with the higher score has the "
    "event first: 0.5 is a coin toss and 1 is perfect.",
    "logistic": "The AUC is how often a case gets a higher score than a non-case: 0.5 is a coin "
    "toss and 1 is perfect.",
    "linear": "R² is the share of the outcome's variance that is predicted: 0 is no better than "
    "the mean and 1 is perfect.",
}


def time_unit_of(model: Any) -> str | None:
    return getattr(trained_outcome(model), "time_unit", None)


def shared_content(model: Any, account: Account | None) -> dict[str, Any]:
    """What the templates of both reports need."""
    outcome, name = trained_outcome(model), f"{MODEL_NAMES[model.family]} model"
    target = {
        "survival": "{0.time} and {0.event}",
        "continuous": "{0.column}",
        "binary": "{0.column} = {0.positive}",
    }
    return {
        "family": model.family,
        "model_name": f"{name} of {target[outcome.kind].format(outcome)}" if outcome else name,
        "metric_meaning": METRIC_MEANINGS[model.family],
        "time_unit": time_unit_of(model),
        "equation": equation_of(model),
        "sample_flow": sample_flow(account or {}),
        "gene_flow": gene_flow(account or {}),
        "account": full_account(account or {}),
    }
