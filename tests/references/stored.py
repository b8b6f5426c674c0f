"""The values that make_references.R stored, with their inputs as netpen takes them."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import netpen


def _read(package):
    def with_arrays(fields):
        return {k: np.array(v) if isinstance(v, list) else v for k, v in fields.items()}

    text = Path(__file__).with_name(f"{package}.json").read_text()
    stored = json.loads(text, object_hook=with_arrays)
    del stored["made_by"]
    return stored


def _used(values, name, features):
    return {feature: values[feature] if feature in name else None for feature in features}


def _survival_cases():
    stored = _read("survival")
    data, new = stored.pop("data"), stored.pop("new")
    for name, expected in stored.items():
        time = data["tied_time" if "ties" in name else "time"]
        y = netpen.survival(time, data["event"], **_used(data, name, ["start", "strata"]))
        yield (
            name,
            SimpleNamespace(
                X=data["X"],
                y=y,
                risk=data["risk"],
                **_used(data, name, ["weights", "offset"]),
                new_X=new["X"],
                new_options=_used(new, name, ["strata", "offset"]),
                times=new["times"],
                expected=expected,
            ),
        )


def _glmnet_cases():
    stored = _read("glmnet")
    data = stored.pop("data")
    data["cox"] = netpen.survival(data["time"], data["event"])
    for name, path in stored.items():
        family = name.split("+")[0]
        yield (
            name,
            SimpleNamespace(
                X=data["X"],
                y=data[family],
                **_used(data, name, ["weights", "offset"]),
                family=family,
                ties="breslow" if "breslow" in name else "efron",
                **path,
            ),
        )


SURVIVAL_CASES = dict(_survival_cases())
GLMNET_CASES = dict(_glmnet_cases())
