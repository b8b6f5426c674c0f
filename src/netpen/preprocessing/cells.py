"""What a cell of text means: a number, a missing value or a category."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from netpen.errors import InputError, list_some
from netpen.typing import Floats, Mask

MISSING = frozenset(
    {"", "na", "n/a", "nan", "null", "#n/a", "<na>", ".", "--", "'--", "?", "unknown", "missing"}
    | {"not available", "not reported", "not applicable", "[not available]", "[not applicable]"}
    | {"[unknown]", "[not evaluated]", "[discrepancy]", "[pending]", "[completed]", "[null]"}
    | {"pending", "not evaluated", "not known", "not assessed", "not done", "n.a.", "unk"}
    | {"#value!", "#div/0!", "#ref!", "#null!", "#num!"}
)
MISSING |= {word.replace(" ", "\N{NO-BREAK SPACE}") for word in MISSING}
# A dash is no number, but it is a level: "ER -".
_NO_NUMBER = pa.array([*MISSING, "-", "none"])
_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_NUMBER_CELL = re.compile(_NUMBER)
NUMBER_ADVICE = "Write plain numbers such as 1234.5, with no units or thousands separators, or NA."


def is_number(cell: str) -> bool:
    return _NUMBER_CELL.fullmatch(cell.strip().replace(",", ".")) is not None


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def level_key(cell: str) -> str:
    """One spelling for a category: "Male" is "male", and 2.0 is 2."""
    text = unicodedata.normalize("NFKC", " ".join(cell.split())).casefold()
    text = text.replace("\N{MINUS SIGN}", "-").removesuffix(".")
    return f"{float(text):.15g}" if _NUMBER_CELL.fullmatch(text) else text


def has_decimal_commas(cells: Iterable[str]) -> bool:
    """Whether some number has a comma that cannot be a thousands separator, as in 12,5."""
    return any(
        is_number(cell) and not re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", cell.strip())
        for cell in cells
        if "," in cell
    )


def parse_numbers(cells: Any, *, decimal_comma: bool = False) -> tuple[Floats, Mask]:
    """An Arrow array of text as numbers (NaN where missing), and the cells that are neither."""
    text = pc.replace_substring(pc.utf8_trim_whitespace(cells), "\N{MINUS SIGN}", "-")
    text = pc.if_else(pc.is_in(pc.utf8_lower(text), _NO_NUMBER), None, text)
    given = pc.is_valid(text).to_numpy(zero_copy_only=False)
    if decimal_comma:
        # Beside decimal commas, a column of only 1.234 and 56.789 may hold thousands.
        pointed = pc.match_substring(text, ".")
        thousands = pc.match_substring_regex(text, r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$")
        if pc.all(pc.equal(pointed, thousands)).as_py():
            text = pc.if_else(thousands, None, text)
        text = pc.replace_substring(text, ",", ".")
    try:
        parsed = text.cast(pa.float64())
    except pa.ArrowInvalid:
        valid = pc.match_substring_regex(text, f"^{_NUMBER}$")
        parsed = pc.if_else(valid, text, None).cast(pa.float64())
    numbers = np.array(parsed.to_numpy(zero_copy_only=False))
    return numbers, given & ~np.isfinite(numbers)


def parse_column(column: pd.Series) -> tuple[Floats, Mask]:
    return parse_numbers(pa.array(as_cells(column), pa.string()))


def as_cells(column: pd.Series) -> list[str]:
    """Any column as text, with "" where it is missing."""
    return ["" if pd.isna(value) else str(value) for value in column]


def column_numbers(column: pd.Series, advice: str = NUMBER_ADVICE) -> Floats:
    """A clinical column as numbers, NaN where missing. Other text is refused."""
    numbers, faulty = parse_column(column)
    if faulty.any():
        shown = [f"{cell!r} for {sample}" for sample, cell in column[faulty].items()]
        raise InputError(
            f"Column {column.name!r} must hold numbers, but has {list_some(shown, 3)}. {advice}"
        )
    return numbers


def column_levels(column: pd.Series) -> pd.Series:
    """A clinical column as categories, None where missing. Each takes its commonest spelling."""
    spelling: dict[str, str] = {}
    cells = as_cells(column)
    counts = Counter(cells)
    for cell in sorted(counts, key=lambda cell: (-counts[cell], cell)):
        key = level_key(cell)
        spelling.setdefault(key, key if _NUMBER_CELL.fullmatch(cell) else cell)
    levels = [None if is_missing(cell) else spelling[level_key(cell)] for cell in cells]
    return pd.Series(levels, index=column.index, name=column.name, dtype=object)


def sorted_levels(levels: Iterable[str]) -> list[str]:
    """Numbers by size, then words by alphabet."""
    return sorted(
        set(levels),
        key=lambda level: (
            (0, float(level), "") if _NUMBER_CELL.fullmatch(level) else (1, 0.0, level.casefold())
        ),
    )
