"""Checks shared by the survival scores."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.exceptions import UndefinedMetricWarning

from netpen.errors import InputError
from netpen.outcomes import as_numbers, as_survival, is_reordered, refuse_samples, sample_index
from netpen.typing import Array, Floats, Indices, Mask


def outcome_and_weights(
    y: Any, sample_weight: ArrayLike | None, *companions: Any
) -> tuple[Array, Floats]:
    """The checked outcome and weights. `companions` also have one row a sample."""
    refuse_other_orders(y, sample_weight, *companions)
    outcome = as_survival(y)
    if len(outcome) == 0:
        raise InputError("There are no samples to score.")
    if sample_weight is None:
        return outcome, np.ones(len(outcome))
    weights = per_sample(sample_weight, "sample_weight", len(outcome))
    refuse_samples(weights < 0, "sample_weight is negative")
    if not weights.any():
        raise InputError("Every sample_weight is zero.")
    return outcome, weights


def refuse_other_orders(*inputs: object) -> None:
    indexes = [index for index in map(sample_index, inputs) if index is not None]
    if any(is_reordered(index, indexes[0]) for index in indexes[1:]):
        raise InputError("The inputs list their samples in different orders. Reindex them alike.")


def per_sample(values: Any, name: str, sample_count: int, ndim: int = 1) -> Floats:
    """Finite numbers: one a sample, or with `ndim` 2 one row a sample."""
    shape = np.shape(values)
    if len(shape) != ndim or shape[0] != sample_count:
        wanted = "one value" if ndim == 1 else "one row"
        raise InputError(f"{name} needs {wanted} for each of {sample_count:,} samples: {shape}.")
    if ndim == 1:
        return as_numbers(values, name)
    table = np.asarray(values, dtype=np.float64)
    incomplete = np.count_nonzero(~np.isfinite(table), axis=1) > 0
    refuse_samples(incomplete, f"{name} is missing (NaN) or infinite")
    return table


def as_times(times: ArrayLike) -> Floats:
    points = np.atleast_1d(np.asarray(times, dtype=np.float64))
    if points.ndim != 1 or not (points >= 0).all():
        raise InputError("times must be a list of numbers, none negative or missing.")
    return points


def rows_by_stratum(y: Array, weights: Floats) -> list[Indices]:
    """The rows of positive weight in each stratum."""
    rows = np.flatnonzero(weights)
    if "strata" not in (y.dtype.names or ()):
        return [rows]
    rows = rows[np.argsort(y["strata"][rows], kind="stable")]
    labels = y["strata"][rows]
    return np.split(rows, np.flatnonzero(labels[1:] != labels[:-1]) + 1)


def entry_times(y: Array) -> Floats:
    """When each row comes under observation. Without `start`, it is at risk even at time 0."""
    return y["start"] if "start" in (y.dtype.names or ()) else np.full(len(y), -np.inf)


def warn_undefined(score: str, reason: str) -> None:
    warnings.warn(f"{score} is undefined: {reason}.", UndefinedMetricWarning, stacklevel=3)


def competing_events(y: Array) -> Mask:
    """The rows whose follow-up ended by another cause."""
    return y["competing"] if "competing" in (y.dtype.names or ()) else np.zeros(len(y), dtype=bool)


def label_codes(labels: ArrayLike, name: str, sample_count: int) -> tuple[Indices, Array]:
    """Each sample's position among the distinct labels, and those in order of appearance."""
    codes, distinct = pd.factorize(np.asarray(labels).ravel())
    if len(codes) != sample_count or (codes < 0).any():
        raise InputError(f"{name} needs one label for each of the {sample_count:,} samples.")
    return codes, distinct


def by_subject(influence: Floats, groups: ArrayLike | None) -> Floats:
    """The rows' shares of an error, summed over each subject."""
    if groups is None:
        return influence
    subjects = pd.factorize(np.asarray(groups).ravel())[0]
    if len(subjects) != len(influence) or (subjects < 0).any():
        raise InputError(f"groups must name the subject of each of the {len(influence):,} rows.")
    return np.bincount(subjects, influence).astype(np.float64)


def outcome_by(y: Any, time: float | None) -> tuple[Any, float]:
    """A survival outcome and a time. Two classes become events, or none, at time 0."""
    is_survival = isinstance(y, pd.DataFrame) or bool(np.asarray(y).dtype.names)
    if is_survival != (time is not None):
        raise InputError("Give a `time` with a survival outcome, and none with two classes.")
    if time is not None:
        return y, float(as_times(time)[0])
    if not np.isin(np.asarray(y, dtype=object), (0, 1)).all():
        raise InputError('y must be True or 1 for the cases, as in `response == "yes"`.')
    return pd.DataFrame({"event": y, "time": 0.0}), 0.0
