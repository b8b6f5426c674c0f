"""The penalties that a CV estimator compares."""

import math
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from netpen.errors import InputError
from netpen.families.base import Family
from netpen.penalties import EdgeNorm, ElasticNet, Laplacian, Lasso, Penalty, as_penalty
from netpen.penalties.base import check_number

RELAX_GRID = (0.3, 0.1, 0.03, 0.01)
L1_RATIO_GRID = (0.05, 0.2, 0.5, 0.9)

# The settings of "auto". docs/results.md gives the measurements behind them.
_AUTO_RELAX_GRID = (0.1, 0.01)
_DENSE_L1_RATIO, _MODERATE_L1_RATIO = 0.01, 0.05
# Real signals are mostly weak and spread out, and then the best of many sparse fits leads by a few
# units of held-out log likelihood through luck alone. The edge norm needs the least lead: of fits
# that predict alike, it finds the true genes best.
_MARGIN, _EDGE_MARGIN = 9.0, 6.0
_ISOLATED_WEIGHT = 1.4  # about sqrt(2), which a linked gene pays to enter alone


class Candidate(NamedTuple):
    penalty: Penalty
    relax: tuple[float, ...] = ()  # strengths to try besides no refit
    margin: float = 0.0  # for "auto": the lead in log likelihood that it needs over the first


def is_auto(penalty: Any) -> bool:
    return penalty is None or (isinstance(penalty, str) and penalty == "auto")


def outcome_unit(family: Family) -> float:
    """The standard deviation of a linear model's outcome; the other families have no units."""
    if family.name != "linear":
        return 1.0
    values, weight = family.y - family.offset, family.weight / family.total_weight
    return math.sqrt(weight @ (values - weight @ values) ** 2) or 1.0


def list_candidates(
    penalty: Any, l1_ratios: Any, relax: Any, has_network: bool, unit: float = 1.0
) -> list[Candidate]:
    """For "auto", the first candidate is the dense fit that the others must clearly beat."""
    ratios = None if l1_ratios is None else np.ravel(l1_ratios).tolist()
    if is_auto(penalty):
        if ratios is not None:
            raise InputError("l1_ratios needs a penalty to apply to, such as penalty='adalnet'.")
        strengths = _AUTO_RELAX_GRID if relax is None else _relax_grid(relax)
        return _automatic(strengths, has_network, unit)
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


def _automatic(relax: tuple[float, ...], has_network: bool, unit: float) -> list[Candidate]:
    ratio = _in_units(_DENSE_L1_RATIO, unit)
    if has_network:
        modules = EdgeNorm(2, "degree", isolated_weight=_ISOLATED_WEIGHT)
        rivals = [Candidate(Laplacian(ratio), (), _MARGIN), Candidate(modules, relax, _EDGE_MARGIN)]
    else:
        rivals = [Candidate(ElasticNet(_in_units(_MODERATE_L1_RATIO, unit)), (), _MARGIN)]
    return [Candidate(ElasticNet(ratio)), *rivals, Candidate(Lasso(), relax, _MARGIN)]


def _in_units(l1_ratio: float, unit: float) -> float:
    """The ratio that acts on y as `l1_ratio` does on y / unit, rounded to read well.

    Only the L1 term's strength has the units of y, so a fixed ratio would be nearly ridge for a
    weight in grams and nearly the lasso for the same weight in tonnes.
    """
    odds = min(max(unit * l1_ratio / (1 - l1_ratio), 1e-12), 1e12)
    return round(odds / (1 + odds), 1 - math.floor(math.log10(min(odds, 1) / (1 + odds))))


def _at_ratios(penalty: Penalty, ratios: Any) -> list[Penalty]:
    if ratios is None or isinstance(penalty, Lasso):
        return [penalty]
    return [as_penalty(clone(penalty).set_params(l1_ratio=ratio), True) for ratio in ratios]


def _relax_grid(relax: Any) -> tuple[float, ...]:
    if isinstance(relax, bool | np.bool_):
        return RELAX_GRID if relax else ()
    given = [value for value in np.ravel(np.array(relax, dtype=object)) if value is not None]
    return tuple(sorted({check_number(value, "relax", 0, above=True) for value in given})[::-1])
