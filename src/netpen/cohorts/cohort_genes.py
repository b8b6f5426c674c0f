"""A training cohort's genes: mapped, renamed to approved symbols, restricted and counted."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from netpen.cohorts.gene_matching import restrict
from netpen.errors import InputError, list_some
from netpen.io.source import FilePath
from netpen.preprocessing.gene_names import renaming_notes, to_symbols
from netpen.preprocessing.gene_values import GeneValues, column_range
from netpen.preprocessing.genes import IdMap, best_id_map, plain_id
from netpen.typing import Array, Notes


def choose_id_map(ids: Array, id_maps: Sequence[IdMap], *, is_used: bool) -> IdMap | None:
    """The map for the expression file's ids. Maps that nothing `is_used` for are refused."""
    id_map = best_id_map(map(plain_id, ids), id_maps) if id_maps else None
    if id_maps and id_map is None and not is_used:
        raise InputError(
            f"The id map fits neither its genes, which have ids such as "
            f"{list_some(ids[:4])}, nor the network's. The map has ids such as "
            f"{list_some(list(id_maps[0])[:4])}: its first column must hold the ids to replace."
        )
    return id_map


def part_used(id_map: IdMap | None, ids: Array) -> dict[str, str]:
    mapped = {label: id_map.get(label) for label in map(plain_id, ids)} if id_map else {}
    return {label: gene for label, gene in mapped.items() if gene is not None}


def select_genes(
    found: GeneValues,
    clinical_names: Collection[str],
    gene_lists: Sequence[FilePath],
    id_maps: Sequence[IdMap],
) -> GeneValues:
    """The genes that have some value and are on every list, under their approved symbols."""
    values = found.values
    is_clinical = pd.Index(found.genes).isin(clinical_names)
    genes = found.genes.copy()
    genes[~is_clinical] = to_symbols(genes[~is_clinical])
    listed = ~is_clinical
    for path in gene_lists:
        listed &= restrict(genes, path, id_maps)

    if sparse.issparse(values):
        gaps = np.bincount(values.tocoo().col[np.isnan(values.tocoo().data)], minlength=len(genes))
    else:
        gaps = np.isnan(values).sum(axis=0)
    kept = listed & (gaps < values.shape[0])
    if not kept.any():
        raise InputError("No gene is left that has values for the samples that are used.")
    low, high = column_range(values)
    notes: Notes = found.notes | {
        "clinical_columns_set_aside": list(genes[is_clinical]),
        **renaming_notes(found.genes[kept], genes[kept]),
        "restricted_to_the_genes_of": list(map(str, gene_lists)),
        "not_in_the_gene_list_dropped": int((~listed & ~is_clinical).sum()),
        "without_any_value_dropped": list(genes[listed & ~kept]),
        "constant": int((kept & (low == high)).sum()),
        "missing_values_imputed": int(gaps[kept].sum()),
        "used": int(kept.sum()),
    }
    values = values if kept.all() else values[:, kept]
    return replace(found, values=values, genes=genes[kept], notes=notes)
