"""Gene ids as files spell them, id maps, and merging the rows of one gene."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from netpen.typing import Array, Matrix

# The gene of each id; None for an id that stands for several genes.
type IdMap = Mapping[str, str | None]

_VERSIONED_ENSEMBL = re.compile(r"(ENS[A-Z]*[GTP]\d+)(?:\.\d+(?:_\d+)?)?(?:_PAR_Y)?", re.IGNORECASE)
_SYMBOL_AND_ID = re.compile(r"([^|]+)\|(\d+)|(\S+) \((?:\d+|ENSG\d+)\)")
_MONTH = "(?:jan|feb|m[aä]r|mrz|apr|may|jun|jul|aug|sep|o[ck]t|nov|de[cz])"
_DATE = re.compile(
    rf"\d\d?[-./ ]+{_MONTH}(?:[-./ ]+\d+)?|{_MONTH}[-/ ](?:0\d|1[0-5])"
    r"|\d{4}-\d\d-\d\d(?:[ T][\d:]+)?|\d\d?/\d\d?/\d{2,4}|\d\d?\.\d\d?\.\d{4}",
    re.IGNORECASE,
)
# Lines that counting programs and spreadsheets add below the genes.
_TOTALS = re.compile(r"__\w+|N_(?:unmapped|multimapping|noFeature|ambiguous)|(?i:totals?|sum)")


def plain_id(label: str) -> str:
    """ENSG00000141510.17 loses its version, TP53|7157 and TP53 (7157) are TP53, 7157.0 is 7157."""
    if label.isascii() and label.isalnum():
        return label
    label = unicodedata.normalize("NFC", label)
    if found := _VERSIONED_ENSEMBL.fullmatch(label):
        return found[1]
    if found := _SYMBOL_AND_ID.fullmatch(label):
        return found[2] if found[1] == "?" else found[1] or found[3]
    return label[:-2] if label.endswith(".0") and label[:-2].isdecimal() else label


def is_date(label: str) -> bool:
    """Whether a spreadsheet made a date of a symbol. "1-Mar" could be MARC1 or MARCH1."""
    return _DATE.fullmatch(label) is not None


def is_total(label: str) -> bool:
    return _TOTALS.fullmatch(label) is not None


def best_id_map(ids: Iterable[str], id_maps: Sequence[IdMap]) -> IdMap | None:
    """The map that is meant for these ids, if there is one."""
    distinct = set(ids)

    def covered(id_map: IdMap) -> int:
        return len(distinct & id_map.keys())

    def is_meant(id_map: IdMap) -> bool:
        # Ids that are already the map's genes need none, even if a few are also among its ids.
        already_genes = len(distinct & set(id_map.values()))
        return covered(id_map) > max(already_genes, 0.05 * min(len(distinct), len(id_map)))

    return max(filter(is_meant, id_maps), key=covered, default=None)


def merge_rows(values: Matrix, genes: Sequence[str | None] | Array) -> tuple[Matrix, Array]:
    """One column a gene: the mean of its columns in `values`, leaving out missing values.

    A gene of None drops the column.
    """
    codes, distinct = pd.factorize(np.asarray(genes, dtype=object))
    kept = np.flatnonzero(codes >= 0)
    if len(kept) == len(distinct):
        return (values if len(kept) == len(codes) else values[:, kept]), distinct
    membership = sparse.csr_array(
        (np.ones(len(kept)), (kept, codes[kept])), shape=(len(codes), len(distinct))
    )
    if sparse.issparse(values):
        return values @ membership @ sparse.diags_array(1 / membership.sum(axis=0)), distinct
    known = ~np.isnan(values)
    if known.all():
        return (values @ membership) / membership.sum(axis=0), distinct
    counts = known @ membership
    return (np.where(known, values, 0) @ membership) / np.where(counts, counts, np.nan), distinct
