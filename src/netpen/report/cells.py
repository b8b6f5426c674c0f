"""Numbers as the page's tables write them."""

import math
from collections.abc import Iterable

import pandas as pd

NONE = "\N{EN DASH}"
_LONGEST_NUMBER = 34


def number(value: float, style: str = ".3g") -> str:
    if math.isnan(value):
        return NONE
    return format(value, style).replace("inf", "∞").replace("-", "\N{MINUS SIGN}")


def numbers(values: Iterable[float], style: str = ".3g") -> list[str]:
    return [number(value, style) for value in values]


def interval(value: float, low: float, high: float, style: str) -> str:
    limits = f" ({number(low, style)} to {number(high, style)})"
    return number(value, style) + limits * bool(low < high)


def intervals(table: pd.DataFrame, column: str, style: str, prefix: str = "") -> list[str]:
    """Each row's value, with its limits from the columns `prefix` + "low" and + "high"."""
    rows = table[[column, f"{prefix}low", f"{prefix}high"]].to_numpy(dtype=float)
    return [interval(value, low, high, style) for value, low, high in rows]


def p_values(values: Iterable[float], missing: str = NONE) -> list[str]:
    return [missing if math.isnan(p) else "< 0.0001" if p < 1e-4 else f"{p:#.2g}" for p in values]


def is_prose(column: pd.Series) -> bool:
    """Whether a column holds words, which go to the left and may wrap."""
    texts = [str(cell) for cell in column if cell]
    has_words = 2 * sum(text[0].isalpha() for text in texts) >= max(len(texts), 1)
    return has_words or max(map(len, texts), default=0) > _LONGEST_NUMBER
