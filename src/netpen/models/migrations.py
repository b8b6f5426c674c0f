"""Bringing a model file of an earlier format version up to today's, one version at a time."""

from collections.abc import Callable
from typing import Any

from netpen.models import options
from netpen.penalties import as_penalty

Content = dict[str, Any]


def _from_version_1(model: Content) -> Content:
    """The fit's own fields move into `method`. Ranges and fingerprints were not kept."""
    given = model["options"]
    method = {name: model.pop(name) for name in ("penalty", "alpha", "relax", "kkt", "tuning")}
    penalty = as_penalty(options.decode(method["penalty"]), True)
    if tuning := method["tuning"]:
        results = tuning["results"]
        labels = dict(zip(results["candidate"], results["penalty"], strict=True))
        tuning |= {"rule": given["rule"], "labels": list(labels.values())}
    has_edges = bool(model["network"] and model["network"]["source"])
    method |= {
        "kind": "penalized",
        "label": penalty.describe(),
        "uses_network": penalty.uses_gene_sets or (penalty.uses_edges and has_edges),
        "is_standardized": given["standardize"],
        "is_weighted": isinstance(given["penalty_factor"], list | dict),
    }
    model["coefficients"] |= {"lows": None, "highs": None}
    has_offset = bool(model["preparation"] and model["preparation"]["offset"])
    return model | {"method": method, "has_offset": has_offset, "fingerprints": []}


MIGRATIONS: dict[int, Callable[[Content], Content]] = {1: _from_version_1}
