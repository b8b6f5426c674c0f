"""A paper's first table: who the patients are."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from netpen.errors import InputError
from netpen.metrics import kaplan_meier
from netpen.metrics.incidence import with_any_event
from netpen.metrics.inputs import competing_events, refuse_other_orders
from netpen.outcomes import as_survival
from netpen.preprocessing.cells import sorted_levels
from netpen.typing import Array, Mask

MAX_LEVELS = 100
# The chi-squared test needs about this many patients expected in each cell.
_LEAST_EXPECTED = 5
_RANDOM_TABLES = 9999
_NONE = "\N{EN DASH}"

# A characteristic, its level or measure, and its text for any set of patients.
_Line = tuple[str, str, Callable[[Mask], str]]


def patient_table(
    characteristics: pd.DataFrame,
    by: pd.DataFrame | pd.Series | None = None,
    *,
    y: ArrayLike | None = None,
) -> pd.DataFrame:
    """Counts with percentages, and medians with quartiles, for all patients and for each group.

    Each grouping gets a p-value for each characteristic: Kruskal and Wallis's for numbers, and
    for categories the chi-squared test's, exact or simulated where a cell expects under 5.

    Parameters
    ----------
    characteristics : one row a patient. Text, categories and columns of 0 and 1 are counted.
    by : one or more groupings, such as the cohort and the risk group.
    y : a survival outcome, whose events and median follow-up are listed too.

    Examples
    --------
    >>> patient_table(pd.DataFrame({"sex": ["f", "f", "f", "m"]}))
      characteristic level      All
    0       Patients              4
    1            sex     f  3 (75%)
    2            sex     m  1 (25%)
    """
    refuse_other_orders(characteristics, by, y)
    count = len(characteristics)
    groupings = pd.DataFrame(index=range(count)) if by is None else pd.DataFrame(by)
    if len(groupings) != count or (y is not None and np.shape(y)[0] != count):
        raise InputError(f"`by` and `y` need one entry for each of the {count:,} patients.")
    columns = {str(name): _typed(column) for name, column in characteristics.items()}
    lines: list[_Line] = [("Patients", "", lambda rows: f"{rows.sum():,}")]
    lines += [line for name, column in columns.items() for line in _lines(name, column)]
    lines += [] if y is None else _survival_lines(as_survival(y))

    table = pd.DataFrame([line[:2] for line in lines], columns=["characteristic", "level"])
    table["All"] = [describe(np.ones(count, dtype=bool)) for *_, describe in lines]
    for name, labels in groupings.items():
        groups = as_categories(labels)
        for level in groups.categories:
            table[f"{name}: {level}"] = [describe(groups == level) for *_, describe in lines]
        p_values = {label: _p_value(column, groups) for label, column in columns.items()}
        first = table["characteristic"].drop_duplicates()
        if p_values and len(groups.categories) > 1:
            table[f"{name}: p_value"] = first.map(p_values).astype(np.float64)
    return table


def as_categories(labels: pd.Series) -> pd.Categorical:
    """The labels that occur, in their own order if they have one."""
    groups = pd.Categorical(labels).remove_unused_categories()
    if len(groups.categories) > MAX_LEVELS:
        raise InputError(
            f"{labels.name!r} has {len(groups.categories):,} levels; the limit is {MAX_LEVELS}."
        )
    return groups


def is_measurement(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and not column.dropna().isin((0, 1)).all()


def _typed(column: pd.Series) -> Array | pd.Categorical:
    if is_measurement(column):
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    return as_categories(column.convert_dtypes())


def _lines(name: str, column: Array | pd.Categorical) -> Iterator[_Line]:
    known = ~pd.isna(column)
    if isinstance(column, pd.Categorical):
        for level in column.categories if column.ordered else _in_order(column.categories):
            yield name, str(level), _share(np.asarray(column == level, dtype=bool), known)
    else:
        yield name, "median (quartiles)", lambda rows: _quartiles(column[rows & known])
    if not known.all():
        yield name, "missing", lambda rows: f"{np.sum(rows & ~known):,}"


def _in_order(levels: pd.Index) -> list[object]:
    spelt = {str(level): level for level in levels}
    return [spelt[text] for text in sorted_levels(spelt)]


def _survival_lines(y: Array) -> Iterator[_Line]:
    everyone = np.ones(len(y), dtype=bool)
    yield "Outcome", "event", _share(y["event"], everyone)
    if competing_events(y).any():
        yield "Outcome", "competing event", _share(competing_events(y), everyone)
    reversed_ = with_any_event(y)
    reversed_["event"] = ~reversed_["event"]

    def follow_up(rows: Mask) -> str:
        median = kaplan_meier(reversed_[rows]).median
        return _plain(median) if np.isfinite(median) else "not reached"

    yield "Follow-up", "median (reverse Kaplan-Meier)", follow_up


def _share(counted: Mask, known: Mask) -> Callable[[Mask], str]:
    def describe(rows: Mask) -> str:
        count, total = np.sum(rows & counted), np.sum(rows & known)
        return f"{count:,} ({count / total:.0%})" if total else _NONE

    return describe


def _quartiles(values: Array) -> str:
    if not len(values):
        return _NONE
    low, median, high = map(_plain, np.quantile(values, (0.25, 0.5, 0.75)))
    return f"{median} ({low} to {high})"


def _plain(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _p_value(column: Array | pd.Categorical, groups: pd.Categorical) -> float:
    known = ~pd.isna(column) & ~pd.isna(groups)
    values, codes = column[known], groups.codes[known]
    if len(set(codes)) < 2 or len(set(values)) < 2:
        return np.nan
    if not isinstance(values, pd.Categorical):
        return float(stats.kruskal(*(values[codes == code] for code in set(codes))).pvalue)
    counts = stats.contingency.crosstab(values.codes, codes).count
    test = stats.chi2_contingency(counts, correction=False)
    if test.expected_freq.min() >= _LEAST_EXPECTED:
        return float(test.pvalue)
    if counts.shape == (2, 2):
        return float(stats.fisher_exact(counts).pvalue)
    tables = stats.random_table(counts.sum(axis=1), counts.sum(axis=0), seed=0).rvs(_RANDOM_TABLES)
    drawn = ((tables - test.expected_freq) ** 2 / test.expected_freq).sum(axis=(1, 2))
    return float((1 + np.sum(drawn >= test.statistic - 1e-9)) / (1 + _RANDOM_TABLES))
