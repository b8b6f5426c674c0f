"""Numbers as the findings give them, in plain words and in JSON."""

import json
import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

from netpen.metrics import Estimate
from netpen.preprocessing.outcomes import DAYS_IN


def counted(count: float, noun: str) -> str:
    """Such as "1 gene" or "1,200 genes"."""
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"


def with_interval(numbers: Iterable[float], style: str) -> str:
    """From a value, its lower limit and its upper limit; any further numbers are ignored."""
    value, low, high, *_ = numbers
    return f"{value:{style}} (95% interval {low:{style}} to {high:{style}})"


def p_text(p_value: float) -> str:
    return "p < 0.0001" if p_value < 1e-4 else f"p = {p_value:.2g}"


def json_records(table: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """The rows by their labels, with None for the numbers that JSON lacks."""
    return json.loads(table.to_json(orient="index", double_precision=15))


def interval_row(estimate: Estimate, name: str = "score") -> dict[str, float]:
    low, high = estimate.interval()
    return {name: estimate.value, "low": low, "high": high}


def time_text(time: float, unit: str | None) -> str:
    """Such as "60 months" or "time 60". Whole years are not written as days."""
    years = time * DAYS_IN.get(unit or "", 0) / DAYS_IN["years"]
    if time % 1 and years >= 1 and math.isclose(years, round(years)):
        return counted(years, "year")
    return f"{time:g} {unit.removesuffix('s' * (time == 1))}" if unit else f"time {time:g}"


def listed(items: Iterable[object]) -> str:
    """Such as "a, b and c"."""
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]
