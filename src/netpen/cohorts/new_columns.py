"""Reading a new cohort's clinical columns as those of training were read."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from netpen.cohorts import responses
from netpen.cohorts.cohort import (
    as_paths,
)
from netpen.cohorts.columns import Columns
from netpen.cohorts.model_genes import TransferOptions
from netpen.cohorts.patients import Rows
from netpen.errors import InputError, list_some
from netpen.io.source import FilePath, naming
from netpen.io.table import name_key
from netpen.preprocessing import BinaryOutcome, CategoricalCovariate, Preparation, SurvivalOutcome
from netpen.preprocessing.cells import column_levels, level_key
from netpen.preprocessing.outcomes import convert_times
from netpen.preprocessing.preparation import Outcome
from netpen.typing import Array

GENES_ALONE = " To score by the genes alone, use `gene_score_only=True`."


def with_model_columns(
    columns: Columns,
    preparation: Preparation,
    available: list[str],
    transfer: TransferOptions,
    clinical: FilePath | Sequence[FilePath],
) -> Columns:
    """The user's columns, and those that the model needs."""
    keys = set(map(name_key, available))
    covariates = [] if transfer.gene_score_only else preparation.covariates
    offset = None if transfer.gene_score_only else columns.offset or preparation.offset
    needed = [one.column for one in covariates] + ([offset] if offset else [])
    if absent := [name for name in needed if name_key(name) not in keys]:
        with naming(*as_paths(clinical)):
            raise InputError(
                f"The model also needs the clinical columns {list_some(map(repr, absent), 20)}. "
                f"Give a `clinical` table that has them.{GENES_ALONE}"
            )
    strata = columns.strata or getattr(preparation.outcome, "strata", None)
    return replace(
        columns,
        covariates=[*(one.column for one in covariates), *columns.covariates],
        categorical=[
            *(one.column for one in covariates if isinstance(one, CategoricalCovariate)),
            *columns.categorical,
        ],
        offset=offset,
        strata=strata if columns.strata or name_key(strata or "?") in keys else None,
    )


def with_trained_strata(rows: Rows, column: str, trained: Iterable[str]) -> Rows:
    """Spell each stratum as the training data did."""
    spelling = {level_key(label): label for label in trained}
    labels = [spelling.get(level_key(cell), cell) for cell in rows.clinical[column]]
    return replace(rows, clinical=rows.clinical.assign(**{column: labels}))


def new_outcome(rows: Rows, columns: Columns, trained: Outcome | None) -> Outcome:
    """The new cohort's outcome, read as in training where its values are the same."""
    if trained is not None and isinstance(trained, SurvivalOutcome) != bool(columns.time):
        needs = "`outcome`" if columns.time else "`time` and `event`"
        raise InputError(f"This model's outcome is {trained.kind}, so it needs {needs}.")
    if trained is not None and columns.outcome:
        columns = replace(columns, family="logistic" if trained.kind == "binary" else "linear")
    if isinstance(trained, BinaryOutcome) and columns.positive is None:
        classes = set(map(level_key, column_levels(rows.clinical[columns.outcome])))
        known = set(map(level_key, [trained.positive, *(trained.rest or [trained.negative])]))
        if not (classes <= known and level_key(trained.positive) in classes):
            raise InputError(
                f"Column {columns.outcome!r} holds {list_some(sorted(classes))}, but the model's "
                f"classes are {trained.negative!r} and {trained.positive!r}. Say which stands for "
                f"{trained.positive!r} with `positive`."
            )
        columns = replace(columns, positive=trained.positive)
    if isinstance(trained, SurvivalOutcome) and not columns.competing_values:
        columns = _with_trained_causes(
            columns, column_levels(rows.clinical[columns.event]), trained
        )
    return responses.learn_outcome(rows.clinical, columns)


def _with_trained_causes(columns: Columns, status: pd.Series, trained: SurvivalOutcome) -> Columns:
    """The competing values of training, where this cohort names the same event in the same way."""
    held, events = set(map(level_key, status)), set(map(level_key, trained.event_values))
    if set(map(level_key, columns.event_values)) != events:
        return columns
    return replace(
        columns, competing_values=[x for x in trained.competing_values if level_key(x) in held]
    )


def convert_outcome(
    y: Array, outcome: SurvivalOutcome, trained: Outcome | None, columns: Columns
) -> tuple[float | None, bool]:
    """Put the times of y in the model's unit, in place. Returns `horizon` and `same_unit`."""
    model_unit = getattr(trained, "time_unit", None)
    unit = outcome.time_unit if model_unit else columns.time_unit
    for field in {"time", "start"} & set(y.dtype.names or ()):
        y[field] = convert_times(y[field], unit, model_unit)
    horizon = (
        outcome.horizon and convert_times(np.array([outcome.horizon]), unit, model_unit).item()
    )
    return horizon, unit is not None
