"""Array aliases for annotations."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.float64]
type Indices = NDArray[np.int64]
type Mask = NDArray[np.bool_]
type Array = NDArray[Any]
# A NumPy array, a pandas or Polars data frame, or a SciPy sparse matrix: samples x features.
type Matrix = Any
# What was read, matched, merged and dropped: counts, words or lists of names, under keys that
# read as phrases.
type Notes = dict[str, int | float | str | list[str]]
# Columns of X by name or by position, or a mask.
type ColumnChoice = ArrayLike | Iterable[str | int]
# A number, one a column, or a mapping by column name.
type PerColumn = ArrayLike | Mapping[Any, float]
type Seed = int | np.random.RandomState | np.random.Generator | None
type GeneSets = Mapping[str, Collection[Any]] | Collection[Collection[Any]]
