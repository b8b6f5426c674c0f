"""A column of the clinical table as the subgroups in which an effect is compared."""

import numpy as np
import pandas as pd

from netpen.errors import InputError

MAX_SUBGROUPS = 20


def subgroups_of(labels: pd.Series) -> pd.Categorical:
    """The levels that occur. Numbers with many values are split at their median."""
    count = labels.nunique()
    if pd.api.types.is_numeric_dtype(labels) and count > MAX_SUBGROUPS // 2:
        cut = min(labels.median(), labels[labels < labels.max()].max())
        sides = [f"up to {cut:.4g}", f"above {cut:.4g}"]
        return pd.Categorical(pd.cut(labels, [-np.inf, cut, np.inf], labels=sides))
    if not 2 <= count <= MAX_SUBGROUPS:
        raise InputError(
            f"`subgroups` needs 2 to {MAX_SUBGROUPS} levels, but {labels.name!r} has {count:,} "
            "among these samples."
        )
    return pd.Categorical(labels.convert_dtypes()).remove_unused_categories()
