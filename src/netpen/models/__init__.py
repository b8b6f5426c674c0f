"""The estimators, their cross-validation, and the model file."""

from netpen.models.bayesian import NetworkCoxBayes, NetworkLinearBayes, NetworkLogisticBayes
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
    "NetworkCoxBayes",
    "NetworkCoxCV",
    "NetworkLinear",
    "NetworkLinearBayes",
    "NetworkLinearCV",
    "NetworkLogistic",
    "NetworkLogisticBayes",
    "NetworkLogisticCV",
    "load",
    "save",
    "signature",
]
