"""Short names for the penalties."""

from collections.abc import Callable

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
    "signed": lambda: Laplacian(signs="edges"),
    # Under Pan's weight of 1, a real network's unlinked genes take over the selection.
    "edge": lambda: EdgeNorm(isolated_weight="fair"),
}


def as_penalty(penalty: Penalty | str | None, has_network: bool) -> Penalty:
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
