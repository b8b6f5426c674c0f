"""Matching a network, gene sets or a gene list to the measured genes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from netpen.errors import InputError, list_some
from netpen.io.expression import read_gene_list
from netpen.io.formats.gmt import GeneSets
from netpen.io.networks import default_network
from netpen.io.source import FilePath, naming
from netpen.network import Network
from netpen.network.graph import MIN_OVERLAP
from netpen.network.labels import as_labels
from netpen.preprocessing.gene_names import match_genes, spelt_as
from netpen.preprocessing.genes import IdMap, best_id_map
from netpen.typing import Array, Mask, Matrix, Notes

_DEFAULT_NETWORK = "human STRING v12.0 at a score of 800 or more, which ships with netpen"


def match_network(
    network: Network | None, notes: Notes, values: Matrix, genes: Array
) -> tuple[Network, Notes]:
    """The network with one node a gene. Without a network, one is built from co-expression."""
    if network is None:
        matched = replace(Network.from_correlation(values), nodes=genes.copy())
        notes = {"format": "co-expression: each gene's 10 strongest correlations of 0.5 or more"}
        if not matched.n_edges:
            raise InputError("No two genes correlate at 0.5 or more. Give a `network` file.")
    else:
        with naming(*([str(notes["file"])] if "file" in notes else [])):
            if "file" in notes and not network.n_edges:
                raise InputError("It has no edges. To fit without a network, use `network='none'`.")
            try:
                respelt = spelt_as(network, genes)
                matched = respelt.align(genes)
            except InputError as error:
                raise InputError(f"{error} An `id_map` does that.") from None
        renamed = int((respelt.nodes != as_labels(network.nodes, text=True)).sum())
        notes = notes | {"nodes_matched_under_another_name": renamed}
        notes = notes | {"edges_to_unmeasured_genes_dropped": network.n_edges - matched.n_edges}
    linked = int((matched.degrees > 0).sum())
    return matched, notes | {
        "edges_used": matched.n_edges,
        "genes_with_an_edge": linked,
        "genes_without_an_edge": len(genes) - linked,
    }


def match_default_network(values: Matrix, genes: Array) -> tuple[Network | None, Notes]:
    """The shipped network among the genes, or None and the reason."""
    try:
        return match_network(default_network(), {"network_used": _DEFAULT_NETWORK}, values, genes)
    except InputError:
        return None, {
            "network_used": "none, since the human STRING network that ships with netpen does not "
            f"join genes such as {list_some(genes[:3])}"
        }


def match_gene_sets(
    gene_sets: GeneSets, genes: Array, id_maps: Sequence[IdMap]
) -> tuple[GeneSets, Notes]:
    """Each set's measured members, spelt as the genes are. A set with none is dropped."""
    members = list(dict.fromkeys(gene for one in gene_sets.values() for gene in one))
    id_map = best_id_map(members, id_maps)
    wanted = members if id_map is None else [id_map.get(member) or "" for member in members]
    position = match_genes(wanted, genes)
    _refuse_slight_overlap(position, members, genes)
    gene_of = {member: genes[at] for member, at in zip(members, position, strict=True) if at >= 0}
    matched = {
        name: list(dict.fromkeys(gene_of[member] for member in one if member in gene_of))
        for name, one in gene_sets.items()
    }
    kept = {name: one for name, one in matched.items() if one}
    return GeneSets(kept, descriptions=gene_sets.descriptions), {
        "sets_read": len(gene_sets),
        "sets_without_a_measured_gene_dropped": len(gene_sets) - len(kept),
        "unmeasured_members_dropped": len(members) - len(gene_of),
        "genes_in_a_set": len(set(gene_of.values())),
    }


def restrict(genes: Array, path: FilePath, id_maps: Sequence[IdMap]) -> Mask:
    """Which genes are in a file's list."""
    listed = read_gene_list(path)
    if id_map := best_id_map(listed, id_maps):
        listed = list(filter(None, map(id_map.get, listed)))
    position = match_genes(listed, genes)
    _refuse_slight_overlap(position, listed, genes, f"The gene list {path}")
    return np.isin(np.arange(len(genes)), position)


def _refuse_slight_overlap(
    position: Array, labels: list[str], genes: Array, subject: str = "It"
) -> None:
    shared = int((position >= 0).sum())
    if shared < max(1, MIN_OVERLAP * min(len(labels), len(genes))):
        raise InputError(
            f"{subject} shares only {shared:,} of its {len(labels):,} genes with the expression "
            f"file. It has ids such as {list_some(labels[:4])}; the measured genes have ids such "
            f"as {list_some(genes[:4])}. Use the same kind of id in both."
        )
