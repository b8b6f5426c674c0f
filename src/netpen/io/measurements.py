"""An expression matrix as a file holds it, and how a table becomes one."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from netpen.errors import InputError, list_some
from netpen.io.table import Table, name_key
from netpen.preprocessing.cells import is_missing, is_number
from netpen.preprocessing.gene_names import share_of_human_genes
from netpen.preprocessing.genes import is_total, plain_id
from netpen.preprocessing.sample_ids import SAMPLE_NAME, match_samples, share_of_portal_ids
from netpen.typing import Array, Floats, Matrix, Notes

SYMBOL_NAME = re.compile(
    r"(hugo|hgnc|mgi|gene|official|approved|official_gene)?_?symbols?|(external_)?gene_?name"
    r"|preferred_name"
)
# Columns that describe a gene, often in numbers, and so could pass for samples.
_ANNOTATION_NAME = re.compile(
    r"(ncbi_)?(entrez|gene|probe|probe_?set|ensembl|transcript)(_?gene)?(_?ids?)?|id(_ref)?"
    r"|name|description|chr(om(osome)?)?(_name)?|(start|end|stop)(_position)?|strand"
    r"|(gene_|eff(ective)?_?)?length|(gene_)?(bio)?type|cytoband|locus_id|unnamed:_\d+"
    r"|transcript_id\(s\)"
)
_NUMBER_LIKE = re.compile(r"(?i)(\W|\d|(?<=\d)e)*\d\W*|\s*(-?inf|-)\s*")


@dataclass(frozen=True)
class Measurements:
    """`values` is samples x `ids`, dense or sparse; an id may repeat.

    `clinical` is the file's own description of its samples, if it has one.
    """

    values: Matrix
    samples: Array
    ids: Array
    notes: Notes = field(default_factory=dict)
    clinical: pd.DataFrame | None = None


@dataclass(frozen=True)
class Clues:
    """What is known of a matrix before it is read: ids to expect, and the user's word."""

    samples: Collection[str] = ()
    genes: Collection[str] = ()
    genes_in: Literal["rows", "columns"] | None = None
    gene_column: str | None = None
    layer: str | None = None

    def sample_share(self, labels: Collection[str]) -> float:
        if not len(self.samples) or not len(labels):
            return 0.0
        return sum(found is not None for found in match_samples(labels, self.samples)) / len(labels)

    def gene_share(self, labels: Collection[str]) -> float:
        if not len(self.genes) or not len(labels):
            return 0.0
        return sum(plain_id(label).casefold() in self.gene_keys for label in labels) / len(labels)

    def refuse_layer(self) -> None:
        if self.layer is not None:
            raise InputError("`layer` chooses among several matrices, and this file has only one.")

    @cached_property
    def gene_keys(self) -> set[str]:
        return {str(gene).casefold() for gene in self.genes}

    def choose_gene_ids(self, annotations: dict[str, Array]) -> tuple[str, Array]:
        """The column that matches the known genes best; failing that, symbols, or the first.

        Where it is blank, the first column that is not stands in.
        """
        names = list(annotations)
        if self.gene_column is not None:
            names = [name for name in names if name_key(name) == name_key(self.gene_column)]
            if not names:
                raise InputError(
                    f"`gene_column` is {self.gene_column!r}, but the columns that describe genes "
                    f"are {list_some(map(repr, annotations), 20)}."
                )
        chosen = max(
            names,
            key=lambda name: (
                self.gene_share(annotations[name]) if len(names) > 1 else 0,
                SYMBOL_NAME.fullmatch(name_key(name)) is not None,
                bool(name),
            ),
        )
        ids = annotations[chosen].copy()
        for name, other in annotations.items():
            if re.search("id|entrez|probe", name_key(name)):
                # A gene may be named NA, but on many rows it means "no symbol".
                blank = (ids == "") | ((ids == "NA") & ((ids == "NA").sum() > 1))
                ids[blank] = other[blank]
        return chosen, ids


def may_be_values(name: str) -> bool:
    """False for a column whose name says that it holds ids or describes genes."""
    key = name_key(name)
    return not any(kind.fullmatch(key) for kind in (_ANNOTATION_NAME, SYMBOL_NAME, SAMPLE_NAME))


def from_matrix(
    values: Matrix,
    samples: Array,
    annotations: dict[str, Array],
    clues: Clues,
    clinical: pd.DataFrame | None = None,
    layer: str = "",
) -> Measurements:
    """Samples x genes from a format that keeps labels and values apart."""
    chosen, ids = clues.choose_gene_ids(annotations)
    if values.shape != (len(samples), len(ids)):
        raise InputError(f"Its matrix of shape {values.shape} does not fit its samples and genes.")
    if sparse.issparse(values):
        values.check_format(full_check=True)
        values = sparse.csr_array(values, dtype=np.float64)
    if np.isinf(values.data if sparse.issparse(values) else values).any():
        raise InputError("It holds infinite values, as the log of 0 is. Correct them.")
    return Measurements(values, samples, ids, {"layer": layer, "id_column": chosen}, clinical)


def from_table(table: Table, clues: Clues, label_count: int | None = None) -> Measurements:
    """Tell labels from values and genes from samples. A format may fix the `label_count`."""
    labels = _find_labels(table, clues) if label_count is None else list(range(label_count))
    valued = sorted(set(range(len(table.names))) - set(labels))
    header = np.array([table.names[position] for position in valued], dtype=object)
    _check_header(table, labels, header)
    annotations = {table.names[at]: table.text(at) for at in reversed(labels)}
    annotations = dict(reversed(annotations.items()))
    genes_in = clues.genes_in or _find_orientation(header, annotations, clues)

    values: Floats = np.empty((len(valued), len(table)))
    for row, position in enumerate(valued):
        values[row] = table.numbers(position)
    if genes_in == "rows":
        chosen, ids = clues.choose_gene_ids(annotations)
        samples = header
    else:
        chosen = max(
            annotations,
            key=lambda name: (
                clues.sample_share(annotations[name]),
                SAMPLE_NAME.fullmatch(name_key(name)) is not None,
            ),
        )
        values, samples, ids = values.T, annotations[chosen], header
        if is_total(samples[-1]):
            raise InputError(
                f"It ends with a row of totals, on {table.place(len(table) - 1)}. Remove it."
            )
        if (samples == "").any():
            raise InputError(
                f"The sample on {table.place(int((samples == '').argmax()))} has no id."
            )
    notes: Notes = {
        **table.notes,
        "genes_in": genes_in,
        "id_column": chosen,
        "annotation_columns_set_aside": [
            name or "(no name)" for name in annotations if name != chosen
        ],
    }
    return Measurements(values, samples, ids, notes)


def _find_labels(table: Table, clues: Clues) -> list[int]:
    """The columns of ids and annotations."""
    later = [at for at in range(1, len(table.names)) if _holds_words(table, at, clues)]
    name = table.names[0]
    if not name or not may_be_values(name):
        return [0, *later]
    # Whole numbers in the first column are ids, unless the ids are plainly elsewhere.
    cells = [cell for cell in table.text(0)[:1000] if not is_missing(cell)]
    is_known = clues.sample_share([name]) or clues.gene_share([name])
    holds_values = all(map(is_number, cells)) and (
        any(re.search(r"[.,]\d*[1-9]", cell) for cell in cells)
        or (later and (is_known or any("." in cell for cell in cells)))
    )
    return later if holds_values else [0, *later]


def _holds_words(table: Table, position: int, clues: Clues) -> bool:
    """A column of numbers with a few written wrongly is not one of words: it will be refused."""
    name = table.names[position]
    if not may_be_values(name):
        return True
    if not table.is_text(position) or name in clues.samples or name.casefold() in clues.gene_keys:
        return False
    cells = [
        cell for cell in table.columns[position][:50].to_pylist() if not is_missing(cell or "")
    ]
    return 2 * sum(_NUMBER_LIKE.fullmatch(cell) is None for cell in cells) > len(cells)


def _check_header(table: Table, labels: list[int], header: Array) -> None:
    if not len(header):
        raise InputError(
            f"It has no column of numbers; its columns are {list_some(map(repr, table.names))}. "
            "An expression table has one column of ids, and numbers in the others."
        )
    if not labels:
        raise InputError("It has no column of gene or sample ids. Put them in the first column.")
    if (header == "").any():
        nameless = next(at for at, name in enumerate(table.names) if not name and at not in labels)
        raise InputError(f"Column {nameless + 1} has values but no name in the header. Name it.")
    fractions = sum(re.fullmatch(r"-?\d+[.,]\d*[1-9]\d*", name) is not None for name in header)
    if 2 * fractions > len(header):
        raise InputError(
            f"Its first row holds numbers ({list_some(header, 3)}) where names are expected. "
            "Add a header that names the samples or genes."
        )


def _find_orientation(header: Array, annotations: dict[str, Array], clues: Clues) -> str:
    for share, side_if_header, other_side in (
        (clues.sample_share, "rows", "columns"),
        (clues.gene_share, "columns", "rows"),
    ):
        across = share(header)
        # Once most of the header matches, the first rows can tell whether they do as well.
        judged = slice(1000 if across > 0.5 else None)
        down = max(share(labels[judged]) for labels in annotations.values())
        if across != down:
            return side_if_header if across > down else other_side
        if across:
            raise InputError(
                "Its row and column names match the other inputs equally well. Say where the "
                "genes are with `genes_in='rows'` or `genes_in='columns'`."
            )
    first = next(iter(annotations.values()))
    # With nothing to match, names that are known the world over may tell.
    if max(map(share_of_portal_ids, annotations.values())) > 0.5:
        return "columns"
    if share_of_human_genes(header[:200]) > 0.5 > share_of_human_genes(first[:200]):
        return "columns"
    names_samples = any(re.match("sample|patient|subject|case", name_key(n)) for n in annotations)
    # Xena heads its column of genes "sample", so the name counts only in a wide table.
    return "columns" if names_samples and len(header) >= len(first) else "rows"
