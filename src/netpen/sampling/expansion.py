"""A family's log likelihood to second order, written as least squares with noise of variance 1."""

from itertools import pairwise

import numpy as np

from netpen.families.base import Family
from netpen.families.likelihood import derivatives
from netpen.families.risk_sets import stratum_codes
from netpen.typing import Array, Floats, Indices

_LEAST_CURVATURE = 1e-12
# A parabola promises an unexpected event a gain of residual^2 / 2 from being fitted, far more than
# the likelihood has to give. Such a sample gets more curvature, and keeps its slope.
_LARGEST_RESIDUAL = 2.5


class Expansion:
    """Near `score`, the log likelihood of score + d is -|residual - whiten(d)|^2 / 2 + a constant.

    `score` is the linear predictor without the offset. The weights are scaled to sum to `samples`.
    For two classes, `score` may be what the other samples predict, with a variance of `doubt`.
    That explains part of the outcome's variance, and leaves less of it to the noise.
    """

    def __init__(self, family: Family, score: Floats, samples: float, doubt: float = 0.0) -> None:
        loss = family.loss
        eta = score + loss.offset
        found = derivatives(family, eta)
        worth = samples / (1 - doubt * found.diagonal / loss.weight)
        slope, curvature = -worth * found.gradient, worth * found.diagonal
        self.score = score
        self._order: Indices | None = None
        if family.has_times:
            expected = samples * loss.weight * loss.response - slope
            slope, curvature = self._untangle(family.y, eta + np.log(loss.weight), slope, expected)
        if not family.has_dispersion:
            curvature = np.maximum(curvature, (slope / _LARGEST_RESIDUAL) ** 2)
        self._root = np.sqrt(np.maximum(curvature, _LEAST_CURVATURE))
        self.residual: Floats = slope / self._root

    def _untangle(
        self, y: Array, log_risk: Floats, slope: Floats, expected: Floats
    ) -> tuple[Floats, Floats]:
        """The slope and curvature in each sample's contrast with those who outlast it.

        Risk sets are nested, so their covariances grow by one such contrast a sample, as in
        Welford's running variance. That makes Cox's Hessian diagonal (exactly, without ties).
        """
        strata = stratum_codes(y)
        self._order = order = np.lexsort((y["event"], -y["time"], strata))
        log_risk, slope = log_risk[order], slope[order]
        self._share, later_slope = np.empty((2, len(y)))
        for first, end in pairwise([0, *np.cumsum(np.bincount(strata))]):
            part = log_risk[first:end]
            self._share[first:end] = np.exp(part - np.logaddexp.accumulate(part))
            later_slope[first:end] = np.cumsum(slope[first:end])
        return slope - self._share * later_slope, expected[order] * (1 - self._share)

    def whiten(self, columns: Array) -> Array:
        """A new array from `columns` (n x k), whose Gram matrix is their information."""
        root = self._root.astype(columns.dtype)[:, None]
        if self._order is None:
            return root * columns
        contrasts, mean = columns[self._order], np.zeros_like(columns[0])
        for row, share in zip(contrasts, self._share.tolist(), strict=True):
            row -= mean
            mean += share * row
        contrasts *= root * (self._share < 1)[:, None]
        return contrasts

    @property
    def curvature(self) -> Floats:
        """What each sample tells of its own score."""
        return self._unsorted(self._root**2)

    def slope(self, score: Floats) -> Floats:
        """The gradient at another score: the transpose of `whiten`, applied to what is left."""
        slope = self._root * (self.residual - self.whiten((score - self.score)[:, None])[:, 0])
        if self._order is not None:
            earlier = 0.0
            for row, share in reversed(list(enumerate(self._share.tolist()))):
                slope[row] = slope[row] * (share < 1) - share * earlier
                earlier += slope[row]
        return self._unsorted(slope)

    def _unsorted(self, values: Floats) -> Floats:
        return values if self._order is None else values[np.argsort(self._order)]
