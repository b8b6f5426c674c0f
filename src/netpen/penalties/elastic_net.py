"""Penalties that use no network."""

from netpen.penalties.base import Penalty, Setting, Terms
from netpen.solvers.problem import diagonal_quadratic


class ElasticNet(Penalty):
    """alpha * (l1_ratio * sum |b_j| + (1 - l1_ratio) / 2 * sum b_j^2). l1_ratio=0 is ridge.

    `concave="mcp"` or `"scad"` weakens the L1 part on large coefficients; `concavity`
    defaults to 3 and 3.7.
    """

    def __init__(
        self, l1_ratio: float = 0.5, *, concave: str | None = None, concavity: float | None = None
    ) -> None:
        self.l1_ratio = l1_ratio
        self.concave = concave
        self.concavity = concavity

    def resolve(self, setting: Setting) -> Terms:
        return Terms(setting.factors[None], diagonal_quadratic(setting.factors))


class Lasso(ElasticNet):
    """alpha * sum |b_j|. `concave` and `concavity` are as for `ElasticNet`."""

    l1_ratio = 1.0

    def __init__(self, *, concave: str | None = None, concavity: float | None = None) -> None:
        self.concave = concave
        self.concavity = concavity
