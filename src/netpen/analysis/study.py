"""An estimator with its data, in the form that resampling tasks share."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from netpen.families.names import family_named
from netpen.fitting.inputs import NOTHING_MORE, Inputs, PerSample
from netpen.fitting.training import Training
from netpen.models.base import NetworkEstimator, fit_with, require_estimator
from netpen.models.estimators import estimator_for
from netpen.models.penalized import Penalized
from netpen.outcomes import sample_index
from netpen.preprocessing.pooled_scale import cohorts_of, is_indicator, standardized_by_rows
from netpen.tuning.folds import generator_of, subject_codes
from netpen.typing import Array, Indices, Matrix, Seed

# A netpen estimator, alone or as the last step of a pipeline.
type Learner = NetworkEstimator | Pipeline


def split_pipeline(learner: Any) -> tuple[Pipeline | None, Any]:
    """The steps before the estimator, if there are any, and the estimator."""
    if not isinstance(learner, Pipeline):
        return None, learner
    return (learner[:-1] if len(learner) > 1 else None), learner[-1]


@dataclass(eq=False)
class Study:
    """Rows are positions in `inputs`, from which the rows of weight 0 are gone."""

    estimator: NetworkEstimator
    X: Matrix
    y: ArrayLike
    given: PerSample = NOTHING_MORE
    steps: Pipeline | None = None  # what X goes through first
    step_names: Array | None = None  # what the steps called the columns that they made

    @classmethod
    def of(cls, learner: Learner, X: Matrix, y: ArrayLike, given: PerSample) -> Self:
        steps, estimator = split_pipeline(learner)
        require_estimator(estimator)
        return cls(estimator, X, y, given, steps)

    def __getstate__(self) -> dict[str, Any]:
        # Only the caller's inputs travel to another process: the rest are views of them.
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def learnt_from(self, rows: Indices | None) -> Study:
        """The study with X transformed by a pipeline's steps, which see only these rows.

        Pooled cohorts are standardized by these rows first.
        """
        study = self if rows is None else self._standardized_by(rows)
        if self.steps is None:
            return study
        X, y = study.X, study.y
        if rows is not None:
            X, y = (_safe_indexing(each, self.inputs.kept_rows[rows]) for each in (X, y))
        steps = clone(self.steps).fit(X, y)
        is_named = all(hasattr(step, "get_feature_names_out") for step in steps)
        names = steps.get_feature_names_out() if is_named else None
        return replace(self, X=steps.transform(study.X), steps=None, step_names=names)

    def _standardized_by(self, rows: Indices) -> Study:
        cohorts, X, inputs = cohorts_of(self.X), self.X, self.inputs
        if cohorts is None:
            return self
        free = inputs.names.labels[inputs.factors == 0] if inputs.names.labels is not None else []
        is_gene = ~X.columns.isin(free) & ~is_indicator(X.columns)
        values = standardized_by_rows(X.to_numpy(), cohorts, inputs.kept_rows[rows], is_gene)
        return replace(self, X=pd.DataFrame(values, X.index, X.columns, copy=False))

    @cached_property
    def transformed(self) -> Study:
        return self.learnt_from(None)

    @cached_property
    def inputs(self) -> Inputs:
        X = self.X if self.steps is None else self.transformed.X
        return self.estimator.inputs(X, self.y, self.given)

    @cached_property
    def whole(self) -> Training:
        return Training(self.inputs)

    @cached_property
    def subjects(self) -> Indices:
        return subject_codes(self.whole)

    def fit(self, estimator: NetworkEstimator, rows: Indices | None = None) -> NetworkEstimator:
        """A copy of `estimator`, tuned and fitted on `rows` alone. Call `learnt_from` first.

        The other rows get weight 0, which drops them before anything is learnt, and keeps X in
        the caller's form and the caller's own splitter in step with it.
        """
        inputs, chosen = self.inputs, slice(None) if rows is None else rows
        weight = np.zeros(inputs.given_row_count)
        weight[inputs.kept_rows[chosen]] = inputs.family.weight[chosen]
        return fit_with(clone(estimator), self.X, self.y, self.given._replace(sample_weight=weight))

    def sample_labels(self, rows: Indices | slice = slice(None)) -> Array:
        kept = self.inputs.kept_rows[rows]
        labels = sample_index(self.X)
        return kept if labels is None else labels.to_numpy()[kept]


def plain_estimator(family: str, ties: str = "efron", **options: Any) -> NetworkEstimator:
    """An estimator that only carries options, for a `Study` in which no penalty is fitted."""
    options |= {"ties": ties} if family_named(family).has_times else {}
    return estimator_for(family, Penalized)(**options)


def seeded_batches(random_state: Seed, total: int, size: int) -> list[tuple[int, int]]:
    """`total` random draws as tasks: a seed and a number of draws, at most `size`."""
    counts = np.diff([*range(0, total, size), total]).tolist()
    return list(zip(task_seeds(random_state, len(counts)), counts, strict=True))


def task_seeds(random_state: Seed, count: int) -> list[int]:
    """One seed a task, drawn up front so that results do not depend on who runs which task."""
    return generator_of(random_state).randint(2**32, size=count, dtype=np.int64).tolist()
