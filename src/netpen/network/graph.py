"""An immutable, weighted, undirected graph."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from netpen.errors import InputError, list_some
from netpen.network import coexpression
from netpen.network.labels import as_labels, column_labels, match_labels
from netpen.network.values import numeric_values
from netpen.typing import Array, Floats, Indices, Matrix

MAX_CLIQUE_EDGES = 50_000_000
# Below this share of the smaller side, the two sides almost surely use different kinds of id.
MIN_OVERLAP = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """A gene network. Build one with a ``from_`` method or `netpen.read_network`.

    Attributes
    ----------
    nodes : the labels: text, or integers.
    edges : edges x 2 positions in `nodes`, the smaller first, sorted and without repeats.
    weights : one positive number an edge.
    signs : +1 (activation or unknown) or -1 (inhibition) an edge; None if none were given.
    notes : counts of what construction merged or dropped.

    Examples
    --------
    >>> netpen.Network.from_edges([("TP53", "MDM2"), ("MDM2", "CDKN2A")], weights=[1, 0.5])
    Network(3 nodes, 2 edges)
    >>> netpen.Network.from_gene_sets({"repair": ["BRCA1", "BRCA2", "RAD51"]})
    Network(3 nodes, 3 edges)
    """

    nodes: Array
    edges: Indices
    weights: Floats
    signs: Floats | None = None
    notes: Mapping[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for array in (self.nodes, self.edges, self.weights, self.signs):
            if array is not None:
                array.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (self.nodes, self.edges, self.weights, self.signs, self.notes)

    def __deepcopy__(self, memo: object) -> Network:
        return self

    def __repr__(self) -> str:
        return f"Network({self.n_nodes:,} nodes, {self.n_edges:,} edges)"

    @property
    def n_nodes(self) -> int:
        return len(self.nodes)

    @property
    def n_edges(self) -> int:
        return len(self.edges)

    @cached_property
    def degrees(self) -> Floats:
        """The sum of edge weights at each node."""
        sums = np.bincount(self.edges.ravel(), np.repeat(self.weights, 2), self.n_nodes)
        degrees = sums.astype(np.float64, copy=False)
        degrees.flags.writeable = False
        return degrees

    @classmethod
    def from_indices(
        cls,
        nodes: ArrayLike,
        source: ArrayLike,
        target: ArrayLike,
        weights: ArrayLike | None = None,
        signs: ArrayLike | None = None,
    ) -> Network:
        """Edges given as positions in `nodes`; most other constructors end here.

        Loops and edges of weight 0 are dropped. A repeated edge keeps its largest weight, and
        is inhibitory only if some copy says so and none says otherwise (sign 0 is unknown).
        """
        labels = as_labels(nodes)
        if not pd.Index(labels).is_unique:
            repeated = pd.unique(labels[pd.Index(labels).duplicated()])
            raise InputError(f"Node labels must be distinct; repeated: {list_some(repeated)}.")
        low, high = np.minimum(source, target), np.maximum(source, target)
        if len(low) and (low.min() < 0 or high.max() >= len(labels)):
            raise InputError(f"Edge ends must be positions from 0 to {len(labels) - 1}.")
        strength = np.ones(len(low)) if weights is None else _per_edge(weights, len(low), "weights")
        bad = np.flatnonzero(~(np.isfinite(strength) & (strength >= 0)))
        if len(bad):
            shown = (f"{labels[low[e]]}-{labels[high[e]]} ({strength[e]})" for e in bad[:5])
            raise InputError(
                f"{len(bad):,} edge weights are negative or not finite: {list_some(shown)}. "
                "Weights are strengths; give activation and inhibition as signs."
            )
        loops = low == high
        kept = np.flatnonzero(~loops & (strength > 0))
        keys = low[kept].astype(np.int64) * len(labels) + high[kept]
        order = np.argsort(keys)
        kept, keys = kept[order], keys[order]
        first = np.flatnonzero(np.diff(keys, prepend=-1))
        notes = {
            "self_loops_dropped": int(loops.sum()),
            "zero_weight_edges_dropped": int(len(low) - loops.sum() - len(kept)),
            "repeated_edges_merged": len(kept) - len(first),
        }
        merged_signs = None
        if signs is not None:
            given = _per_edge(signs, len(low), "signs")[kept]
            if not np.isin(given, (-1, 0, 1)).all():
                raise InputError("Edge signs must be 1 (activation), -1 (inhibition) or 0.")
            activates = np.logical_or.reduceat(given > 0, first)
            inhibits = np.logical_or.reduceat(given < 0, first)
            merged_signs = np.where(inhibits & ~activates, -1.0, 1.0)
            notes["edges_with_conflicting_signs"] = int((activates & inhibits).sum())
        edges = np.column_stack([low[kept[first]], high[kept[first]]]).astype(np.int64)
        return cls(labels, edges, np.maximum.reduceat(strength[kept], first), merged_signs, notes)

    @classmethod
    def from_edges(
        cls,
        pairs: Any,
        weights: ArrayLike | None = None,
        signs: ArrayLike | None = None,
        *,
        nodes: Iterable[Any] = (),
    ) -> Network:
        """From pairs of gene names or of column positions. `nodes` adds genes with no edge."""
        if not hasattr(pairs, "shape"):
            pairs = np.array(list(pairs), dtype=object)
        ends = np.asarray(pairs)
        if ends.size and (ends.ndim != 2 or ends.shape[1] != 2):
            raise InputError(f"Edges must be pairs of nodes, but their shape is {ends.shape}.")
        lone = list(nodes)
        labels = as_labels([*ends.ravel(), *lone] if lone else ends.ravel())
        codes, distinct = pd.factorize(labels, sort=True)
        codes = codes[: ends.size]
        return cls.from_indices(distinct, codes[0::2], codes[1::2], weights, signs)

    @classmethod
    def from_adjacency(cls, adjacency: Matrix, nodes: ArrayLike | None = None) -> Network:
        """From a square matrix of weights, dense or sparse. A data frame supplies the names."""
        names = column_labels(adjacency)
        if isinstance(adjacency, pd.DataFrame) and not isinstance(adjacency.index, pd.RangeIndex):
            rows = match_labels(names, adjacency.index)
            if (rows < 0).any() or len(rows) != len(adjacency):
                raise InputError(
                    "The adjacency matrix must name the same genes in its rows "
                    f"({list_some(adjacency.index[:4])}) and columns "
                    f"({list_some(adjacency.columns[:4])})."
                )
            adjacency = adjacency.iloc[rows]
        if nodes is None and names is not None:
            nodes = adjacency.columns
        if isinstance(adjacency, np.ndarray) and adjacency.dtype.kind in "biu":
            adjacency = sparse.coo_array(adjacency)  # spares a dense copy in floats
        entries = sparse.coo_array(numeric_values(adjacency))
        size = entries.shape[0]
        if entries.shape != (size, size) or (nodes is not None and np.size(nodes) != size):
            raise InputError(f"The adjacency matrix {entries.shape} needs a row and column a node.")
        labels = np.arange(size) if nodes is None else nodes
        return cls.from_indices(labels, entries.row, entries.col, entries.data)

    @classmethod
    def from_networkx(cls, graph: Any, weight: str = "weight", sign: str = "sign") -> Network:
        """From any NetworkX graph; `weight` and `sign` name optional edge attributes."""
        edges = list(graph.edges(data=True))
        signed = any(sign in data for _, _, data in edges)
        return cls.from_edges(
            [(source, target) for source, target, _ in edges],
            [data.get(weight, 1.0) for _, _, data in edges],
            [data.get(sign, 0) for _, _, data in edges] if signed else None,
            nodes=graph.nodes,
        )

    @classmethod
    def from_gene_sets(cls, gene_sets: Any) -> Network:
        """Join every two genes of each set. `gene_sets` is a mapping of sets, or a list of them."""
        sets = members_of(gene_sets)
        pair_count = sum(len(members) * (len(members) - 1) // 2 for members in sets)
        if pair_count > MAX_CLIQUE_EDGES:
            raise InputError(
                f"As cliques these gene sets make {pair_count:,} edges, past the limit of "
                f"{MAX_CLIQUE_EDGES:,}. Leave out the largest sets, or make each set one group "
                "with EdgeNorm(gene_sets=...)."
            )
        codes, labels = pd.factorize(as_labels([g for members in sets for g in members]), sort=True)
        sizes = [len(members) for members in sets]
        membership = sparse.csr_array(
            (np.ones(len(codes), dtype=bool), np.int32(codes), np.cumsum([0, *sizes], dtype="i4")),
            shape=(len(sets), len(labels)),
        )
        upper = sparse.triu(membership.T @ membership, k=1, format="csr")
        upper.sort_indices()
        edges = np.empty((upper.nnz, 2), np.int64)
        edges[:, 0] = np.repeat(np.arange(len(labels), dtype=np.int32), np.diff(upper.indptr))
        edges[:, 1] = upper.indices
        return cls(as_labels(labels), edges, np.ones(len(edges)))

    @classmethod
    def from_correlation(
        cls, X: Matrix, *, threshold: float = 0.5, neighbors: int | None = 10, power: float = 1.0
    ) -> Network:
        """A co-expression network of the columns of X (samples x genes).

        Each gene is joined to its `neighbors` most correlated genes (None: all) among those
        with abs(r) >= `threshold`. An edge has weight abs(r) ** `power` and the sign of r.
        """
        source, target, correlation = coexpression.strongest_pairs(X, threshold, neighbors)
        labels = column_labels(X)
        nodes = np.arange(np.shape(X)[1]) if labels is None else labels
        weights = coexpression.correlation_weights(correlation, power)
        if not len(weights):
            warnings.warn(
                f"No two genes have a correlation of {threshold}, so the network has no edges.",
                stacklevel=2,
            )
        network = cls.from_indices(nodes, source, target, weights, np.sign(correlation))
        return cls(network.nodes, network.edges, network.weights, network.signs)

    def with_correlation_weights(self, X: Matrix, *, power: float = 1.0) -> Network:
        """The edges among the columns of X, weighted by abs(r) ** `power` (Sun, section 4).

        Edges keep their signs; a network without signs takes those of r.
        """
        labels, values = column_labels(X), numeric_values(X)
        aligned = self.align(values.shape[1] if labels is None else labels)
        source, target = aligned.edges.T
        correlation = coexpression.pair_correlations(values, source, target)
        signs = np.sign(correlation) if aligned.signs is None else aligned.signs
        weights = coexpression.correlation_weights(correlation, power)
        return Network.from_indices(aligned.nodes, source, target, weights, signs)

    def align(self, columns: int | ArrayLike) -> Network:
        """The network among a matrix's columns: node j of the result is column j.

        `columns` holds their labels, or is their number where nodes are column positions.
        A network that barely matches them is refused.
        """
        if isinstance(columns, int | np.integer):
            labels: Array = np.arange(columns)
            if self.nodes.dtype == labels.dtype and np.array_equal(self.nodes, labels):
                return self
            position = self._as_positions(len(labels))
        else:
            labels = as_labels(columns, text=True)
            if self.nodes.dtype == labels.dtype and np.array_equal(self.nodes, labels):
                return self
            position = match_labels(self.nodes, labels)
        is_found = (position >= 0)[self.edges]
        kept = np.flatnonzero(is_found[:, 0] & is_found[:, 1])
        matched = int((position >= 0).sum())
        too_few = matched < MIN_OVERLAP * min(self.n_nodes, len(labels))
        if self.n_edges and (too_few or (len(kept) == 0 and len(labels) > 1)):
            raise InputError(
                f"The network and the genes barely overlap: {matched:,} of {len(labels):,} genes "
                f"are in the network, joined by {len(kept):,} edges. The network has ids such as "
                f"{list_some(self.nodes[:4])}; the genes have ids such as {list_some(labels[:4])}. "
                "Map both to the same kind of id."
            )
        signs = None if self.signs is None else self.signs[kept]
        source, target = (position.astype(np.int32)[ends[kept]] for ends in self.edges.T)
        return Network.from_indices(labels, source, target, self.weights[kept], signs)

    def among(self, kept_nodes: Array) -> Network:
        """The same nodes, with only the edges whose two ends are True in the mask."""
        if kept_nodes.all() or not self.degrees[~kept_nodes].any():
            return self
        kept = kept_nodes[self.edges[:, 0]] & kept_nodes[self.edges[:, 1]]
        signs = None if self.signs is None else self.signs[kept]
        return Network(self.nodes, self.edges[kept], self.weights[kept], signs)

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """The symmetric sparse matrix of weights. It is shared: copy it before changing it."""
        return self._symmetric(self.weights)

    @cached_property
    def signed_adjacency(self) -> sparse.csr_array:
        """The same, with inhibitory edges negative."""
        return self.adjacency if self.signs is None else self._symmetric(self.weights * self.signs)

    def _symmetric(self, values: Floats) -> sparse.csr_array:
        row_starts = np.searchsorted(self.edges[:, 0], np.arange(self.n_nodes + 1))
        indices = self.edges[:, 1].astype(np.int32), row_starts.astype(np.int32)
        upper = sparse.csr_array((values, *indices), shape=(self.n_nodes, self.n_nodes))
        return upper + upper.T

    def to_frame(self) -> pd.DataFrame:
        """One row an edge: source, target, weight and, if there are signs, sign."""
        ends = self.nodes[self.edges]
        frame = pd.DataFrame({"source": ends[:, 0], "target": ends[:, 1], "weight": self.weights})
        return frame if self.signs is None else frame.assign(sign=self.signs.astype(int))

    def _as_positions(self, column_count: int) -> Indices:
        position = self.nodes
        if position.dtype.kind == "O":
            position = np.array([int(node) if node.isdecimal() else -1 for node in position], int)
        outside = (position < 0) | (position >= column_count)
        if outside.any():
            raise InputError(
                f"X has no column names, so nodes must be column positions from 0 to "
                f"{column_count - 1}, but the network has {list_some(self.nodes[outside])}. "
                "Pass X as a data frame whose columns are named like the nodes."
            )
        return position


def members_of(gene_sets: Any) -> list[list[Any]]:
    """The distinct members of each set, from a mapping of sets or a list of them."""
    sets = gene_sets.values() if isinstance(gene_sets, Mapping) else gene_sets
    sets = list(sets) if isinstance(sets, Iterable) else [sets]
    if any(isinstance(members, str) or not isinstance(members, Iterable) for members in sets):
        raise InputError("gene_sets must map names to lists of genes, or be a list of such lists.")
    return [list(dict.fromkeys(members)) for members in sets]


def _per_edge(values: ArrayLike, edge_count: int, name: str) -> Floats:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Edge {name} must hold numbers: {error}.") from None
    if array.shape != (edge_count,):
        raise InputError(f"There are {edge_count:,} edges but {name} has shape {array.shape}.")
    return array
