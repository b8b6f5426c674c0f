"""Tables separated by tabs, commas, semicolons or spaces."""

import re
from collections import deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from netpen.errors import InputError
from netpen.io import limits
from netpen.io.layout import HeaderTest, Row, find_layout, find_separator, split_line
from netpen.io.source import Source
from netpen.io.table import Table
from netpen.preprocessing.cells import is_missing, is_number
from netpen.typing import Notes

_COMMON_MISSING = ["", "NA", "NaN", "nan", "null", "NULL", "N/A"]
_LINES_JUDGED = 1000
_LARGEST_BLOCK_BYTES = 2**24


def read_delimited(
    source: Source,
    *,
    is_header: HeaderTest | None = None,
    may_be_numbers: Callable[[str], bool] | None = None,
) -> Table:
    """Find the separator and the header, and read the rows below.

    With `is_header` the header is optional. Columns stay text, except that those after the first
    whose names pass `may_be_numbers` may come back as numbers, which is much faster.
    """
    body, notes = find_body(source, is_header)
    numeric = []
    if may_be_numbers is not None:
        numeric = [at for at in body.numeric_columns() if at and may_be_numbers(body.names[at])]
    table = body.read(numeric)
    table.notes.update(notes)
    return table


def find_body(
    source: Source, is_header: HeaderTest | None = None, *, quoted: bool = True
) -> tuple[Body, Notes]:
    """The rows below the header, and a note of the lines passed over."""
    separator = find_separator(source.head)
    if separator == " " and re.search(r"(?m)  |^ | \r?$", "".join(source.head)):
        source = source.replaced(rb"(?<![^\r\n ]) +| +(?=[\r\n]|\Z)", b"")
    rows = [split_line(line, separator, quoted=quoted) for line in source.head[:_LINES_JUDGED]]
    layout = find_layout(rows, is_header)
    notes: Notes = {"title_and_comment_lines_skipped": layout.skipped}
    return Body(source.after_lines(layout.first_row), separator, layout.names, quoted), notes


@dataclass(frozen=True)
class Body:
    """Rows of data, each with one cell for each of `names`."""

    source: Source
    separator: str
    names: Row
    quoted: bool = True

    def numeric_columns(self) -> list[int]:
        """The columns that begin with numbers."""
        rows = [cells for _, cells in islice(self._records(), 3) if len(cells) == len(self.names)]
        return [
            position
            for position, cells in enumerate(zip(*rows, strict=True))
            if all(is_number(cell) or is_missing(cell) for cell in cells)
        ]

    def read(self, numeric: Collection[int] = (), only: list[int] | None = None) -> Table:
        """The table, or `only` some columns. The `numeric` ones stay text if any cell is odd."""
        if next(self._records(), None) is None:
            raise InputError(
                f"It has no rows of data from line {self.source.first_line} on. It may be cut "
                "short: export it again."
            )
        try:
            parsed = self._parse(numeric, only)
        except pa.ArrowInvalid:
            self._refuse_ragged_rows()
            try:
                # What is left of uneven rows is blank.
                parsed = self._parse((), only, skip_uneven=True)
            except pa.ArrowInvalid as error:
                raise InputError(f"It cannot be read as a table: {error}") from None
        limits.refuse_past(limits.MAX_VALUES, parsed.num_rows * parsed.num_columns, "cells")
        if only is None:
            self._refuse_cut_after_separator(parsed.columns[-1])
        self._refuse_open_quotes(parsed)
        names = self.names if only is None else [self.names[position] for position in only]
        return Table(names, parsed.columns, self._place).without_blanks()

    def _records(self, *, strict: bool = False) -> Iterator[tuple[int, Row]]:
        return self.source.records(self.separator, quoted=self.quoted, strict=strict)

    def _place(self, row: int) -> str:
        return f"line {deque(islice(self._records(), row + 1), maxlen=1)[0][0]}"

    def _parse(
        self, numeric: Collection[int], only: list[int] | None, *, skip_uneven: bool = False
    ) -> pa.Table:
        keys = [str(position) for position in range(len(self.names))]
        types = dict.fromkeys(keys, pa.string()) | {keys[at]: pa.float64() for at in numeric}
        # Each block makes one array a column, so wide tables need large blocks.
        longest_line = max(map(len, self.source.head))
        block_size = max(2**20, min(2**13 * len(keys), _LARGEST_BLOCK_BYTES), 8 * longest_line)
        has_quotes = self.quoted and self.source.data.size > block_size and self.source.holds(b'"')
        return csv.read_csv(
            pa.BufferReader(self.source.data),
            csv.ReadOptions(column_names=keys, block_size=block_size, use_threads=not skip_uneven),
            csv.ParseOptions(
                delimiter=self.separator,
                quote_char='"' if self.quoted else False,
                newlines_in_values=has_quotes,
                invalid_row_handler=(lambda row: "skip") if skip_uneven else None,
            ),
            csv.ConvertOptions(
                column_types=types,
                null_values=_COMMON_MISSING,
                include_columns=[keys[position] for position in only or ()],
            ),
        )

    def _refuse_ragged_rows(self) -> None:
        for number, cells in self._records():
            if len(cells) != len(self.names):
                cause = (
                    "The file may be cut short; if not, write NA for missing values."
                    if len(cells) < len(self.names)
                    else "A cell may hold the separator, or the header may lack some names."
                )
                raise InputError(
                    f"Line {number} has {len(cells):,} fields where {len(self.names):,} are "
                    f"expected. It begins {self.separator.join(cells)[:40]!r}. {cause}"
                )

    def _refuse_cut_after_separator(self, last_column: pa.ChunkedArray) -> None:
        """Such a cut leaves the right number of fields, and would pass for a missing value."""
        ending = self.source.data[-2:].to_pybytes()
        separator = self.separator.encode()
        if not ending.endswith((separator, separator + b"-")) or not self.names[-1]:
            return
        number, cells = deque(self._records(), maxlen=1)[0]
        alike = pc.equal(last_column.cast(pa.string()).fill_null(""), cells[-1])
        if pc.sum(alike).as_py() == 1 and cells[-1] in ("", "-"):
            raise InputError(
                f"Line {number} stops before its last value, so the file seems to be cut short. "
                "If the value is missing, write NA."
            )

    def _refuse_open_quotes(self, parsed: pa.Table) -> None:
        """A stray quotation mark swallows the lines after it into one cell."""
        if not self.quoted:
            return
        chunks = [chunk for x in parsed.columns if x.type == pa.string() for chunk in x.chunks]
        if pc.any(
            pc.match_substring_regex(pa.chunked_array(chunks, pa.string()), "[\r\n]")
        ).as_py():
            deque(self._records(strict=True), maxlen=0)
