"""Pan's norm on each edge."""

import math
from collections.abc import Iterator, MappingView
from copy import copy
from typing import Literal, Self
from weakref import WeakKeyDictionary

import numpy as np

from netpen.checks import check_choice, check_number
from netpen.errors import InputError, list_some
from netpen.network import Network
from netpen.network.graph import MIN_OVERLAP, members_of
from netpen.network.labels import match_labels
from netpen.penalties.base import Penalty, Setting, Terms
from netpen.references import PAN
from netpen.solvers.problem import NO_NORMS, Norms, as_index, diagonal_quadratic, lone_prices
from netpen.typing import Floats, GeneSets, Indices, PerColumn

# Folds mostly share one network, and then its terms too: they take 45 bytes an edge.
_LAST_NORMS: WeakKeyDictionary[Network, tuple[object, Norms]] = WeakKeyDictionary()


class EdgeNorm(Penalty):
    """alpha * (l1_ratio * S(b) + (1 - l1_ratio) / 2 * sum b_j^2), to select linked genes together:

        S(b) = 2^(1 - 1/gamma) * sum over edges ij of w_ij ||(b_i / a_i, b_j / a_j)||_gamma
               + isolated_weight * sum over genes with no edge of |b_j|
               + sum over genes of extra_l1[j] |b_j|

    Parameters
    ----------
    gamma : float, default 2
        From 1 to `math.inf`. A larger one pulls neighbours' sizes closer together.
    weights : str, array-like or mapping, default "degree"
        The a_j. Neighbours get similar |b| / d under "degree", |b| / sqrt(d) under "sqrt_degree"
        and |b| under "equal"; an array gives one a column.
    l1_ratio : float, default 1
        Below 1, a ridge term joins.
    extra_l1 : float, array-like or mapping, default 0
        A number (Pan's L1-A) or one a column (L1-T).
    isolated_weight : float or "fair", default 1
        Pan's 1 favours the genes with no edge, since a linked gene that enters alone pays more.
        "fair" is what the median linked gene pays: 2^(1 - 1/gamma) under "degree".
    gene_sets : mapping or list of sets, optional
        Each set adds size^(1 - 1/gamma) ||b_set||_gamma.
    concave, concavity
        As for `ElasticNet`.

    Examples
    --------
    >>> netpen.EdgeNorm(8, "sqrt_degree").describe()
    'the edge norm (gamma 8, sqrt degree weights)'
    """

    uses_edges = True
    reference = PAN

    def __init__(
        self,
        gamma: float = 2,
        weights: str | PerColumn = "degree",
        l1_ratio: float = 1.0,
        extra_l1: PerColumn = 0.0,
        *,
        isolated_weight: float | Literal["fair"] = 1.0,
        gene_sets: GeneSets | None = None,
        concave: str | None = None,
        concavity: float | None = None,
    ) -> None:
        self.gamma = gamma
        self.weights = weights
        self.l1_ratio = l1_ratio
        self.extra_l1 = extra_l1
        self.isolated_weight = isolated_weight
        self.gene_sets = gene_sets
        self.concave = concave
        self.concavity = concavity

    def check(self) -> None:
        super().check()
        if not (np.isscalar(self.gamma) and self.gamma == math.inf):
            check_number(self.gamma, "gamma, unless it is math.inf,", 1)
        if self.isolated_weight != "fair":
            check_number(
                self.isolated_weight, "isolated_weight, unless it is 'fair',", 0, above=True
            )
        if isinstance(self.weights, str):
            check_choice(self.weights, "weights", ("degree", "sqrt_degree", "equal"))
        if isinstance(self.gene_sets, Iterator | MappingView):
            raise InputError("gene_sets is read more than once, so pass a mapping or a list.")

    def resolve(self, setting: Setting) -> Terms:
        factors = setting.factors
        network = setting.require_network(self) if self.gene_sets is None else setting.cut_network()
        if network is None:
            if not any(members_of(self.gene_sets)):
                raise InputError("gene_sets is empty, and there is no network. Use Lasso instead.")
            network = Network.from_edges([]).align(setting.names.size)
        extra_l1 = setting.names.spread(self.extra_l1, "extra_l1", default=0.0)
        if (extra_l1 < 0).any():
            raise InputError("extra_l1 must not be negative.")

        norms = self._norms(setting, network)
        lone_l1 = np.full(len(factors), self._isolated_price(norms, factors))
        lone_l1[norms.genes] = 0.0
        l1_parts = np.stack([lone_l1, np.append(extra_l1, 0.0)]) * factors
        return Terms(l1_parts, diagonal_quadratic(factors), norms if len(norms.genes) else NO_NORMS)

    def _norms(self, setting: Setting, network: Network) -> Norms:
        sets, factors = self._member_columns(setting), setting.factors
        edge_scales = factors[:-1] / self._gene_weights(setting, network.degrees)
        key = self.gamma, edge_scales.tobytes()
        last_key, norms = _LAST_NORMS.get(network, (None, NO_NORMS))
        if key == last_key and not sets:
            return norms
        ends = network.edges.ravel()
        genes = as_index(np.concatenate([ends, *sets]))
        sizes = np.append(np.full(network.n_edges, 2.0), [len(members) for members in sets])
        exponent = 1 - 1 / self.gamma
        norms = Norms(
            as_index(np.append(0, np.cumsum(sizes))),
            genes,
            np.append(edge_scales[ends], factors[genes[len(ends) :]]),
            np.append(network.weights, np.ones(len(sets))),
            sizes**exponent,
            1 / exponent if exponent else math.inf,
        )
        if not sets:
            _LAST_NORMS[network] = key, norms
        return norms

    def _isolated_price(self, norms: Norms, factors: Floats) -> float:
        if self.isolated_weight != "fair":
            return float(self.isolated_weight)
        alone = lone_prices(norms, len(factors))
        return float(np.median(alone[alone > 0] / factors[alone > 0])) if alone.any() else 1.0

    @property
    def needs_majorizing(self) -> bool:
        return self.fade is not None

    @property
    def uses_gene_sets(self) -> bool:
        return self.gene_sets is not None

    def shuffled(self, random: np.random.Generator) -> Self:
        """The same memberships, dealt out at random to sets of the same sizes."""
        if self.gene_sets is None:
            return self
        sets = members_of(self.gene_sets)
        members = random.permutation(np.array([gene for each in sets for gene in each], object))
        parts = np.split(members, np.cumsum(list(map(len, sets)))[:-1])
        return copy(self).set_params(gene_sets=[part.tolist() for part in parts])

    def _name_and_details(self, ratio: str) -> tuple[str, list[str]]:
        details = [f"gamma {self.gamma:g}".replace("inf", "infinity")]
        rule = self.weights if isinstance(self.weights, str) else "given"
        details += [f"{rule.replace('_', ' ')} weights"] * (rule != "degree")
        details += [ratio] * (self.l1_ratio < 1)
        return "a norm on gene sets" if self.uses_gene_sets else "the edge norm", details

    def _gene_weights(self, setting: Setting, degrees: Floats) -> Floats:
        if isinstance(self.weights, str):
            power = {"degree": 1, "sqrt_degree": (1 + 1 / self.gamma) / 2, "equal": 1 / self.gamma}
            return np.where(degrees > 0, degrees, 1.0) ** power[self.weights]
        weights = setting.names.spread(self.weights, "weights", default=0.0)
        faulty = np.flatnonzero((weights <= 0) & (degrees > 0))
        if len(faulty):
            raise InputError(
                "weights must give a positive number for each gene with an edge: see "
                f"{setting.names.describe(faulty)}."
            )
        return np.where(degrees > 0, weights, 1.0)

    def _member_columns(self, setting: Setting) -> list[Indices]:
        """Each set's penalized columns."""
        sets = [] if self.gene_sets is None else members_of(self.gene_sets)
        listed = [gene for members in sets for gene in members]
        if not listed:
            return []
        names = setting.names
        if names.labels is not None:
            found = match_labels(listed, names.labels)  # Entrez ids are not positions
        elif ((found := names.find(listed)) < 0).any():
            raise InputError(
                f"X has no column names, so gene_sets must hold positions from 0 to "
                f"{names.size - 1}, not {list_some(listed[k] for k in np.flatnonzero(found < 0))}. "
                "Pass X as a data frame whose columns are named like the genes."
            )
        matched = len(np.unique(found[found >= 0]))
        if matched < MIN_OVERLAP * min(len(set(listed)), names.size):
            raise InputError(
                f"The gene sets and the genes barely overlap: {matched:,} of X's columns are in a "
                f"set. The sets have ids such as {list_some(listed[:4])}; the genes have ids such "
                f"as {names.describe(np.arange(names.size)[:4])}. "
                "Map both to the same kind of id."
            )
        # A gene that is not found gets the intercept's factor, which is 0.
        parts = np.split(found, np.cumsum([len(members) for members in sets])[:-1])
        columns = (np.unique(part[setting.factors[part] > 0]) for part in parts)
        return [members for members in columns if len(members)]
