"""Reading expression from a file of any format, as one column a gene."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from netpen.errors import InputError, list_some
from netpen.io.formats import gct, geo, gmt
from netpen.io.formats.h5ad import read_h5ad
from netpen.io.formats.tables import HDF5, is_text, read_table
from netpen.io.measurements import Clues, Measurements, from_table, may_be_values
from netpen.io.source import FilePath, Notes, Source, naming, reading
from netpen.preprocessing import Transform
from netpen.preprocessing.genes import IdMap, is_date, is_total, merge_rows, plain_id
from netpen.preprocessing.preparation import TransformName
from netpen.preprocessing.transforms import apply_transform
from netpen.typing import Array, Indices, Matrix


@dataclass(frozen=True)
class ExpressionOptions:
    """How to read expression.

    Attributes
    ----------
    transform : "log2", "log2cpm" or "none". Without one, values that seem unlogged are refused.
    floor : the value to which lower ones are raised before a log is taken.
    id_map : files that give the gene of each id. Each is used for whichever ids it covers.
    genes_in : "rows" or "columns", where the ids do not tell.
    gene_column : the column that names the genes, where there are several.
    layer : the layer of an h5ad file, or "raw".
    """

    transform: TransformName | None = None
    floor: float = 0.0
    id_map: Sequence[FilePath] = ()
    genes_in: Literal["rows", "columns"] | None = None
    gene_column: str | None = None
    layer: str | None = None

    def clues(self, samples: Collection[str], genes: Collection[str]) -> Clues:
        return Clues(samples, genes, self.genes_in, self.gene_column, self.layer)

    def chosen_transform(self) -> Transform | None:
        if not 0 <= self.floor < np.inf or (self.floor and self.transform in (None, "none")):
            raise InputError("--floor must be 0 or more, and goes with --transform log2.")
        return Transform(name=self.transform, floor=self.floor) if self.transform else None


def read_expression(
    path: FilePath,
    *,
    samples: Collection[str] = (),
    genes: Collection[str] = (),
    id_map: IdMap | None = None,
    transform: TransformName = "none",
    genes_in: Literal["rows", "columns"] | None = None,
    gene_column: str | None = None,
    layer: str | None = None,
) -> pd.DataFrame:
    """A samples x genes data frame from a table, GCT, a GEO series matrix or h5ad.

    Ids that you expect, as `samples` or `genes`, tell which way round the table lies. A gene on
    several rows gets their mean, missing values are NaN, and a sparse file gives sparse columns.
    ``attrs["notes"]`` tells what was merged and dropped. See also `ExpressionOptions`.
    """
    clues = Clues(set(map(str, samples)), [*genes, *(id_map or ())], genes_in, gene_column, layer)
    measurements = load_expression(path, clues)
    with naming(path):
        values, names, notes = gene_matrix(measurements, None, Transform(name=transform), id_map)
    frame = as_frame(values, measurements.samples, names)
    frame.attrs["notes"] = measurements.notes | notes
    return frame


def read_gene_list(path: FilePath) -> list[str]:
    """The genes of a list with one a line, of a GMT file, or of an expression file."""
    with reading(path) as source:
        if is_text(source) and gmt.is_gmt(source):
            labels = [gene for members in gmt.read_gmt(source).values() for gene in members]
        elif source.starts_with(HDF5) or (is_text(source) and _has_own_format(source)):
            labels = list(_read_by_format(source, Clues())[1].ids)
        else:
            labels = _listed_genes(source)
    return list(dict.fromkeys(plain_id(label) for label in labels if label))


def load_expression(path: FilePath, clues: Clues) -> Measurements:
    """The matrix as the file holds it, before genes are mapped or merged."""
    with reading(path) as source:
        kind, found = _read_by_format(source, clues)
        index = pd.Index(found.samples)
        if not index.is_unique:
            raise InputError(
                f"Sample ids must be distinct, but {list_some(index[index.duplicated()].unique())} "
                "are repeated. Keep one of each; if these are genes, set --genes-in."
            )
    notes: Notes = {"file": str(path), "format": kind, "samples_read": len(found.samples)}
    notes |= {"gene_rows_read": len(found.ids), **found.notes}
    return Measurements(found.values, found.samples, found.ids, notes, found.clinical)


def gene_matrix(
    measurements: Measurements, rows: Indices | None, transform: Transform, id_map: IdMap | None
) -> tuple[Matrix, Array, Notes]:
    """The transformed values of some samples with one column a gene, and the genes' names."""
    values = measurements.values if rows is None else measurements.values[rows]
    ids = np.array([plain_id(label) for label in measurements.ids], dtype=object)
    dates, totals = (np.array([test(label) for label in ids]) for test in (is_date, is_total))
    if totals.any():  # They must not count towards a library's size.
        values, ids, dates = values[:, ~totals], ids[~totals], dates[~totals]
    values, raised = apply_transform(values, transform)
    notes: Notes = {
        "transform": transform.name
        + (f", with a floor of {transform.floor:g}" * (transform.name != "none")),
        "values_raised_to_the_floor": raised,
        "rows_of_totals_dropped": list(measurements.ids[totals]),
        "rows_without_an_id_dropped": int((ids == "").sum()),
        "symbols_turned_into_dates_dropped": list(ids[dates]),
    }
    genes = np.where(dates | (ids == ""), None, ids)  # type: ignore[call-overload]
    if id_map is not None:
        named = [label for label in genes if label is not None]
        notes["rows_not_in_id_map_dropped"] = sum(label not in id_map for label in named)
        notes["rows_of_several_genes_dropped"] = sum(id_map.get(x, "") is None for x in named)
        genes = np.array([id_map.get(label) for label in genes], dtype=object)
    counts = pd.Series(genes).value_counts(sort=False)
    if not len(counts):
        raise InputError(f"No row is left with a gene's name. Its ids are {list_some(ids)}.")
    notes["genes_averaged_over_several_rows"] = list(counts.index[counts > 1])
    return *merge_rows(values, genes), notes


def as_frame(values: Matrix, samples: Array | pd.Index, genes: Array) -> pd.DataFrame:
    index = pd.Index(samples, name="sample", dtype=object)
    if not sparse.issparse(values):
        return pd.DataFrame(values, index=index, columns=pd.Index(genes, dtype=object), copy=False)
    # DataFrame.sparse.from_spmatrix fills with NaN, not 0, in some versions of pandas.
    columns = sparse.csc_array(values)
    arrays = {}
    for gene, start, stop in zip(genes, columns.indptr, columns.indptr[1:], strict=False):
        dense = np.bincount(columns.indices[start:stop], columns.data[start:stop], len(index))
        arrays[gene] = pd.arrays.SparseArray(dense.astype(np.float64), fill_value=0.0)
    return pd.DataFrame(arrays, index=index, copy=False)


def _listed_genes(source: Source) -> list[str]:
    with suppress(InputError):
        matrix = from_table(read_table(source, may_be_numbers=may_be_values), Clues())
        if len(matrix.samples) > 1:
            return list(matrix.ids)
    table = read_table(source, is_header=lambda row: not may_be_values(row[0]))
    is_one_line = len(table) == 1 and not any(table.names)
    return (
        [table.text(at)[0] for at in range(len(table.names))]
        if is_one_line
        else list(table.text(0))
    )


def _has_own_format(source: Source) -> bool:
    return gct.is_gct(source) or geo.is_series_matrix(source)


def _read_by_format(source: Source, clues: Clues) -> tuple[str, Measurements]:
    if source.starts_with(HDF5):
        return "h5ad", read_h5ad(source, clues)
    if clues.layer is not None:
        raise InputError("--layer is for h5ad files, and this is not one.")
    if is_text(source) and gct.is_gct(source):
        return "GCT", gct.read_gct(source, clues)
    if is_text(source) and geo.is_series_matrix(source):
        return "GEO series matrix", geo.read_series_matrix(source, clues)
    return "table", from_table(read_table(source, may_be_numbers=may_be_values), clues)
