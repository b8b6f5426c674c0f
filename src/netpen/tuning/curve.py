"""One candidate's held-out scores along its path, and whether to go further."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netpen.tuning.candidates import Candidate
from netpen.tuning.scoring import mean_and_error
from netpen.typing import Floats

_WORTHWHILE = 0.001  # a path may go on past its grid, as far again, while it gains this share


@dataclass(frozen=True, eq=False)
class Curve:
    """A candidate's scores. Arrays are folds x alphas x refits; the first refit is none."""

    candidate: Candidate
    alphas: Floats
    loss: Floats
    likelihood: Floats
    size: Floats
    fold_weights: Floats
    row_weight: float

    def over_folds(self, values: Floats) -> tuple[Floats, Floats]:
        return mean_and_error(values, self.fold_weights, self.row_weight)

    @cached_property
    def mean(self) -> Floats:
        return self.over_folds(self.loss)[0]

    @cached_property
    def best(self) -> tuple[int, int]:
        """Where the mean loss is least; of equals, the largest alpha and no refit."""
        step, refit = np.unravel_index(np.argmin(self.mean), self.mean.shape)
        return int(step), int(refit)

    def has_turned(self, patience: int, errors: float) -> bool:
        """Whether the best alpha lies far back, and each kind of fit is `errors` worse than it."""
        step, refit = self.best
        if len(self.alphas) - 1 - step < patience:
            return False
        excess, error = self.over_folds(self.loss[:, -1] - self.loss[:, step, refit, None])
        is_rising = self.mean[-1] >= self.mean[-1 - max(1, patience // 2)]
        return bool((is_rising & (excess > errors * np.nan_to_num(error))).all())

    def is_still_gaining(self, stage: int) -> bool:
        """Whether the last alpha is the best, and the last `stage` added much to the gain."""
        least = self.mean.min(axis=1)
        gain = least[max(0, len(least) - 1 - stage)] - least.min()
        return self.best[0] == len(least) - 1 and gain > _WORTHWHILE * (least[0] - least.min())
