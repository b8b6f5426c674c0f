"""Joining clinical tables to the samples of an expression file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from netpen.errors import InputError, list_some
from netpen.io.clinical import ClinicalTable
from netpen.io.source import naming
from netpen.io.table import Table, name_key, no_such_column
from netpen.preprocessing.cells import is_missing, level_key
from netpen.preprocessing.sample_ids import SAMPLE_NAME, match_samples
from netpen.typing import Array, Notes

# Columns that say whose sample it is, and of what, under the names that portals give them.
_PATIENT_NAMES = ("patient_id", "_patient", "case_submitter_id", "case_id")
_TYPE_NAME = re.compile(r"_?sample_type|tissue_type|tumou?r_descriptor|sample_class")
# Where the joined table has them. No file's column begins with a space.
PATIENT, SAMPLE_TYPE = " patient", " sample type"


@dataclass(frozen=True)
class _Match:
    """Which `ids` (one a sample, None where there is none) of a table's `column` are whose."""

    column: int
    ids: list[str | None]
    found: int
    found_once: int


def resolve_column(name: str, tables: Sequence[ClinicalTable]) -> str:
    """The column's name as a table spells it."""
    names = [other for clinical in tables for other in clinical.table.names]
    spellings = [other for other in names if other == name] or [
        other for other in names if name_key(other) == name_key(name)
    ]
    if not tables:
        raise InputError(f"Column {name!r} needs a clinical table. Give one with `clinical`.")
    if not spellings:
        with naming(*(clinical.path for clinical in tables)):
            raise no_such_column(name, names)
    return spellings[0]


def join_clinical(
    samples: Array,
    tables: Sequence[ClinicalTable],
    wanted: Sequence[str],
    *,
    id_column: str | None = None,
    several_rows: bool = False,
    shared: bool = False,
) -> tuple[pd.DataFrame, dict[str, Notes]]:
    """The `wanted` columns as text, indexed by each sample's position, and notes on each table.

    A sample that no table has gets no row. With `several_rows` a sample may have more than one.
    A table is matched to the samples' ids or to an id column of a table already joined. With
    `shared`, those that match nothing are passed over.
    """
    aliases = {"": samples}
    parts: list[tuple[ClinicalTable, pd.DataFrame]] = []
    notes: dict[str, Notes] = {}
    waiting = list(tables)
    while waiting:
        matches = [_best_match(clinical, aliases, wanted, id_column) for clinical in waiting]
        best = max(
            range(len(waiting)), key=lambda at: (matches[at].found, waiting[at].in_expression)
        )
        clinical, match = waiting.pop(best), matches[best]
        with naming(clinical.path):
            if not match.found and shared and set(wanted) <= {x for _, part in parts for x in part}:
                break
            if not match.found:
                raise _no_match(clinical, samples, match.column)
            pairs = _pair_rows(clinical, match)
            part = _take_columns(clinical, pairs, wanted, samples, several_rows)
        parts.append((clinical, part))
        aliases |= _aliases(clinical, pairs, len(samples), wanted)
        if not clinical.in_expression:
            notes[str(clinical.path)] = {
                **clinical.table.notes,
                "rows_read": len(clinical.table),
                "id_column": clinical.table.names[match.column] or f"column {match.column + 1}",
                "samples_matched": match.found,
                "rows_without_expression": len(clinical.table) - pairs["row"].nunique(),
                "repeated_rows_merged": len(pairs) - len(part),
            }
    return _combine(parts, wanted, samples), notes


def _best_match(
    clinical: ClinicalTable, aliases: dict[str, Array], wanted: Sequence[str], id_column: str | None
) -> _Match:
    table = clinical.table
    if clinical.in_expression:
        return _Match(0, list(aliases[""]), len(table), len(table))
    named = table.find(id_column) if id_column else None
    matches = []
    for column in clinical.id_columns(wanted) if named is None else [named]:
        rows_of = Counter(table.text(column))
        for alias in aliases.values():
            ids = match_samples(alias, rows_of)
            counts = [rows_of[label] for label in ids if label is not None]
            matches.append(_Match(column, ids, len(counts), counts.count(1)))
    most = max((match.found for match in matches), default=0)
    if not most:
        return _Match(matches[0].column if matches else 0, [], 0, 0)

    # A patient's id matches a few more samples than the sample's own, but less exactly.
    def merit(match: _Match) -> tuple[bool, int, int, bool]:
        key = name_key(table.names[match.column])
        is_named = SAMPLE_NAME.fullmatch(key) is not None
        return is_named and "sample" in key, match.found_once, match.found, is_named

    close = [match for match in matches if match.found >= 0.8 * most]
    best = max(close, key=merit)
    for rival in close:
        tied = rival.column != best.column and merit(rival) == merit(best)
        if tied and not _pair_rows(clinical, rival).equals(_pair_rows(clinical, best)):
            raise InputError(
                f"{clinical.path}: Columns {table.names[best.column]!r} and "
                f"{table.names[rival.column]!r} match the samples equally well, but to different "
                "rows. Name the right one with `id_column`."
            )
    return best


def _no_match(clinical: ClinicalTable, samples: Array, column: int) -> InputError:
    return InputError(
        f"None of its columns matches the expression file's samples, which have ids such as "
        f"{list_some(samples[:4])}. Its column {clinical.table.names[column]!r} has "
        f"{list_some(clinical.table.text(column)[:4])}. Use the same ids in both, or add a table "
        "that links them with another `clinical`."
    )


def _pair_rows(clinical: ClinicalTable, match: _Match) -> pd.DataFrame:
    """One line for each sample and row of the table that belong together."""
    samples = pd.DataFrame({"id": pd.Series(match.ids, dtype=object)}).reset_index(names="sample")
    rows = pd.DataFrame({"id": clinical.table.text(match.column)}).reset_index(names="row")
    return samples.dropna().merge(rows, on="id")[["sample", "row"]]


def _aliases(
    clinical: ClinicalTable, pairs: pd.DataFrame, count: int, wanted: Sequence[str]
) -> dict[str, Array]:
    """Other ids of the samples, through which a further table may be matched."""
    aliases = {}
    # A table of two columns and no values is there to link one kind of id to another.
    is_link = len(clinical.table.names) == 2 and not set(clinical.table.names) & set(wanted)
    links = (0, 1) if is_link else ()
    for column, name in enumerate(clinical.table.names):
        if SAMPLE_NAME.fullmatch(name_key(name)) or name == "title" or column in links:
            cells = clinical.table.text(column)
            alias = np.full(count, "", dtype=object)
            alias[pairs["sample"]] = cells[pairs["row"]]
            aliases[f"{clinical.path} {column}"] = alias
    return aliases


def _take_columns(
    clinical: ClinicalTable,
    pairs: pd.DataFrame,
    wanted: Sequence[str],
    samples: Array,
    several_rows: bool,
) -> pd.DataFrame:
    table = clinical.table
    columns = {}
    for name in wanted:
        positions = [at for at, other in enumerate(table.names) if other == name]
        if any((table.text(at) != table.text(positions[0])).any() for at in positions[1:]):
            raise InputError(f"It has {len(positions)} different columns named {name!r}. Keep one.")
        position = positions[0] if positions else table.find(name)
        if position is not None:
            columns[name] = clinical.cells(position)[pairs["row"]]
    part = pd.DataFrame(columns, index=pairs["sample"].to_numpy(), dtype=object)
    if several_rows:
        kept = ~part.map(_meaning).assign(**{"": part.index}).duplicated().to_numpy()
    else:
        part, kept = _fill_from_repeats(part, pairs, table, samples), ~part.index.duplicated()
    if (position := table.find(*_PATIENT_NAMES)) is not None:
        part[PATIENT] = table.text(position)[pairs["row"]]
    for position, name in enumerate(table.names):
        # A model of tumour against normal tissue names such a column, and needs both.
        if _TYPE_NAME.fullmatch(key := name_key(name)) and (
            name not in wanted or key == "sample_type"
        ):
            part[f"{SAMPLE_TYPE} {clinical.path} {position}"] = table.text(position)[pairs["row"]]
    return part[kept]


def _fill_from_repeats(
    part: pd.DataFrame, pairs: pd.DataFrame, table: Table, samples: Array
) -> pd.DataFrame:
    """A sample's rows may fill each other's blanks, as GDC's rows for each treatment do."""
    if part.index.is_unique:
        return part
    rows = pairs["row"].to_numpy()
    for name in part:
        meanings = part[name].map(_meaning).to_numpy()
        given = pd.DataFrame({"sample": part.index, "meaning": meanings})[meanings != ""]
        distinct = given.drop_duplicates()
        if len(clash := distinct["sample"][distinct["sample"].duplicated()]):
            first, second = distinct.index[distinct["sample"] == clash.iloc[0]][:2]
            raise InputError(
                f"Sample {samples[clash.iloc[0]]} has rows that disagree in column {name!r}: "
                f"{part[name].iloc[first]!r} on {table.place(rows[first])} and "
                f"{part[name].iloc[second]!r} on {table.place(rows[second])}. Keep one row a "
                "sample; if the rows are periods of follow-up, name their `start` column."
            )
        part[name] = part[name].iloc[distinct.index].reindex(part.index, fill_value="")
    return part


def _combine(
    parts: list[tuple[ClinicalTable, pd.DataFrame]], wanted: Sequence[str], samples: Array
) -> pd.DataFrame:
    """Tables may fill each other's gaps, but not disagree. The expression file's comes last."""
    given = [part for clinical, part in parts if not clinical.in_expression]
    if sum(not part.index.is_unique for part in given) > 1:
        raise InputError("Only one clinical table may have several rows a sample. Merge them.")
    joined = pd.DataFrame(index=pd.Index([], dtype=np.int64))
    for clinical, part in sorted(parts, key=lambda pair: pair[0].in_expression):
        if clinical.in_expression:
            part = part.drop(columns=[name for name in part if name in joined])
        if given and clinical.in_expression and not set(part) & set(wanted):
            part = part[part.index.isin(joined.index)]
        shared = [name for name in part if name in joined]
        joined = joined.join(part, how="outer", suffixes=("", "\0"))
        for name in shared:
            ours, theirs = (joined[key].map(_meaning).to_numpy() for key in (name, f"{name}\0"))
            differs = (ours != theirs) & (ours != "") & (theirs != "")
            if differs.any() and name in wanted:
                raise InputError(
                    f"{clinical.path}: Its column {name!r} disagrees with another clinical table's "
                    f"for {list_some(samples[joined.index[differs]])}. Rename or remove one; if "
                    "cohorts reuse their ids, give each its own table with `cohorts`."
                )
            joined[name] = np.where(ours == "", joined.pop(f"{name}\0"), joined[name])
    return joined.astype(object).where(joined.notna(), "")


def _meaning(cell: object) -> str:
    return level_key(cell) if isinstance(cell, str) and not is_missing(cell) else ""
