"""Unpenalized regression on a few columns, with errors and a check of proportional hazards."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from netpen.families.base import Family
from netpen.families.cox import Cox
from netpen.families.likelihood import derivatives, information
from netpen.families.newton import fit_small
from netpen.families.risk_sets import stratum_codes
from netpen.metrics import kaplan_meier
from netpen.metrics.inputs import entry_times, rows_by_stratum
from netpen.typing import Floats, Indices

# Past this standard error for one standard deviation, the likelihood has no finite peak.
_SEPARATED = 100.0


class Effect(NamedTuple):
    """A coefficient with its Wald interval and test. All NaN where the data cannot give it."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p_value: float = np.nan


NO_EFFECT = Effect()


class Regression:
    """The fit of `columns` (rows x k) and the intercept.

    A column that is constant, or that later ones explain, drops out.
    """

    def __init__(self, family: Family, columns: Floats) -> None:
        self.family, self._count = family, columns.shape[1]
        centered = columns - family.loss.weight @ columns
        spread = np.sqrt(family.loss.weight @ centered**2)
        self._per_unit = 1 / np.where(np.ptp(columns, axis=0) > 0, spread, np.inf)
        standard = centered * self._per_unit
        self._kept = _independent(standard, stratum_codes(family.y))
        intercept = np.ones((len(family), int(family.has_intercept)))
        self.columns = np.column_stack([standard[:, self._kept], intercept])
        self.coef, self.eta, self._mean_loss = fit_small(family, self.columns)
        self.curved = information(family, self.eta, self.columns) * family.total_weight
        curvatures, axes = np.linalg.eigh(self.columns.T @ self.curved)
        floor = 1e-14 * max(curvatures.max(initial=0), family.total_weight)
        self._inverse = (axes / np.maximum(curvatures, floor)) @ axes.T
        self._is_finite = np.diag(self._inverse) * family.weight.mean() < _SEPARATED**2

    def effects(self, subjects: Indices, allowance: Floats | float = 1.0) -> list[Effect]:
        """Each column's coefficient. Its standard error is multiplied by its `allowance`."""
        found, freedom = [NO_EFFECT] * self._count, self._freedom(subjects)
        if freedom < 1:
            return found
        errors = np.sqrt(np.diag(self._covariance(subjects)))
        widening = np.broadcast_to(allowance, self._count)
        for place in np.flatnonzero(self._is_finite[: len(self._kept)]):
            column = self._kept[place]
            value = float(self.coef[place] * self._per_unit[column])
            error = max(errors[place] * self._per_unit[column] * widening[column], 1e-300)
            margin = float(stats.t.ppf(0.975, freedom) * error)
            p_value = float(2 * stats.t.sf(abs(value) / error, freedom))
            found[column] = Effect(value, value - margin, value + margin, p_value)
        return found

    def effect(self, subjects: Indices, allowance: float = 1.0) -> Effect:
        """The first column's coefficient."""
        return self.effects(subjects, allowance)[0]

    def test_first(self, count: int, subjects: Indices) -> float:
        """The p-value for the first `count` columns together.

        It is the likelihood-ratio test, or the F test; with sandwich errors, Wald's.
        """
        tested, freedom = int(np.sum(self._kept < count)), self._freedom(subjects)
        if not tested or freedom < 1:
            return np.nan
        if self._needs_sandwich(subjects) or math.isfinite(freedom):
            if not self._is_finite[:tested].all():
                return np.nan
            coef, covariance = self.coef[:tested], self._covariance(subjects)[:tested, :tested]
            statistic = float(coef @ np.linalg.pinv(covariance, hermitian=True) @ coef)
        else:
            without = fit_small(self.family, self.columns[:, tested:]).mean_loss
            statistic = 2 * self.family.total_weight * (without - self._mean_loss)
        if math.isfinite(freedom):
            return float(stats.f.sf(statistic / tested, tested, freedom))
        return float(stats.chi2.sf(statistic, tested))

    def _freedom(self, subjects: Indices) -> float:
        """Those left to estimate the outcome's own variance, where the family has one."""
        if not self.family.has_dispersion:
            return math.inf
        return len(np.unique(subjects)) - len(self.coef)

    def _needs_sandwich(self, subjects: Indices) -> bool:
        return len(np.unique(subjects)) < len(subjects) or bool((self.family.weight != 1).any())

    def _covariance(self, subjects: Indices) -> Floats:
        if self._needs_sandwich(subjects):
            shares = np.zeros((subjects.max() + 1, len(self.coef)))
            np.add.at(shares, subjects, self._row_scores() @ self._inverse)
            return shares.T @ shares
        if math.isfinite(freedom := self._freedom(subjects)):
            return self._inverse * ((self.family.y - self.eta) ** 2).sum() / freedom
        return self._inverse

    def _row_scores(self) -> Floats:
        """rows x k: the derivative of the score in the logarithm of each row's weight."""
        family = self.family
        if not isinstance(family, Cox):
            gradient = derivatives(family, self.eta).gradient * family.total_weight
            return -gradient[:, None] * self.columns
        scores = -self.curved
        if family.y["event"].any():
            events, residuals, _ = _schoenfeld(family, self.eta, self.columns)
            scores[events] += residuals
        return scores

    def proportional_hazards(self) -> float:
        """The p-value for an effect of the one column that drifts with time.

        It is the score test of Grambsch and Therneau on the Kaplan-Meier time scale, as in R's
        cox.zph.
        """
        if 0 not in self._kept or not self._is_finite[0]:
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


def _independent(columns: Floats, strata: Indices) -> Indices:
    """The columns that neither the strata nor later columns explain."""
    means = pd.DataFrame(columns).groupby(strata).transform("mean").to_numpy()
    basis, kept = np.zeros((0, len(columns))), []
    for column in reversed(range(columns.shape[1])):
        within = columns[:, column] - means[:, column]
        rest = within - (basis @ within) @ basis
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
