"""A cohort beside a model fitted to another: its scores, and what it fails to measure."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from netpen.analysis.study import Study, plain_estimator
from netpen.errors import InputError, list_some
from netpen.fitting.inputs import PerSample
from netpen.models.fitted import FittedModel
from netpen.models.plausibility import scale_difference
from netpen.outcomes import per_sample
from netpen.typing import Array, ColumnChoice, Floats, Matrix


class ScoredCohort:
    """Arrays have one entry a row of positive weight; columns are positions in the new X."""

    def __init__(
        self,
        model: FittedModel,
        X: Matrix,
        y: ArrayLike,
        given: PerSample,
        *,
        ties: str,
        covariates: ColumnChoice | None,
        genes_only: bool,
    ) -> None:
        self.model, features, located = model, model.features, model.locate(X)
        # The model's own options may name columns that this cohort lacks. The offset is part of
        # the score that is judged, so the outcome does not hold it too.
        reader = plain_estimator(model.family.name, ties, impute="median")
        self.study = Study(reader, X, y, given._replace(offset=None))
        inputs = self.study.inputs
        self.family, rows, offset = self.study.whole.family, inputs.kept_rows, given.offset
        classes = self.family.classes
        if not (model.classes is None or classes is None or np.array_equal(classes, model.classes)):
            raise InputError(
                f"y holds the classes {list_some(classes)}, but the model was "
                f"fitted to {list_some(model.classes)}. Validation needs both of these."
            )
        self.gene_score = model.gene_score(located)[rows]
        lacks_offset = model.has_offset and offset is None
        if lacks_offset and not genes_only:
            raise InputError(
                "This model was trained with an offset: pass `offset`, or genes_only=True."
            )
        self.lacks_covariates = genes_only and (
            lacks_offset or len(model.used) > len(model.used_genes)
        )
        if self.lacks_covariates:
            shift = per_sample(offset, "offset", inputs.given_row_count, 0.0)[rows]
            self.score = self.gene_score + shift
        else:
            self.score = model.linear_predictor(located, offset)[rows]
        # A cohort that marks no competing events can only speak of the risk without them.
        competes = "competing" in (self.family.y.dtype.names or ()) and not self.lacks_covariates
        other = model.competing_score(located) if competes else None
        self.competing_score = None if other is None else other[rows]
        self.scale_difference = scale_difference(model, located)

        names, self._place = inputs.names, located.place
        added = names.require([] if covariates is None else covariates, "covariates")
        adjusted = np.union1d(self._place[~features.penalized], added).astype(np.int64)
        self._varies = np.append(self.study.whole.design.varies, False)
        self.adjusted = adjusted[self._varies[adjusted]]
        scored = () if self.lacks_covariates else self._place[~features.penalized]
        self.has_added_covariates = bool(len(np.setdiff1d(self.adjusted, scored)))
        shown = self.adjusted if names.labels is None else names.labels[self.adjusted]
        self.covariate_names: list[Any] = shown.tolist()
        self.gene_pool = np.setdiff1d(np.flatnonzero(self._varies), adjusted)
        self._genes = model.used_genes
        self.measured_genes = self._genes[self._varies[self._place[self._genes]]]

    @property
    def covariate_columns(self) -> Floats:
        """covariates x rows."""
        return self.study.whole.columns(self.adjusted)

    @cached_property
    def covariate_score(self) -> Floats:
        """The score without the genes, rounded so that equal covariates stay tied."""
        rest = self.score - self.gene_score
        size = max(float(np.abs(self.score).max()), float(np.abs(self.gene_score).max()), 1e-300)
        return np.round((rest - rest[0]) / size, 10) * size

    @property
    def coverage(self) -> float:
        """The share of the genes' total effect that lies on genes which vary in this cohort."""
        weight = np.abs(self.model.per_sd)
        total = weight[self._genes].sum()
        return float(weight[self.measured_genes].sum() / total) if total else 1.0

    def risk_groups(self) -> Array | None:
        """By the training median; without the covariates, by the gene score's training mean."""
        if self.model.baseline is None:
            return None
        cutoff = 0.0 if self.lacks_covariates else self.model.baseline.cutoffs[2][0]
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
        baseline = self.model.baseline
        if baseline and baseline.competing and "competing" not in (self.family.y.dtype.names or ()):
            notes.append(
                "The model knows of competing events, but this cohort marks none. Risks are "
                "compared as if nothing else could end follow-up, which overstates them."
            )
        if self.lacks_covariates:
            notes.append(
                "The genes are scored without the model's covariates, so absolute predictions are "
                "not assessed."
            )
        return notes
