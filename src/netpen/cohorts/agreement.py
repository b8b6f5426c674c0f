"""Whether cohorts that were read apart mean the same by their outcomes and covariates."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from netpen.cohorts.study_files import Joined
from netpen.errors import InputError, list_some
from netpen.preprocessing import BinaryOutcome, SurvivalOutcome
from netpen.preprocessing.cells import column_levels, column_numbers, level_key
from netpen.preprocessing.covariates import is_numeric
from netpen.preprocessing.outcomes import DAYS_IN, is_plainly_positive
from netpen.preprocessing.pooled_scale import SAME_UNIT
from netpen.preprocessing.preparation import TimeUnit
from netpen.typing import Notes


def refuse_disagreement(files: Mapping[str, Joined]) -> None:
    def require_same(what: str, describe: Callable[[Joined], object], remedy: str) -> None:
        found = {name: describe(one) for name, one in files.items()}
        if len(set(found.values())) > 1:
            shown = list_some((f"{value} in {name}" for name, value in found.items()), 10)
            raise InputError(f"The cohorts differ in {what}: {shown}. {remedy}")

    require_same("their outcome", lambda one: one.account["outcome"]["family"], "Set `family`.")
    for option in ("covariates", "subgroups"):
        require_same(
            f"the number of their `{option}`",
            lambda one: len(getattr(one.columns, option)),  # noqa: B023
            "Name the same ones in each, in the same order.",
        )
    require_same("having an `offset`", lambda one: bool(one.columns.offset), "Give all one.")
    if not all(map(_is_class_settled, files.values())):
        require_same("their classes", _classes, "Name each cohort's `positive` class.")
    first = next(iter(files.values()))
    for position, name in enumerate(first.columns.covariates):
        columns = {
            key: one.clinical[one.columns.covariates[position]] for key, one in files.items()
        }
        if name in first.columns.references or not _are_numbers(name, columns):
            _refuse_other_levels(name, columns)
        else:
            _refuse_other_unit(name, columns)


def common_time_unit(files: Mapping[str, Joined]) -> tuple[TimeUnit | None, Notes]:
    """The first cohort's unit, if all state theirs.

    Each cohort has its own baseline, so a fit needs no common unit; figures over time do.
    """
    outcomes = {name: one.steps.outcome for name, one in files.items()}
    timed = {name: one for name, one in outcomes.items() if isinstance(one, SurvivalOutcome)}
    if not timed:
        return None, {}
    units = [one.time_unit for one in timed.values()]
    longest = {name: float(np.asarray(one.response.y)["time"].max()) for name, one in files.items()}
    unit = units[0] if all(units) else None
    if any(one.horizon for one in timed.values()):
        days = [DAYS_IN[x.time_unit] if unit and x.time_unit else 1 for x in timed.values()]
        horizons = np.array([one.horizon or 0 for one in timed.values()]) * days
        if not np.allclose(horizons, horizons[0], rtol=0.01):
            raise InputError(
                "The cohorts' horizons differ. Give each its `horizon` in its own `time_unit`."
            )
    notes: Notes = {"time_unit": unit or "not stated"}
    if unit is None and max(longest.values()) > SAME_UNIT * min(longest.values()):
        ends = list_some((f"{time:g} in {name}" for name, time in longest.items()), 10)
        notes["time_units_seem_to_differ"] = (
            f"follow-up ends at {ends}. The fit is the same in any unit, but figures over time "
            "need each cohort's unit"
        )
    return unit, notes


def _is_class_settled(one: Joined) -> bool:
    outcome = one.steps.outcome
    if not isinstance(outcome, BinaryOutcome):
        return True
    return one.columns.positive is not None or is_plainly_positive(outcome.positive)


def _classes(one: Joined) -> str:
    outcome = one.steps.outcome
    assert isinstance(outcome, BinaryOutcome)
    return f"{level_key(outcome.positive)} against {level_key(outcome.negative)}"


def _are_numbers(name: str, columns: Mapping[str, pd.Series]) -> bool:
    found = {key: is_numeric(column) for key, column in columns.items()}
    if len(set(found.values())) > 1:
        kinds = (f"{'numbers' if x else 'words'} in {key}" for key, x in found.items())
        raise InputError(f"Covariate {name!r} has {list_some(kinds, 10)}. Code it alike in all.")
    return all(found.values())


def _refuse_other_levels(name: str, columns: Mapping[str, pd.Series]) -> None:
    """F and M beside FEMALE and MALE would be four levels."""
    levels = {key: set(map(level_key, column_levels(x).dropna())) for key, x in columns.items()}
    for key, own in levels.items():
        others = set().union(*(theirs for other, theirs in levels.items() if other != key))
        if others and not own & others:
            raise InputError(
                f"Covariate {name!r} has {list_some(sorted(own))} in {key}, and none of those in "
                f"the other cohorts, which have {list_some(sorted(others))}. Spell the levels "
                "alike, or leave it out."
            )


def _refuse_other_unit(name: str, columns: Mapping[str, pd.Series]) -> None:
    numbers = {key: column_numbers(column) for key, column in columns.items()}
    medians = {key: float(np.nanmedian(values)) for key, values in numbers.items()}
    is_positive = all(np.nanmin(values) > 0 for values in numbers.values())
    if is_positive and max(medians.values()) > SAME_UNIT * min(medians.values()):
        shown = list_some((f"{median:g} in {key}" for key, median in medians.items()), 10)
        raise InputError(
            f"Covariate {name!r} seems to be in different units: its median is {shown}. Convert it."
        )
