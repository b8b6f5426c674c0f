"""Status words, class labels and units of time."""

import re
from collections.abc import Sequence
from typing import cast

import numpy as np
import pandas as pd

from netpen.errors import InputError, list_some
from netpen.preprocessing.cells import column_levels, is_number, level_key, sorted_levels
from netpen.preprocessing.preparation import BinaryOutcome, TimeUnit
from netpen.typing import Floats

DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}

_YES, _NO = {"1", "true", "yes", "y", "t"}, {"0", "false", "no", "n", "f"}
_EVENT = {"dead", "deceased", "died", "death", "event", "relapse", "relapsed", "recurred"}
_EVENT |= {"recurrence", "progressed", "progression", "recurred/progressed"}
_CENSORED = {"alive", "living", "censored", "censor", "no event", "no relapse", "no recurrence"}
_CENSORED |= {"diseasefree", "disease free", "progressionfree", "progression free"}
_POSITIVE = {"+", "case", "tumor", "tumour", "responder", "high"}
# In a column with such a name, 1 may as well mean "no event".
_REVERSED_NAME = re.compile(r"cens|cnsr|alive|living|survived", re.IGNORECASE)


def find_named_values(column: pd.Series, named: Sequence[str], option: str) -> list[str]:
    """The values of a column that the user `named` in an `option`, as the column spells them."""
    levels = sorted_levels(column_levels(column).dropna())
    if absent := [value for value in named if not any(_names(value, level) for level in levels)]:
        raise InputError(
            f"Column {column.name!r} never holds {list_some(map(repr, absent))}. Its values "
            f"are {list_some(map(repr, levels), 10)}: name some of them in `{option}`."
        )
    return [level for level in levels if any(_names(value, level) for value in named)]


def find_event_values(
    column: pd.Series, named: Sequence[str] = (), competing: Sequence[str] = ()
) -> list[str]:
    """The values of a status column that mean an event: those `named`, or the plain reading."""
    others = find_named_values(column, competing, "competing_values")
    levels = [x for x in sorted_levels(column_levels(column).dropna()) if x not in others]
    if named:
        events = find_named_values(column, named, "event_values")
        if both := [level for level in events if level in others]:
            raise InputError(f"{both[0]!r} is in both `event_values` and `competing_values`.")
        words = [level for level in levels if not is_number(level.partition(":")[0])]
        if len(words) < len(levels) and (
            stray := [x for x in words if x not in events and _means_event(x) is None]
        ):
            raise InputError(
                f"Column {column.name!r} holds codes, but also {list_some(map(repr, stray))}, "
                "which would count as censored. Write a code there, or NA if it is not known."
            )
        return events
    meanings = [_means_event(level) for level in levels]
    is_flag = any(level_key(level) in _YES | _NO for level in levels)
    # cBioPortal's codes settle it, even where one code has several labels.
    are_coded = all(re.match(r"[01] *:", level) for level in levels)
    if is_flag and _REVERSED_NAME.search(str(column.name)):
        doubt = "and by its name either value could be the event"
    elif None in meanings or (len(set(meanings)) < len(meanings) and not are_coded):
        doubt = "and it is not plain which are events"
    else:
        return [level for level, is_event in zip(levels, meanings, strict=True) if is_event]
    raise InputError(
        f"Column {column.name!r} holds {list_some(map(repr, levels), 10)}, {doubt}. Name the "
        "events with `event_values`; every other value then counts as censored."
    )


def read_status(column: pd.Series, event_values: Sequence[str] = ()) -> pd.Series:
    """Turn a status column into 1 for an event, 0 for none and NaN where it is missing.

    Parameters
    ----------
    column : pandas.Series
        Such as 0/1, dead/alive or "1:DECEASED".
    event_values : sequence of str
        The values that are events, where that is not plain.

    Returns
    -------
    pandas.Series

    Examples
    --------
    >>> read_status(pd.Series(["1:DECEASED", "0:LIVING", "[Pending]"])).tolist()
    [1.0, 0.0, nan]
    """
    events = indicate(column, find_event_values(column, event_values))
    return pd.Series(events, index=column.index, name=column.name)


def learn_classes(column: pd.Series, positive: str | None = None) -> BinaryOutcome:
    """The two classes of an outcome, or of several the `positive` one and the rest.

    Of two, by default "yes", "dead" or the later one is positive.
    """
    levels = sorted_levels(column_levels(column).dropna())
    if len(levels) < 2 or (len(levels) > 2 and positive is None):
        raise InputError(
            f"A logistic model needs two classes, but column {column.name!r} has "
            f"{len(levels):,} among the samples: {list_some(map(repr, levels), 10)}."
            + " To set one against the rest, name it with `positive`."
            * (len(levels) > 2)
        )
    if positive is None:
        firstis_plainly_positive = is_plainly_positive(levels[0]) and not is_plainly_positive(
            levels[1]
        )
    else:
        named = [level for level in levels if _names(positive, level)]
        if len(named) != 1:
            raise InputError(
                f"`positive` is {positive!r}, but the classes of column {column.name!r} are "
                f"{list_some(map(repr, levels[:-1]), 10)} and {levels[-1]!r}. Name one."
            )
        if len(levels) > 2:
            rest = [level for level in levels if level not in named]
            return BinaryOutcome(
                column=str(column.name), negative=f"not {named[0]}", positive=named[0], rest=rest
            )
        firstis_plainly_positive = named[0] == levels[0]
    low, high = reversed(levels) if firstis_plainly_positive else levels
    return BinaryOutcome(column=str(column.name), negative=low, positive=high)


def indicate(column: pd.Series, values: Sequence[str]) -> Floats:
    """1 where the column holds one of `values`, 0 where it holds another, NaN where missing."""
    keys = {level_key(value) for value in values}
    levels = column_levels(column)
    return np.array(
        [np.nan if level is None else level_key(level) in keys for level in levels], float
    )


def unit_in_name(column_name: str) -> TimeUnit | None:
    """The unit that a name such as OS_MONTHS or "survival in days" states."""
    words = {word.removesuffix("s") + "s" for word in re.findall("[a-z]+", column_name.lower())}
    units = words & set(DAYS_IN)
    return cast(TimeUnit, units.pop()) if len(units) == 1 else None


def convert_times(times: Floats, unit: TimeUnit | None, model_unit: TimeUnit | None) -> Floats:
    """Times in the model's unit. Without a `unit` they are taken to be in it already."""
    if unit is None or unit == model_unit:
        return times
    if model_unit is None:
        raise InputError(
            f"The times are in {unit}, but the model does not record its unit. Give times in the "
            "unit of the training data without `time_unit`, or fit again with `time_unit`."
        )
    return times * DAYS_IN[unit] / DAYS_IN[model_unit]


def _means_event(level: str) -> bool | None:
    """None if the value is unknown, or says two things as "1:LIVING" does."""
    parts = [part.strip() for part in level_key(level).split(":", 1)]
    known = [part for part in parts if part in _YES | _EVENT | _NO | _CENSORED]
    readings = {part in _YES | _EVENT for part in known}
    return readings.pop() if len(readings) == 1 and parts[0] in known else None


def is_plainly_positive(level: str) -> bool:
    return bool(_means_event(level)) or level_key(level) in _POSITIVE


def _names(value: str, level: str) -> bool:
    """Whether the user's `value` names `level`. Either half names "1:DECEASED"."""
    return level_key(value) in map(level_key, [level, *level.split(":", 1)])
