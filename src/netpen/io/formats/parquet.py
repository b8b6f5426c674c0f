"""Parquet tables."""

from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from netpen.errors import InputError
from netpen.io import limits
from netpen.io.source import Source
from netpen.io.table import Table
from netpen.preprocessing.outcomes import DAYS_IN, unit_in_name


def read_parquet(source: Source) -> Table:
    """The table, with the index that pandas stored as its first column.

    Durations are in the unit that their column's name states, or else in days.
    """
    try:
        file = parquet.ParquetFile(pa.BufferReader(source.data))
        cells = file.metadata.num_rows * file.metadata.num_columns
        limits.refuse_past(limits.MAX_VALUES, cells, "cells")
        stored = file.read()
        stored.validate(full=True)
        index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
        pairs = sorted(
            zip(stored.column_names, stored.columns, strict=True),
            key=lambda pair: pair[0] not in index,
        )
        pairs = [*_numbered_index(index, stored), *pairs]
        columns = [_plain(name, column) for name, column in pairs]
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"The Parquet file is damaged, cut short or holds nested columns ({error})."
        ) from None
    names = ["" if name.startswith("__index_level_") else name.strip() for name, _ in pairs]
    return Table(names, columns, lambda row: f"row {row + 1}").without_blanks()


def _numbered_index(index: list[Any], stored: pa.Table) -> list[tuple[str, Any]]:
    """Pandas stores ids that run evenly as a mere range. Its own numbering from 0 is no id."""
    runs = [entry for entry in index if isinstance(entry, dict)]
    has_labels = not all(pa.types.is_floating(column.type) for column in stored.columns)
    if not runs or (
        has_labels and (runs[0]["name"], runs[0]["start"], runs[0]["step"]) == (None, 0, 1)
    ):
        return []
    ids = range(runs[0]["start"], runs[0]["stop"], runs[0]["step"])
    return [(str(runs[0]["name"] or ""), pa.array(ids))] if len(ids) == stored.num_rows else []


def _plain(name: str, column: Any) -> Any:
    if pa.types.is_duration(column.type):
        days = column.to_numpy() / np.timedelta64(1, "D")
        return pa.array(days / DAYS_IN[unit_in_name(name) or "days"], from_pandas=True)
    # Whole numbers may be ids, which floating point would round or write as 1e+15.
    return column.cast(pa.float64() if pa.types.is_floating(column.type) else pa.string())
