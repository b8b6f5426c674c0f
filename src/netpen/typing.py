"""Array aliases for annotations."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]
# A NumPy array, a pandas or Polars data frame, or a SciPy sparse matrix: samples x features.
Matrix: TypeAlias = Any
# What was read, matched, merged and dropped: counts, words or lists of names, under keys that
# read as phrases.
Notes: TypeAlias = dict[str, int | float | str | list[str]]
# Columns of X by name or by position, or a mask.
ColumnChoice: TypeAlias = ArrayLike | Iterable[str | int]
# A number, one a column, or a mapping by column name.
PerColumn: TypeAlias = ArrayLike | Mapping[Any, float]
Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None
GeneSets: TypeAlias = Mapping[str, Collection[Any]] | Collection[Collection[Any]]
