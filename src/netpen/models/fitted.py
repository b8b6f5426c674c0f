"""The fitted model, which prediction, saving, the analyses and the report all read."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from netpen.display import as_html
from netpen.errors import InputError
from netpen.families.base import Family
from netpen.families.hazard import Baseline
from netpen.fitting.competing import baseline_of
from netpen.fitting.fitter import Fit, intercept_of
from netpen.fitting.matrix import fill_missing, refuse_nonfinite
from netpen.fitting.training import Training
from netpen.models.features import Features, Located, freeze
from netpen.models.fingerprints import Fingerprints
from netpen.network import Network
from netpen.network.columns import ColumnNames
from netpen.outcomes import check_same_order, per_sample
from netpen.preprocessing import Preparation, SurvivalOutcome
from netpen.preprocessing.rescaling import are_training_means, moments
from netpen.typing import Array, Floats, Indices, Mask, Matrix

Cite = Callable[[str], str]  # from a reference to its mark in the text
_COLUMNS_FOR_MEANS = 200
_SPARE_WEIGHT, _SPARE_SQUARES = 0.05, 0.02


class Method(ABC):
    """How a model was fitted. Prediction never needs it."""

    kind: ClassVar[str]  # its name in a model file

    @property
    @abstractmethod
    def label(self) -> str:
        """The method in a few words."""

    @property
    @abstractmethod
    def uses_network(self) -> bool: ...

    @property
    def explanation(self) -> str | None:
        """What the fit chose or found, and why."""
        return None

    @property
    def doubts_genes(self) -> bool:
        """Whether the fit itself found no clear sign that the genes bear on the outcome."""
        return False

    def selected(self, coef: Floats) -> Mask:
        """The columns that the method singles out."""
        return coef != 0

    def feature_columns(self) -> dict[str, Array]:
        """More columns for the model's summary, with one entry a feature."""
        return {}

    @abstractmethod
    def sentences(self, subject: str, cite: Cite) -> list[str]:
        """For a methods paragraph. `subject` is such as "A Cox model was fitted to 200 genes"."""

    @abstractmethod
    def to_summary(self) -> dict[str, Any]:
        """Its fields of summary.json."""

    @abstractmethod
    def to_record(self) -> dict[str, Any]:
        """Its fields of a model file."""

    @classmethod
    @abstractmethod
    def from_record(cls, record: dict[str, Any], column_count: int) -> Self:
        """The inverse of `to_record`. Raises ValueError for a record that makes no sense."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FittedModel:
    """All that a fit leaves behind. An estimator holds it as `model_`.

    Attributes
    ----------
    family : type
        The kind of outcome.
    features : Features
        The training columns.
    coef, intercept : ndarray, float
        On the scale of X. The intercept is 0 for Cox.
    network : Network or None
        As the fit used it: node j is column j.
    classes : ndarray or None
        The two labels of a logistic model.
    baseline : Baseline or None
        A Cox model's baseline hazards and risk cut-offs.
    has_offset : bool
        Whether it was trained with an offset.
    fingerprints : tuple of Fingerprints
        What recognises the training samples.
    preparation : Preparation or None
        The steps from files to X.
    method : Method or None
        How it was fitted.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=10)
    >>> netpen.NetworkCox(alpha=10).fit(data.X, data.y).model_
    FittedModel(Cox, 0 of 110 genes selected, 0 covariates)
    """

    family: type[Family]
    features: Features
    coef: Floats
    intercept: float
    network: Network | None = None
    classes: Array | None = None
    baseline: Baseline | None = None
    has_offset: bool = False
    fingerprints: tuple[Fingerprints, ...] = ()
    preparation: Preparation | None = None
    method: Method | None = None

    def __post_init__(self) -> None:
        freeze(self)

    @classmethod
    def of(
        cls, training: Training, fit: Fit, method: Method | None, optimism: Floats | float = 0.0
    ) -> FittedModel:
        """The model with these coefficients, and all else learnt from the training rows.

        `optimism` is how far each row's own outcome has moved its score, where that is known.
        """
        family, coef = training.family, np.zeros(training.design.n_columns)
        coef[fit.columns] = fit.values
        return cls(
            family=type(family),
            features=Features.of(training, np.flatnonzero(coef)),
            coef=coef,
            intercept=intercept_of(fit, training),
            network=training.network,
            classes=family.classes,
            baseline=baseline_of(fit, training, optimism),
            has_offset=bool(training.inputs.family.offset.any()),
            fingerprints=Fingerprints.of(training, coef),
            method=method,
        )

    def __repr__(self) -> str:
        genes = self.features.penalized
        return (
            f"FittedModel({self.family.words.model}, {self.is_selected.sum():,} of "
            f"{genes.sum():,} genes selected, {(~genes).sum():,} covariates)"
        )

    def _repr_html_(self) -> str:
        return as_html(repr(self), self.method and self.method.explanation, self.summary())

    @cached_property
    def used(self) -> Indices:
        """The columns with a nonzero coefficient."""
        return np.flatnonzero(self.coef)

    @property
    def used_genes(self) -> Indices:
        return self.used[self.features.penalized[self.used]]

    @property
    def is_selected(self) -> Mask:
        chosen = self.coef != 0 if self.method is None else self.method.selected(self.coef)
        return chosen & self.features.penalized

    @property
    def selected(self) -> Array:
        """The selected genes: names, or positions for an array."""
        return self.features.labels[self.is_selected]

    @property
    def per_sd(self) -> Floats:
        """Each coefficient per training standard deviation. Its size is the column's weight."""
        return self.coef * self.features.scale

    @property
    def level(self) -> float:
        """The linear predictor at the training means."""
        at_means = self.intercept + float(self.features.mean @ self.coef)
        return at_means if self.family.has_intercept else 0.0

    @property
    def has_edges(self) -> bool:
        return self.network is not None and self.network.n_edges > 0

    @property
    def uses_network(self) -> bool:
        return self.method is not None and self.method.uses_network

    @property
    def survival_outcome(self) -> SurvivalOutcome | None:
        """The outcome's columns, unit and horizon, if a Cox model was fitted to files."""
        outcome = self.preparation and self.preparation.outcome
        return outcome if isinstance(outcome, SurvivalOutcome) else None

    @property
    def time_unit(self) -> str | None:
        return self.survival_outcome.time_unit if self.survival_outcome else None

    @property
    def horizon(self) -> float | None:
        return self.survival_outcome.horizon if self.survival_outcome else None

    def summary(self) -> pd.DataFrame:
        """One row a feature of the equation: covariates, then genes by the size of their effect."""
        per_sd, penalized = self.per_sd, self.features.penalized
        columns = np.flatnonzero((self.coef != 0) | ~penalized)
        columns = columns[np.lexsort([-np.abs(per_sd[columns]), penalized[columns]])]
        table = {"feature": self.features.labels, "coefficient": self.coef, "per_sd": per_sd}
        if ratio := self.family.words.ratio:
            table[f"{ratio} per sd".replace(" ", "_")] = np.exp(np.minimum(per_sd, 700))
        table |= self.method.feature_columns() if self.method else {}
        table["penalized"] = penalized
        edges = np.zeros((0, 2), int) if self.network is None else self.network.edges
        table["degree"] = np.bincount(edges.ravel(), minlength=len(per_sd))
        has_selected_end = edges[self.is_selected[edges[:, ::-1]]]
        table["selected_neighbors"] = np.bincount(has_selected_end, minlength=len(per_sd))
        return pd.DataFrame({name: values[columns] for name, values in table.items()})

    def selected_summary(self) -> pd.DataFrame:
        """The selected genes' rows of `summary`."""
        table = self.summary()
        table = table[table["feature"].isin(self.selected)]
        return table.drop(columns="penalized").reset_index(drop=True)

    def can_do_without(self, columns: Indices) -> bool:
        """Whether these are genes of a dense model that hardly move its score, and may stand still.

        The sum of their effects bounds what correlated genes do, and that of squares what one does.
        """
        weight = np.abs(self.per_sd) * self.features.penalized
        return bool(
            (self.features.penalized & ~self.is_selected)[columns].all()
            and weight[columns].sum() <= _SPARE_WEIGHT * weight.sum()
            and weight[columns] @ weight[columns] <= _SPARE_SQUARES * (weight @ weight)
        )

    def locate(self, X: Matrix) -> Located:
        return X if isinstance(X, Located) else Located(self.features, X, self.used)

    def linear_predictor(self, X: Matrix, offset: ArrayLike | None = None) -> Floats:
        """offset + intercept + X @ coef; for Cox, relative to the training means."""
        located = self.locate(X)
        check_same_order(located.X, offset=offset)
        score = self._centered_score(located, self.used)
        return score + self.level + per_sample(offset, "offset", len(score), 0.0)

    def gene_score(self, X: Matrix) -> Floats:
        """The genes' part of the linear predictor, relative to their training means."""
        return self._centered_score(self.locate(X), self.used_genes)

    def can_recognize(self, X: Matrix) -> bool:
        """Whether X has the genes by which single training samples are known."""
        located = self.locate(X)
        return any(each.applies_to(located) for each in self.fingerprints)

    def competing_score(self, X: Matrix) -> Floats | None:
        """The linear predictor of the competing events; None if the model knows of none."""
        competing, located = self.baseline and self.baseline.competing, self.locate(X)
        if not competing:
            return None
        covariates = self._centered_score(located, competing.columns, competing.coef)
        return covariates + competing.gene_coef * self.gene_score(located)

    def trained_on(self, X: Matrix) -> Mask:
        """Which samples of X the model was fitted to, as far as their genes tell."""
        located, features = self.locate(X), self.features
        for fingerprints in self.fingerprints:
            if fingerprints.applies_to(located):
                return fingerprints.recognize(features, located)
        # Without fingerprints, only the whole training cohort shows: by its means.
        columns = np.flatnonzero(located.place >= 0)[:_COLUMNS_FOR_MEANS]
        values = located.values(columns)
        means = moments(values.toarray() if sparse.issparse(values) else values)[0]
        agrees = are_training_means(means, features.mean[columns], features.scale[columns])
        return np.full(located.count, agrees)

    def _centered_score(
        self, located: Located, columns: Indices, coef: Floats | None = None
    ) -> Floats:
        features = self.features
        if (is_absent := located.place[columns] < 0).any():
            if not self.can_do_without(columns[is_absent]):
                self._refuse_missing(columns[is_absent])
            columns = columns[~is_absent]
        values, names = located.values(columns), ColumnNames(len(columns), features.labels[columns])
        refuse_nonfinite(values, names, allow_missing=features.medians is not None)
        if features.medians is not None:
            values = fill_missing(values, features.medians[columns])
        coef, mean = self.coef[columns] if coef is None else coef, features.mean[columns]
        return values @ coef - mean @ coef if sparse.issparse(values) else (values - mean) @ coef

    def _refuse_missing(self, missing: Indices) -> None:
        weight = np.abs(self.per_sd)
        missing = missing[np.argsort(-weight[missing], kind="stable")]
        raise InputError(
            f"X lacks {len(missing):,} of the model's {len(self.used):,} features, which carry "
            f"{weight[missing].sum() / weight.sum():.1%} of its coefficient weight: "
            f"{self.features.describe(missing)}. Add them, refit on the genes that both cohorts "
            "measure, or fill them with the training means in `mean_`."
        )
