"""The record of every step between files and X. It is part of the model file's format."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

TimeUnit = Literal["days", "weeks", "months", "years"]
TransformName = Literal["none", "log2", "log2cpm"]


class _Record(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, allow_inf_nan=False)


class Transform(_Record):
    """``log2(max(x, floor) + 1)``; "log2cpm" first scales each sample to sum to a million."""

    name: TransformName = "none"
    floor: float = Field(default=0.0, ge=0)


class NumericCovariate(_Record):
    """A clinical column that enters X as it is, under the name `feature`."""

    kind: Literal["numeric"] = "numeric"
    column: str
    feature: str

    @property
    def feature_names(self) -> list[str]:
        return [self.feature]


class CategoricalCovariate(_Record):
    """A clinical column coded as indicators: `features` maps each level but the reference."""

    kind: Literal["categorical"] = "categorical"
    column: str
    reference: str
    features: dict[str, str]

    @property
    def feature_names(self) -> list[str]:
        return list(self.features.values())


class SurvivalOutcome(_Record):
    """The columns of a survival outcome. Follow-up was censored at `horizon`, if there is one."""

    kind: Literal["survival"] = "survival"
    time: str
    event: str
    event_values: list[str]
    competing_values: list[str] = []
    start: str | None = None
    strata: str | None = None
    time_unit: TimeUnit | None = None
    horizon: float | None = Field(default=None, gt=0)


class ContinuousOutcome(_Record):
    kind: Literal["continuous"] = "continuous"
    column: str


class BinaryOutcome(_Record):
    """A column of two classes. In y, `negative` is 0 and `positive` is 1.

    Where one of several classes is set against the `rest`, `negative` is the name for those.
    """

    kind: Literal["binary"] = "binary"
    column: str
    negative: str
    positive: str
    rest: list[str] = []


Covariate = Annotated[NumericCovariate | CategoricalCovariate, Field(discriminator="kind")]
Outcome = Annotated[
    SurvivalOutcome | ContinuousOutcome | BinaryOutcome, Field(discriminator="kind")
]


class TrainingCohort(_Record):
    """One of a pooled model's cohorts.

    `file` is its position in `Pooling.files`, and `feature` the column of its intercept, if any.
    `mean` and `scale` standardized `Pooling.genes`, and are None for those that it lacked.
    """

    name: str
    file: int = Field(ge=0)
    feature: str | None = None
    mean: list[float | None]
    scale: list[Annotated[float, Field(gt=0)] | None]


class Pooling(_Record):
    """How cohorts were pooled. `files` has the steps that each expression file took first."""

    genes: list[str]
    files: list[Preparation]
    cohorts: list[TrainingCohort] = Field(min_length=2)

    @model_validator(mode="after")
    def _cohorts_fit(self) -> Self:
        for one in self.cohorts:
            if one.file >= len(self.files) or not len(one.mean) == len(one.scale) == len(
                self.genes
            ):
                raise ValueError(f"cohort {one.name} does not fit the files and genes")
        return self


class Preparation(_Record):
    """How files became a model's X and y, so that a new cohort can take the same steps.

    Attributes
    ----------
    transform : applied first, to every row of the expression file.
    id_map : the gene of each row id that was used; empty if the rows were named by gene.
    library : for "log2cpm", each row id's mean share of the reads. A new sample's library size is
        counted in these rows.
    duplicate_genes : how several rows of one gene became one column: the mean of those that are
        not empty, or, in models of version 0.1, the mean of all.
    rows_averaged : for each gene that had several rows, how many were averaged.
    covariates : the clinical columns of X, in order. They follow the genes.
    outcome : the clinical columns that y came from.
    offset : the clinical column that is added to the linear predictor.
    pooling : for a model of several cohorts, their own steps and standardization.
    """

    transform: Transform = Transform()
    id_map: dict[str, str] = {}
    library: dict[str, Annotated[float, Field(gt=0)]] = {}
    duplicate_genes: Literal["mean_of_expressed", "mean"] = "mean_of_expressed"
    rows_averaged: dict[str, Annotated[int, Field(ge=1)]] = {}
    covariates: list[Covariate] = []
    outcome: Outcome | None = None
    offset: str | None = None
    pooling: Pooling | None = None

    @property
    def covariate_features(self) -> list[str]:
        """The columns of X that hold covariates, or a cohort's intercept."""
        names = [name for covariate in self.covariates for name in covariate.feature_names]
        cohorts = self.pooling.cohorts if self.pooling else []
        return names + [one.feature for one in cohorts if one.feature]

    @model_validator(mode="after")
    def _features_are_distinct(self) -> Self:
        if len(set(self.covariate_features)) < len(self.covariate_features):
            raise ValueError("two covariates share a feature name")
        return self
