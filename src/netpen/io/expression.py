"""Reading expression from a file of any format, as one column a gene."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from netpen.errors import InputError, list_some
from netpen.io.formats import counts, gct, geo, gmt, soft
from netpen.io.formats.h5ad import read_h5ad
from netpen.io.formats.r_data import read_r_expression
from netpen.io.formats.tables import read_table
from netpen.io.measurements import SYMBOL_NAME, Clues, Measurements, from_table, may_be_values
from netpen.io.sample_names import readings
from netpen.io.source import FilePath, Source, naming, reading
from netpen.io.table import name_key
from netpen.io.unpacking import HDF5, R_DATA
from netpen.preprocessing import Transform
from netpen.preprocessing.gene_names import renaming_notes, to_symbols
from netpen.preprocessing.gene_values import to_genes
from netpen.preprocessing.genes import IdMap, plain_id
from netpen.preprocessing.preparation import TransformName
from netpen.typing import Array, Matrix, Notes

_FORMATS_WITH_LAYERS = ("h5ad", "R", "one sample's counts")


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
    layer : the layer of an h5ad file or "raw", the assay of an R object, or the column of a file
        of counts.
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
            raise InputError("`floor` must be 0 or more, and goes with `transform='log2'`.")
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
    symbols: bool = False,
) -> pd.DataFrame:
    """Read expression as a data frame of samples x genes.

    Parameters
    ----------
    path : str or path
        A table, GCT, GEO series matrix or SOFT file, h5ad, .rds or .RData, one sample's counts, or
        a folder of those as GDC serves it.
    samples, genes : collection of str
        Ids that you expect. They tell which way round the table lies.
    id_map : mapping, optional
        The gene of each row's id, as `read_id_map` gives it. Other rows are dropped.
    transform : {"none", "log2", "log2cpm"}
    genes_in, gene_column, layer : str, optional
        See `ExpressionOptions`.
    symbols : bool
        Name human genes by their approved symbols, in place of Ensembl ids, Entrez ids and
        outdated symbols, as `default_network` does.

    Returns
    -------
    pandas.DataFrame
        A gene on several rows gets their mean, missing values are NaN, and a sparse file gives
        sparse columns. ``attrs["notes"]`` tells what was renamed, merged and dropped.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "counts.csv")
    >>> _ = path.write_text("gene,S1,S2\\nENSG00000141510.18,255,1023\\n")
    >>> read_expression(path, transform="log2", symbols=True).to_dict()
    {'TP53': {'S1': 8.0, 'S2': 10.0}}
    """
    clues = Clues(set(map(str, samples)), [*genes, *(id_map or ())], genes_in, gene_column, layer)
    measurements = load_expression(path, clues)
    with naming(path):
        found = to_genes(measurements.values, measurements.ids, Transform(name=transform), id_map)
    names = to_symbols(found.genes) if symbols else found.genes
    frame = as_frame(found.values, measurements.samples, names)
    frame.attrs["notes"] = measurements.notes | found.notes | renaming_notes(found.genes, names)
    return frame


def read_gene_list(path: FilePath) -> list[str]:
    """Read a list of genes.

    Parameters
    ----------
    path : str or path
        One gene a line, a GMT file, an expression file, or a table such as a GEO platform's: its
        column of symbols, or else its first.

    Returns
    -------
    list of str
        Each gene once, in the order of the file.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "panel.txt")
    >>> _ = path.write_text("gene\\nTP53\\nEGFR\\n")
    >>> read_gene_list(path)
    ['TP53', 'EGFR']
    """
    if Path(path).is_dir():
        labels = list(load_expression(path, Clues()).ids)
    else:
        with reading(path) as source:
            labels = _listed_genes(source)
    return list(dict.fromkeys(plain_id(label) for label in labels if label))


def load_expression(path: FilePath, clues: Clues) -> Measurements:
    """The matrix as the file holds it, before genes are mapped or merged."""
    with naming(path):
        if Path(path).is_dir():
            kind, found = "folder of counts", counts.read_counts_folder(Path(path), clues)
        else:
            with reading(path) as source:
                kind, read = _find_format(source)
                if kind not in _FORMATS_WITH_LAYERS:
                    clues.refuse_layer()
                found = read(source, clues)
        index = pd.Index(found.samples)
        if not index.is_unique:
            raise InputError(
                f"Sample ids must be distinct, but {list_some(index[index.duplicated()].unique())} "
                "are repeated. Keep one of each; if these are genes, set `genes_in`."
            )
    notes: Notes = {"file": str(path), "format": kind, "samples_read": len(found.samples)}
    notes |= {"gene_rows_read": len(found.ids), **found.notes}
    choices = readings(list(found.samples))
    samples = choices[0] if len(choices) == 1 else max(choices, key=clues.sample_share)
    if samples[0] != found.samples[0]:
        notes["samples_named_by_file"] = f"{found.samples[0]} is {samples[0]}, and so on"
    clinical = None if found.clinical is None else found.clinical.set_axis(samples)
    return Measurements(found.values, np.array(samples, object), found.ids, notes, clinical)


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
    if source.is_text and gmt.is_gmt(source):
        return [gene for members in gmt.read_gmt(source).values() for gene in members]
    kind, read = _find_format(source)
    if kind != "table":
        return list(read(source, Clues()).ids)
    with suppress(InputError):
        matrix = read(source, Clues())
        if len(matrix.samples) > 1:
            return list(matrix.ids)
    table = read_table(source, is_header=lambda row: not may_be_values(row[0]))
    is_one_line = len(table) == 1 and not any(table.names)
    if is_one_line:
        return [table.text(at)[0] for at in range(len(table.names))]
    symbols = [at for at, name in enumerate(table.names) if SYMBOL_NAME.fullmatch(name_key(name))]
    return list(table.text(symbols[0] if symbols else 0))


def _find_format(source: Source) -> tuple[str, Callable[[Source, Clues], Measurements]]:
    if source.starts_with(*HDF5):
        return "h5ad", read_h5ad
    if source.starts_with(*R_DATA):
        return "R", read_r_expression
    for kind, is_kind, read in (
        ("GCT", gct.is_gct, gct.read_gct),
        ("GEO SOFT", soft.is_soft, soft.read_soft),
        ("GEO series matrix", geo.is_series_matrix, geo.read_series_matrix),
        ("one sample's counts", counts.is_counts, counts.read_counts),
    ):
        if source.is_text and is_kind(source):
            return kind, read
    return "table", _read_plain_table


def _read_plain_table(source: Source, clues: Clues) -> Measurements:
    return from_table(read_table(source, may_be_numbers=may_be_values), clues)
