"""Reading a network from a file of any format."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal
from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd
from pyarrow import parquet

from netpen.errors import InputError
from netpen.io.formats import biogrid, edge_list, gmt, kgml, sif, string
from netpen.io.formats.graphml import read_graphml
from netpen.io.formats.tables import read_table
from netpen.io.formats.xml import is_xml, parse_xml
from netpen.io.source import FilePath, Source, naming, reading
from netpen.network import Network
from netpen.preprocessing.gene_names import GENE_TABLE
from netpen.preprocessing.genes import IdMap, is_date
from netpen.typing import Notes


@dataclass(frozen=True)
class NetworkOptions:
    """How to read a network.

    Attributes
    ----------
    min_score : the least STRING score (700 by default), or the least weight of another format.
    species : the NCBI taxon id to download from STRING, or to keep from BioGRID.
    evidence : the BioGRID interactions to keep.
    string_info : STRING's protein.info file, if it does not lie beside the links.
    edge_weight, edge_sign : an edge list's columns, by name or number, or GraphML's attributes;
        or "none".
    node_name : the GraphML attribute that names the genes.
    """

    min_score: float | None = None
    species: int | None = None
    evidence: Literal["physical", "genetic", "all"] = "physical"
    string_info: FilePath | None = None
    edge_weight: str | None = None
    edge_sign: str | None = None
    node_name: str | None = None


def read_network(path: FilePath, *, id_map: IdMap | None = None, **options: Any) -> Network:
    """Read a network. Its format is told from the content.

    Parameters
    ----------
    path : str or path
        An edge list, STRING, BioGRID, SIF, KGML (a file or a folder), GraphML or GMT. The word
        "string" downloads STRING once.
    id_map : mapping, optional
        The gene of each node, as `read_id_map` gives it. Other nodes are dropped.
    **options
        Those of `NetworkOptions`.

    Returns
    -------
    Network
        Its `notes` count what was merged and dropped.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "edges.csv")
    >>> _ = path.write_text("source,target\\nTP53,MDM2\\nMDM2,TP53\\nEGFR,KRAS\\n")
    >>> read_network(path)
    Network(4 nodes, 2 edges)
    """
    network, notes = load_network(path, NetworkOptions(**options))
    if id_map is not None:
        network, renaming = rename_nodes(network, id_map)
        notes |= renaming
    return replace(network, notes={key: n for key, n in notes.items() if isinstance(n, int)})


@cache
def default_network() -> Network:
    """The human network that ships with netpen: STRING v12.0's links that score 800 or more.

    Its nodes are HGNC's approved symbols, which ``read_expression(path, symbols=True)`` gives
    too. STRING (https://string-db.org) is licensed under CC BY 4.0; cite it when you publish.

    Returns
    -------
    Network
        Unweighted and unsigned.

    Examples
    --------
    >>> "TP53" in default_network().nodes
    True
    """
    table = parquet.ParquetFile(GENE_TABLE.with_name("string.parquet")).read()
    return replace(Network.from_indices(*edge_list.number_nodes(*table.columns)), notes={})


def load_network(path: FilePath, options: NetworkOptions) -> tuple[Network, Notes]:
    """The network, and all that there is to tell of reading it."""
    if path == "string":
        from netpen.io.string_download import fetch_string

        path, info = fetch_string(options.species or biogrid.HUMAN)
        options = replace(options, string_info=info)
    if Path(path).is_dir():
        kind, (network, notes) = "KGML", _read_kgml_folder(Path(path))
    else:
        with reading(path) as source:
            kind, (network, notes) = _read_by_format(source, options)
    notes = {"file": str(path), "format": kind, **notes, **network.notes}
    if (options.edge_weight or options.edge_sign) and kind not in ("edge list", "GraphML"):
        network = _without_values(network, options, f"{path}: {kind}")
    if options.min_score is not None and kind != "STRING":
        with naming(path):
            strong = _at_least(network, options.min_score)
        notes["edges_below_min_score_dropped"] = network.n_edges - strong.n_edges
        network = strong
    notes["symbols_turned_into_dates"] = [node for node in network.nodes if is_date(str(node))]
    return network, notes | {"nodes_read": network.n_nodes, "edges_read": network.n_edges}


def rename_nodes(network: Network, id_map: IdMap) -> tuple[Network, Notes]:
    """The network among the genes of its nodes. A node with no single gene is dropped."""
    genes = np.array([id_map.get(str(node)) for node in network.nodes], dtype=object)
    codes, nodes = pd.factorize(genes, sort=True)
    if not len(nodes):
        raise InputError("The id map names none of the network's nodes.")
    mapped = network.among(codes >= 0)
    source, target = codes[mapped.edges].T
    renamed = Network.from_indices(nodes, source, target, mapped.weights, mapped.signs)
    return renamed, {
        "nodes_not_in_id_map_dropped": int((codes < 0).sum()),
        "edges_lost_or_merged_by_id_map": network.n_edges - renamed.n_edges,
    }


def _read_by_format(source: Source, options: NetworkOptions) -> tuple[str, tuple[Network, Notes]]:
    if is_xml(source):
        root = parse_xml(source)
        if root.tag == "graphml":
            return "GraphML", read_graphml(
                root, options.node_name, options.edge_weight, options.edge_sign
            )
        return "KGML", _join_pathways([(source.path, root)])
    if source.is_text:
        if string.is_string_links(source):
            return "STRING", string.read_string(source, options.string_info, options.min_score)
        if biogrid.is_biogrid(source):
            return "BioGRID", biogrid.read_biogrid(source, options.species, options.evidence)
        if gmt.is_gmt(source):
            gene_sets = gmt.read_gmt(source)
            return "GMT, as cliques", (Network.from_gene_sets(gene_sets), {"sets": len(gene_sets)})
        if sif.is_sif(source):
            return "SIF", sif.read_sif(source)
    table = read_table(source, is_header=edge_list.is_edge_header)
    return "edge list", edge_list.read_edge_list(table, options.edge_weight, options.edge_sign)


def _read_kgml_folder(folder: Path) -> tuple[Network, Notes]:
    endings = (".xml", ".kgml", ".xml.gz", ".kgml.gz")
    files = sorted(file for file in folder.glob("[!.]*") if file.name.lower().endswith(endings))
    if not files:
        raise InputError(f"{folder}: The folder holds no KGML files (.xml or .kgml).")

    def parse(file: Path) -> tuple[Path, Element]:
        with reading(file) as source:
            return file, parse_xml(source)

    return _join_pathways(map(parse, files))


def _join_pathways(pathways: Iterable[tuple[Path, Element]]) -> tuple[Network, Notes]:
    edges: list[tuple[str, str, int]] = []
    genes: set[str] = set()
    count = 0
    for file, root in pathways:
        with naming(file):
            if root.tag != "pathway":
                raise InputError(f"It is XML, but neither KGML nor GraphML: it has <{root.tag}>.")
            own_edges, own_genes = kgml.read_pathway(root)
        edges += own_edges
        genes |= own_genes
        count += 1
    pairs, signs = [edge[:2] for edge in edges], [edge[2] for edge in edges]
    return Network.from_edges(pairs, signs=signs, nodes=genes), {"pathways": count}


def _without_values(network: Network, options: NetworkOptions, subject: str) -> Network:
    """A format with fixed columns can only have its weights or signs ignored."""
    if {(name or "none").lower() for name in (options.edge_weight, options.edge_sign)} != {"none"}:
        raise InputError(f"{subject} has no columns for `edge_weight` or `edge_sign` to choose.")
    weights = np.ones(network.n_edges) if options.edge_weight else network.weights
    return replace(network, weights=weights, signs=None if options.edge_sign else network.signs)


def _at_least(network: Network, weight: float) -> Network:
    kept = network.weights >= weight
    if network.n_edges and not kept.any():
        raise InputError(
            f"No edge has a weight of {weight:g} or more; the largest is "
            f"{network.weights.max():g}. Lower `min_score`."
        )
    signs = None if network.signs is None else network.signs[kept]
    return Network(network.nodes, network.edges[kept], network.weights[kept], signs)
