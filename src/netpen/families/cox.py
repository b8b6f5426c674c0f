"""Cox's proportional hazards model."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy.special import gammaln

from netpen.errors import InputError
from netpen.families.arrays import BRESLOW, EFRON, Loss
from netpen.families.base import Family
from netpen.families.likelihood import derivatives
from netpen.families.risk_sets import build_risk_sets
from netpen.typing import Array, Floats, Indices

TIE_RULES = {"efron": EFRON, "breslow": BRESLOW}


class Cox(Family):
    """loss = minus the log partial likelihood, as in R's coxph with timefix=FALSE"""

    name = "cox"
    has_intercept = False
    saturation = 0.9

    def __init__(self, y: Array, weight: Floats, offset: Floats, ties: str = "efron") -> None:
        super().__init__(y, weight, offset)
        if ties not in TIE_RULES:
            raise InputError(f"ties must be 'efron' or 'breslow', not {ties!r}.")
        self.ties = ties
        event = y["event"].astype(np.float64)
        share = weight / self.total_weight
        self.loss = Loss(TIE_RULES[ties], event, share, offset, build_risk_sets(y))

    def take(self, rows: Indices) -> Cox:
        return Cox(self.y[rows], self.weight[rows], self.offset[rows], self.ties)

    @property
    def loss_shift(self) -> float:
        """The kernels' weights sum to 1, which shifts each event's log risk."""
        return self.curvature * float(np.log(self.total_weight))

    def check_informative(self) -> None:
        if not self.y["event"].any():
            raise InputError("There are no events: every sample is censored, so nothing is learnt.")

    def log_hazard_steps(self, eta: Floats) -> tuple[Indices, Floats]:
        """For each tie, one of its rows and the log of the baseline hazard's jump at eta = 0."""
        sets, ties = self.loss.risk_sets, derivatives(self, eta).ties
        return sets.events[sets.event_starts[:-1]].astype(np.int64), np.log(ties[:, 3]) - ties[:, 4]

    @property
    def balance_labels(self) -> Array:
        return self.y["event"]

    @cached_property
    def curvature(self) -> float:
        return float(self.loss.weight @ self.loss.response)

    @cached_property
    def saturated_loss(self) -> float:
        sets = self.loss.risk_sets
        tie_weight = np.add.reduceat(self.weight[sets.events], sets.event_starts[:-1])
        per_weight = np.log(tie_weight)
        if self.ties == "efron":
            count = np.diff(sets.event_starts).astype(np.float64)
            per_weight += gammaln(count + 1) / count - np.log(count)
        return float(tie_weight @ per_weight) / self.total_weight
