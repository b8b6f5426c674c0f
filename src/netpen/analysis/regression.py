"""Unpenalized regression on a few columns, with errors and a check of proportional hazards."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import stats

from netpen.errors import ConvergenceError
from netpen.families.base import Family
from netpen.families.cox import Cox
from netpen.families.likelihood import derivatives, information
from netpen.fitting.inputs import as_columns
from netpen.metrics import kaplan_meier
from netpen.metrics.inputs import entry_times, rows_by_stratum
from netpen.solvers.design import Design
from netpen.solvers.null_fit import NullFit
from netpen.typing import Floats, Indices

# Past this standard error for one standard deviation, the likelihood has no finite peak.
_SEPARATED = 100.0


class Effect(NamedTuple):
    """A coefficient with its Wald interval and test. All NaN where the data cannot give it."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p_value: float = np.nan


class Regression:
    """The fit of `columns` (rows x k) and the intercept. Constant and repeated columns drop out."""

    def __init__(self, family: Family, columns: Floats) -> None:
        self.family, rows = family, np.arange(len(family))
        design = Design(as_columns(np.asfortranarray(columns)), rows, family.loss.weight, True)
        self.per_unit = design.inverse_scale[0]
        values = np.empty((columns.shape[1] + 1, len(rows)))
        design.gather(np.arange(len(values)), values)
        free = _independent(values, family)
        self.is_defined = 0 in free
        if not self.is_defined:
            return
        try:
            fit = NullFit(design, family, free[:0], free)
        except (ConvergenceError, ValueError):
            self.is_defined = False
            return
        self.columns, self.eta, self.coef = values[free].T, fit.eta, fit.coef[free]
        self.curved = information(family, self.eta, self.columns) * family.total_weight
        self.covariance = np.linalg.pinv(self.columns.T @ self.curved, hermitian=True, rcond=1e-30)
        self.is_defined = family.name == "linear" or 0 < self.covariance[0, 0] < _SEPARATED**2

    def effect(self, subjects: Indices) -> Effect:
        """The first column's coefficient. With weights or repeated subjects, a sandwich error."""
        if not self.is_defined:
            return Effect()
        family, freedom = self.family, np.inf
        variance = self.covariance[0, 0]
        if family.name == "linear":
            freedom = subjects.max() + 1 - len(self.coef)
            variance *= ((family.y - self.eta) ** 2).sum() / max(freedom, 1)
        if subjects.max() + 1 < len(family) or (family.weight != 1).any():
            variance = (np.bincount(subjects, self._row_scores() @ self.covariance[0]) ** 2).sum()
        if freedom < 1:
            return Effect()
        value, error = self.coef[0] * self.per_unit, max(np.sqrt(variance) * self.per_unit, 1e-300)
        margin, p_value = (
            stats.t.ppf(0.975, freedom) * error,
            2 * stats.t.sf(abs(value) / error, freedom),
        )
        return Effect(float(value), float(value - margin), float(value + margin), float(p_value))

    def _row_scores(self) -> Floats:
        """rows x k: the derivative of the score in the logarithm of each row's weight."""
        family = self.family
        if not isinstance(family, Cox):
            gradient = derivatives(family, self.eta).gradient * family.total_weight
            return -gradient[:, None] * self.columns
        scores = -self.curved
        events, residuals, _ = _schoenfeld(family, self.eta, self.columns)
        scores[events] += residuals
        return scores

    def proportional_hazards(self) -> float:
        """The p-value for an effect of the one column that drifts with time.

        It is the score test of Grambsch and Therneau on the Kaplan-Meier time scale, as in R's
        cox.zph.
        """
        if not self.is_defined:
            return np.nan
        family = self.family
        assert isinstance(family, Cox)
        events, residuals, variances = _schoenfeld(family, self.eta, self.columns[:, :1])
        curve = kaplan_meier(family.y)
        clock = np.append(1.0, curve.survival)[
            np.searchsorted(curve.times, family.y["time"][events])
        ]
        clock -= np.average(clock, weights=variances[:, 0])
        information = clock**2 @ variances[:, 0]
        if information <= 1e-12 * variances.sum():
            return np.nan
        return float(stats.chi2.sf((clock @ residuals[:, 0]) ** 2 / information, 1))


def _independent(values: Floats, family: Family) -> Indices:
    """The columns (rows of `values`; the last is the intercept) that later ones do not explain."""
    order = np.arange(len(values) - (not family.has_intercept))[::-1]
    basis, kept = np.zeros((0, values.shape[1])), []
    for column in order:
        rest = values[column] - (basis @ values[column]) @ basis
        if rest @ rest > 1e-10 * len(rest):
            basis = np.vstack([basis, rest / np.linalg.norm(rest)])
            kept.append(column)
    return np.array(kept[::-1], dtype=np.int64)


def _schoenfeld(family: Cox, eta: Floats, columns: Floats) -> tuple[Indices, Floats, Floats]:
    """The event rows, their weighted Schoenfeld residuals, and the variances of those."""
    y, weight, parts = family.y, family.weight, []
    for rows in rows_by_stratum(y, weight):
        x, time = columns[rows], y["time"][rows]
        risk = weight[rows] * np.exp(eta[rows] - eta[rows].max())
        moments = risk[:, None, None] * np.stack([np.ones_like(x), x, x**2], axis=1)
        events = np.flatnonzero(y["event"][rows])
        events = events[np.argsort(time[events], kind="stable")]
        if not len(events):
            continue
        _, first, tie, size = np.unique(time[events], True, True, True)
        sums = _sums_from(time, moments, time[events])
        sums -= _sums_from(entry_times(y)[rows], moments, time[events])
        if family.ties == "efron":
            removed = (np.arange(len(events)) - first[tie]) / size[tie]
            sums -= removed[:, None, None] * np.add.reduceat(moments[events], first)[tie]
        mean, square = (sums[:, k] / np.maximum(sums[:, 0], 1e-300) for k in (1, 2))
        tie_mean = (np.add.reduceat(mean, first) / size[:, None])[tie]
        own = weight[rows][events]
        shared = (np.add.reduceat(own, first) / size)[tie]
        parts.append(
            (
                rows[events],
                own[:, None] * (x[events] - tie_mean),
                shared[:, None] * (square - mean**2),
            )
        )
    event_rows, residuals, variances = map(np.concatenate, zip(*parts, strict=True))
    return event_rows, residuals, variances


def _sums_from(ends: Floats, values: Floats, times: Floats) -> Floats:
    """For each time, the sum of `values` over the rows with ends >= time."""
    order = np.argsort(ends)
    tails = np.concatenate([values[order][::-1].cumsum(axis=0)[::-1], np.zeros_like(values[:1])])
    return tails[np.searchsorted(ends[order], times)]
