"""What the families share whose scores are judged by how they rank the samples."""

import warnings
from abc import abstractmethod

from netpen.families.base import Family
from netpen.families.risk_sets import stratum_codes
from netpen.metrics import Estimate, concordance_estimate, concordance_indices
from netpen.outcomes import survival
from netpen.typing import Array, Floats, Indices


class Ranked(Family):
    """The score is Harrell's C, which for two classes is the AUC. It is NaN without a pair."""

    chance = 0.5
    predicts_probability = True

    @abstractmethod
    def as_times(self) -> Array:
        """A survival outcome with the same comparable pairs."""

    def performance(
        self,
        eta: Floats,
        subjects: Indices,
        blocks: Indices | None = None,
        reference: Floats | None = None,
    ) -> Estimate:
        y = self.as_times()
        if blocks is not None:
            fields = {name: y[name] for name in y.dtype.names or ()}
            y = survival(**fields | {"strata": stratum_codes(y) * (blocks.max() + 1) + blocks})
        with warnings.catch_warnings(action="ignore"):
            return concordance_estimate(y, eta, self.weight, groups=subjects)

    def levelled(self, score: Floats) -> Floats:
        return score

    def association(self, score: Floats, subjects: Indices) -> Estimate:
        return self.performance(score, subjects)

    def associations(self, scores: Floats) -> Floats:
        return concordance_indices(self.as_times(), scores.T, self.weight)
