"""Scores of "an event by time t", with censored subjects made up for by weights."""

import numpy as np
from numpy.typing import ArrayLike

from netpen.errors import InputError, list_some
from netpen.metrics.inputs import (
    as_times,
    outcome_and_weights,
    per_sample,
    rows_by_stratum,
    warn_undefined,
)
from netpen.metrics.roc import roc_within
from netpen.metrics.status import Status
from netpen.typing import Floats


def time_dependent_auc(
    y: ArrayLike, risk: ArrayLike, times: ArrayLike, sample_weight: ArrayLike | None = None
) -> Floats:
    """At each time, how often a subject with the event by then has more risk than one without.

    This is the cumulative/dynamic AUC, within strata; `roc_curve` gives its error. A time with no
    such pair gives NaN, with a warning.

    Parameters
    ----------
    y : from `netpen.survival`. A subject with a competing event counts as one without the event.
    risk : one value a subject, or subjects x times.
    times : in the unit of y.
    sample_weight : one a subject.

    Examples
    --------
    >>> from netpen import survival
    >>> time_dependent_auc(survival([1, 2, 3, 4], [1, 1, 0, 1]), [4, 2, 3, 1], [2.5]).tolist()
    [0.75]
    """
    outcome, weights = outcome_and_weights(y, sample_weight, risk)
    points, count = as_times(times), len(outcome)
    if np.ndim(risk) == 1:
        risk = np.broadcast_to(per_sample(risk, "risk", count)[:, None], (count, len(points)))
    risks, strata = _per_time(risk, "risk", count, len(points)), rows_by_stratum(outcome, weights)
    areas = np.array(
        [
            roc_within(Status(outcome, weights, time), scores, strata).auc.value
            for time, scores in zip(points, risks.T, strict=True)
        ]
    )
    if np.isnan(areas).any():
        reason = "it needs both subjects with an event by then and subjects followed for longer"
        warn_undefined(f"The AUC at time {list_some(points[np.isnan(areas)])}", reason)
    return areas


def brier_score(
    y: ArrayLike, survival: ArrayLike, times: ArrayLike, sample_weight: ArrayLike | None = None
) -> Floats:
    """At each time, the mean squared error of the predicted chance of not having had the event.

    Lower is better. A time past the follow-up of any stratum gives NaN, with a warning.

    Parameters
    ----------
    y : from `netpen.survival`.
    survival : subjects x times. With competing events, one minus the cumulative incidence.
    times : in the unit of y.
    sample_weight : one a subject.

    Examples
    --------
    >>> from netpen import survival
    >>> brier_score(survival([1, 3], [1, 0]), [0.5, 1.0], [2]).tolist()
    [0.125]
    """
    outcome, weights = outcome_and_weights(y, sample_weight, survival)
    points = as_times(times)
    predicted = _per_time(survival, "survival", len(outcome), len(points))
    if ((predicted < 0) | (predicted > 1)).any():
        raise InputError("survival must hold probabilities, as from predict_survival_function.")
    errors = np.full(len(points), np.nan)
    for column, (time, spared) in enumerate(zip(points, predicted.T, strict=True)):
        status = Status(outcome, weights, time)
        if status.is_complete:
            errors[column] = status.cases @ spared**2 + status.controls @ (1 - spared) ** 2
    if np.isnan(errors).any():
        reason = "no subject of the cohort, or of one stratum, is under observation then"
        warn_undefined(f"The Brier score at time {list_some(points[np.isnan(errors)])}", reason)
    return errors / weights.sum()


def integrated_brier_score(
    y: ArrayLike, survival: ArrayLike, times: ArrayLike, sample_weight: ArrayLike | None = None
) -> float:
    """The mean of `brier_score` from the first time to the last, by the trapezoid rule.

    Parameters
    ----------
    y, survival, sample_weight : as for `brier_score`.
    times : two or more, increasing.

    Examples
    --------
    >>> from netpen import survival
    >>> integrated_brier_score(survival([1, 4], [1, 0]), [[0.5, 0.5], [1, 1]], [2, 3])
    0.125
    """
    points = as_times(times)
    if len(points) < 2 or not (np.diff(points) > 0).all():
        raise InputError("An integrated Brier score needs two or more times, in increasing order.")
    area = np.trapezoid(brier_score(y, survival, points, sample_weight), points)
    return float(area / (points[-1] - points[0]))


def _per_time(values: ArrayLike, name: str, sample_count: int, time_count: int) -> Floats:
    table = per_sample(
        np.reshape(values, (-1, 1)) if np.ndim(values) == 1 else values, name, sample_count, ndim=2
    )
    if table.shape[1] != time_count:
        raise InputError(f"{name} has {table.shape[1]} columns, but there are {time_count} times.")
    return table
