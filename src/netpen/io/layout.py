"""Finding a table's separator and its header among titles and comments."""

import csv
import re
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from netpen.errors import InputError
from netpen.io import limits
from netpen.preprocessing.cells import is_missing, is_number

type Row = list[str]
# For formats whose header is optional: whether a row's words are those of a header.
type HeaderTest = Callable[[Row], bool]

_ROWS_JUDGED = 300
_COMMENT = ("#", "sep=")


@dataclass(frozen=True)
class Layout:
    """`names` has one entry a column, "" where there is none. Data begins at `first_row`."""

    names: Row
    first_row: int
    skipped: int


def find_separator(lines: Sequence[str]) -> str:
    """A tab if most lines have one; else the semicolon or comma that splits most evenly."""
    body = [line for line in lines if line.strip() and not line.startswith(_COMMENT)]
    body = [re.sub(r'"[^"]*"', "x", line).strip(" \r\n") for line in body[:_ROWS_JUDGED]]

    def evenness(separator: str) -> float:
        counts = [line.count(separator) for line in body if separator in line]
        if not counts or (2 * len(counts) < len(body) and separator not in body[-1]):
            return 0
        return len(counts) + Counter(counts).most_common(1)[0][1] / (len(body) + 1)

    if 2 * evenness("\t") > len(body):
        return "\t"
    best = max("\t;,", key=evenness)
    if evenness(" ") and 2 * evenness(best) <= len(body):
        return " " if evenness(" ") > max(evenness(best), len(body) / 2) else best
    return best


def split_line(line: str, separator: str, *, quoted: bool = True) -> Row:
    if not quoted or '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]
    except csv.Error as error:
        raise InputError(f"The line that begins {line[:30]!r} cannot be split: {error}.") from None


def find_layout(rows: Sequence[Row], is_header: HeaderTest | None = None) -> Layout:
    """The layout of a table, from its first rows, blank ones included."""
    used = [index for index, row in enumerate(rows) if any(row)]
    body = [index for index in used if not rows[index][0].startswith(_COMMENT)][:_ROWS_JUDGED]
    if not body:
        raise InputError("It holds no table: every line is blank or a comment.")
    top = _first_table_row(rows, body)
    if is_header is not None:  # A row of group names may stand above the header.
        top = next((at for at in [x for x in body if x >= top][:2] if is_header(rows[at])), top)
    below = [rows[index] for index in body if index > top]
    header: Row | None = rows[top]
    first_row = top + 1

    comment = [cell.removeprefix("#").strip() for cell in rows[top - 1]] if top else []
    is_commented = top > 0 and rows[top - 1][0].startswith("#") and len(comment) == len(rows[top])
    if is_header is None:
        if is_commented and any(map(is_number, rows[top])) and not any(map(is_number, comment)):
            header, first_row = comment, top
    elif not is_header(rows[top]) and not _is_unlike(rows[top], below):
        header, first_row = (comment if is_commented and is_header(comment) else None), top

    while header is not None and len(below) > 1 and _is_further_header(below[0], below[1:]):
        first_row, below = body[len(body) - len(below)] + 1, below[1:]

    names = [""] * len(rows[top]) if header is None else _fit_names(header, below)
    limits.refuse_past(limits.MAX_COLUMNS, len(names), "columns")
    return Layout(names, first_row, sum(index < first_row for index in used) - (header is not None))


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _first_table_row(rows: Sequence[Row], body: list[int]) -> int:
    """Pass over titles and notes, which fill far fewer cells than the table's rows do."""
    typical = statistics.median_high(_filled(rows[index]) for index in body[len(body) // 2 :])
    for place, index in enumerate(body[:-1]):
        row, following = rows[index], rows[body[place + 1]]
        # R and pandas head ids and one column of values with a single name.
        if _filled(row) == 1 and len(following) == 2:
            later = [rows[at][1:] for at in body[place + 2 :]]
            if is_number(following[1]) or is_missing(following[1]) or following[1:] in later:
                return index
        gaps = [at for at in range(index, min(index + 8, body[-1])) if not any(rows[at])]
        stands_apart = bool(gaps) and all(
            _filled(note) < _filled(rows[next(at for at in body if at > gaps[0])])
            and not any(map(is_number, note[2:]))
            and _filled(note) <= 2
            for note in rows[index : gaps[0]]
        )
        is_label = row[0].endswith(":") and _filled(row) <= 2
        if 2 * _filled(row) > typical and not is_label and not (stands_apart and index < 8):
            return index
    return body[-1] if len(body) > 1 and _filled(rows[body[0]]) < typical else body[0]


def _is_further_header(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row has a word above every column of numbers, as one of units or kinds does."""

    def holds_numbers(at: int) -> bool:
        # The first row below may be a third line of the header.
        cells = [other[at] for other in below[len(below) > 2 : 20] if at < len(other)]
        return any(map(is_number, cells)) and all(is_number(x) or is_missing(x) for x in cells)

    if any(map(is_number, row[1:])):
        return False
    above = [row[at] for at in range(1, min(len(row), 50)) if holds_numbers(at)]
    if above and not row[0]:
        return True
    are_words = all(re.match(r"[^\W\d]", cell) and not is_missing(cell) for cell in above)
    return are_words and len(above) >= max(1, min(2, len(row) - 1))


def _is_unlike(row: Row, below: Sequence[Row]) -> bool:
    """Whether a first row is written otherwise than those below, and so is a header."""
    named = [at for at, cell in enumerate(row) if cell][:2]
    has_own_style = len(named) == 2 and all(
        _style(row[at]) in ("Word", "word")
        and _style(row[at]) not in {_style(other[at]) for other in below if at < len(other)}
        for at in named
    )
    return (has_own_style and len(below) > 1) or _labels_numbers(row, below)


def _style(cell: str) -> str:
    """Human genes are in capitals, but for the "orf" of C1orf112, and a mouse's are a "Word"."""
    if cell.replace("orf", "") == cell.replace("orf", "").upper():
        return "CODE"
    return "Word" if cell[0].isupper() and not re.search(r"[ _]", cell) else "word"


def _labels_numbers(row: Row, below: Sequence[Row]) -> bool:
    """Whether a word stands above a column of numbers."""
    return bool(below) and any(
        not is_number(cell)
        and not is_missing(cell)
        and all(column < len(other) and is_number(other[column]) for other in below)
        and (column >= 2 or len(below) >= 20)
        for column, cell in enumerate(row)
    )


def _fit_names(header: Row, below: Sequence[Row]) -> Row:
    """Make up for a header that is one field short, as R writes it, or has separators to spare."""
    if not below:
        return header
    width = Counter(map(len, below)).most_common(1)[0][0]
    if width > len(header):
        unused = all(not any(row[len(header) :]) for row in below)
        if unused:
            return header + [""] * (width - len(header))
        return ["", *header] if width == len(header) + 1 else header
    return header if any(header[width:]) else header[:width]
