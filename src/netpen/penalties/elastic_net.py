"""Penalties that use no network."""

from netpen.penalties.base import Penalty, Setting, Terms
from netpen.references import ZOU
from netpen.solvers.problem import diagonal_quadratic


class ElasticNet(Penalty):
    """alpha * (l1_ratio * sum |b_j| + (1 - l1_ratio) / 2 * sum b_j^2).

    Parameters
    ----------
    l1_ratio : float, default 0.5
        From 0, which is ridge, to 1, which is the lasso.
    concave : {"mcp", "scad"}, optional
        Weakens the L1 part on large coefficients.
    concavity : float, optional
        By default 3 for MCP and 3.7 for SCAD.

    Examples
    --------
    >>> netpen.ElasticNet(0.2).describe()
    'the elastic net (L1 ratio 0.2)'
    """

    def __init__(
        self, l1_ratio: float = 0.5, *, concave: str | None = None, concavity: float | None = None
    ) -> None:
        self.l1_ratio = l1_ratio
        self.concave = concave
        self.concavity = concavity

    def resolve(self, setting: Setting) -> Terms:
        return Terms(setting.factors[None], diagonal_quadratic(setting.factors))

    @property
    def reference(self) -> str | None:
        return ZOU if 0 < self.l1_ratio < 1 else None

    def _name_and_details(self, ratio: str) -> tuple[str, list[str]]:
        if 0 < self.l1_ratio < 1:
            return "the elastic net", [ratio]
        return "the lasso" if self.l1_ratio else "ridge", []


class Lasso(ElasticNet):
    """alpha * sum |b_j|.

    Parameters
    ----------
    concave, concavity
        As for `ElasticNet`.

    Examples
    --------
    >>> netpen.Lasso(concave="mcp").describe()
    'the lasso (reweighted by MCP)'
    """

    l1_ratio = 1.0

    def __init__(self, *, concave: str | None = None, concavity: float | None = None) -> None:
        self.concave = concave
        self.concavity = concavity
