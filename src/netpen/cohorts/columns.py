"""What the clinical columns mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from netpen.cohorts.join import resolve_column
from netpen.errors import InputError
from netpen.io.clinical import ClinicalTable
from netpen.io.table import name_key
from netpen.preprocessing.preparation import TimeUnit

_SINGLE = ("event", "start", "outcome", "strata", "subject", "weights", "offset", "batch")
_LISTS = ("event_values", "competing_values", "covariates", "categorical", "subgroups")
_SURVIVAL_ONLY = ("event_values", "competing_values", "start", "strata", "time_unit", "horizon")


@dataclass(frozen=True, kw_only=True)
class Columns:
    """The clinical columns to use. Give `time` and `event`, or `outcome`.

    Attributes
    ----------
    time : a column; or "A,B" to take A for samples with the event and B for the others.
    event_values : the values of `event` that are events, where that is not plain.
    competing_values : those that are competing events, such as death from another cause.
    start : the start of each row's period at risk; a sample may then have several rows.
    time_unit : the unit of the times, if the column's name does not state it.
    horizon : the time at which to censor all follow-up.
    family : "linear" or "logistic". By default two distinct values make an outcome logistic.
    positive : the class whose probability is modelled, against all the others.
    covariates : columns that enter the model without a penalty.
    categorical : covariates that are categories though they look like numbers. Write
        "stage=1" to choose the reference level, which is otherwise the commonest.
    missing_covariates : "drop" the sample, or "impute" inside each fold.
    subgroups : columns in whose levels the score's effect is compared. They enter no model.
    subject : rows with the same value stay in one fold, and are all kept.
    batch : the cohorts or batches within the file, which are then pooled.
    id_column : the column of sample ids, where two match equally well.
    all_samples : keep normal tissue, and every sample of a patient.

    Examples
    --------
    >>> Columns(time="days_to_death,days_to_last_follow_up", event="vital_status").names
    ['days_to_death', 'days_to_last_follow_up', 'vital_status']
    """

    time: str | None = None
    event: str | None = None
    event_values: Sequence[str] = ()
    competing_values: Sequence[str] = ()
    start: str | None = None
    strata: str | None = None
    time_unit: TimeUnit | None = None
    horizon: float | None = None
    outcome: str | None = None
    family: Literal["linear", "logistic"] | None = None
    positive: str | None = None
    covariates: Sequence[str] = ()
    categorical: Sequence[str] = ()
    missing_covariates: Literal["drop", "impute"] | None = None
    subgroups: Sequence[str] = ()
    subject: str | None = None
    weights: str | None = None
    offset: str | None = None
    batch: str | None = None
    id_column: str | None = None
    all_samples: bool = False

    def __post_init__(self) -> None:
        for name in _LISTS:
            if isinstance(getattr(self, name), str):
                raise InputError(f"{name} must be a list of text.")
        if (self.time is None) != (self.event is None):
            raise InputError("A survival outcome needs both `time` and `event`.")
        if self.time is not None and self.outcome is not None:
            raise InputError("Give `time` and `event` for survival, or `outcome`, but not both.")
        misplaced = _SURVIVAL_ONLY if self.outcome else ("family", "positive") if self.time else ()
        for name in misplaced:
            if getattr(self, name):
                needs = "`time` and `event`" if self.outcome else "`outcome`"
                raise InputError(f"`{name}` goes with {needs} only.")
        if self.horizon is not None and not 0 < self.horizon < float("inf"):
            raise InputError(f"`horizon` must be a positive time, not {self.horizon:g}.")

    @property
    def has_outcome(self) -> bool:
        return self.time is not None or self.outcome is not None

    @property
    def time_columns(self) -> list[str]:
        """The one or two columns of times. A comma in brackets is part of a name."""
        return re.split(r",(?![^(]*\)|\s)", self.time, maxsplit=1) if self.time else []

    @property
    def outcome_names(self) -> list[str]:
        return [name for name in (*self.time_columns, self.event, self.start, self.outcome) if name]

    @property
    def names(self) -> list[str]:
        """Every column that is used, once."""
        named = [*self.time_columns, *(getattr(self, field) for field in _SINGLE), *self.covariates]
        return list(dict.fromkeys(filter(None, [*named, *self.subgroups])))

    @property
    def references(self) -> dict[str, str | None]:
        """The reference level, or None, of each covariate named as categorical."""
        parts = [entry.partition("=") for entry in self.categorical]
        return {name: level if has_level else None for name, has_level, level in parts}

    def resolved(self, tables: Sequence[ClinicalTable]) -> Self:
        """With every name spelt as the tables spell it, and `categorical` among `covariates`."""

        def resolve(name: str) -> str:
            return resolve_column(name, tables)

        if self.id_column is not None:
            resolve(self.id_column)
        singles = {field: resolve(name) for field in _SINGLE if (name := getattr(self, field))}
        if self.time:
            known = {name_key(name) for one in tables for name in one.table.names}
            is_one = name_key(self.time) in known
            singles["time"] = ",".join(
                map(
                    resolve, self.time_columns if is_one else re.split(", *", self.time, maxsplit=1)
                )
            )
        categorical = [
            resolve(name) + ("" if level is None else f"={level}")
            for name, level in self.references.items()
        ]
        covariates = list(dict.fromkeys(map(resolve, [*self.covariates, *self.references])))
        subgroups = list(dict.fromkeys(map(resolve, self.subgroups)))
        lists = {"covariates": covariates, "categorical": categorical, "subgroups": subgroups}
        columns = replace(self, **lists, **singles)  # type: ignore[arg-type]
        if columns.batch in covariates:
            raise InputError(
                f"Each `batch` gets its own level of risk, so {columns.batch!r} cannot be a "
                "covariate too."
            )
        roles = [name_key(name) for name in (*columns.outcome_names, *covariates, *subgroups)]
        if repeated := [
            name
            for name in columns.names
            if roles.count(name_key(name)) > 1 and name in columns.outcome_names
        ]:
            raise InputError(
                f"Column {repeated[0]!r} is named twice among the outcome and the covariates or "
                "subgroups. Each needs a column of its own."
            )
        return columns
