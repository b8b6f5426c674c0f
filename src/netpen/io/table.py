"""A table of text and number columns that remembers where its rows came from."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from netpen.errors import InputError, list_some
from netpen.preprocessing.cells import NUMBER_ADVICE, has_decimal_commas, parse_numbers
from netpen.typing import Array, Floats, Notes

_CELLS_JUDGED = 500_000
# GDC puts the name of its own table before a column's, and Xena puts it after.
_GDC_TABLE = re.compile(r"^(cases|demographic|diagnoses)\.|\.(samples|demographic|diagnoses)$")


@dataclass(frozen=True)
class Table:
    """Arrow columns of strings or float64. `place` words a row's position, as in "line 12"."""

    names: list[str]
    columns: list[Any]
    place: Callable[[int], str]
    notes: Notes = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def find(self, *names: str) -> int | None:
        """The position of the first of these names that the table has, in any spelling."""
        return next((self._keys[name_key(n)] for n in names if name_key(n) in self._keys), None)

    def require(self, name: str) -> int:
        position = self.find(name)
        if position is None:
            raise no_such_column(name, self.names)
        return position

    def select(self, positions: Sequence[int]) -> Table:
        names = [self.names[at] for at in positions]
        return Table(names, [self.columns[at] for at in positions], self.place, self.notes)

    def transposed(self) -> Table:
        """The table of text whose header is this one's first column."""
        cells = np.array([self.text(at) for at in range(1, len(self.names))], dtype=object)
        columns = [pa.array(column, pa.string()) for column in (self.names[1:], *cells.T)]
        notes = self.notes | {"samples_in": "columns"}
        return Table(["", *self.text(0)], columns, lambda row: f"column {row + 2}", notes)

    def is_text(self, position: int) -> bool:
        return self.columns[position].type == pa.string()

    def trimmed(self, position: int) -> Any:
        """A column as an Arrow array of text without stray spaces; "" where it is empty."""
        column = self.columns[position].cast(pa.string())
        return pc.utf8_trim_whitespace(column.fill_null(""))

    def text(self, position: int) -> Array:
        return self.trimmed(position).to_numpy(zero_copy_only=False)

    def numbers(self, position: int) -> Floats:
        """A column as finite numbers, NaN where missing. Anything else is refused."""
        column = self.columns[position]
        if self.is_text(position):
            numbers, faulty = parse_numbers(column, decimal_comma=self.decimal_comma)
        else:
            numbers = column.to_numpy(zero_copy_only=False)
            faulty = np.isinf(numbers)
        if faulty.any():
            row = int(faulty.argmax())
            raise InputError(
                f"On {self.place(row)}, column {self.names[position] or position + 1!r} has "
                f"{column[row].as_py()!r}, which is not plainly a finite number. {NUMBER_ADVICE}"
            )
        return numbers

    @cached_property
    def decimal_comma(self) -> bool:
        rows = max(_CELLS_JUDGED // len(self.columns), 2)
        return any(
            has_decimal_commas(cells.filter(pc.match_substring(cells, ",")).to_pylist())
            for cells in (column[:rows] for column in self.columns if column.type == pa.string())
        )

    @cached_property
    def _keys(self) -> dict[str, int]:
        return {name_key(name): at for at, name in reversed(list(enumerate(self.names)))}

    def without_blanks(self) -> Table:
        """Drop rows with no cell filled, and nameless columns with none."""
        blank = np.ones(len(self), dtype=bool)
        for position in range(len(self.columns)):
            if not blank.any():
                break
            blank &= self._is_blank(position)
        kept = [at for at, name in enumerate(self.names) if name or not self._is_blank(at).all()]
        columns = [self.columns[position] for position in kept]
        if blank.any():
            columns = [column.filter(pa.array(~blank)) for column in columns]
        table = Table([self.names[position] for position in kept], columns, self.place, self.notes)
        if not len(table):
            raise InputError("It has a header but no rows of data. Export it again.")
        return table

    def _is_blank(self, position: int) -> Array:
        column = self.columns[position]
        if self.is_text(position):
            column = column.fill_null("")
            blank = pc.or_(pc.equal(column, ""), pc.utf8_is_space(column))
        else:
            blank = pc.is_null(column)
        return blank.to_numpy(zero_copy_only=False)


def name_key(name: str) -> str:
    """One spelling for a column's name: "OS time", "os_time" and "OS.time" are the same."""
    plain = unicodedata.normalize("NFKC", name).strip().casefold()
    return re.sub(r"[\s._]+", "_", _GDC_TABLE.sub("", plain))


def no_such_column(name: str, names: Iterable[str]) -> InputError:
    available = {name_key(other): other for other in names if other}
    near: Sequence[str] = difflib.get_close_matches(name_key(name), available, n=4, cutoff=0.6)
    near = [*near, *(key for key in available if name_key(name) in key and key not in near)][:5]
    hint = f" Did you mean {' or '.join(repr(available[key]) for key in near)}?" if near else ""
    return InputError(
        f"There is no column {name!r}.{hint} The columns are "
        f"{list_some(map(repr, available.values()), 20)}."
    )
