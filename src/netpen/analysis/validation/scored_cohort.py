"""A cohort beside a model fitted to another: its scores, and what it fails to measure."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from netpen.analysis.network.one_gene import design_columns
from netpen.analysis.study import Study, feature_labels, plain_estimator
from netpen.errors import InputError, list_some
from netpen.fitting.inputs import per_sample
from netpen.fitting.matrix import dense_columns
from netpen.network.labels import match_labels
from netpen.preprocessing.rescaling import are_training_means, describe_scale_difference
from netpen.typing import Array, Floats, Matrix

_GENES_FOR_SCALE = 1000


class ScoredCohort:
    """Arrays have one entry a row of positive weight; columns are positions in the new X."""

    def __init__(
        self,
        model: Any,
        X: Matrix,
        y: Any,
        covariates: Any,
        genes_only: bool,
        sample_weight: Any,
        offset: Any,
        groups: Any,
    ) -> None:
        self.model = model
        # The model's own options may name columns that this cohort lacks. The offset is part of
        # the score that is judged, so the outcome does not hold it too.
        reader = plain_estimator(model.family, getattr(model, "ties", "efron"), impute="median")
        self.study = Study(reader, X, y, sample_weight, None, groups)
        inputs = self.study.inputs
        if inputs.classes is not None and not np.array_equal(inputs.classes, model.classes_):
            raise InputError(
                f"y holds the classes {list_some(inputs.classes)}, but the model was "
                f"fitted to {list_some(model.classes_)}. Validation needs both of these."
            )
        self.family, rows = self.study.whole.family, inputs.kept_rows

        self.gene_score = model.gene_score(X)[rows]
        self.lacks_covariates = genes_only and bool(model.coef_[~model.penalized_].any())
        if self.lacks_covariates:
            shift = per_sample(offset, "offset", inputs.given_row_count, 0.0)[rows]
            self.score = self.gene_score + shift
        else:
            self.score = model.linear_predictor(X, offset)[rows]

        names, labels = inputs.names, feature_labels(model)
        by_name = names.labels is not None and hasattr(model, "feature_names_in_")
        self._place = match_labels(labels, names.labels) if by_name else np.arange(len(labels))
        given = names.require([] if covariates is None else covariates, "covariates")
        adjusted = np.union1d(self._place[~model.penalized_], given).astype(np.int64)
        self._varies = np.append(self.study.whole.design.varies, False)
        self._adjusted = adjusted[self._varies[adjusted]]
        shown = self._adjusted if names.labels is None else names.labels[self._adjusted]
        self.covariate_names: list[Any] = shown.tolist()
        self.gene_pool = np.setdiff1d(np.flatnonzero(self._varies), adjusted)
        self._genes = np.flatnonzero((model.coef_ != 0) & model.penalized_)
        self.measured_genes = self._genes[self._varies[self._place[self._genes]]]

    @property
    def covariate_columns(self) -> Floats:
        """covariates x rows."""
        return design_columns(self.study.whole, self._adjusted)

    @cached_property
    def covariate_score(self) -> Floats:
        """The score without the genes, rounded so that equal covariates stay tied."""
        rest = self.score - self.gene_score
        size = max(float(np.abs(self.score).max()), float(np.abs(self.gene_score).max()), 1e-300)
        return np.round((rest - rest[0]) / size, 10) * size

    @property
    def coverage(self) -> float:
        """The share of the genes' total effect that lies on genes which vary in this cohort."""
        weight = np.abs(self.model.coef_ * self.model.scale_)
        total = weight[self._genes].sum()
        return float(weight[self.measured_genes].sum() / total) if total else 1.0

    @cached_property
    def scale_difference(self) -> str | None:
        model, place = self.model, self._place
        if not len(self.measured_genes):
            return None
        genes = np.flatnonzero(model.penalized_ & self._varies[place])
        genes = genes[:: -(-len(genes) // _GENES_FOR_SCALE)]
        values = dense_columns(self.study.inputs.columns.values, place[genes])
        return describe_scale_difference(values, model.mean_[genes], model.scale_[genes])

    @property
    def has_training_means(self) -> bool:
        model, is_shared = self.model, self._varies[self._place]
        means = self.study.whole.design.center[self._place[is_shared]]
        return are_training_means(means, model.mean_[is_shared], model.scale_[is_shared])

    def risk_groups(self) -> Array:
        """By the training median; without the covariates, by the gene score's training mean."""
        cutoff = 0.0 if self.lacks_covariates else self.model.risk_cutoffs_[0]
        return np.where(self.score > cutoff, "high", "low")

    def cautions(self) -> list[str]:
        notes, missing = [], len(self._genes) - len(self.measured_genes)
        if not len(self._genes):
            notes.append("The model holds no genes.")
        if missing:
            notes.append(
                f"{missing:,} of the model's {len(self._genes):,} genes are missing or constant in "
                f"this cohort. The others carry {self.coverage:.0%} of its coefficient weight, so "
                "only that part of the signature is tested."
            )
        if self.scale_difference:
            notes.append(
                f"This cohort is on another scale than the training one: {self.scale_difference}. "
                "Absolute predictions are not assessed, and the risk groups and the order of the "
                "samples may be distorted. Rescale the genes first."
            )
        if self.lacks_covariates:
            notes.append(
                "The genes are scored without the model's covariates, so absolute predictions are "
                "not assessed."
            )
        return notes
