"""How many false genes stability selection can be expected to keep."""

import math
from dataclasses import dataclass

_EXCHANGEABLE = (
    "genes without an effect are all equally likely to be selected, and the method does no worse "
    "than picking at random"
)


@dataclass(frozen=True)
class ErrorBound:
    """E[false genes] <= factor(threshold) * q^2 / p, when fits select q of p genes on average.

    For independent half-samples the factor is Meinshausen and Buhlmann's (2010). Complementary
    pairs have Shah and Samworth's (2013, Theorem 3), which is about half as large.
    """

    gene_count: int
    subsample_count: int
    is_paired: bool

    def expected_false(self, mean_size: float, threshold: float) -> float:
        factor = 1 / (2 * threshold - 1)
        share, step = mean_size / self.gene_count, 1 / self.subsample_count
        least_threshold = 0.5 + max(min(share**2, step + 0.75 * share**2), 1.5 * step)
        if self.is_paired and share <= 1 / math.sqrt(3) and threshold > least_threshold:
            if threshold <= 0.75:
                factor = 1 / (2 * (2 * threshold - 1 - step))
            else:
                factor = 4 * (1 - threshold + step) / (1 + 2 * step)
        return factor * mean_size**2 / self.gene_count

    def largest_size(self, threshold: float, expected_false: float) -> float:
        """The mean model size up to which the bound stays within `expected_false`."""
        size = math.sqrt(expected_false / self.expected_false(1e-6, threshold)) * 1e-6
        while self.expected_false(size, threshold) > expected_false:
            size *= 0.999
        return min(size, self.gene_count)

    def lowest_threshold(self, mean_size: float, expected_false: float, least: float) -> float:
        """The lowest attainable share from `least` up that meets the bound; 1 if none does."""
        count = self.subsample_count
        shares = (k / count for k in range(math.ceil(least * count - 1e-9), count))
        return next((s for s in shares if self.expected_false(mean_size, s) <= expected_false), 1.0)

    @property
    def assumptions(self) -> str:
        unimodal = "; and each gene's selection frequency has a unimodal distribution"
        return (
            f"The bound assumes that {_EXCHANGEABLE}{unimodal if self.is_paired else ''}. "
            "Co-expression and hubs bend these assumptions: a stable gene may stand in for a "
            "gene that it is correlated or linked with."
        )
