"""From the rows of an expression file to transformed values with one column a gene."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from netpen.errors import InputError, list_some
from netpen.preprocessing.genes import IdMap, is_date, is_total, merge_rows, plain_id
from netpen.preprocessing.library import learn_library, library_sizes
from netpen.preprocessing.preparation import Preparation, Transform
from netpen.preprocessing.transforms import apply_transform, refuse_logged
from netpen.typing import Array, Floats, Mask, Matrix, Notes


@dataclass(frozen=True)
class GeneValues:
    """Samples x `genes`. `library` and `rows_averaged` are those of `Preparation`."""

    values: Matrix
    genes: Array
    notes: Notes
    library: dict[str, float]
    rows_averaged: dict[str, int]


def to_genes(
    values: Matrix,
    labels: Array,
    transform: Transform,
    id_map: IdMap | None = None,
    trained: Preparation | None = None,
    *,
    is_rescaled: bool = False,
) -> GeneValues:
    """Transform samples x `labels`, and merge each gene's columns.

    With `trained`, library sizes are counted and rows are merged as they were for that model.
    Values that `is_rescaled` afterwards escape the comparison with the model's scale.
    """
    ids = np.array([plain_id(label) for label in labels], dtype=object)
    totals = np.array([is_total(label) for label in ids])
    if totals.any():  # They must not count towards a library's size.
        values, ids = values[:, ~totals], ids[~totals]
    genes, naming = _name_rows(ids, id_map)
    if transform.name == "log2cpm" or (
        transform.name == "log2" and (trained is None or is_rescaled)
    ):
        refuse_logged(values, transform)
    library, sizes = {}, None
    if transform.name == "log2cpm":
        library = learn_library(values, ids) if trained is None else trained.library
        sizes = library_sizes(values, ids, genes, {} if trained is None else library, is_rescaled)
    values, raised = apply_transform(values, transform, sizes)

    has_several = pd.Index(genes).duplicated(keep=False) & pd.notna(genes)
    empty = np.zeros(len(genes), dtype=bool)
    if has_several.any() and (trained is None or trained.duplicate_genes != "mean"):
        empty = _empty_rows(values, genes, has_several, trained.rows_averaged if trained else {})
    counts = pd.Series(genes[has_several & ~empty]).value_counts(sort=False)
    notes: Notes = {
        "transform": transform.name
        + (f", with a floor of {transform.floor:g}" * (transform.name != "none")),
        "values_raised_to_the_floor": raised,
        "rows_of_totals_dropped": list(labels[totals]),
        **naming,
        "empty_copies_of_a_gene_dropped": list(genes[empty]),
        "genes_averaged_over_several_rows": list(counts.index[counts > 1]),
    }
    genes[empty] = None
    return GeneValues(*merge_rows(values, genes), notes, library, counts.to_dict())


def column_range(values: Matrix) -> tuple[Floats, Floats]:
    """Each column's lowest and highest known value."""
    if sparse.issparse(values):
        return np.ravel(values.nanmin(axis=0).toarray()), np.ravel(values.nanmax(axis=0).toarray())
    return np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)


def _name_rows(ids: Array, id_map: IdMap | None) -> tuple[Array, Notes]:
    """Each row's gene, or None."""
    dates = np.array([is_date(label) for label in ids], dtype=bool)
    notes: Notes = {
        "rows_without_an_id_dropped": int((ids == "").sum()),
        "symbols_turned_into_dates_dropped": list(ids[dates]),
    }
    genes = np.where(dates | (ids == ""), None, ids)  # type: ignore[call-overload]
    if id_map is not None:
        named = [label for label in genes if label is not None]
        notes["rows_not_in_id_map_dropped"] = sum(label not in id_map for label in named)
        notes["rows_of_several_genes_dropped"] = sum(id_map.get(x, "") is None for x in named)
        genes = np.array([id_map.get(label) for label in genes], dtype=object)
    if pd.isna(genes).all():
        raise InputError(f"No row is left with a gene's name. Its ids are {list_some(ids)}.")
    return genes, notes


def _empty_rows(
    values: Matrix, genes: Array, has_several: Mask, rows_averaged: Mapping[str, int]
) -> Mask:
    """The rows that would only dilute their gene's others, as its copy on chromosome Y does.

    One new patient cannot show which rows are always empty, so a gene keeps as many of its rows
    as were averaged in training.
    """
    low, high = column_range(values)
    is_empty = (low == high) & ((high == 0) | (high == np.nanmin(low)))
    rows = pd.DataFrame({"gene": genes, "level": np.where(is_empty, -np.inf, high)})[has_several]
    levels = rows.groupby("gene")["level"]
    expressed = np.isfinite(rows["level"]).groupby(rows["gene"]).transform("sum").clip(lower=1)
    kept = rows["gene"].map(rows_averaged).fillna(expressed)
    empty = np.zeros(len(genes), dtype=bool)
    empty[has_several] = levels.rank(method="first", ascending=False) > kept
    return empty
