"""The penalties that a CV estimator compares."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from netpen.checks import check_number
from netpen.errors import InputError
from netpen.penalties import ElasticNet, Laplacian, Lasso, Penalty, as_penalty

type Penalties = Penalty | str | Sequence[Penalty | str] | None

RELAX_GRID = (0.3, 0.1, 0.03, 0.01)
L1_RATIO_GRID = (0.05, 0.2, 0.5, 0.9)
# Tuning reaches dense fits, where components up to this size would take several times their share.
_ISLAND_SIZE = 5

# The settings of "auto". docs/results.md gives the measurements behind them.
_AUTO_RELAX_GRID = (0.1, 0.01)
_DENSE_L1_RATIO, _MODERATE_L1_RATIO = 0.01, 0.05
# Real signals are mostly weak and spread out, and then the best of many sparse fits leads by a few
# units of held-out log likelihood through luck alone. The edge norm needs the least lead: of fits
# that predict alike, it finds the true genes best.
_MARGIN, _EDGE_MARGIN = 9.0, 6.0


class Candidate(NamedTuple):
    penalty: Penalty
    label: str  # the penalty in words
    relax: tuple[float, ...] = ()  # strengths to try besides no refit
    margin: float = 0.0  # for "auto": the lead in log likelihood that it needs over the first


def is_auto(option: object) -> bool:
    return isinstance(option, str) and option == "auto"


def as_list(penalty: Penalties) -> list[Any]:
    return list(penalty) if isinstance(penalty, list | tuple) else [penalty]


def tuned_penalty(penalty: Penalty | str | None, has_network: bool) -> Penalty:
    """A copy of the penalty, or what a short name stands for when it is tuned."""
    resolved = clone(as_penalty(penalty, has_network))
    if not isinstance(penalty, Penalty) and isinstance(resolved, Laplacian):
        resolved.island_size = _ISLAND_SIZE
    return resolved


def implied_options(penalty: Penalties) -> dict[str, Any]:
    """What a short name is tuned over, as options of a CV estimator."""
    if not isinstance(penalty, str):
        return {}
    if penalty in ("enet", "lnet", "adalnet", "signed"):
        return {"l1_ratios": "auto"}
    return {"relax": True} if penalty == "edge" else {}


def list_candidates(
    penalty: Penalties,
    l1_ratios: ArrayLike | None,
    relax: ArrayLike | None,
    has_network: bool,
    unit: float = 1.0,
) -> list[Candidate]:
    """For "auto", the first candidate is the dense fit that the others must clearly beat.

    The ratios that netpen chooses are meant for an outcome in multiples of `unit`.
    """
    if penalty is None or is_auto(penalty):
        if l1_ratios is not None:
            raise InputError("l1_ratios needs a penalty to apply to, such as penalty='adalnet'.")
        strengths = _AUTO_RELAX_GRID if relax is None else _relax_grid(relax)
        return _automatic(strengths, has_network, unit)
    candidates = []
    for given in as_list(penalty):
        resolved, implied = tuned_penalty(given, has_network), implied_options(given)
        ratios = implied.get("l1_ratios") if l1_ratios is None else l1_ratios
        strengths = _relax_grid(implied.get("relax") if relax is None else relax)
        if ratios is None or isinstance(resolved, Lasso):
            candidates.append(Candidate(resolved, resolved.describe(), strengths))
        elif is_auto(ratios):
            candidates += [_at_ratio(resolved, each, unit, strengths) for each in L1_RATIO_GRID]
        else:
            listed = np.ravel(ratios).tolist()
            candidates += [_at_ratio(resolved, each, 1.0, strengths) for each in listed]
    if not candidates:
        raise InputError("There is no penalty to try: penalty or l1_ratios is an empty list.")
    return candidates


def _automatic(relax: tuple[float, ...], has_network: bool, unit: float) -> list[Candidate]:
    if has_network:
        modules = as_penalty("edge", True)
        rivals = [
            _at_ratio(tuned_penalty("adalnet", True), _DENSE_L1_RATIO, unit, (), _MARGIN),
            Candidate(modules, modules.describe(), relax, _EDGE_MARGIN),
        ]
    else:
        rivals = [_at_ratio(ElasticNet(), _MODERATE_L1_RATIO, unit, (), _MARGIN)]
    lasso = Candidate(Lasso(), Lasso().describe(), relax, _MARGIN)
    return [_at_ratio(ElasticNet(), _DENSE_L1_RATIO, unit), *rivals, lasso]


def _at_ratio(
    penalty: Penalty, ratio: float, unit: float, relax: tuple[float, ...] = (), margin: float = 0.0
) -> Candidate:
    stated = as_penalty(clone(penalty).set_params(l1_ratio=ratio), True)
    label = stated.describe()
    return Candidate(stated.set_params(l1_ratio=_ratio_in_units(ratio, unit)), label, relax, margin)


def _ratio_in_units(l1_ratio: float, unit: float) -> float:
    """The ratio that acts on y as `l1_ratio` does on y / unit.

    Only the L1 term's strength has the units of y, so a fixed ratio would be nearly ridge for a
    weight in grams and nearly the lasso for the same weight in tonnes.
    """
    if unit == 1 or l1_ratio in (0, 1):
        return l1_ratio
    odds = min(max(unit * l1_ratio / (1 - l1_ratio), 1e-14), 1e14)
    return odds / (1 + odds)


def _relax_grid(relax: Any) -> tuple[float, ...]:
    if isinstance(relax, bool | np.bool_):
        return RELAX_GRID if relax else ()
    given = [value for value in np.ravel(np.array(relax, dtype=object)) if value is not None]
    return tuple(sorted({check_number(value, "relax", 0, above=True) for value in given})[::-1])
