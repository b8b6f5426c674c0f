"""The steps between files and X: gene ids, transforms, covariate coding, outcomes, rescaling."""

from netpen.preprocessing.outcomes import read_status
from netpen.preprocessing.preparation import (
    BinaryOutcome,
    CategoricalCovariate,
    ContinuousOutcome,
    NumericCovariate,
    Preparation,
    SurvivalOutcome,
    Transform,
)

__all__ = [
    "BinaryOutcome",
    "CategoricalCovariate",
    "ContinuousOutcome",
    "NumericCovariate",
    "Preparation",
    "SurvivalOutcome",
    "Transform",
    "read_status",
]
