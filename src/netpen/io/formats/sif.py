"""Cytoscape's SIF, and Pathway Commons' extended SIF."""

import re

from netpen.errors import InputError
from netpen.io.formats.edge_list import is_edge_header
from netpen.io.source import Source
from netpen.io.table import name_key
from netpen.network import Network
from netpen.preprocessing.cells import is_number
from netpen.preprocessing.genes import plain_id
from netpen.typing import Notes

_RELATION = re.compile(
    r"p[pdrm]|[gc][lr]|mp|rc|interacts[- ]with|in-complex-with|catalysis-precedes|neighbor-of"
    r"|controls-[a-z-]+|consumption-controlled-by|chemical-affects|reacts-with|used-to-produce"
    r"|activat(es|ion)|inhibit(s|ion)|binds|-?1"
)
# For Pathway Commons' relations with chemicals: whether the source, and the target, is one.
_CHEMICAL_ENDS = {
    "consumption-controlled-by": (True, False),
    "chemical-affects": (True, False),
    "controls-production-of": (False, True),
    "controls-transport-of-chemical": (False, True),
    "reacts-with": (True, True),
    "used-to-produce": (True, True),
}
_SIGNS = {"activates": 1, "activation": 1, "inhibits": -1, "inhibition": -1, "1": 1, "-1": -1}


def is_sif(source: Source) -> bool:
    if _is_extended(source):
        return True
    if is_edge_header(source.opening.replace('"', "").split()):
        return False
    if ".sif" in map(str.lower, source.path.suffixes):
        return True
    rows = [line.split("\t" if "\t" in line else None) for line in source.head[:100]]
    relations = [
        row[1].strip() for row in rows if len(row) > 2 and not all(map(is_number, row[1:]))
    ]
    return 2 * len(relations) > len(rows) and all(map(_RELATION.fullmatch, relations))


def read_sif(source: Source) -> tuple[Network, Notes]:
    """Each line is a node, or a node, a relation and its targets. Chemicals are left out."""
    extended = _is_extended(source)
    separator = "\t" if extended or source.holds(b"\t") else " "
    if separator == " ":
        source = source.replaced("\N{NO-BREAK SPACE}".encode(), b" ")
    quoted = source.opening.startswith('"')
    edges: list[tuple[str, str, int]] = []
    nodes: set[str] = set()
    chemicals: set[str] = set()
    header: list[str] = []
    for number, row in source.records(separator, quoted=quoted):
        cells = [cell.strip() for cell in row if extended or cell.strip()]
        if cells[0].startswith("#"):
            continue
        if extended and name_key(cells[0]) in ("participant_a", "participant"):
            header = [name_key(cell) for cell in cells if cell]
        elif extended and not header:
            continue
        elif extended and len(cells) < max(len(header), 2):
            raise InputError(f"Line {number} has too few fields. The file may be cut short.")
        elif header[:1] == ["participant"]:
            (chemicals if "smallmolecule" in cells[1].lower() else nodes).add(cells[0])
        elif len(cells) == 1:
            nodes.add(cells[0])
        elif len(cells) == 2 or not all(cells[:3]):
            raise InputError(
                f"Line {number} has {cells[0]!r} and {cells[1]!r}, but SIF needs a node, a "
                "relation and a target. The file may be cut short; if it is a plain edge list, "
                "name it .tsv."
            )
        else:
            relation = cells[1].lower()
            for target in cells[2 : 3 if extended else None]:
                edges.append((cells[0], target, _SIGNS.get(relation, 0)))
                kinds = zip((cells[0], target), _CHEMICAL_ENDS.get(relation, ()), strict=False)
                chemicals.update(end for end, is_chemical in kinds if is_chemical)
    if extended and not header:
        raise InputError("Extended SIF must be separated by tabs.")

    nodes.update(end for edge in edges for end in edge[:2])
    chemicals.update(node for node in nodes if node.upper().startswith("CHEBI:"))
    kept = [edge for edge in edges if edge[0] not in chemicals and edge[1] not in chemicals]
    signs = [sign for _, _, sign in kept]
    network = Network.from_edges(
        [(plain_id(first), plain_id(second)) for first, second, _ in kept],
        signs=signs if any(signs) else None,
        nodes=map(plain_id, nodes - chemicals),
    )
    return network, {
        "chemicals_dropped": len(chemicals),
        "edges_with_chemicals_dropped": len(edges) - len(kept),
    }


def _is_extended(source: Source) -> bool:
    return any(
        name_key(line[:20]).lstrip('"').startswith("participant_a") for line in source.head[:20]
    )
