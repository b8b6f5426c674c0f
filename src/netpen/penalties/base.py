"""What every penalty offers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from netpen.checks import check_choice, check_number
from netpen.errors import InputError
from netpen.network import Network
from netpen.network.columns import ColumnNames
from netpen.solvers.newton.fading import Fade, fade_weight
from netpen.solvers.problem import (
    NO_NORMS,
    Norms,
    PenaltyArrays,
    Quadratic,
    lone_prices,
    term_values,
)
from netpen.typing import Floats

_DEFAULT_CONCAVITY = {"mcp": 3.0, "scad": 3.7}


def _comparable(option: Any) -> Any:
    """An option as nested lists and dictionaries, whose == gives one answer."""
    if isinstance(option, Mapping | pd.Series):
        return {key: _comparable(value) for key, value in option.items()}
    if isinstance(option, set | frozenset):
        option = sorted(option, key=str)
    if isinstance(option, str) or not hasattr(option, "__len__") or getattr(option, "ndim", 1) == 0:
        return option
    return [_comparable(item) for item in option]


@dataclass(frozen=True)
class Setting:
    """What a penalty may know of the training rows. Arrays have a last entry for the intercept."""

    names: ColumnNames
    factors: Floats  # 0 for a column that is unpenalized or constant
    cut_network: Callable[[], Network | None]  # node j is column j; only penalized nodes have edges
    ridge_signs: Callable[[float], Floats]

    def require_network(self, penalty: Penalty) -> Network:
        network = self.cut_network()
        if network is None:
            raise InputError(
                f"{type(penalty).__name__} needs network=. Without one, use ElasticNet or Lasso."
            )
        return network


@dataclass(frozen=True)
class Terms:
    """A penalty term by term. Each row of l1_parts holds one L1 term a column."""

    l1_parts: Floats
    quadratic: Quadratic
    norms: Norms = NO_NORMS

    @cached_property
    def arrays(self) -> PenaltyArrays:
        l1 = self.l1_parts.sum(axis=0)
        if math.isinf(self.norms.dual_order):
            l1 += lone_prices(self.norms, len(l1))
            return PenaltyArrays(l1, self.quadratic, NO_NORMS)
        return PenaltyArrays(l1, self.quadratic, self.norms)

    def weighted(self, weigh: Callable[[Floats], Floats], coef: Floats) -> Terms:
        """Each L1 and norm term times `weigh` of its value at coef."""
        norms = self.norms
        weights = norms.weights * weigh(norms.weights * term_values(norms, coef))
        l1_parts = self.l1_parts * weigh(self.l1_parts * np.abs(coef))
        return Terms(l1_parts, self.quadratic, norms._replace(weights=weights))


class Penalty(BaseEstimator, ABC):
    """alpha * (l1_ratio * S(b) + (1 - l1_ratio) / 2 * b'Qb). Subclasses say what S and Q are."""

    l1_ratio: float
    concave: str | None
    concavity: float | None
    uses_edges: ClassVar[bool] = False

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and _comparable(vars(self)) == _comparable(vars(other))

    def __str__(self) -> str:
        return " ".join(repr(self).split())

    def __hash__(self) -> int:
        return hash(type(self))

    def check(self) -> None:
        """Refuse options that are out of range."""
        check_number(self.l1_ratio, "l1_ratio", 0, 1)
        check_choice(self.concave, "concave", (None, *_DEFAULT_CONCAVITY))
        if self.concave and self.concavity is not None:
            check_number(self.concavity, "concavity", 1 if self.concave == "mcp" else 2, above=True)

    @abstractmethod
    def resolve(self, setting: Setting) -> Terms:
        """The convex penalty on these training rows."""

    @property
    def uses_gene_sets(self) -> bool:
        return False

    def uses_network(self, network: Network | None) -> bool:
        """Whether gene sets, or any edge of this network, enter the penalty."""
        has_edges = network is not None and network.n_edges > 0
        return self.uses_gene_sets or (self.uses_edges and has_edges)

    def shuffled(self, random: np.random.Generator) -> Self:
        """The penalty with whatever it knows of the genes dealt out at random."""
        return self

    @property
    def reference(self) -> str | None:
        """The paper that defines the penalty."""
        return None

    @abstractmethod
    def _name_and_details(self, ratio: str) -> tuple[str, list[str]]:
        """Words for a reader, given those for the l1_ratio."""

    def describe(self) -> str:
        """The penalty in words."""
        name, details = self._name_and_details(f"L1 ratio {self.l1_ratio:.3g}")
        details += [f"reweighted by {self.concave.upper()}"] if self.concave else []
        return name + f" ({', '.join(details)})" * bool(details)

    @property
    def fade(self) -> Fade | None:
        """How MCP or SCAD weakens each term as it grows."""
        if self.concave is None or self.l1_ratio == 0:
            return None
        concavity = float(self.concavity or _DEFAULT_CONCAVITY[self.concave])
        return Fade(concavity, concavity if self.concave == "mcp" else concavity - 1)

    @property
    def needs_majorizing(self) -> bool:
        """Whether it is not convex, in some other way than by L1 terms that fade."""
        return False

    def majorize(self, terms: Terms, coef: Floats, loss_gradient: Floats, alpha: float) -> Terms:
        """The convex penalty that touches this one at coef and lies nowhere below it."""
        strength = alpha * self.l1_ratio
        fade = self.fade
        if fade is None or strength == 0:
            return terms
        return terms.weighted(lambda value: fade_weight(fade, value, strength), coef)
