"""What a model of several cohorts needs of a new one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from netpen.errors import InputError, list_some
from netpen.preprocessing import Preparation
from netpen.preprocessing.cells import level_key
from netpen.preprocessing.preparation import Pooling, TrainingCohort
from netpen.typing import Array, Floats


@dataclass(frozen=True)
class Likeness:
    """The training cohort whose platform and population new samples are said to share."""

    pooling: Pooling
    cohort: TrainingCohort

    @classmethod
    def of(cls, pooling: Pooling | None, name: str) -> Likeness:
        if pooling is None:
            raise InputError(
                "`like` names a training cohort, and this model was fitted to only one."
            )
        for cohort in pooling.cohorts:
            if level_key(cohort.name) == level_key(name):
                return cls(pooling, cohort)
        names = list_some((cohort.name for cohort in pooling.cohorts), 20)
        raise InputError(f"`like` is {name!r}, but the model's cohorts are {names}.")

    @property
    def steps(self) -> Preparation:
        return self.pooling.files[self.cohort.file]

    @property
    def indicators(self) -> dict[str, float]:
        """The values that choose its intercept."""
        cohorts = self.pooling.cohorts
        return {one.feature: float(one is self.cohort) for one in cohorts if one.feature}

    def moments(self, genes: Array) -> tuple[Floats, Floats]:
        """Those that standardized these genes in training; NaN where the cohort lacked one."""
        stored = pd.DataFrame(
            np.array([self.cohort.mean, self.cohort.scale], dtype=np.float64).T, self.pooling.genes
        )
        mean, scale = stored.reindex(genes).to_numpy().T
        return mean, scale


def usual_steps(preparation: Preparation) -> Preparation:
    """The steps for a cohort of no known kind: the transform, if all training cohorts share one."""
    if preparation.pooling is None:
        return preparation
    first = preparation.pooling.files[0]
    return Preparation(
        transform=preparation.transform,
        library=first.library if first.transform == preparation.transform else {},
    )
