"""STRING's protein links, named through its protein info."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from netpen.errors import InputError, list_some
from netpen.io.formats.delimited import Body, find_body
from netpen.io.formats.edge_list import number_nodes
from netpen.io.source import FilePath, Source, reading
from netpen.io.table import name_key
from netpen.network import Network
from netpen.typing import Array, Floats, Notes

DEFAULT_MIN_SCORE = 700
_COLUMNS = ("protein1", "protein2", "combined_score")
# Read a piece at a time, so that the weak links, which are most, never fill the memory.
_PIECE_BYTES = 2**26


def is_string_links(source: Source) -> bool:
    """The header alone is not enough: people keep it when they put symbols in the columns."""
    top = "".join(source.head[:20]).lower()
    has_ids = re.search(r'[\r\n]"?\d+\.\w|[\s,;"]\d+\.[a-z]', top) is not None
    return has_ids and all(name in name_key(top) for name in _COLUMNS)


def read_string(
    source: Source, info: FilePath | None, min_score: float | None
) -> tuple[Network, Notes]:
    """Links of at least `min_score` out of 1000, weighted by score / 1000.

    Names come from `info`, or else from the protein.info file beside the links. With neither,
    nodes keep their protein ids, without the species.
    """
    min_score = DEFAULT_MIN_SCORE if min_score is None else min_score
    if 0 < min_score < 1 or not 0 <= min_score <= 1000:
        raise InputError(f"STRING's scores are out of 1000, but `min_score` is {min_score:g}.")
    body, notes = find_body(
        source, lambda row: _COLUMNS[0] in map(name_key, row), quoted='"' in source.opening
    )
    keys = [name_key(name) for name in body.names]
    if not set(_COLUMNS) <= set(keys):
        raise InputError(f"Its header must name {', '.join(_COLUMNS)}: found {list_some(keys)}.")
    used = [keys.index(name) for name in _COLUMNS]
    try:
        pieces = [replace(body, source=piece) for piece in body.source.pieces(_PIECE_BYTES)]
        parts = [_strong_links(piece, used, min_score) for piece in pieces]
    except InputError:
        parts = [_strong_links(body, used, min_score)]  # slower, but it can name the line
    row_count = sum(part.row_count for part in parts)
    if not any(len(part.scores) for part in parts):
        raise InputError(
            f"No link has a score of {min_score:g} or more; the highest is "
            f"{max(part.highest for part in parts):g}. Lower `min_score`."
        )
    proteins = sorted({protein for part in parts for protein in part.proteins})

    info = info or _info_beside(source.path)
    names = {} if info is None else read_string_info(info)
    unnamed = [protein for protein in proteins if protein not in names]
    if info is not None and len(unnamed) == len(proteins):
        raise InputError(
            f"{info} names none of its proteins: the links have {list_some(proteins, 2)}, and the "
            f"info has {list_some(names, 2)}. Use the files of one species and version."
        )
    labels = [names.get(protein) or protein.partition(".")[2] or protein for protein in proteins]
    nodes, codes = np.unique(np.array(labels, dtype=object), return_inverse=True)
    node_of = pd.Series(codes.astype(np.int32), index=proteins)
    ends = np.hstack([node_of.loc[part.proteins].to_numpy()[part.ends] for part in parts])
    weights = np.concatenate([part.scores for part in parts]) / 1000
    del parts
    pa.default_memory_pool().release_unused()
    notes |= {
        "rows": row_count,
        "min_score": min_score,
        "rows_below_min_score_dropped": row_count - len(weights),
        **({"names_file": str(info)} if info else {"names": "no protein.info was found"}),
        "proteins_without_a_name": len(unnamed),
    }
    return Network.from_indices(nodes, ends[0], ends[1], weights), notes


class _Links(NamedTuple):
    """`ends` is 2 x links, as positions in `proteins`."""

    proteins: Array
    ends: Array
    scores: Floats
    row_count: int
    highest: float


def _strong_links(body: Body, columns: list[int], min_score: float) -> _Links:
    table = body.read(numeric=columns[2:], only=columns)
    scores = table.numbers(2)
    faulty = ~((scores >= 0) & (scores <= 1000))
    # No real score is below 100, so a smaller one at the very end has lost a digit.
    faulty[-1] |= scores[-1] < 100 and body.source.data[-1:].to_pybytes().isdigit()
    if faulty.any():
        raise InputError(
            f"The score on {table.place(int(faulty.argmax()))} is missing, cut short or not out "
            "of 1000. Fetch the file again."
        )
    strong = scores >= min_score
    proteins, *ends = number_nodes(*(x.filter(pa.array(strong)) for x in table.columns[:2]))
    return _Links(proteins, np.array(ends), scores[strong], len(table), scores.max())


def read_string_info(path: FilePath) -> dict[str, str]:
    """The preferred name of each protein id."""
    with reading(path) as source:
        body, _ = find_body(
            source,
            lambda row: "preferred_name" in map(name_key, row),
            quoted=source.opening.startswith('"'),
        )
        keys = [name_key(name) for name in body.names]
        ids = next((at for at, key in enumerate(keys) if re.search("protein_.*id$", key)), 0)
        if "preferred_name" not in keys or keys[ids] == "preferred_name":
            raise InputError("It has no column preferred_name, so it is not STRING's protein.info.")
        table = body.read(only=[ids, keys.index("preferred_name")])
        return dict(zip(table.text(0), table.text(1), strict=True))


def _info_beside(links: Path) -> Path | None:
    found = re.match(r"(\d+)\.protein\..*links.*?(\.v[\d.]*\d)", links.name)
    candidates = links.parent.glob(f"{found[1]}.protein.info{found[2]}.txt*") if found else ()
    return min(candidates, default=None)
