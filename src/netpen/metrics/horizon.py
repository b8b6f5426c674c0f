"""Scores of "an event by time t", with censored subjects made up for by weights."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from netpen.errors import InputError, list_some
from netpen.metrics.curves import inverse_observation, product_limit
from netpen.metrics.inputs import (
    as_times,
    entry_times,
    outcome_and_weights,
    per_sample,
    rows_by_stratum,
    warn_undefined,
)
from netpen.metrics.ranks import signed_sums
from netpen.typing import Array, Floats, Indices


def time_dependent_auc(
    y: Any, risk: ArrayLike, times: ArrayLike, sample_weight: ArrayLike | None = None
) -> Floats:
    """At each time, how often a subject with an event by then has more risk than one without.

    This is the cumulative/dynamic AUC, within strata. `risk` is one value a subject, or
    subjects x times. A time with no such pair gives NaN, with a warning.
    """
    y, weights = outcome_and_weights(y, sample_weight, risk)
    points = as_times(times)
    if np.ndim(risk) == 1:
        risk = np.broadcast_to(per_sample(risk, "risk", len(y))[:, None], (len(y), len(points)))
    risks = _per_time(risk, "risk", len(y), len(points))
    balance, pairs = np.zeros((2, len(points)))
    for column, rows, cases, controls in _status_weights(y, weights, points):
        scores, first = risks[rows, column], np.zeros(len(rows), dtype=np.int64)
        balance[column] += controls @ signed_sums(scores, cases, first, first + len(rows), scores)
        pairs[column] += cases.sum() * controls.sum()
    if (pairs == 0).any():
        reason = "it needs both subjects with an event by then and subjects followed for longer"
        warn_undefined(f"The AUC at time {list_some(points[pairs == 0])}", reason)
    return 0.5 + 0.5 * balance / np.where(pairs > 0, pairs, np.nan)


def brier_score(
    y: Any, survival: ArrayLike, times: ArrayLike, sample_weight: ArrayLike | None = None
) -> Floats:
    """At each time, the mean squared error of predicted `survival` (subjects x times).

    Lower is better. A time past the follow-up of any stratum gives NaN, with a warning.
    """
    y, weights = outcome_and_weights(y, sample_weight, survival)
    points = as_times(times)
    predicted = _per_time(survival, "survival", len(y), len(points))
    if ((predicted < 0) | (predicted > 1)).any():
        raise InputError("survival must hold probabilities, as from predict_survival_function.")
    errors, accounted = np.zeros((2, len(points)))
    for column, rows, cases, controls in _status_weights(y, weights, points):
        alive = predicted[rows, column]
        errors[column] += cases @ alive**2 + controls @ (1 - alive) ** 2
        accounted[column] += cases.sum() + controls.sum()
    unknown = ~np.isclose(accounted, weights.sum(), rtol=1e-9, atol=0)
    if unknown.any():
        reason = "no subject of the cohort, or of one stratum, is under observation then"
        warn_undefined(f"The Brier score at time {list_some(points[unknown])}", reason)
    return errors / np.where(unknown, np.nan, accounted)


def integrated_brier_score(
    y: Any, survival: ArrayLike, times: ArrayLike, sample_weight: ArrayLike | None = None
) -> float:
    """The mean of `brier_score` from the first time to the last, by the trapezoid rule."""
    points = as_times(times)
    if len(points) < 2 or not (np.diff(points) > 0).all():
        raise InputError("An integrated Brier score needs two or more times, in increasing order.")
    area = np.trapezoid(brier_score(y, survival, points, sample_weight), points)
    return float(area / (points[-1] - points[0]))


def _status_weights(
    y: Array, weights: Floats, times: Floats
) -> Iterator[tuple[int, Indices, Floats, Floats]]:
    """For each stratum and time: the time's position, the rows, and their two kinds of weight.

    Cases (an event by then) share the Kaplan-Meier probability of an event, and controls (still
    under observation) share the rest. Together they carry the stratum's whole weight.
    """
    for rows in rows_by_stratum(y, weights):
        part, weight = y[rows], weights[rows]
        curve = product_limit(part, weight)
        as_case = weight * part["event"] * inverse_observation(curve, part["time"])
        for column, (time, alive) in enumerate(zip(times, curve.at(times), strict=True)):
            controls = weight * ((entry_times(part) <= time) & (time < part["time"]))
            if controls.any():
                controls *= alive * weight.sum() / controls.sum()
            yield column, rows, as_case * (part["time"] <= time), controls


def _per_time(values: Any, name: str, sample_count: int, time_count: int) -> Floats:
    table = per_sample(
        np.reshape(values, (-1, 1)) if np.ndim(values) == 1 else values, name, sample_count, ndim=2
    )
    if table.shape[1] != time_count:
        raise InputError(f"{name} has {table.shape[1]} columns, but there are {time_count} times.")
    return table
