"""ROC curves, and the accuracy of a cut-off, for two classes or for an event by a time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from netpen.metrics.estimate import Estimate, wilson_interval
from netpen.metrics.inputs import (
    by_subject,
    label_codes,
    outcome_and_weights,
    outcome_by,
    per_sample,
    rows_by_stratum,
    warn_undefined,
)
from netpen.metrics.status import Status
from netpen.typing import Floats, Indices


@dataclass(frozen=True, eq=False)
class RocCurve:
    """The corners of a ROC curve, from (0, 0) to (1, 1), and the area under it.

    Attributes
    ----------
    points : `threshold`, `sensitivity` and `specificity`, of calling the risks at or above the
        threshold positive. A curve averaged over strata has no thresholds.
    auc : the area, with its error.
    """

    points: pd.DataFrame
    auc: Estimate


def roc_curve(
    y: ArrayLike,
    risk: ArrayLike,
    time: float | None = None,
    sample_weight: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    within: ArrayLike | None = None,
) -> RocCurve:
    """How well `risk` tells cases from controls.

    Parameters
    ----------
    y : True or 1 for the cases; or a survival outcome, whose cases have the event by `time`.
        A subject with a competing event by then is a control.
    risk : higher for likelier cases.
    time : for a survival outcome only.
    sample_weight : one a row.
    groups : the subject of each row.
    within : labels, such as folds. Only rows that share a label and a stratum are compared, and
        the curve is the mean of their curves, weighted by their numbers of pairs.

    Examples
    --------
    >>> roc_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).auc.value
    0.75
    """
    given, time = outcome_by(y, time)
    outcome, weights = outcome_and_weights(given, sample_weight, risk, groups, within)
    scores, status = per_sample(risk, "risk", len(outcome)), Status(outcome, weights, time)
    blocks = rows_by_stratum(outcome, weights)
    if within is not None:
        codes = label_codes(within, "within", len(outcome))[0]
        blocks = [rows[codes[rows] == code] for rows in blocks for code in np.unique(codes[rows])]
    curve = roc_within(status, scores, blocks)
    if np.isnan(curve.auc.value):
        warn_undefined("The ROC curve", "it needs both cases and controls")
    area = Estimate(curve.auc.value, by_subject(curve.auc.influence, groups), (0.0, 1.0))
    return RocCurve(curve.points, area)


def roc_within(status: Status, scores: Floats, blocks: list[Indices]) -> RocCurve:
    """`roc_curve` of checked inputs, with each row as a subject."""
    won, met, curves, pairs = np.zeros(len(scores)), np.zeros(len(scores)), [], []
    for rows in blocks:
        cases, controls = status.cases[rows], status.controls[rows]
        if not (cases.any() and controls.any()):
            continue
        lowered, rank = np.unique(-scores[rows], return_inverse=True)
        hits, alarms = (np.append(0.0, np.bincount(rank, w).cumsum()) for w in (cases, controls))
        won[rows] = cases * (alarms[-1] - (alarms[rank] + alarms[rank + 1]) / 2)
        won[rows] += controls * (hits[rank] + hits[rank + 1]) / 2
        met[rows] = cases * alarms[-1] + controls * hits[-1]
        curves.append((np.append(np.inf, -lowered), hits / hits[-1], alarms / alarms[-1]))
        pairs.append(hits[-1] * alarms[-1])
    if not curves:
        empty = np.zeros(0)
        return RocCurve(_points(empty, empty, empty), Estimate(np.nan, np.full(len(won), np.nan)))
    area = float(min(won.sum() / met.sum(), 1.0))
    influence = status.influence((won - area * met) / sum(pairs))
    corners = curves[0] if len(curves) == 1 else _mean_curve(curves, pairs)
    return RocCurve(_points(*corners), Estimate(area, influence, (0.0, 1.0)))


def _points(threshold: Floats, hits: Floats, alarms: Floats) -> pd.DataFrame:
    return pd.DataFrame({"threshold": threshold, "sensitivity": hits, "specificity": 1 - alarms})


def _mean_curve(
    curves: list[tuple[Floats, Floats, Floats]], pairs: list[float]
) -> tuple[Floats, Floats, Floats]:
    """The mean sensitivity at each specificity: at the foot of a vertical step, then at its top."""
    grid = np.unique(np.concatenate([alarms for *_, alarms in curves]))
    mean = np.zeros((len(grid), 2))
    for (_, hits, alarms), count in zip(curves, pairs, strict=True):
        top = np.interp(grid, alarms, hits)
        first = np.searchsorted(alarms, grid)
        foot = np.where(alarms[first] == grid, hits[first], top)
        mean += np.column_stack([foot, top]) * count / sum(pairs)
    return np.full(mean.size, np.nan), mean.ravel(), grid.repeat(2)


def cutoff_accuracy(
    y: ArrayLike,
    called: ArrayLike,
    time: float | None = None,
    sample_weight: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
) -> pd.DataFrame:
    """Sensitivity, specificity and predictive values, with Wilson's 95% intervals.

    Parameters
    ----------
    y, time, sample_weight, groups : as for `roc_curve`.
    called : True where a sample is called positive. Fix the cut-off on other samples: the best
        one on these flatters it.

    Examples
    --------
    >>> cutoff_accuracy([0, 0, 1, 1], [False, True, True, True])["value"].round(2).tolist()
    [1.0, 0.5, 0.67, 1.0]
    """
    given, time = outcome_by(y, time)
    outcome, weights = outcome_and_weights(given, sample_weight, called, groups)
    positive = per_sample(called, "called", len(outcome)) > 0
    status = Status(outcome, weights, time)
    cases, controls = status.cases, status.controls
    shares = {
        "sensitivity": (cases * positive, cases),
        "specificity": (controls * ~positive, controls),
        "positive_predictive_value": (cases * positive, (cases + controls) * positive),
        "negative_predictive_value": (controls * ~positive, (cases + controls) * ~positive),
    }
    table = pd.DataFrame(np.nan, index=list(shares), columns=["value", "low", "high"])
    for name, (right, among) in shares.items():
        if not (among.any() and status.is_complete):
            continue
        share = right.sum() / among.sum()
        influence = by_subject(status.influence((right - share * among) / among.sum()), groups)
        # The number of plain samples that would give this error.
        count = among.sum() ** 2 / np.sum(by_subject(among, groups) ** 2)
        if 0 < share < 1 and influence.any():
            count = share * (1 - share) / (influence @ influence)
        table.loc[name] = share, *wilson_interval(share, count)
    return table
