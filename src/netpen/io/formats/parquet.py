"""Parquet tables."""

from typing import Any

import pyarrow as pa
from pyarrow import parquet

from netpen.errors import InputError
from netpen.io import limits
from netpen.io.source import Source
from netpen.io.table import Table


def read_parquet(source: Source) -> Table:
    """The table, with the index that pandas stored as its first column."""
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
        columns = [_plain(column) for _, column in pairs]
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(
            f"The Parquet file is damaged, cut short or holds nested columns ({error})."
        ) from None
    names = ["" if name.startswith("__index_level_") else name.strip() for name, _ in pairs]
    return Table(names, columns, lambda row: f"row {row + 1}").without_blanks()


def _plain(column: Any) -> Any:
    # Whole numbers may be ids, which floating point would round or write as 1e+15.
    return column.cast(pa.float64() if pa.types.is_floating(column.type) else pa.string())
