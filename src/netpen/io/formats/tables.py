"""A table in whichever container it comes."""

from collections.abc import Callable

from netpen.io.formats.delimited import read_delimited
from netpen.io.layout import HeaderTest
from netpen.io.source import Source
from netpen.io.table import Table

_SPREADSHEET = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET = b"PAR1"
HDF5 = b"\x89HDF"


def is_text(source: Source) -> bool:
    return not source.starts_with(*_SPREADSHEET, _PARQUET, HDF5)


def read_table(
    source: Source,
    *,
    is_header: HeaderTest | None = None,
    may_be_numbers: Callable[[str], bool] | None = None,
) -> Table:
    """Delimited text, a spreadsheet or Parquet. See `read_delimited` for the options."""
    if source.starts_with(*_SPREADSHEET):
        from netpen.io.formats.spreadsheet import read_spreadsheet

        return read_spreadsheet(source, is_header)
    if source.starts_with(_PARQUET):
        from netpen.io.formats.parquet import read_parquet

        return read_parquet(source)
    return read_delimited(source, is_header=is_header, may_be_numbers=may_be_numbers)
