"""From joined clinical text to y, weights, offsets and subjects."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from netpen.cohorts.columns import Columns
from netpen.cohorts.patients import Rows
from netpen.errors import InputError, list_some
from netpen.outcomes import refuse_samples, survival
from netpen.preprocessing import BinaryOutcome, ContinuousOutcome, SurvivalOutcome
from netpen.preprocessing.cells import column_levels, column_numbers
from netpen.preprocessing.covariates import find_missing, is_numeric
from netpen.preprocessing.outcomes import (
    find_event_values,
    find_named_values,
    indicate,
    learn_classes,
    unit_in_name,
)
from netpen.preprocessing.preparation import Outcome
from netpen.preprocessing.subgroups import MAX_SUBGROUPS, subgroups_of
from netpen.typing import Array, Floats, Mask, Notes

FAMILY = {"survival": "cox", "continuous": "linear", "binary": "logistic"}


@dataclass(frozen=True)
class Response:
    """The arguments of an estimator's `fit` other than X."""

    y: Array | None
    sample_weight: Floats | None
    offset: Floats | None
    groups: Array | None


def drop_incomplete(rows: Rows, columns: Columns) -> Rows:
    """Drop rows that lack the outcome, or their stratum, batch, subject, weight or offset."""

    def lacking(names: list[str], *, numeric: bool) -> Mask:
        missing = np.zeros(len(rows.clinical), dtype=bool)
        for name in names:
            missing |= find_missing(rows.clinical[name], categorical=not numeric)
        return missing

    measured = [name for name in (columns.time, columns.start) if name]
    for name in measured:
        column_numbers(rows.clinical[name])
    labels = [name for name in (columns.event, columns.outcome) if name]
    if (
        columns.outcome
        and column_levels(rows.clinical[columns.outcome]).nunique() > 2
        and is_numeric(rows.clinical[columns.outcome])
    ):
        column_numbers(rows.clinical[columns.outcome])
        measured.append(columns.outcome)
    missing = lacking(measured, numeric=True) | lacking(labels, numeric=False)
    rows = rows.without(missing, "without_an_outcome_dropped")
    for role, column, numeric in (
        ("a_stratum", columns.strata, False),
        ("a_batch", columns.batch, False),
        ("a_subject", columns.subject, False),
        ("a_weight", columns.weights, True),
        ("an_offset", columns.offset, True),
    ):
        if column:
            rows = rows.without(lacking([column], numeric=numeric), f"without_{role}_dropped")
    return rows


def settle_missing_covariates(
    rows: Rows, columns: Columns, outcome: Outcome | None, advice: str = ""
) -> Rows:
    """Drop the rows with a missing covariate, leave them to be imputed, or ask which."""
    missing = {
        name: find_missing(rows.clinical[name], categorical=name in columns.references)
        for name in columns.covariates
    }
    incomplete = np.any([np.zeros(len(rows.clinical), bool), *missing.values()], axis=0)
    for name, absent in missing.items():
        if absent.all():
            raise InputError(f"Covariate {name!r} is missing for every sample.{advice}")
    if not incomplete.any() or columns.missing_covariates == "impute":
        return rows
    if columns.missing_covariates == "drop":
        return rows.without(incomplete, "without_a_covariate_dropped")
    counts = [f"{name} for {absent.sum():,}" for name, absent in missing.items() if absent.any()]
    at_stake = ""
    if isinstance(outcome, SurvivalOutcome):
        events = make_y(rows.clinical, outcome)["event"]
        at_stake = f", with {events[incomplete].sum():,} of the {events.sum():,} events"
    raise InputError(
        f"Covariates are missing ({', '.join(counts)}) in {incomplete.sum():,} of "
        f"{len(incomplete):,} samples{at_stake}: {list_some(rows.clinical.index[incomplete], 3)}. "
        f"Choose `missing_covariates='drop'` or `missing_covariates='impute'`.{advice}"
    )


def learn_outcome(clinical: pd.DataFrame, columns: Columns) -> Outcome:
    """Decide what the outcome's columns mean."""
    if columns.time and columns.event:
        status, competing = clinical[columns.event], columns.competing_values
        return SurvivalOutcome(
            time=columns.time,
            event=columns.event,
            event_values=find_event_values(status, columns.event_values, competing),
            competing_values=find_named_values(status, competing, "competing_values"),
            start=columns.start,
            strata=columns.strata,
            time_unit=columns.time_unit or unit_in_name(columns.time),
            horizon=columns.horizon,
        )
    column = clinical[columns.outcome]
    is_binary = column_levels(column).nunique() <= 2 or not is_numeric(column) or columns.positive
    if columns.family == "logistic" or (columns.family is None and is_binary):
        return learn_classes(column, columns.positive)
    return ContinuousOutcome(column=str(column.name))


def cut_at_horizon(rows: Rows, outcome: Outcome) -> Rows:
    """Drop the periods that start at or after the horizon; `make_y` censors the others."""
    if not isinstance(outcome, SurvivalOutcome) or not outcome.horizon or not outcome.start:
        return rows
    late = column_numbers(rows.clinical[outcome.start]) >= outcome.horizon
    return rows.without(late, "with_periods_past_the_horizon_dropped")


def make_y(clinical: pd.DataFrame, outcome: Outcome) -> Array:
    if isinstance(outcome, BinaryOutcome):
        return indicate(clinical[outcome.column], [outcome.positive]).astype(np.int64)
    if isinstance(outcome, ContinuousOutcome):
        return column_numbers(clinical[outcome.column])
    time = column_numbers(clinical[outcome.time])
    start = column_numbers(clinical[outcome.start]) if outcome.start else None
    event = indicate(clinical[outcome.event], outcome.event_values)
    competing = indicate(clinical[outcome.event], outcome.competing_values)
    if outcome.horizon is not None:
        past = time > (
            outcome.horizon
            if start is None
            else np.where(start < outcome.horizon, outcome.horizon, np.inf)
        )
        time = np.where(past, outcome.horizon, time)
        event, competing = np.where(past, 0, [event, competing])
    strata = column_levels(clinical[outcome.strata]).to_numpy() if outcome.strata else None
    return survival(
        pd.Series(time, index=clinical.index),
        event,
        start=start,
        strata=strata,
        competing=competing if outcome.competing_values else None,
    )


def make_response(rows: Rows, columns: Columns, outcome: Outcome | None) -> Response:
    clinical = rows.clinical
    y = None if outcome is None else make_y(clinical, outcome)
    weights = column_numbers(clinical[columns.weights]) if columns.weights else None
    if weights is not None:
        refuse_samples(weights < 0, f"the weight {columns.weights!r} is negative", clinical.index)
    offset = column_numbers(clinical[columns.offset]) if columns.offset else None
    groups = clinical[columns.subject].to_numpy() if columns.subject else rows.patients
    if y is not None and columns.start:
        periods = pd.DataFrame({"subject": groups, "start": y["start"], "time": y["time"]})
        periods = periods.sort_values("start")
        overlaps = periods["start"] < periods.groupby("subject")["time"].shift()
        fault = "a period overlaps an earlier one of the same subject"
        refuse_samples(overlaps.sort_index().to_numpy(), fault, clinical.index)
    is_grouped = columns.start or columns.subject or len(set(groups)) < len(groups)
    return Response(y, weights, offset, groups if is_grouped else None)


def read_subgroups(clinical: pd.DataFrame, columns: Columns) -> pd.DataFrame | None:
    """The columns of subgroups, as numbers or labels. Any that cannot serve is refused."""
    table = {}
    for name in columns.subgroups:
        levels = column_levels(clinical[name])
        is_number = levels.nunique() > MAX_SUBGROUPS // 2 and is_numeric(clinical[name])
        table[name] = column_numbers(clinical[name]) if is_number else levels.to_numpy()
        subgroups_of(pd.Series(table[name], name=name))
    return pd.DataFrame(table, index=clinical.index) if table else None


def describe_outcome(clinical: pd.DataFrame, y: Array, outcome: Outcome) -> Notes:
    """Notes on the outcome. One that cannot inform a model is refused."""
    notes: Notes = {"family": FAMILY[outcome.kind]}
    if isinstance(outcome, SurvivalOutcome):
        statuses = sorted(set(column_levels(clinical[outcome.event])))
        if not y["event"].any():
            raise InputError(
                f"There are no events{' before `horizon`' * bool(outcome.horizon)}: column "
                f"{outcome.event!r} holds {list_some(map(repr, statuses))}. A Cox model needs some."
            )
        longest = column_numbers(clinical[outcome.time]).max()
        if outcome.horizon and outcome.horizon > longest:
            raise InputError(
                f"`horizon` is {outcome.horizon:g}, past the longest follow-up of {longest:g}. "
                f"Give it in the unit of column {outcome.time!r}."
            )
        any_event = outcome.event_values + outcome.competing_values
        all_events = int(indicate(clinical[outcome.event], outcome.event_values).sum())
        return notes | {
            "events": int(y["event"].sum()),
            "read_as_event": ", ".join(outcome.event_values),
            "competing_events": int(y["competing"].sum()) if outcome.competing_values else 0,
            "read_as_competing_event": ", ".join(outcome.competing_values),
            "read_as_censored": ", ".join(s for s in statuses if s not in any_event),
            "time_unit": outcome.time_unit or "not stated",
            "longest_follow_up": float(y["time"].max()),
            "events_past_the_horizon_censored": all_events - int(y["event"].sum()),
            "strata": len(set(y["strata"])) if outcome.strata else 0,
        }
    if np.ptp(y) == 0:
        raise InputError(f"Column {outcome.column!r} has the same value for every sample.")
    if isinstance(outcome, ContinuousOutcome):
        return notes | {"range": f"{y.min():g} to {y.max():g}"}
    negative = ", ".join(outcome.rest) or outcome.negative
    return notes | {
        "cases": int(y.sum()),
        "positive_class": f"{outcome.positive} ({y.sum():,} samples)",
        "negative_class": f"{negative} ({len(y) - y.sum():,} samples)",
    }
