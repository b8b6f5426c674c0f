"""The result of `validate`: how well a model carries over to a new cohort."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from netpen.analysis.calibration import Calibration, describe_slope
from netpen.analysis.clinical.evidence import ClinicalEvidence
from netpen.analysis.evaluation.result import USEFUL_GAIN
from netpen.analysis.regression import Effect
from netpen.analysis.validation.random_signatures import RandomSignatures
from netpen.analysis.wording import interval_row, json_records, p_text, with_interval
from netpen.display import as_html
from netpen.errors import list_some
from netpen.families.base import Family
from netpen.metrics import Estimate

_DOUBT = "There is no clear evidence that the genes"
IN_SAMPLE = (
    "These are the samples that the model was fitted to, so this is no validation: every figure "
    "here would look good for pure noise too. For one cohort, use nested cross-validation."
)


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """A frozen model's performance on a new cohort.

    Attributes
    ----------
    estimates : the C-index, AUC or R² of the "model", and with covariates also of its "genes" and
        its "covariates" part. With covariates that the model does not score, also those of a
        "clinical" model of all covariates and a "combined" one with the gene score too, both
        cross-validated in this cohort.
    effects : regression coefficients: of the "gene_score" per standard deviation in this cohort,
        of the same adjusted for `adjusted_for`, of "high_risk" against low, and the
        "calibration_slope", which is 1 if the model's effects have the right size.
    proportional_hazards_p : small if the gene score's hazard ratio changes over time.
    calibration, random_signatures : None where they cannot be had; `notes` says why.
    coverage : the share of the genes' coefficient weight that this cohort measures.
    predictions : each sample's score, gene score and, for Cox, risk group by the training median.
    is_training : whether the samples are those that the model was fitted to.
    time_unit : the model's, unless this cohort's times may be in another.
    clinical : a paper's tables and curves.
    """

    family: str
    estimates: dict[str, Estimate]
    effects: dict[str, Effect]
    adjusted_for: list[Any]
    proportional_hazards_p: float
    calibration: Calibration | None
    random_signatures: RandomSignatures | None
    coverage: float
    notes: list[str]
    predictions: pd.DataFrame
    outcome: Family
    subjects: int
    is_absolute: bool
    is_training: bool
    time_unit: str | None
    clinical: ClinicalEvidence
    is_rescaled: bool
    lacks_covariates: bool
    seed: int | None

    def __repr__(self) -> str:
        return f"{self.scores.round(3)}\n\n{self.associations.round(3)}\n\n{self.verdict}"

    def _repr_html_(self) -> str:
        return as_html(*self.findings, self.scores, self.associations)

    @property
    def metric(self) -> str:
        return self.outcome.words.metric

    @property
    def scores(self) -> pd.DataFrame:
        """Each score with its 95% interval, and the model's paired gain over its covariates."""
        estimates = dict(self.estimates)
        if "covariates" in estimates:
            estimates["gain"] = estimates["model"] - estimates["covariates"]
        if "clinical" in estimates:
            estimates["combined_gain"] = estimates["combined"] - estimates["clinical"]
        return pd.DataFrame({name: interval_row(each) for name, each in estimates.items()}).T

    @property
    def associations(self) -> pd.DataFrame:
        """`effects` as hazard or odds ratios, with 95% intervals. Slopes stay as they are."""
        order = ("gene_score", "gene_score_adjusted", "high_risk", "calibration_slope")
        names = [name for name in order if name in self.effects]
        table = pd.DataFrame([self.effects[name] for name in names], index=names)
        if self.outcome.words.ratio:
            table.iloc[:-1, :3] = np.exp(table.iloc[:-1, :3])
        return table

    @property
    def beats_chance(self) -> bool:
        return self.estimates["model"].interval()[0] > self.outcome.chance

    @property
    def genes_help(self) -> bool:
        """Whether the genes clearly improve on the covariates; without any, on chance."""
        if self._compared is None:
            return self.effects["gene_score"].low > 0 and self.beats_chance
        gain, low, _ = self.scores.loc[self._compared[2]]
        return bool(low > 0 and gain >= USEFUL_GAIN)

    @property
    def gain_is_slight(self) -> bool:
        """Whether the gain over the covariates is clear, but of no use."""
        is_clear = self._compared is not None and self.scores["low"][self._compared[2]] > 0
        return bool(is_clear) and not self.genes_help

    @property
    def _compared(self) -> tuple[str, str, str] | None:
        """The rows of `scores` without the genes and with them, and of the gain."""
        if "clinical" in self.estimates:
            return "clinical", "combined", "combined_gain"
        return ("covariates", "model", "gain") if "covariates" in self.estimates else None

    @property
    def performance_finding(self) -> str:
        if math.isnan(self.estimates["model"].value):
            return f"The {self.metric} is undefined: no two samples' outcomes can be told apart."
        score = with_interval(self.scores.loc["model"], ".3f")
        degree = "better" if self.beats_chance else "not clearly better"
        rival = self.outcome.words.chance
        return f"In this cohort the {self.metric} is {score}, {degree} than {rival}."

    @property
    def genes_finding(self) -> str:
        table, words = self.associations, self.outcome.words
        style = ".2f" if words.ratio else ".3g"
        if math.isnan(table.loc["gene_score", "value"]):
            return "The gene score's effect has no finite estimate in this cohort."
        text = (
            f"The gene score's {words.ratio or words.effect} per standard deviation is "
            f"{with_interval(table.loc['gene_score'], style)}"
        )
        if self.adjusted_for and not math.isnan(table.loc["gene_score_adjusted", "value"]):
            adjusted = with_interval(table.loc["gene_score_adjusted"], style)
            text += f", and {adjusted} adjusted for {list_some(self.adjusted_for)}"
        if self._compared is None:
            lead = "The genes carry" if self.genes_help else f"{_DOUBT} carry"
            return f"{lead} information. {text}. No clinical covariate was tested."
        without, with_genes, gain = (self.scores.loc[name] for name in self._compared)
        lead = f"{'The genes' if self.genes_help else _DOUBT} improve on the covariates"
        return (
            f"{'The genes add too little to matter' if self.gain_is_slight else lead}: with them "
            f"the {self.metric} goes from {without['score']:.3f} to {with_genes['score']:.3f}, "
            f"a gain of {with_interval(gain, '+z.3f')}. {text}."
        )

    @property
    def slope_finding(self) -> str | None:
        """Where absolute predictions are not assessed, the size of the effects still can be."""
        slope = self.effects["calibration_slope"]
        is_off = self.calibration is None and (slope.low > 1 or slope.high < 1)
        return describe_slope(slope) if is_off else None

    @property
    def proportional_hazards_finding(self) -> str | None:
        p_value = self.proportional_hazards_p
        if math.isnan(p_value):
            return None
        if p_value <= 0.05:
            return (
                f"The gene score's hazard ratio changes over time ({p_text(p_value)}), so read it "
                "as an average over the follow-up."
            )
        return (
            f"There is no clear sign that the hazard ratio changes over time ({p_text(p_value)})."
        )

    @property
    def findings(self) -> list[str]:
        """All findings and notes, in plain words."""
        findings = [IN_SAMPLE] * self.is_training + [self.performance_finding, self.genes_finding]
        findings += [self.random_signatures.describe()] if self.random_signatures else []
        findings += [self.calibration.describe(self.time_unit)] if self.calibration else []
        others = [self.slope_finding, self.proportional_hazards_finding]
        return [*findings, *filter(None, others), *self.clinical.subgroup_findings, *self.notes]

    @property
    def verdict(self) -> str:
        return " ".join(self.findings)

    def to_dict(self) -> dict[str, Any]:
        signatures, calibration, drift = (
            self.random_signatures,
            self.calibration,
            self.proportional_hazards_p,
        )
        return {
            "verdict": self.verdict,
            "is_training": self.is_training,
            "metric": self.metric,
            "scores": json_records(self.scores),
            "associations": json_records(self.associations),
            "adjusted_for": self.adjusted_for,
            "proportional_hazards_p": None if math.isnan(drift) else drift,
            "coverage": self.coverage,
            "time_unit": self.time_unit,
            "calibration": calibration and calibration.to_dict(),
            "random_signatures": signatures
            and {
                "size": signatures.size,
                "count": len(signatures.scores),
                "share_as_good": signatures.share_as_good,
                "p_value": signatures.p_value,
                "beaten": signatures.are_beaten,
            },
            "notes": self.notes,
            **self.clinical.to_dict(),
        }
