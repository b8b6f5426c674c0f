"""Sun's Laplacian nets."""

from dataclasses import replace
from typing import Any

import numpy as np

from netpen.errors import InputError
from netpen.penalties.base import Penalty, Setting, Terms, check_choice, check_flag, check_number
from netpen.solvers.problem import Quadratic, as_index
from netpen.typing import Floats


class Laplacian(Penalty):
    """alpha * (l1_ratio * sum |b_j| + (1 - l1_ratio) / 2 * b'Lb), for the graph Laplacian L:

        b'Lb = sum over edges ij of w_ij (s_i b_i / sqrt(d_i) - s_j b_j / sqrt(d_j))^2

    Parameters
    ----------
    l1_ratio : above 0, since L is singular.
    signs : the s_j. "same" is Lnet; "adaptive" (AdaLnet) takes them from a ridge fit;
        "iterated" (the absolute Laplacian net) re-estimates them until they settle; "edges" uses
        the network's activation and inhibition; an array gives one a column.
    normalized : False leaves out the sqrt(d), for the combinatorial Laplacian.
    isolated : "ridge" gives a gene with no edge the term b_j^2; "lasso" gives it none, as in Sun.
    sign_alpha : the strength of the ridge fit that gives the signs.
    concave, concavity : as for `ElasticNet`.
    """

    def __init__(
        self,
        l1_ratio: float = 0.5,
        signs: Any = "adaptive",
        normalized: bool = True,
        isolated: str = "ridge",
        *,
        sign_alpha: float = 1.0,
        concave: str | None = None,
        concavity: float | None = None,
    ) -> None:
        self.l1_ratio = l1_ratio
        self.signs = signs
        self.normalized = normalized
        self.isolated = isolated
        self.sign_alpha = sign_alpha
        self.concave = concave
        self.concavity = concavity

    @property
    def _sign_rule(self) -> str:
        return self.signs if isinstance(self.signs, str) else "given"

    def check(self) -> None:
        check_number(self.l1_ratio, "The Laplacian is singular, so l1_ratio", 0, 1, above=True)
        super().check()
        check_number(self.sign_alpha, "sign_alpha", 0, above=True)
        check_flag(self.normalized, "normalized")
        check_choice(self.isolated, "isolated", ("ridge", "lasso"))
        if isinstance(self.signs, str):
            check_choice(self.signs, "signs", ("same", "adaptive", "iterated", "edges"))

    def resolve(self, setting: Setting) -> Terms:
        network, factors = setting.require_network(self), setting.factors
        degrees = np.append(network.degrees, 0.0)
        is_linked = degrees > 0
        diagonal = np.where(
            is_linked, 1.0 if self.normalized else degrees, self.isolated == "ridge"
        )
        scale = np.sqrt(factors / np.where(is_linked & self.normalized, degrees, 1.0))
        if self._sign_rule == "edges" and network.signs is None:
            raise InputError("signs='edges' needs a network with signs, and this one has none.")
        links = network.signed_adjacency if self._sign_rule == "edges" else network.adjacency
        starts = as_index(np.append(links.indptr, links.nnz))
        if network.n_edges and self.l1_ratio < 1:
            scale *= self._gene_signs(setting)
        quadratic = Quadratic(
            diagonal * factors, scale, starts, as_index(links.indices), links.data
        )
        return Terms(factors[None], quadratic)

    def _gene_signs(self, setting: Setting) -> Floats | float:
        if self._sign_rule in ("adaptive", "iterated"):
            return setting.ridge_signs(float(self.sign_alpha))
        if self._sign_rule != "given":
            return 1.0
        signs = setting.names.spread(self.signs, "signs", default=1.0)
        if not np.isin(signs, (-1, 0, 1)).all():
            raise InputError("signs must hold only 1, -1 or 0 (which counts as 1).")
        return np.where(np.append(signs, 1) < 0, -1.0, 1.0)

    @property
    def is_convex(self) -> bool:
        return super().is_convex and self._sign_rule != "iterated"

    def majorize(self, terms: Terms, coef: Floats, loss_gradient: Floats, alpha: float) -> Terms:
        if self._sign_rule == "iterated":
            scale = np.copysign(terms.quadratic.scale, np.where(coef != 0, coef, -loss_gradient))
            terms = replace(terms, quadratic=terms.quadratic._replace(scale=scale))
        return super().majorize(terms, coef, loss_gradient, alpha)
