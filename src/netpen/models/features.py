"""What a model knows of its training columns, and finding them in a new X."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from netpen.errors import InputError
from netpen.fitting.matrix import as_matrix, column_medians, refuse_nonfinite
from netpen.fitting.training import Training
from netpen.network.columns import ColumnNames
from netpen.network.labels import column_labels
from netpen.preprocessing.gene_names import match_genes
from netpen.typing import Array, Floats, Indices, Mask, Matrix

_BAND_ENTRIES = 2_000_000


def freeze(instance: object) -> None:
    """Make a frozen dataclass's arrays read-only too."""
    for value in vars(instance).values():
        if isinstance(value, np.ndarray):
            value.flags.writeable = False


@dataclass(frozen=True, eq=False, repr=False)
class Features:
    """One entry a column of the training X. The last three are NaN for an unused column.

    Attributes
    ----------
    names : None if X was a plain array.
    mean, scale : the training means and standard deviations.
    penalized : True for a gene, and False for a covariate.
    medians : what stands in for a missing value; None if those are refused.
    low, high : the training range; NaN where it is not known.
    """

    names: Array | None
    mean: Floats
    scale: Floats
    penalized: Mask
    medians: Floats | None
    low: Floats
    high: Floats

    def __post_init__(self) -> None:
        freeze(self)

    @classmethod
    def of(cls, training: Training, used: Indices) -> Features:
        inputs, design = training.inputs, training.design
        medians, low, high = np.full((3, design.n_columns), np.nan)
        if inputs.impute is not None:
            values, weight = inputs.columns.values, training.family.weight
            medians[used] = column_medians(values, training.rows, weight, used)
        width = max(1, _BAND_ENTRIES // len(training.rows))
        for band in np.split(used, range(width, len(used), width)):
            scaled, center = training.columns(band), design.center[band]
            low[band], high[band] = (
                center + end(scaled, axis=1) / design.inverse_scale[band]
                for end in (np.min, np.max)
            )
        known = None if inputs.impute is None else medians
        mean, scale = design.center.copy(), training.scale.copy()
        return cls(inputs.names.labels, mean, scale, inputs.factors > 0, known, low, high)

    def __len__(self) -> int:
        return len(self.mean)

    @property
    def labels(self) -> Array:
        """The names, or the positions if there are none."""
        return np.arange(len(self)) if self.names is None else self.names

    def require_same(self, given: ColumnNames) -> None:
        """Refuse an X other than the one that a model's arrays are laid out for."""
        known, labels = self.names, given.labels
        is_renamed = not (known is None or labels is None or np.array_equal(known, labels))
        if len(self) != given.size or is_renamed:
            raise InputError(
                "X must have the columns that the model was fitted to, in the same order."
            )

    def describe(self, columns: Indices) -> str:
        return ColumnNames(len(self), self.names).describe(columns)


class Located:
    """A new X beside the training columns: a data frame by name, anything else by position.

    `place` gives each training column's position in X, or -1.
    """

    def __init__(self, features: Features, X: Matrix, needed: Indices) -> None:
        self.X, given = X, column_labels(X)
        self._whole = None
        if given is None or features.names is None:
            self._whole, names = as_matrix(X)
            if names.size != len(features):
                raise InputError(
                    f"X has {names.size} features, but model is expecting {len(features)} features "
                    "as input."
                )
            refuse_nonfinite(self._whole, names, allow_missing=features.medians is not None)
            self.place, self.count = np.arange(len(features)), self._whole.shape[0]
            return
        labels = pd.Index(given, dtype=object)  # with pandas' own text type, `isin` is slow
        relevant = np.flatnonzero(
            ~labels.duplicated(keep=False) | labels.isin(features.names[needed])
        )
        # Unused features take part, so that a gene "CAT" never stands in for a gene "Cat".
        self.place = np.append(relevant, -1)[match_genes(features.names, given[relevant])]
        self.count = len(X)

    def values(self, columns: Indices) -> Any:
        """samples x columns, dense or sparse as X is."""
        if self._whole is not None:
            return self._whole[:, columns]
        if not len(columns):
            return np.zeros((self.count, 0))
        X, positions = self.X, self.place[columns].tolist()
        return as_matrix(X.iloc[:, positions] if isinstance(X, pd.DataFrame) else X[:, positions])[
            0
        ]
