"""Human genes under their many names, by the HGNC table that ships with netpen."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from netpen.network import Network
from netpen.network.labels import as_labels, match_labels
from netpen.preprocessing.genes import plain_id
from netpen.typing import Array, Indices, Mask, Notes

GENE_TABLE = Path(__file__).parent.parent / "data" / "hgnc.parquet"
# Up to half of a whole annotation's genes have only a clone's name.
_LEAST_SHARE_OF_SYMBOLS = 1 / 3
_LEAST_SHARE_OF_ENTREZ_IDS = 0.9
# Longer Entrez ids mostly belong to loci that HGNC has not named.
_DIGITS_JUDGED = 8


def to_symbols(labels: Collection[str]) -> Array:
    """Distinct labels, with each Ensembl id, Entrez id or outdated symbol as its approved symbol.

    A label stays as it is if HGNC lacks it, if it could mean several genes, or if another label
    means the same gene.
    """
    given = np.array(list(labels), dtype=object)
    symbols, kinds = _look_up(given)
    is_number = np.array([label.isdecimal() for label in given], dtype=bool)
    is_word = ~is_number & np.array([label[:3] != "ENS" for label in given], dtype=bool)
    official = np.isin(kinds, ("symbol", "previous"))
    # Short names such as G2 or P40 are some gene's alias, so the list must be one of human genes.
    are_human = official.sum() > _LEAST_SHARE_OF_SYMBOLS * is_word.sum()
    trusted = (kinds == "ensembl") | (np.isin(kinds, ("previous", "alias")) & are_human)
    if _are_entrez_ids(given[is_number], kinds[is_number] == "entrez"):
        trusted |= kinds == "entrez"
    proposed = np.where(trusted, symbols, given)
    return np.where(pd.Index(proposed).duplicated(keep=False), given, proposed)


def renaming_notes(labels: Array, symbols: Array) -> Notes:
    pairs = zip(labels, symbols, strict=True)
    return {"renamed_to_approved_symbols": [f"{old} to {new}" for old, new in pairs if old != new]}


def match_genes(wanted: Collection[str], available: Collection[str]) -> Indices:
    """The position of each wanted gene among the distinct available ones, or -1.

    Labels match as they are spelt, or else through their approved symbols.
    """
    codes, names = pd.factorize(as_labels(wanted, text=True))
    position = match_labels(names, available)
    unclaimed = np.setdiff1d(np.arange(len(available)), position)
    if len(unclaimed) and (lost := position < 0).any():
        ours, theirs = _canonical(names), _canonical(as_labels(available, text=True))
        found = match_labels(ours[lost], theirs[unclaimed])
        position[lost] = np.where(found >= 0, unclaimed[found], -1)
    return position[codes]


def spelt_as(network: Network, genes: Array) -> Network:
    """The network with each node that is one of these genes under that gene's label."""
    nodes = as_labels(network.nodes, text=True)
    position = match_genes(nodes, genes)
    return replace(network, nodes=np.where(position >= 0, genes[position], nodes))


def share_of_human_genes(labels: Collection[str]) -> float:
    """The share of the labels that are approved symbols or Ensembl ids."""
    kinds = _look_up(np.array([plain_id(x).upper() for x in labels], dtype=object))[1]
    return float(np.isin(kinds, ("symbol", "ensembl")).mean())


def _canonical(labels: Array) -> Array:
    plain = pd.Index([plain_id(label) for label in labels], dtype=object)
    return to_symbols(np.where(plain.duplicated(keep=False), labels, plain))


def _are_entrez_ids(labels: Array, known: Mask) -> bool:
    """Row numbers and numbered probes would often pass for Entrez ids one by one."""
    judged = np.array([len(label) <= _DIGITS_JUDGED for label in labels], dtype=bool)
    if not judged.any():
        return bool(known.any())
    numbers = labels[judged].astype(np.int64)
    is_numbering = len(numbers) > 2 and np.ptp(numbers) == len(numbers) - 1
    return not is_numbering and bool(known[judged].mean() >= _LEAST_SHARE_OF_ENTREZ_IDS)


def _look_up(labels: Array) -> tuple[Array, Array]:
    """Each label's approved symbol and its kind, or None and "" where HGNC lacks it."""
    table = _gene_table()
    rows = table.take(pc.index_in(pa.array(labels, pa.string()), table["label"]))
    symbols = table["label"].take(rows["symbol"])
    return symbols.to_numpy(), rows["kind"].fill_null("").to_numpy()


@cache
def _gene_table() -> pa.Table:
    return parquet.ParquetFile(GENE_TABLE).read()
