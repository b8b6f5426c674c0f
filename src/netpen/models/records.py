"""The layout of a saved model, version 1. docs/model-file.md describes each field."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, JsonValue, model_validator

from netpen.preprocessing import Preparation


class _Record(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


def _check_lengths(*lists: list | None) -> None:
    if len({len(values) for values in lists if values is not None}) > 1:
        raise ValueError("lists that belong together differ in length")


class Features(_Record):
    """One entry a column of X."""

    names: list[str] | None
    means: list[float]
    deviations: list[float]
    penalized: list[bool]

    @model_validator(mode="after")
    def _agree(self) -> Self:
        _check_lengths(self.names, self.means, self.deviations, self.penalized)
        return self


class Coefficients(_Record):
    """One entry a nonzero coefficient."""

    columns: list[int]
    values: list[float]
    medians: list[float] | None

    @model_validator(mode="after")
    def _agree(self) -> Self:
        _check_lengths(self.columns, self.values, self.medians)
        return self


class Graph(_Record):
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


class Baseline(_Record):
    times: list[float]
    log_cumulative_hazard: list[float]

    @model_validator(mode="after")
    def _agree(self) -> Self:
        _check_lengths(self.times, self.log_cumulative_hazard)
        return self


class Survival(_Record):
    baselines: dict[str, Baseline]
    follow_up: float
    risk_cutoffs: dict[Literal["2", "3", "4"], list[float]]


class Tuning(_Record):
    scoring: str
    choice: str
    results: dict[str, list[JsonValue]]


class ModelRecord(_Record):
    estimator: str
    options: dict[str, JsonValue]
    penalty: JsonValue
    alpha: float
    relax: float | None
    kkt: float
    intercept: float
    features: Features
    coefficients: Coefficients
    network: Graph | None
    given_network: Graph | None
    classes: list[bool] | list[int] | list[float] | list[str] | None
    survival: Survival | None
    tuning: Tuning | None
    preparation: Preparation | None

    @model_validator(mode="after")
    def _columns_exist(self) -> Self:
        if not all(0 <= column < len(self.features.means) for column in self.coefficients.columns):
            raise ValueError("a coefficient belongs to no feature")
        return self
