"""An estimator with its data, in the form that resampling tasks share."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import check_random_state

from netpen.errors import InputError
from netpen.fitting.inputs import Inputs
from netpen.fitting.training import Training
from netpen.models import NetworkCox, NetworkLinear, NetworkLogistic
from netpen.models.base import NetworkModel
from netpen.models.tuning import CrossValidated
from netpen.outcomes import check_same_order
from netpen.penalties.base import check_choice
from netpen.tuning.folds import subject_codes
from netpen.typing import Array, Indices, Matrix


@dataclass(eq=False)
class Study:
    """Rows are positions in `inputs`, from which the rows of weight 0 are gone."""

    estimator: Any
    X: Matrix
    y: Any
    sample_weight: Any = None
    offset: Any = None
    groups: Any = None

    def __post_init__(self) -> None:
        require_estimator(self.estimator)
        check_same_order(self.X, groups=self.groups)

    def __getstate__(self) -> dict[str, Any]:
        # Only the caller's inputs travel to another process: the rest are views of them.
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def inputs(self) -> Inputs:
        return self.estimator.inputs(self.X, self.y, self.sample_weight, self.offset)

    @cached_property
    def whole(self) -> Training:
        return Training(self.inputs)

    @cached_property
    def subjects(self) -> Indices:
        return subject_codes(self.inputs, self.groups)

    def fit(self, estimator: Any, rows: Indices | None = None) -> Any:
        """A copy of `estimator`, tuned and fitted on `rows` alone.

        The other rows get weight 0, which drops them before anything is learnt, and keeps X in
        the caller's form and the caller's own splitter in step with it.
        """
        inputs, chosen = self.inputs, slice(None) if rows is None else rows
        weight = np.zeros(inputs.given_row_count)
        weight[inputs.kept_rows[chosen]] = inputs.family.weight[chosen]
        tuning = {"groups": self.groups} if isinstance(estimator, CrossValidated) else {}
        return clone(estimator).fit(self.X, self.y, weight, self.offset, **tuning)


def plain_estimator(family: str, ties: str = "efron", **options: Any) -> NetworkModel:
    """An estimator that only carries options, for a `Study` in which no penalty is fitted."""
    check_choice(family, "family", ("cox", "linear", "logistic"))
    if family == "cox":
        return NetworkCox(ties=ties, **options)
    return (NetworkLinear if family == "linear" else NetworkLogistic)(**options)


def require_estimator(estimator: Any) -> None:
    if not isinstance(estimator, NetworkModel):
        raise InputError(
            f"This needs a netpen estimator, such as NetworkCoxCV(network=network), not a "
            f"{type(estimator).__name__}."
        )


def require_same_columns(model: Any, inputs: Inputs) -> None:
    """Refuse an X other than the one that a fitted model's arrays are laid out for."""
    known, given = getattr(model, "feature_names_in_", None), inputs.names.labels
    is_renamed = known is not None and given is not None and not np.array_equal(known, given)
    if model.n_features_in_ != inputs.names.size or is_renamed:
        raise InputError("X must have the columns that the model was fitted to, in the same order.")


def feature_labels(model: Any) -> Array:
    """A fitted model's column names, or its column positions if it was fitted to an array."""
    return getattr(model, "feature_names_in_", np.arange(model.n_features_in_))


def sample_labels(X: Matrix, rows: Indices) -> Array:
    return X.index.to_numpy()[rows] if isinstance(X, pd.DataFrame) else rows


def check_count(value: Any, name: str, least: int, most: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)


def seeded_batches(random_state: Any, total: int, size: int) -> list[tuple[int, int]]:
    """`total` random draws as tasks: a seed and a number of draws, at most `size`."""
    counts = np.diff([*range(0, total, size), total]).tolist()
    return list(zip(task_seeds(random_state, len(counts)), counts, strict=True))


def task_seeds(random_state: Any, count: int) -> list[int]:
    """One seed a task, drawn up front so that results do not depend on who runs which task."""
    return check_random_state(random_state).randint(2**32, size=count, dtype=np.int64).tolist()
