"""Which pathways hold more of the selected genes than a random pick of measured genes would."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats

from netpen.errors import InputError, list_some
from netpen.models.base import Fitted, NetworkEstimator, fitted_model
from netpen.models.fitted import FittedModel
from netpen.network.graph import members_of
from netpen.network.labels import as_labels, match_labels
from netpen.typing import GeneSets


def enrichment(
    selected: Fitted | Iterable[str],
    gene_sets: GeneSets,
    measured: Iterable[str] | None = None,
    *,
    min_size: int = 5,
    max_size: int = 500,
) -> pd.DataFrame:
    """One-sided hypergeometric tests, with Benjamini-Hochberg false discovery rates.

    The table describes the selection, and is no evidence about the outcome: a network penalty
    selects linked genes, and so whole pathways, from pure noise too.

    Parameters
    ----------
    selected : fitted estimator, or list of genes
    gene_sets : mapping
        From names to genes, as `read_gene_sets` gives.
    measured : list of genes, optional
        Those that could have been selected. For a model, its penalized columns that vary. Only
        those in at least one set count, since selected genes tend to be well annotated.
    min_size, max_size : int, default 5 and 500
        Sets with fewer or more measured genes are not tested.

    Returns
    -------
    DataFrame
        One row a tested set, by p-value: gene_set, size, overlap, expected, fold, p_value, fdr,
        genes; and `description` second, if the sets were read from a file that describes them.

    Examples
    --------
    >>> sets = {"first": list("ABCDE"), "second": list("FGHIJ")}
    >>> table = netpen.analysis.enrichment(["A", "B", "C"], sets, measured=list("ABCDEFGHIJ"))
    >>> table["p_value"].round(3).tolist()
    [0.083, 1.0]
    """
    if isinstance(selected, NetworkEstimator | FittedModel):
        model = fitted_model(selected)
        given, features = model.selected_summary()["feature"], model.features
        if measured is None:
            measured = features.labels[features.penalized & (features.scale > 0)]
    else:
        given = selected
    if measured is None:
        raise InputError("Pass measured=, the genes that could have been selected.")
    measured, genes = (pd.unique(as_labels(list(each))) for each in (measured, given))
    chosen = match_labels(genes, measured)
    if (chosen < 0).any():
        raise InputError(f"These selected genes were not measured: {list_some(genes[chosen < 0])}.")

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
                genes[part].tolist() for part in np.split(hits.indices, hits.indptr[1:])[:-1]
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
