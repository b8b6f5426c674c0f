"""Constructor options as JSON. What JSON lacks is an object with a `type`."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from netpen.errors import InputError
from netpen.models.base import NetworkEstimator
from netpen.penalties import EdgeNorm, ElasticNet, Laplacian, Lasso, Penalty

_PENALTIES = {kind.__name__: kind for kind in (Lasso, ElasticNet, Laplacian, EdgeNorm)}
# Stands for an object that a file cannot rebuild, such as a splitter.
_NOT_SAVED = object()


def encode(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, float) and math.isinf(value):
        return {"type": "infinity"}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Penalty | NetworkEstimator):
        if not type(value).__module__.startswith("netpen."):
            raise InputError(
                f"Only netpen's own penalties and estimators can be saved, not {value}."
            )
        options = {name: encode(option) for name, option in value.get_params(deep=False).items()}
        return {"type": type(value).__name__, "options": options}
    is_named = isinstance(value, pd.Series) and not isinstance(value.index, pd.RangeIndex)
    if isinstance(value, Mapping) or is_named:
        items = [[encode(key), encode(item)] for key, item in value.items()]
        return {"type": "series" if is_named else "mapping", "items": items}
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, Collection):
        return [encode(item) for item in value]
    return {"type": "object", "name": type(value).__name__}


def decode(value: Any, classes: Mapping[str, type] = _PENALTIES) -> Any:
    if isinstance(value, list):
        return [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    match value["type"]:
        case "infinity":
            return math.inf
        case "mapping":
            return {key: decode(item) for key, item in value["items"]}
        case "series":
            keys = [key for key, _ in value["items"]]
            return pd.Series([decode(item) for _, item in value["items"]], keys)
        case "object":
            return _NOT_SAVED
    return {**_PENALTIES, **classes}[value["type"]](**decode_all(value["options"], classes))


def decode_all(options: Mapping[str, Any], classes: Mapping[str, type]) -> dict[str, Any]:
    """Keywords for a constructor. `classes` are the estimators that an option may hold."""
    decoded = {name: decode(option, classes) for name, option in options.items()}
    return {name: option for name, option in decoded.items() if option is not _NOT_SAVED}
