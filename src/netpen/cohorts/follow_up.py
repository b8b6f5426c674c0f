"""Follow-up times that lie in two columns, as GDC keeps those of the dead and of the living."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from netpen.cohorts.columns import Columns
from netpen.errors import InputError
from netpen.io.clinical import ClinicalTable
from netpen.preprocessing.cells import column_numbers, is_number
from netpen.preprocessing.outcomes import (
    find_event_values,
    find_named_values,
    indicate,
    unit_in_name,
)
from netpen.typing import Floats

_LARGEST_DIFFERENCE = 0.1
_STANDARD_ERRORS = 3
# By status: the names of columns that may hold the times which those samples lack.
_LIKELY_NAMES = {0: r"follow|contact|alive", 1: r"death|to_event|relapse|recurrence|progression"}


def with_one_time(clinical: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """Add the column "A,B", which has A's time for samples with the event and B's for the rest."""
    if len(columns.time_columns) < 2:
        return clinical
    first, second = columns.time_columns
    if len(set(map(unit_in_name, columns.time_columns)) - {None}) > 1:
        raise InputError(f"Columns {first!r} and {second!r} are in different units. Convert one.")
    status = _has_any_event(clinical, columns)
    return clinical.assign(
        **{str(columns.time): clinical[first].where(status == 1, clinical[second])}
    )


def refuse_times_missing_by_status(
    clinical: pd.DataFrame, columns: Columns, tables: Sequence[ClinicalTable]
) -> None:
    """Leaving out the living for want of a date of death, or the reverse, biases every figure."""
    lacks_time = np.isnan(column_numbers(clinical[columns.time]))
    if not lacks_time.any():
        return
    status = _has_any_event(clinical, columns)
    censored, events = (lacks_time[status == value] for value in (0, 1))
    if not len(censored) or not len(events):
        return
    difference, share = events.mean() - censored.mean(), lacks_time[status >= 0].mean()
    error = np.sqrt(share * (1 - share) * (1 / len(censored) + 1 / len(events)))
    is_plain = abs(difference) > max(_LARGEST_DIFFERENCE, _STANDARD_ERRORS * error)
    if not is_plain and events.all() == censored.all():
        return
    advice = "If their times are in another column, name two: `time='A,B'` takes A for events."
    if other := _other_column(tables, columns, _LIKELY_NAMES[int(difference > 0)]):
        pair = f"{other},{columns.time}" if difference > 0 else f"{columns.time},{other}"
        advice = f"Their times seem to be in {other!r}: give `time={pair!r}`."
    elif len(columns.time_columns) > 1:
        advice = "The first column is for samples with the event, and the second for the others."
    raise InputError(
        f"Column {columns.time!r} is empty for {events.sum():,} of the {len(events):,} samples "
        f"with the event and {censored.sum():,} of the {len(censored):,} others, so leaving those "
        f"out would bias the result. {advice} If the times are not known, remove those rows."
    )


def _has_any_event(clinical: pd.DataFrame, columns: Columns) -> Floats:
    """1 for the event or a competing one, whose dates share a column; NaN without a status."""
    status, competing = clinical[columns.event], columns.competing_values
    events = find_event_values(status, columns.event_values, competing)
    return indicate(status, events + find_named_values(status, competing, "competing_values"))


def _other_column(tables: Sequence[ClinicalTable], columns: Columns, pattern: str) -> str | None:
    filled = {
        name: sum(map(is_number, table.text(position)))
        for table in (clinical.table for clinical in tables)
        for position, name in enumerate(table.names)
        if re.search(pattern, name.lower())
        and name not in columns.names
        and unit_in_name(name) == unit_in_name(str(columns.time))
    }
    is_single = len(columns.time_columns) == 1
    return max(filled, key=filled.__getitem__) if is_single and any(filled.values()) else None
