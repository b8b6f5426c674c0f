"""Edge lists: two columns of genes, and perhaps weights and signs."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from netpen.errors import InputError, list_some
from netpen.io.layout import Row
from netpen.io.table import Table, name_key
from netpen.network import Network
from netpen.preprocessing.cells import is_missing, is_number, level_key
from netpen.preprocessing.genes import plain_id
from netpen.typing import Array, Floats, Indices, Notes

_END = (
    r"(gene|protein|node|vertex|interactor|symbol|id|name|entrez|item|var|v|x|preferred|official"
    r"|string|gn)"
)
_FIRST_END = re.compile(
    rf"(source|from|src|tf|regulator)(_?{_END})*|({_END}_?)+(1|a|x|from)|a_{_END}"
)
_SECOND_END = re.compile(rf"(target|to|dst|dest)(_?{_END})*|({_END}_?)+(2|b|y|to)|b_{_END}")
_WEIGHT_NAMES = ("weight", "weights", "edge_weight", "combined_score", "score", "strength")
_SIGN_NAMES = ("sign", "signs", "mor", "effect", "mode_of_regulation")
_KIND_NAME = r"(interaction|relation|regulation)(_type)?|type|mode|direction"
_SIGNS = {"1": 1, "+": 1, "activation": 1, "activates": 1, "stimulation": 1, "positive": 1}
_SIGNS |= {"-1": -1, "-": -1, "inhibition": -1, "inhibits": -1, "repression": -1, "negative": -1}
_SIGNS |= {"0": 0}
_TRUE = ("1", "1.0", "True", "TRUE", "true")
# Cytoscape's table of edges has both genes in one cell: "TP53 (interacts with) MDM2".
_EDGE_NAME = re.compile(r"(.+?) \([^()]*\) (.+)")


def is_edge_header(row: Row) -> bool:
    return (
        _find_ends(row) is not None
        or sum(name_key(cell) in ("gene", "protein") for cell in row) > 1
        or "shared_name" in map(name_key, row)
    )


def read_edge_list(
    table: Table, weight_column: str | None, sign_column: str | None
) -> tuple[Network, Notes]:
    """Columns are found by name. With no header: two genes, then perhaps a weight and a sign."""
    if len(table.names) < 2:
        raise InputError(
            f"An edge list needs two genes a line, but {table.place(0)} has only "
            f"{table.text(0)[0]!r}. Separate them with a tab or a comma."
        )
    if _find_ends(table.names) is None:
        table = _with_ends_from_names(table)
    ends = _find_ends(table.names) or _first_two_columns(table)
    table = _with_sign_from_flags(table)
    others = [at for at in range(len(table.names)) if at not in ends]
    if any(table.names):
        weight, sign = table.find(*_WEIGHT_NAMES), table.find(*_SIGN_NAMES)
        others = [at for at in others if re.fullmatch(_KIND_NAME, name_key(table.names[at]))]
    else:
        weight = 2 if others and is_number(table.text(2)[0]) else None
        sign = 3 if weight and len(others) > 1 and is_number(table.text(3)[0]) else None
        others = [] if weight else others[:1]
    if sign is None:
        sign = next((at for at in others if _holds_signs(table, at)), None)
    weight, sign = _chosen(table, weight_column, weight), _chosen(table, sign_column, sign)
    if sign == weight and weight_column is None:
        weight = None

    nodes, source, target = number_nodes(table.columns[ends[0]], table.columns[ends[1]])
    blank = (nodes == "")[source] | (nodes == "")[target]
    if blank.any():
        raise InputError(f"The edge on {table.place(int(blank.argmax()))} lacks a gene.")
    weights = None if weight is None else read_weights(table, weight)
    signs = None if sign is None else read_signs(table, sign)

    def label(position: int | None) -> str:
        return "" if position is None else table.names[position] or f"column {position + 1}"

    unused = [label(at) for at in range(len(table.names)) if at not in (*ends, weight, sign)]
    notes: Notes = {"rows": len(table), "weight_column": label(weight), "sign_column": label(sign)}
    notes |= {"columns_not_used": unused, **table.notes}
    return Network.from_indices(nodes, source, target, weights, signs), notes


def number_nodes(first: Any, second: Any) -> tuple[Array, Indices, Indices]:
    """Sorted labels, and the position among them of each cell of two Arrow columns."""
    chunks = [
        chunk.cast(pa.string()).fill_null("")
        for column in (first, second)
        for chunk in getattr(column, "chunks", [column])
    ]
    encoded = pc.dictionary_encode(pa.chunked_array(chunks, pa.string())).combine_chunks()
    labels = [plain_id(label.strip()) for label in encoded.dictionary.to_pylist()]
    order, nodes = pd.factorize(np.array(labels, dtype=object), sort=True)
    codes = order.astype(np.int32)[encoded.indices.to_numpy()]
    return nodes, codes[: len(first)], codes[len(first) :]


def _find_ends(names: Row) -> tuple[int, int] | None:
    keys = [name_key(name.removeprefix("#")) for name in names]
    pairs = [
        # OmniPath and STRING have protein ids first, and symbols beside them.
        sorted(
            (at for at, key in enumerate(keys) if end.fullmatch(key)),
            key=lambda at: not re.search("symbol|preferred", keys[at]),
        )
        for end in (_FIRST_END, _SECOND_END)
    ]
    return (pairs[0][0], pairs[1][0]) if all(pairs) else None


def _with_ends_from_names(table: Table) -> Table:
    position = table.find("shared name", "name")
    found = [] if position is None else [_EDGE_NAME.fullmatch(x) for x in table.text(position)]
    if not found or not all(found):
        return table
    ends = [pa.array([match[end] for match in found if match]) for end in (1, 2)]
    return replace(table, names=[*table.names, "source", "target"], columns=table.columns + ends)


def _with_sign_from_flags(table: Table) -> Table:
    """OmniPath says in two columns whether an edge stimulates and whether it inhibits."""
    stimulates, inhibits = table.find("is_stimulation"), table.find("is_inhibition")
    if stimulates is None or inhibits is None:
        return table
    up, down = (np.isin(table.text(at), _TRUE).astype(int) for at in (stimulates, inhibits))
    signs = pa.array(up - down).cast(pa.string())
    return replace(table, names=[*table.names, "sign"], columns=[*table.columns, signs])


def _holds_signs(table: Table, position: int) -> bool:
    words = {level_key(word) for word in set(table.text(position)) if not is_missing(word)}
    return bool(words) and (words <= _SIGNS.keys() or ("1" in words and len(words) <= 3))


def _first_two_columns(table: Table) -> tuple[int, int]:
    has_row_names = len(table.names) > 2 and not table.names[0] and all(table.names[1:])
    first, second = (1, 2) if has_row_names else (0, 1)
    cells = [table.columns[at][:50].cast(pa.string()).to_pylist() for at in (first, second)]
    numeric = [all(is_number(cell or "") for cell in column) for column in cells]
    if len(table) > 1 and numeric[1] and (not numeric[0] or any("." in cell for cell in cells[1])):
        raise InputError(
            f"Column {second + 1} holds numbers ({list_some(cells[1], 3)}), so this is not an edge "
            "list. Put the two genes of each edge first, or head their columns source and target."
        )
    return first, second


def _chosen(table: Table, name: str | None, found: int | None) -> int | None:
    if name is None:
        return found
    if name.isdecimal() and 0 < int(name) <= len(table.names):
        return int(name) - 1
    return None if name.lower() == "none" else table.require(name)


def read_weights(table: Table, position: int) -> Floats:
    weights = table.numbers(position)
    faulty = ~(weights >= 0)
    if faulty.any():
        row = int(faulty.argmax())
        raise InputError(
            f"The edge on {table.place(row)} has weight {table.text(position)[row]!r}. Weights "
            "are strengths, and cannot be negative or missing. Give activation and inhibition in "
            "a column of their own (`edge_sign`), or ignore weights with `edge_weight='none'`."
        )
    return weights


def read_signs(table: Table, position: int) -> Floats:
    codes, words = pd.factorize(table.text(position))
    signs = np.array([0 if is_missing(w) else _SIGNS.get(level_key(w), np.nan) for w in words])[
        codes
    ]
    if np.isnan(signs).any():
        row = int(np.isnan(signs).argmax())
        raise InputError(
            f"The edge on {table.place(row)} has sign {words[codes[row]]!r}. Write 1 or "
            "activation, -1 or inhibition, or 0; or ignore signs with `edge_sign='none'`."
        )
    return signs
