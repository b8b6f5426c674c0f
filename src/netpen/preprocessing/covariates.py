"""Clinical columns as columns of X."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from netpen.errors import InputError, list_some
from netpen.preprocessing.cells import (
    NUMBER_ADVICE,
    column_levels,
    column_numbers,
    level_key,
    parse_column,
    sorted_levels,
)
from netpen.preprocessing.preparation import CategoricalCovariate, Covariate, NumericCovariate

MAX_LEVELS = 100
_QUANTITY = re.compile(r"[<>~]?=?\s*[+-]?\d[\d.,\s]*(\s[a-zA-Z]+|%|[cm]m|kg)?")


def is_numeric(column: pd.Series) -> bool:
    """Whether a column of text is meant as numbers, even if some are written wrongly.

    One stray ">89" or "5 cm" must not turn a measurement into dozens of categories.
    """
    numbers, faulty = parse_column(column)
    words = [cell for cell in set(column[faulty]) if not _QUANTITY.fullmatch(cell)]
    return not words or len(set(column[np.isfinite(numbers)])) > len(words)


def find_missing(column: pd.Series, *, categorical: bool) -> np.ndarray:
    """Where a covariate has no value."""
    if categorical or not is_numeric(column):
        return column_levels(column).isna().to_numpy()
    return np.isnan(_measurements(column))


def learn_covariate(
    column: pd.Series,
    *,
    categorical: bool = False,
    reference: str | None = None,
    taken: Collection[str] = (),
) -> Covariate:
    """Choose a column's coding. The reference level is the commonest one, unless it is given.

    A feature whose name is `taken`, by a gene, gets " (clinical)" after it.
    """
    name = str(column.name)

    def feature(label: str) -> str:
        return f"{label} (clinical)" if label in taken else label

    if not categorical and is_numeric(column):
        return NumericCovariate(column=name, feature=feature(name))
    counts = column_levels(column).value_counts()
    levels = sorted_levels(counts.index)
    if len(levels) > MAX_LEVELS or len(levels) > max(len(column) / 2, 2):
        raise InputError(
            f"Covariate {name!r} has {len(levels):,} levels ({list_some(levels)}) among "
            f"{len(column):,} samples. Merge them into fewer; the limit is {MAX_LEVELS}, and "
            "half the samples."
        )
    if reference is None:
        chosen = max(levels, key=lambda level: counts[level])
    elif named := [level for level in levels if level_key(level) == level_key(reference)]:
        chosen = named[0]
    else:
        raise InputError(
            f"Covariate {name!r} has no level {reference!r}. It has {list_some(levels, 10)}."
        )
    features = {level: feature(f"{name}={level}") for level in levels if level != chosen}
    return CategoricalCovariate(column=name, reference=chosen, features=features)


def encode_covariate(covariate: Covariate, column: pd.Series) -> dict[str, np.ndarray]:
    """The covariate's columns of X, with NaN where it is missing. A new level is refused."""
    if isinstance(covariate, NumericCovariate):
        return {covariate.feature: column_numbers(column)}
    levels = column_levels(column)
    missing = levels.isna().to_numpy()
    keys = np.array([level_key(level or "") for level in levels], dtype=object)
    known = [covariate.reference, *covariate.features]
    unseen = ~missing & ~pd.Index(keys).isin([level_key(level) for level in known])
    if unseen.any():
        raise InputError(
            f"Covariate {covariate.column!r} has levels that the model never saw: "
            f"{list_some(sorted_levels(levels[unseen]))} (for {list_some(column.index[unseen])}). "
            f"The model knows {list_some(known, 10)}. Recode them, or use `gene_score_only=True`."
        )
    return {
        feature: np.where(missing, np.nan, keys == level_key(level))
        for level, feature in covariate.features.items()
    }


def _measurements(column: pd.Series) -> np.ndarray:
    advice = f"{NUMBER_ADVICE} If these are categories, add `categorical=[{column.name!r}]`."
    return column_numbers(column, advice)
