"""Short names for the penalties."""

from collections.abc import Callable
from typing import Any

from netpen.errors import InputError
from netpen.penalties.base import Penalty
from netpen.penalties.edge_norm import EdgeNorm
from netpen.penalties.elastic_net import ElasticNet, Lasso
from netpen.penalties.laplacian import Laplacian

PENALTY_NAMES: dict[str, Callable[[], Penalty]] = {
    "lasso": Lasso,
    "ridge": lambda: ElasticNet(0.0),
    "enet": ElasticNet,
    "lnet": lambda: Laplacian(signs="same"),
    "adalnet": Laplacian,
    "edge": EdgeNorm,
}


def as_penalty(penalty: Any, has_network: bool) -> Penalty:
    """A checked penalty from itself or its name. None is AdaLnet, or else the elastic net."""
    if penalty is None:
        penalty = "adalnet" if has_network else "enet"
    if isinstance(penalty, str) and penalty in PENALTY_NAMES:
        penalty = PENALTY_NAMES[penalty]()
    if not isinstance(penalty, Penalty):
        raise InputError(
            f"penalty must be an object such as Laplacian() or one of {', '.join(PENALTY_NAMES)}, "
            f"not {penalty!r}. The CV estimators also take 'auto' or a list."
        )
    penalty.check()
    return penalty
