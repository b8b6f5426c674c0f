"""The connected groups among a model's genes, and their hubs (Sun, section 5.2)."""

import os
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from netpen.analysis.selection.stability import Stability
from netpen.analysis.wording import counted
from netpen.display import as_html
from netpen.files import replacing
from netpen.models.base import Fitted, fitted_model
from netpen.network import Network
from netpen.network.subnetworks import number_subnetworks

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True, eq=False, repr=False)
class Subnetworks:
    """The result of `subnetworks`.

    Attributes
    ----------
    table : one row a subnetwork, largest first: its counts of genes and edges, its hub, its
        share of the genes' total effect, and its members, largest effect first.
    genes : the selected genes' rows of the model's summary, with `subnetwork` (0 for a gene
        linked to no other selected gene) and `is_hub`.
    edges : the edges between selected genes.
    """

    table: pd.DataFrame
    genes: pd.DataFrame
    edges: pd.DataFrame

    def __repr__(self) -> str:
        return f"Subnetworks({self.describe()})"

    def _repr_html_(self) -> str:
        return as_html(self.describe(), self.table)

    def describe(self) -> str:
        """The finding in plain words."""
        if self.table.empty:
            return "No two selected genes are linked in the network."
        largest = self.table.iloc[0]
        which = (
            f"The largest has {largest['genes']:,} genes, and its" if len(self.table) > 1 else "Its"
        )
        hub = f" {which} hub is {largest['hub']}." if largest["genes"] > 2 else ""
        return (
            f"Of the {len(self.genes):,} selected genes, {self.table['genes'].sum():,} are linked "
            f"to one another, in {counted(len(self.table), 'subnetwork')}.{hub}"
        )

    def to_networkx(self) -> Any:
        """Every selected gene as a node, with the columns of `genes` as its attributes."""
        import networkx as nx

        graph = nx.from_pandas_edgelist(self.edges, edge_attr=True)
        graph.add_nodes_from(self.genes.set_index("feature").to_dict("index").items())
        return graph

    def write_graphml(self, path: str | os.PathLike[str]) -> None:
        """Write the graph for Cytoscape, which shows the attribute `name` as the label."""
        import networkx as nx

        graph = self.to_networkx()
        names = {gene: _NOT_XML.sub(lambda bad: ascii(bad[0])[1:-1], str(gene)) for gene in graph}
        nx.set_node_attributes(graph, names, "name")
        with replacing(path) as draft:
            nx.write_graphml(nx.relabel_nodes(graph, names), draft, named_key_ids=True)


def subnetworks(model: Fitted, stability: Stability | None = None) -> Subnetworks:
    """Split a fitted model's selected genes into the groups that the network connects.

    A subnetwork's hub is its gene with the most selected neighbours; of equals, the one with the
    largest effect.

    Parameters
    ----------
    model : estimator or FittedModel
    stability : Stability, optional
        Gives the genes a `stability` column.

    Returns
    -------
    Subnetworks

    Examples
    --------
    >>> data = netpen.datasets.make_sun(model=3, n_modules=10)
    >>> model = netpen.NetworkCox(penalty="edge", network=data.network).fit(data.X, data.y)
    >>> int(netpen.analysis.subnetworks(model).table["genes"].max())
    11
    """
    model = fitted_model(model)
    genes, labels = model.selected_summary(), model.features.labels
    columns = pd.Index(labels).get_indexer(genes["feature"])
    network = model.network or Network.from_edges([]).align(len(labels))
    linked, effect = network.among(model.is_selected), np.abs(model.per_sd)
    genes["subnetwork"] = number_subnetworks(linked, effect)[columns]
    if stability is not None:
        genes["stability"] = stability.probabilities[columns]

    parts = genes.assign(effect=effect[columns]).query("subnetwork > 0").groupby("subnetwork")
    hubs = parts["selected_neighbors"].idxmax()
    genes["is_hub"] = genes.index.isin(hubs)
    table = pd.DataFrame(
        {
            "genes": parts.size(),
            "edges": parts["selected_neighbors"].sum() // 2,
            "hub": genes["feature"].to_numpy()[hubs.to_numpy(dtype=np.int64)],
            "hub_neighbors": parts["selected_neighbors"].max(),
            "effect_share": parts["effect"].sum() / effect[columns].sum(),
            "members": parts["feature"].agg(list),
        }
    )
    edges = Network(labels.copy(), linked.edges, linked.weights, linked.signs).to_frame()
    return Subnetworks(table.reset_index(), genes, edges)
