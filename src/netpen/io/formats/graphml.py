"""GraphML, as Cytoscape, igraph, Gephi and NetworkX write it."""

import re
from xml.etree.ElementTree import Element

import pyarrow as pa

from netpen.errors import InputError, list_some
from netpen.io.formats.edge_list import read_signs, read_weights
from netpen.io.table import Table
from netpen.network import Network
from netpen.preprocessing.genes import plain_id
from netpen.typing import Notes

_NAME_ATTRIBUTES = ("name", "shared name", "symbol", "label")


# NetworkX's reader refuses real Cytoscape files: it converts every attribute, used or not.
def read_graphml(
    root: Element, node_name: str | None, edge_weight: str | None, edge_sign: str | None
) -> tuple[Network, Notes]:
    """Nodes are named by the attribute `node_name`, else by "name" or the like, else by id."""
    nodes, edges = list(root.iter("node")), list(root.iter("edge"))
    if not nodes:
        raise InputError("The graph has no nodes.")
    attributes = _attribute_keys(root, "node")
    ids = [node.get("id", "") for node in nodes]
    if node_name is None:
        # A label is for display, so it counts only where the ids are mere numbering.
        numbered = all(re.fullmatch(r"n?\d+", identifier) for identifier in ids)
        usable = _NAME_ATTRIBUTES if numbered else _NAME_ATTRIBUTES[:-1]
        node_name = next((name for name in usable if name in attributes), "id")
    elif node_name.lower() not in (*attributes, "id"):
        raise InputError(f"`node_name` may be id, {list_some(attributes, 50)}; not {node_name!r}.")
    names = _values(nodes, attributes.get(node_name.lower()))
    label = {key: plain_id(name or key) for key, name in zip(ids, names, strict=True)}

    ends = [(edge.get("source", ""), edge.get("target", "")) for edge in edges]
    if unknown := {end for pair in ends for end in pair} - label.keys():
        raise InputError(f"Edges refer to nodes that it does not define: {list_some(unknown)}.")
    pairs = [(label[source], label[target]) for source, target in ends]
    weight, weights = _edge_column(root, edges, edge_weight, "weight", "1")
    sign, signs = _edge_column(root, edges, edge_sign, "sign", "0")
    network = Network.from_edges(
        pairs,
        None if weights is None else read_weights(weights, 0),
        None if signs is None else read_signs(signs, 0),
        nodes=label.values(),
    )
    return network, {"node_names": node_name, "weight_column": weight, "sign_column": sign}


def _attribute_keys(root: Element, owner: str) -> dict[str, Element]:
    keys = [key for key in root.findall("key") if key.get("for", "all") in (owner, "all")]
    return {key.get("attr.name", key.get("id", "")).lower(): key for key in keys}


def _values(elements: list[Element], key: Element | None) -> list[str]:
    if key is None:
        return [""] * len(elements)
    default = key.findtext("default", "")
    found = (
        (data.text or "" for data in element.findall("data") if data.get("key") == key.get("id"))
        for element in elements
    )
    return [next(texts, default).strip() for texts in found]


def _edge_column(
    root: Element, edges: list[Element], chosen: str | None, usual: str, default: str
) -> tuple[str, Table | None]:
    """The name of the `chosen` attribute, or else of the `usual` one, and its values."""
    keys, name = _attribute_keys(root, "edge"), (chosen or usual).lower()
    if name not in keys:
        if chosen is None or name == "none":
            return "", None
        raise InputError(f"Its edges have no attribute {chosen!r}, only {list_some(keys, 20)}.")
    cells = pa.array([value or default for value in _values(edges, keys[name])], pa.string())
    return name, Table([name], [cells], lambda row: f"<edge> {row + 1}")
