"""Which pathways hold more of the selected genes than a random pick of measured genes would."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats

from netpen.analysis.study import feature_labels
from netpen.errors import InputError, list_some
from netpen.models.base import NetworkModel
from netpen.network.graph import members_of
from netpen.network.labels import as_labels, match_labels


def enrichment(
    selected: Any,
    gene_sets: Any,
    measured: Any = None,
    *,
    min_size: int = 5,
    max_size: int = 500,
) -> pd.DataFrame:
    """One-sided hypergeometric tests, with Benjamini-Hochberg false discovery rates.

    The table describes the selection, and is no evidence about the outcome: a network penalty
    selects linked genes, and so whole pathways, from pure noise too.

    Parameters
    ----------
    selected : a fitted model, or a list of genes.
    gene_sets : a mapping from names to genes, as `read_gene_sets` gives.
    measured : the genes that could have been selected. For a model, its penalized columns that
        vary. Only those in at least one set count, since selected genes tend to be well annotated.
    min_size, max_size : sets with fewer or more measured genes are not tested.

    Returns
    -------
    One row a tested set, by p-value: gene_set, size, overlap, expected, fold, p_value, fdr, genes;
    and `description` second, if the sets were read from a file that describes them.
    """
    if isinstance(selected, NetworkModel):
        model, selected = selected, selected.summary().query("penalized")["feature"]
        if measured is None:
            measured = feature_labels(model)[model.penalized_ & (model.scale_ > 0)]
    if measured is None:
        raise InputError("Pass measured=, the genes that could have been selected.")
    measured, selected = (pd.unique(as_labels(list(genes))) for genes in (measured, selected))
    chosen = match_labels(selected, measured)
    if (chosen < 0).any():
        raise InputError(
            f"These selected genes were not measured: {list_some(selected[chosen < 0])}."
        )

    membership = _membership(members_of(gene_sets), measured)
    is_annotated, sizes = membership.sum(axis=0) > 0, membership.sum(axis=1)
    tested = np.flatnonzero((sizes >= min_size) & (sizes <= max_size))
    hits, sizes = membership[tested][:, chosen].sorted_indices(), sizes[tested]
    total, drawn, overlap = is_annotated.sum(), is_annotated[chosen].sum(), hits.sum(axis=1)
    expected = sizes * drawn / total
    p_values = np.clip(stats.hypergeom.sf(overlap - 1, total, sizes, drawn), 0, 1)
    names = list(gene_sets) if isinstance(gene_sets, Mapping) else range(membership.shape[0])
    table = pd.DataFrame(
        {
            "gene_set": [names[k] for k in tested],
            "size": sizes,
            "overlap": overlap,
            "expected": expected,
            "fold": overlap / np.where(expected > 0, expected, np.nan),
            "p_value": p_values,
            "fdr": stats.false_discovery_control(p_values) if len(tested) else p_values,
            "genes": [
                selected[part].tolist() for part in np.split(hits.indices, hits.indptr[1:])[:-1]
            ],
        }
    )
    if descriptions := getattr(gene_sets, "descriptions", None):
        table.insert(1, "description", [descriptions.get(names[k], "") for k in tested])
    return table.sort_values("p_value", kind="stable", ignore_index=True)


def _membership(sets: list[list[Any]], measured: Any) -> sparse.csr_array:
    """sets x measured genes."""
    codes, listed = pd.factorize(as_labels([gene for members in sets for gene in members]))
    columns = match_labels(listed, measured)[codes]
    if not (columns >= 0).any():
        raise InputError(
            f"No gene of the gene sets ({list_some(listed[:4])}) is among the measured genes "
            f"({list_some(measured[:4])}). Map both to the same kind of id."
        )
    rows, is_measured = np.repeat(np.arange(len(sets)), list(map(len, sets))), columns >= 0
    entries = (np.ones(is_measured.sum(), dtype=bool), (rows[is_measured], columns[is_measured]))
    return sparse.csr_array(entries, shape=(len(sets), len(measured)))
