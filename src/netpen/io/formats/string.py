"""STRING's protein links, named through its protein info."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa

from netpen.errors import InputError, list_some
from netpen.io.formats.delimited import find_body
from netpen.io.formats.edge_list import number_nodes
from netpen.io.source import FilePath, Notes, Source, reading
from netpen.io.table import name_key
from netpen.network import Network

DEFAULT_MIN_SCORE = 700
_COLUMNS = ("protein1", "protein2", "combined_score")


def is_string_links(source: Source) -> bool:
    """The header alone is not enough: people keep it when they put symbols in the columns."""
    top = "".join(source.head[:20]).lower()
    return all(name in top for name in _COLUMNS) and bool(re.search(r'[\r\n]"?\d+\.\w', top))


def read_string(
    source: Source, info: FilePath | None, min_score: float | None
) -> tuple[Network, Notes]:
    """Links of at least `min_score` out of 1000, weighted by score / 1000.

    Names come from `info`, or else from the protein.info file beside the links. With neither,
    nodes keep their protein ids, without the species.
    """
    min_score = DEFAULT_MIN_SCORE if min_score is None else min_score
    if 0 < min_score < 1 or not 0 <= min_score <= 1000:
        raise InputError(f"STRING's scores are out of 1000, but --min-score is {min_score:g}.")
    body, notes = find_body(
        source, lambda row: _COLUMNS[0] in map(name_key, row), quoted='"' in source.opening
    )
    keys = [name_key(name) for name in body.names]
    if not set(_COLUMNS) <= set(keys):
        raise InputError(f"Its header must name {', '.join(_COLUMNS)}: found {list_some(keys)}.")
    used = [keys.index(name) for name in _COLUMNS]
    table = body.read(numeric=used[2:], only=used)
    scores = table.numbers(2)
    # No real score is below 100, so a smaller one at the very end has lost a digit.
    faulty = ~((scores >= 0) & (scores <= 1000))
    faulty[-1] |= scores[-1] < 100 and source.data[-1:].to_pybytes() not in b"\r\n"
    if faulty.any():
        raise InputError(
            f"The score on {table.place(int(faulty.argmax()))} is missing, cut short or not out "
            "of 1000. Fetch the file again."
        )
    strong = scores >= min_score
    if not strong.any():
        raise InputError(
            f"No link has a score of {min_score:g} or more; the highest is {scores.max():g}. "
            "Lower --min-score."
        )
    mask = pa.array(strong)
    proteins, first, second = number_nodes(*(column.filter(mask) for column in table.columns[:2]))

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
    notes |= {
        "rows": len(table),
        "min_score": min_score,
        "rows_below_min_score_dropped": int((~strong).sum()),
        **({"names_file": str(info)} if info else {"names": "none; give --string-info"}),
        "proteins_without_a_name": len(unnamed),
    }
    codes = codes.astype(np.int32)
    return Network.from_indices(nodes, codes[first], codes[second], scores[strong] / 1000), notes


def read_string_info(path: FilePath) -> dict[str, str]:
    """The preferred name of each protein id."""
    with reading(path) as source:
        body, _ = find_body(
            source,
            lambda row: "preferred_name" in map(name_key, row),
            quoted=source.opening.startswith('"'),
        )
        keys = [name_key(name) for name in body.names]
        if "preferred_name" not in keys[1:]:
            raise InputError("It has no column preferred_name, so it is not STRING's protein.info.")
        table = body.read(only=[0, keys.index("preferred_name", 1)])
        return dict(zip(table.text(0), table.text(1), strict=True))


def _info_beside(links: Path) -> Path | None:
    found = re.match(r"(\d+)\.protein\..*links.*?(\.v[\d.]*\d)", links.name)
    candidates = links.parent.glob(f"{found[1]}.protein.info{found[2]}.txt*") if found else ()
    return min(candidates, default=None)
