"""The estimators, their cross-validation, and the model file."""

from netpen.models.estimators import (
    NetworkCox,
    NetworkCoxCV,
    NetworkLinear,
    NetworkLinearCV,
    NetworkLogistic,
    NetworkLogisticCV,
)
from netpen.models.fitted import FittedModel
from netpen.models.signatures import signature
from netpen.models.storage import load, save

__all__ = [
    "FittedModel",
    "NetworkCox",
    "NetworkCoxCV",
    "NetworkLinear",
    "NetworkLinearCV",
    "NetworkLogistic",
    "NetworkLogisticCV",
    "load",
    "save",
    "signature",
]
