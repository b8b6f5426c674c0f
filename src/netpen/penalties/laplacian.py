"""Sun's Laplacian nets."""

from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from netpen.checks import check_choice, check_count, check_flag, check_number
from netpen.errors import InputError
from netpen.network import Network
from netpen.network.values import MAX_COLUMNS
from netpen.penalties.base import Penalty, Setting, Terms
from netpen.references import SUN
from netpen.solvers.problem import Quadratic, as_index
from netpen.typing import Floats, Mask, PerColumn


class Laplacian(Penalty):
    """alpha * (l1_ratio * sum |b_j| + (1 - l1_ratio) / 2 * b'Lb), for the graph Laplacian L:

        b'Lb = sum over edges ij of w_ij (s_i b_i / sqrt(d_i) - s_j b_j / sqrt(d_j))^2

    Parameters
    ----------
    l1_ratio : float, default 0.5
        Above 0, since L is singular.
    signs : str, array-like or mapping, default "adaptive"
        The s_j. "same" is Lnet; "adaptive" (AdaLnet) takes them from a ridge fit; "iterated"
        (the absolute Laplacian net) re-estimates them until they settle; "edges" uses the
        network's activation and inhibition; an array gives one a column.
    normalized : bool, default True
        False leaves out the sqrt(d), for the combinatorial Laplacian.
    isolated : {"ridge", "lasso"}, default "ridge"
        "ridge" gives a gene with no edge the term b_j^2; "lasso" gives it none, as in Sun.
    island_size : int, default 1
        The genes of a connected component up to this size get that term too. L does not shrink
        a component's common effect, so the smallest ones otherwise take too much weight.
    sign_alpha : float, default 1
        The strength of the ridge fit that gives the signs.
    concave, concavity
        As for `ElasticNet`.

    Examples
    --------
    >>> netpen.Laplacian(0.2, signs="same").describe()
    'the network Laplacian (L1 ratio 0.2)'
    """

    uses_edges = True
    reference = SUN

    def __init__(
        self,
        l1_ratio: float = 0.5,
        signs: str | PerColumn = "adaptive",
        normalized: bool = True,
        isolated: str = "ridge",
        *,
        island_size: int = 1,
        sign_alpha: float = 1.0,
        concave: str | None = None,
        concavity: float | None = None,
    ) -> None:
        self.l1_ratio = l1_ratio
        self.signs = signs
        self.normalized = normalized
        self.isolated = isolated
        self.island_size = island_size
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
        check_count(self.island_size, "island_size", 1, MAX_COLUMNS)
        check_flag(self.normalized, "normalized")
        check_choice(self.isolated, "isolated", ("ridge", "lasso"))
        if isinstance(self.signs, str):
            check_choice(self.signs, "signs", ("same", "adaptive", "iterated", "edges"))

    def resolve(self, setting: Setting) -> Terms:
        network, factors = setting.require_network(self), setting.factors
        degrees = np.append(network.degrees, 0.0)
        is_linked = degrees > 0
        diagonal = 1.0 * is_linked if self.normalized else degrees.copy()
        if self.isolated == "ridge":
            diagonal[:-1] += self._is_on_island(network)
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

    def _is_on_island(self, network: Network) -> Mask:
        if self.island_size == 1:
            return network.degrees == 0
        # The adjacency is symmetric, and strong components are found without transposing it.
        component = connected_components(network.adjacency, connection="strong")[1]
        return np.bincount(component)[component] <= self.island_size

    def _name_and_details(self, ratio: str) -> tuple[str, list[str]]:
        signs = {
            "same": [],
            "adaptive": ["signs from a ridge fit"],
            "iterated": ["iterated signs"],
            "edges": ["the edges' own signs"],
            "given": ["given signs"],
        }
        return "the network Laplacian", [ratio, *signs[self._sign_rule]]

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
    def needs_majorizing(self) -> bool:
        return self._sign_rule == "iterated"

    def majorize(self, terms: Terms, coef: Floats, loss_gradient: Floats, alpha: float) -> Terms:
        if self._sign_rule == "iterated":
            scale = np.copysign(terms.quadratic.scale, np.where(coef != 0, coef, -loss_gradient))
            terms = replace(terms, quadratic=terms.quadratic._replace(scale=scale))
        return super().majorize(terms, coef, loss_gradient, alpha)
