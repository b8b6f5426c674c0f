"""Checks of the options that callers give."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from netpen.errors import InputError


def check_number(
    value: Any, name: str, low: float, high: float = math.inf, *, above: bool = False
) -> float:
    """A finite number from `low` (or `above` it) to `high`."""
    is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not (is_number and (value > low if above else value >= low) and value <= high):
        limits = f"{'above' if above else 'at least'} {low:g}"
        limits += f" and at most {high:g}" if high < math.inf else ""
        raise InputError(f"{name} must be a number {limits}, not {value!r}.")
    return float(value)


def check_count(value: Any, name: str, least: int, most: int) -> int:
    is_whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not (is_whole and least <= value <= most):
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)


def check_choice(value: object, name: str, choices: Collection[str | None]) -> None:
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_flag(value: object, name: str) -> None:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")


def check_jobs(n_jobs: object) -> None:
    if not (n_jobs is None or (isinstance(n_jobs, Integral) and n_jobs != 0)):
        raise InputError(f"`n_jobs` must be a number of threads or None, not {n_jobs!r}.")
