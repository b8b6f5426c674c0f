"""Tests of whether groups differ in their hazard, or in their cumulative incidence."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from netpen.errors import InputError
from netpen.metrics.curves import product_limit, weight_at_risk
from netpen.metrics.inputs import (
    by_subject,
    competing_events,
    entry_times,
    label_codes,
    outcome_and_weights,
    rows_by_stratum,
    warn_undefined,
)
from netpen.typing import Array, Floats, Indices

MAX_GROUPS = 100


class GroupTest(NamedTuple):
    """A chi-squared test.

    Attributes
    ----------
    statistic, p_value : NaN where the data hold no comparison.
    degrees_of_freedom : one less than the number of groups that were compared.
    """

    statistic: float
    degrees_of_freedom: int
    p_value: float


class _Counts(NamedTuple):
    """One stratum, as times x groups."""

    rows: Indices
    times: Floats
    at_risk: Floats
    events: Array
    competing: Array


def log_rank_test(
    y: ArrayLike,
    labels: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    rho: float = 0.0,
) -> GroupTest:
    """Whether the hazard of the event differs between labels, within the strata of y.

    Parameters
    ----------
    y : from `netpen.survival`. Delayed entry counts, and a competing event ends follow-up.
    labels : the group that each row is compared in. They must not come from a model that was
        fitted to these samples.
    sample_weight, groups : each row's weight and subject. With unequal weights or repeated
        subjects, the variance is the robust one.
    rho : each time weighs the pooled survival to this power; 1 is Peto and Peto's test.

    Examples
    --------
    >>> from netpen import survival
    >>> test = log_rank_test(survival([1, 2, 3, 4, 5, 6], [1] * 6), list("aaabbb"))
    >>> round(test.p_value, 3)
    0.025
    """
    outcome, weights = outcome_and_weights(y, sample_weight, labels, groups)
    codes, weights = _group_codes(labels, len(outcome)), weights / weights.max()
    size = codes.max() + 1
    residuals, covariance = np.zeros((len(outcome), size)), np.zeros((size, size))
    for rows, times, at_risk, events, _ in _count(outcome, weights, codes):
        part, total, tied = outcome[rows], at_risk.sum(axis=1), events.sum(axis=1)
        share = at_risk / total[:, None]
        emphasis = np.append(1.0, product_limit(part, weights[rows]).survival[:-1]) ** rho
        spread = emphasis**2 * tied * _tie_factor(tied, total)
        covariance += np.diag(spread @ share) - (share.T * spread) @ share

        own, position = np.eye(size)[codes[rows]], np.searchsorted(times, part["time"])
        hazard = (emphasis * tied / total)[:, None] * np.column_stack([np.ones(len(times)), share])
        hazard = np.vstack([np.zeros(size + 1), hazard.cumsum(axis=0)])
        exposure = hazard[position + 1] - hazard[np.searchsorted(times, entry_times(part), "right")]
        observed = (part["event"] * emphasis[position])[:, None] * (own - share[position])
        residuals[rows] = weights[rows, None] * (observed - own * exposure[:, :1] + exposure[:, 1:])
    of_subjects = np.column_stack([by_subject(column, groups) for column in residuals.T])
    if len(of_subjects) < len(outcome) or (weights[weights > 0] < 1).any():
        covariance = of_subjects.T @ of_subjects
    return _chi_squared("The log-rank test", residuals.sum(axis=0), covariance)


def gray_test(y: ArrayLike, labels: ArrayLike) -> GroupTest:
    """Whether the cumulative incidence of the event differs between labels (Gray 1988).

    Parameters
    ----------
    y : from `netpen.survival`, with one row a subject and no delayed entry. Strata count.
    labels : the group that each row is compared in.

    Examples
    --------
    >>> from netpen import survival
    >>> y = survival([1, 2, 3, 4, 5, 6], [1, 1, 0, 0, 1, 0], competing=[0, 0, 0, 1, 0, 0])
    >>> gray_test(y, list("aaabbb")).degrees_of_freedom
    1
    """
    outcome, weights = outcome_and_weights(y, None, labels)
    if (entry_times(outcome) > 0).any():
        raise InputError("Gray's test does not allow delayed entry. Use `log_rank_test`.")
    codes = _group_codes(labels, len(outcome))
    parts = [_gray_score(counts) for counts in _count(outcome, weights, codes)]
    score, covariance = (np.sum(each, axis=0) for each in zip(*parts, strict=True))
    return _chi_squared("Gray's test", score, covariance)


def _gray_score(counts: _Counts) -> tuple[Floats, Floats]:
    """One stratum's score and its covariance, by equation 2.10 of Gray's paper."""
    _, _, at_risk, events, competing = counts
    free = np.cumprod(1 - _ratio(events + competing, at_risk), axis=0)
    free_before = _before(free, 1.0)
    incidence = np.cumsum(free_before * _ratio(events, at_risk), axis=0)
    uncensored = _ratio(at_risk, free_before)
    total, tied = (values.sum(axis=1, keepdims=True) for values in (uncensored, events))
    eligible = uncensored * (1 - _before(incidence, 0.0))
    score = (events - tied * eligible / eligible.sum(axis=1, keepdims=True)).sum(axis=0)

    pooled_step = tied / total
    spared = 1 - pooled_step.cumsum(axis=0)
    pooled_hazard = _ratio(pooled_step, _before(spared, 1.0))
    # The variances of each group's steps in the two incidences, under the null hypothesis.
    own_variance = _ratio(pooled_step, uncensored) * _tie_factor(tied, total * free_before)
    other_variance = _ratio(competing, uncensored**2) * _tie_factor(competing, at_risk)
    carried, covariance = _ratio(spared, free), np.zeros((len(score), len(score)))
    for group, own in enumerate(np.eye(len(score))):
        contrast = uncensored[:, [group]] * (own - uncensored / total)
        steps = contrast * pooled_hazard
        to_come = steps.sum(axis=0) - steps.cumsum(axis=0)
        of_other = carried[:, [group]] * to_come
        of_own = contrast + to_come - of_other
        covariance += (of_own.T * own_variance[:, group]) @ of_own
        covariance += (of_other.T * other_variance[:, group]) @ of_other
    return score, covariance


def _group_codes(labels: ArrayLike, sample_count: int) -> Indices:
    codes, distinct = label_codes(labels, "labels", sample_count)
    if len(distinct) > MAX_GROUPS:
        raise InputError(f"There are {len(distinct):,} groups. Give group labels, not scores.")
    return codes


def _count(y: Array, weights: Floats, codes: Indices) -> Iterator[_Counts]:
    members = np.eye(codes.max() + 1)
    for rows in rows_by_stratum(y, weights):
        part, by_group = y[rows], weights[rows] * members[codes[rows]].T
        times, position = np.unique(part["time"], return_inverse=True)
        at_risk = np.column_stack([weight_at_risk(part, each, times) for each in by_group])
        events, competing = (
            np.column_stack([np.bincount(position, each * kind) for each in by_group])
            for kind in (part["event"], competing_events(part))
        )
        yield _Counts(rows, times, at_risk, events, competing)


def _chi_squared(name: str, score: Floats, covariance: Floats) -> GroupTest:
    variances, axes = np.linalg.eigh(covariance)
    kept = variances > max(1e-10 * variances.max(), 1e-14)
    if not kept.any():
        warn_undefined(name, "no event occurs while two groups are at risk")
        return GroupTest(np.nan, 0, np.nan)
    statistic = float(np.sum((score @ axes[:, kept]) ** 2 / variances[kept]))
    return GroupTest(statistic, int(kept.sum()), float(chdtrc(kept.sum(), statistic)))


def _tie_factor(tied: Floats, at_risk: Floats) -> Floats:
    """The hypergeometric variance's correction for events that share a time."""
    return 1 - _ratio(np.maximum(tied - 1, 0), at_risk - 1)


def _ratio(top: Array, bottom: Array) -> Floats:
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom > 0)


def _before(values: Array, first: float) -> Floats:
    """A step function just before each of its times."""
    return np.vstack([np.full_like(values[:1], first), values[:-1]])
