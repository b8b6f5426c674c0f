"""The layout of a saved model, version 2. docs/model-file.md describes each field."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, JsonValue, model_validator

from netpen.preprocessing import Preparation


class Record(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


def _check_lengths(*lists: list | None) -> None:
    if len({len(values) for values in lists if values is not None}) > 1:
        raise ValueError("lists that belong together differ in length")


def _check_distinct(values: list) -> None:
    if len(set(values)) < len(values):
        raise ValueError("an entry is repeated")


def _check_rising(*lists: list[float]) -> None:
    if any(values != sorted(values) for values in lists):
        raise ValueError("a list is out of order")


class FeaturesRecord(Record):
    """One entry a column of X."""

    names: list[str] | None
    means: list[float]
    deviations: list[float]
    penalized: list[bool]

    @model_validator(mode="after")
    def _agree(self) -> Self:
        _check_lengths(self.names, self.means, self.deviations, self.penalized)
        _check_distinct(self.names or [])
        return self


class Coefficients(Record):
    """One entry a nonzero coefficient."""

    columns: list[int]
    values: list[float]
    medians: list[float] | None
    lows: list[float] | None
    highs: list[float] | None

    @model_validator(mode="after")
    def _agree(self) -> Self:
        _check_lengths(self.columns, self.values, self.medians, self.lows, self.highs)
        _check_distinct(self.columns)
        return self


class Graph(Record):
    nodes: list[str] | list[int]
    source: list[int]
    target: list[int]
    weights: list[float] | None
    signs: list[float] | None
    notes: dict[str, int]

    @model_validator(mode="after")
    def _agree(self) -> Self:
        _check_lengths(self.source, self.target, self.weights, self.signs)
        return self


class HazardRecord(Record):
    times: list[float]
    log_cumulative_hazard: list[float]

    @model_validator(mode="after")
    def _agree(self) -> Self:
        _check_lengths(self.times, self.log_cumulative_hazard)
        _check_rising(self.times, self.log_cumulative_hazard)
        return self


class Competing(Record):
    columns: list[int]
    values: list[float]
    gene_score: float
    baselines: dict[str, HazardRecord]

    @model_validator(mode="after")
    def _agree(self) -> Self:
        _check_lengths(self.columns, self.values)
        return self


class Survival(Record):
    baselines: dict[str, HazardRecord]
    follow_up: float
    risk_cutoffs: dict[Literal["2", "3", "4"], list[float]]
    competing: Competing | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        counts = {groups: len(cutoffs) for groups, cutoffs in self.risk_cutoffs.items()}
        if not self.baselines or counts != {"2": 1, "3": 2, "4": 3}:
            raise ValueError("a baseline or a risk cut-off is missing or surplus")
        if self.competing and self.competing.baselines.keys() != self.baselines.keys():
            raise ValueError("the competing events have other strata")
        _check_rising(*self.risk_cutoffs.values())
        return self


class FingerprintsRecord(Record):
    columns: list[int]
    mixtures: list[list[int]]


class ModelRecord(Record):
    estimator: str
    options: dict[str, JsonValue]
    intercept: float
    features: FeaturesRecord
    coefficients: Coefficients
    network: Graph | None
    given_network: Graph | None
    classes: list[bool] | list[int] | list[float] | list[str] | None
    survival: Survival | None
    has_offset: bool
    fingerprints: list[FingerprintsRecord]
    method: dict[str, JsonValue] | None
    preparation: Preparation | None

    @model_validator(mode="after")
    def _columns_exist(self) -> Self:
        columns = self.coefficients.columns + [
            x for part in self.fingerprints for x in part.columns
        ]
        if not all(0 <= column < len(self.features.means) for column in columns):
            raise ValueError("a coefficient belongs to no feature")
        competing = self.survival.competing if self.survival else None
        if competing and not set(competing.columns) <= set(self.coefficients.columns):
            raise ValueError("the competing events have other covariates")
        if self.network is not None:
            _check_lengths(self.network.nodes, self.features.means)
        return self
