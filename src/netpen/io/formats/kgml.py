"""KEGG's pathway files."""

from collections.abc import Iterator
from itertools import combinations, product
from xml.etree.ElementTree import Element

from netpen.errors import InputError
from netpen.io import limits
from netpen.network.graph import MAX_CLIQUE_EDGES

_SIGNS = {"activation": 1, "expression": 1, "inhibition": -1, "repression": -1}


def read_pathway(pathway: Element) -> tuple[list[tuple[str, str, int]], set[str]]:
    """The signed edges and the genes of a pathway, by KEGG's gene ids (Entrez ids, for human).

    A relation joins every gene of one entry to every gene of the other. The components of a
    group, which is a complex, are joined too; the genes of one entry are alternatives and are not.
    """
    entries = {entry.get("id"): entry for entry in pathway.findall("entry")}

    def entry_of(identifier: str | None) -> Element:
        if identifier not in entries:
            raise InputError(f"It refers to entry {identifier!r}, which it does not define.")
        return entries[identifier]

    def own_genes(entry: Element) -> list[str]:
        names = entry.get("name", "").split() if entry.get("type") == "gene" else []
        ids = [name.rpartition(":")[2] for name in names]
        return [gene for gene in ids if gene not in ("", "undefined")]

    def components(entry: Element) -> list[list[str]]:
        return [own_genes(entry_of(part.get("id"))) for part in entry.findall("component")]

    def genes(identifier: str | None) -> list[str]:
        entry = entry_of(identifier)
        return own_genes(entry) + [gene for part in components(entry) for gene in part]

    def links() -> Iterator[tuple[list[str], list[str], int]]:
        for entry in entries.values():
            yield from ((first, second, 0) for first, second in combinations(components(entry), 2))
        for relation in pathway.findall("relation"):
            kinds = {kind.get("name", "") for kind in relation.iter("subtype")}
            # A "missing interaction" is one that a mutation has abolished.
            if relation.get("type") != "maplink" and "missing interaction" not in kinds:
                signs = {_SIGNS.get(kind, 0) for kind in kinds}
                yield genes(relation.get("entry1")), genes(relation.get("entry2")), sum(signs)

    edges: list[tuple[str, str, int]] = []
    for first, second, sign in links():
        limits.refuse_past(MAX_CLIQUE_EDGES, len(edges) + len(first) * len(second), "edges")
        edges += product(first, second, [sign])
    return edges, {gene for entry in entries.values() for gene in own_genes(entry)}
