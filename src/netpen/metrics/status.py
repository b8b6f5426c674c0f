"""Who has had the event by a time, with weights that make up for those lost before it."""

from dataclasses import dataclass

import numpy as np

from netpen.metrics.curves import SurvivalCurve, inverse_observation, product_limit
from netpen.metrics.incidence import with_any_event
from netpen.metrics.inputs import entry_times, rows_by_stratum
from netpen.typing import Array, Floats, Indices, Mask


@dataclass(frozen=True, eq=False)
class _Stratum:
    rows: Indices
    event_free: SurvivalCurve
    ended: Mask  # by an event of either kind, by the time
    followed: Mask  # known to be free of both at the time


class Status:
    """Each row's weight as a case, or as a control, at `time`.

    Cases (the event by then) share the estimated chance of it. Controls (a competing event by
    then, or still under observation) share the rest. Together they carry their stratum's whole
    weight, unless nobody in it is followed that long.
    """

    def __init__(self, y: Array, weights: Floats, time: float) -> None:
        self._y, self._weights, self._time = with_any_event(y), weights, time
        self._strata, known = [], np.zeros(len(y))
        for rows in rows_by_stratum(y, weights):
            part, weight = self._y[rows], weights[rows]
            curve = product_limit(part, weight)
            ended = part["event"] & (part["time"] <= time)
            followed = (entry_times(part) <= time) & (time < part["time"])
            if not followed.any():
                # Follow-up was cut at this very time, which those censored then have reached.
                followed = ~ended & (part["time"] == time)
            known[rows] = weight * ended * inverse_observation(curve, part["time"])
            if followed.any():
                share = curve.at(time)[0] * weight.sum() / weight[followed].sum()
                known[rows[followed]] = share * weight[followed]
            self._strata.append(_Stratum(rows, curve, ended, followed))
        is_case = y["event"] & (y["time"] <= time)
        self.cases: Floats = known * is_case
        self.controls: Floats = known * ~is_case

    @property
    def is_complete(self) -> bool:
        """Whether every stratum has someone under observation at the time, or nobody left."""
        accounted = self.cases.sum() + self.controls.sum()
        return bool(np.isclose(accounted, self._weights.sum(), rtol=1e-9, atol=0))

    def influence(self, direct: Floats) -> Floats:
        """A score's derivatives in the log sample weights, from those in the log status weights.

        A status weight is w n S / Y: the sample's weight, the stratum's, the event-free share,
        and the weight under observation. Each row moves the last three for the others too.
        """
        total = direct.copy()
        for stratum in self._strata:
            rows, curve = stratum.rows, stratum.event_free
            y, weight, own = self._y[rows], self._weights[rows], direct[rows]
            position = np.searchsorted(curve.times, y["time"])
            of_ended = np.bincount(position, own * stratum.ended, len(curve.times))
            of_followed = own[stratum.followed].sum()
            later = (of_ended.sum() - of_ended.cumsum() + of_followed) * (curve.times <= self._time)
            staying = curve.at_risk - curve.events
            per_event = np.divide(later, staying, out=np.zeros_like(later), where=staying > 0)
            per_exposure = (per_event * curve.events - of_ended) / curve.at_risk
            exposure = np.append(0.0, per_exposure.cumsum())
            entered = np.searchsorted(curve.times, entry_times(y), "right")
            moved = exposure[position + 1] - exposure[entered] - y["event"] * per_event[position]
            moved += own.sum() / weight.sum()
            if stratum.followed.any():
                moved -= stratum.followed * of_followed / weight[stratum.followed].sum()
            total[rows] += weight * moved
        return total
