"""The penalties that a CV estimator compares."""

import math
from typing import Any

import numpy as np
from sklearn.base import clone

from netpen.errors import InputError
from netpen.models.search import Candidate
from netpen.penalties import EdgeNorm, ElasticNet, Laplacian, Lasso, Penalty, as_penalty
from netpen.penalties.base import check_number

RELAX_GRID = (0.3, 0.1, 0.03, 0.01)
L1_RATIO_GRID = (0.05, 0.2, 0.5, 0.9)
_DENSE_L1_RATIO = 0.05


def is_auto(penalty: Any) -> bool:
    return penalty is None or (isinstance(penalty, str) and penalty == "auto")


def list_candidates(penalty: Any, l1_ratios: Any, relax: Any, has_network: bool) -> list[Candidate]:
    """For "auto", the first candidate is the dense fit that the others must clearly beat."""
    ratios = None if l1_ratios is None else np.ravel(l1_ratios).tolist()
    if is_auto(penalty):
        if ratios is not None:
            raise InputError("l1_ratios needs a penalty to apply to, such as penalty='adalnet'.")
        return _automatic(_relax_grid(True if relax is None else relax), has_network)
    candidates = []
    for given in penalty if isinstance(penalty, list | tuple) else [penalty]:
        resolved = clone(as_penalty(given, has_network))
        is_named = isinstance(given, str)
        tried = L1_RATIO_GRID if ratios is None and given in ("enet", "lnet", "adalnet") else ratios
        strengths = _relax_grid(is_named and given == "edge" if relax is None else relax)
        candidates += [Candidate(each, strengths) for each in _at_ratios(resolved, tried)]
    if not candidates:
        raise InputError("There is no penalty to try: penalty or l1_ratios is an empty list.")
    return candidates


def _automatic(relax: tuple[float, ...], has_network: bool) -> list[Candidate]:
    if not has_network:
        return [Candidate(ElasticNet(_DENSE_L1_RATIO)), Candidate(Lasso(), relax)]
    return [
        Candidate(Laplacian(_DENSE_L1_RATIO)),
        Candidate(EdgeNorm(2, "degree"), relax),
        Candidate(EdgeNorm(math.inf, "degree"), relax),
    ][:2]


def _at_ratios(penalty: Penalty, ratios: Any) -> list[Penalty]:
    if ratios is None or isinstance(penalty, Lasso):
        return [penalty]
    return [as_penalty(clone(penalty).set_params(l1_ratio=ratio), True) for ratio in ratios]


def _relax_grid(relax: Any) -> tuple[float, ...]:
    if isinstance(relax, bool | np.bool_):
        return RELAX_GRID if relax else ()
    given = [value for value in np.ravel(np.array(relax, dtype=object)) if value is not None]
    return tuple(sorted({check_number(value, "relax", 0, above=True) for value in given})[::-1])
