"""A table in whichever container it comes."""

from collections.abc import Callable

from netpen.errors import InputError
from netpen.io.formats.delimited import read_delimited
from netpen.io.layout import HeaderTest
from netpen.io.source import Source
from netpen.io.table import Table
from netpen.io.unpacking import HDF5, PARQUET, R_DATA, SPREADSHEET


def read_table(
    source: Source,
    *,
    is_header: HeaderTest | None = None,
    may_be_numbers: Callable[[str], bool] | None = None,
) -> Table:
    """Delimited text, a spreadsheet, Parquet or R's. See `read_delimited` for the options."""
    if source.starts_with(*SPREADSHEET):
        from netpen.io.formats.spreadsheet import read_spreadsheet

        return read_spreadsheet(source, is_header)
    if source.starts_with(*PARQUET):
        from netpen.io.formats.parquet import read_parquet

        return read_parquet(source)
    if source.starts_with(*R_DATA):
        from netpen.io.formats.r_data import read_r_table

        return read_r_table(source)
    if source.starts_with(*HDF5):
        raise InputError("It is an HDF5 file, not a table.")
    return read_delimited(source, is_header=is_header, may_be_numbers=may_be_numbers)
