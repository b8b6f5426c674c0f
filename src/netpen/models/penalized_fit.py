"""The record of a penalized fit."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import JsonValue

from netpen.fitting.training import Training
from netpen.models import options
from netpen.models.fitted import Cite, Method
from netpen.models.records import Record
from netpen.penalties import Penalty, as_penalty
from netpen.tuning.tuner import Tuning


class _TuningRecord(Record):
    scoring: str
    rule: str
    choice: str
    results: dict[str, list[JsonValue]]
    labels: list[str]


class _PenalizedRecord(Record):
    penalty: JsonValue
    label: str
    alpha: float
    relax: float | None
    kkt: float
    uses_network: bool
    is_standardized: bool
    is_weighted: bool
    tuning: _TuningRecord | None


@dataclass(frozen=True, eq=False, kw_only=True)
class PenalizedFit(Method):
    """`is_weighted` says whether the genes' penalty factors differ."""

    kind: ClassVar[str] = "penalized"

    penalty: Penalty
    label: str = ""
    alpha: float
    relax: float | None
    kkt: float
    uses_network: bool = False
    is_standardized: bool
    is_weighted: bool
    tuning: Tuning | None = None

    @classmethod
    def of(cls, training: Training, *, penalty: Penalty, **others: Any) -> PenalizedFit:
        factors = training.inputs.factors
        return cls(
            penalty=penalty,
            uses_network=penalty.uses_network(training.network),
            is_standardized=training.inputs.standardize,
            is_weighted=len(np.unique(factors[factors > 0])) > 1,
            **others,
        )

    @property
    def explanation(self) -> str | None:
        return self.tuning.choice if self.tuning else None

    def sentences(self, subject: str, cite: Cite) -> list[str]:
        source = f" {cite(self.penalty.reference)}" if self.penalty.reference else ""
        weighted = ", weighted by a given factor for each gene," * self.is_weighted
        said = [f"{subject} under {self.label}{source}{weighted} at alpha {self.alpha:.3g}."]
        if self.is_standardized:
            said.append("Genes were scaled to unit variance, unless they were near silent.")
        if self.relax is not None:
            said.append(
                f"The selected genes were refitted under a ridge penalty of {self.relax:g}."
            )
        if self.tuning is not None:
            folds, tried = (
                self.tuning.results.filter(like="split").shape[1],
                len(self.tuning.labels),
            )
            basis = f"by cross-validation over {folds} folds" if folds > 1 else "on a tuning set"
            rule = ", with the one-standard-error rule" * (self.tuning.rule == "1se")
            how = f"chosen from {tried} candidates and tuned" if tried > 1 else "tuned"
            said.append(f"The penalty was {how} {basis}{rule}.")
        return said

    def to_summary(self) -> dict[str, Any]:
        settings = self.penalty.get_params()
        settings.pop("gene_sets", None)
        # As text, since JSON has no infinity for gamma.
        settings = {
            name: "inf" if np.isscalar(value) and value == math.inf else value
            for name, value in settings.items()
        }
        penalty = {"name": type(self.penalty).__name__} | settings
        return {"kkt": self.kkt, "penalty": penalty, "alpha": self.alpha, "relax": self.relax}

    def to_record(self) -> dict[str, Any]:
        tuning = None
        if self.tuning is not None:
            table = self.tuning.results
            results = table.astype(object).where(table.notna(), None).to_dict("list")
            tuning = vars(self.tuning) | {"results": results, "labels": list(self.tuning.labels)}
        fields = vars(self) | {"penalty": options.encode(self.penalty), "tuning": tuning}
        return _PenalizedRecord.model_validate(fields).model_dump(mode="json")

    @classmethod
    def from_record(cls, record: dict[str, Any], column_count: int) -> Self:
        fields = dict(_PenalizedRecord.model_validate(record))
        fields["penalty"] = as_penalty(options.decode(fields["penalty"]), True)
        if saved := fields["tuning"]:
            table = pd.DataFrame(saved.results)
            table = table.astype(dict.fromkeys(table.columns[table.isna().all()], float))
            fields["tuning"] = Tuning(
                saved.scoring, saved.rule, saved.choice, table, tuple(saved.labels)
            )
        return cls(**fields)
