"""The result of `evaluate`: paired differences, and what they allow one to claim."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from netpen.analysis.across_cohorts import AcrossCohorts
from netpen.analysis.calibration import Calibration, calibrate
from netpen.analysis.clinical.associations import TRAINING_ALLOWANCE
from netpen.analysis.clinical.evidence import ClinicalEvidence, Patients
from netpen.analysis.evaluation.baselines import (
    BASELINES,
    COVARIATES,
    ELASTIC_NET,
    LASSO,
    MODEL,
    REWIRED,
    RIDGE,
)
from netpen.analysis.evaluation.sizes import SizeCurve
from netpen.analysis.regression import NO_EFFECT, Regression
from netpen.analysis.wording import counted, interval_row, json_records, with_interval
from netpen.display import as_html
from netpen.families.base import Family
from netpen.metrics import Estimate
from netpen.typing import Floats

# Two all but identical fits can differ with an interval that excludes 0, by too little to print.
_LEAST_GAIN = 0.001
# Among many patients, genes can add to the covariates clearly and yet by nothing of use.
USEFUL_GAIN = 0.005
RISK_COLUMNS = {MODEL: "risk", COVARIATES: "covariates_risk"}


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Out-of-fold performance of a method ("model") and of its baselines, on the same folds.

    Attributes
    ----------
    estimates : each method's C-index, AUC or R², with its error.
    predictions : one row a sample and repeat: the outcome, each method's out-of-fold linear
        predictor, and the model's `gene_score` relative to its training median. For Cox,
        `risk` is the model's chance of the event by `horizon`, and `covariates_risk` theirs.
    fits : the number of genes and the penalty that each method chose in each outer fold, and
        whether that penalty `uses_network`.
    outcome : the outcome and weights of the rows of `predictions`.
    patients : their covariates and subgroups.
    repeated_samples : how many samples have the very same genes as another, and so shared its fold.
    assumptions : what the figures take for granted, beyond the estimator.
    sizes : the scores of signatures, if `n_genes` was given.
    cohorts_left_out : for a pool, each cohort's results under a model of the others.
    mixes_time_units : whether its cohorts' times seem to be in different units. No risk by a
        given time is then assessed.
    """

    family: str
    estimates: dict[str, Estimate]
    predictions: pd.DataFrame
    fits: pd.DataFrame
    outcome: Family
    has_covariates: bool
    uses_network: bool
    patients: Patients
    horizon: float | None = None
    time_unit: str | None = None
    seed: int | None = None
    repeated_samples: int = 0
    assumptions: tuple[str, ...] = ()
    sizes: SizeCurve | None = None
    cohorts_left_out: AcrossCohorts | None = None
    mixes_time_units: bool = False

    def __repr__(self) -> str:
        return f"{self.scores.round(3)}\n\n{self.verdict}"

    def _repr_html_(self) -> str:
        return as_html(self.verdict, self.scores, self.differences)

    @property
    def metric(self) -> str:
        return self.outcome.words.metric

    @property
    def labels(self) -> dict[str, str]:
        """The methods' names for a reader."""
        return {
            MODEL: "This method",
            COVARIATES: "Covariates alone" if self.has_covariates else "No genes",
            LASSO: "Lasso",
            ELASTIC_NET: "Elastic net",
            RIDGE: "Ridge",
            REWIRED: "Rewired network",
        }

    @property
    def scores(self) -> pd.DataFrame:
        """Each method's score with its 95% interval, and its median number of genes."""
        rows = {method: interval_row(estimate) for method, estimate in self.estimates.items()}
        table = pd.DataFrame(rows).T.rename_axis("method")
        return table.assign(genes=self.fits.groupby("method")["selected"].median())

    @property
    def differences(self) -> pd.DataFrame:
        """The model's paired gain over each baseline, with its 95% interval."""
        rows = {
            method: interval_row(self.estimates[MODEL] - estimate, "gain")
            for method, estimate in self.estimates.items()
            if method != MODEL
        }
        return pd.DataFrame(rows).T.rename_axis("baseline")

    def _beats(self, baseline: str) -> bool:
        if baseline not in self.estimates:
            return False
        gain, low, _ = self.differences.loc[baseline]
        return bool(low > 0 and gain >= _LEAST_GAIN)

    def _trails(self, baseline: str) -> bool:
        gain, _, high = self.differences.loc[baseline]
        return bool(high < 0 and gain <= -_LEAST_GAIN)

    @property
    def beats_chance(self) -> bool:
        return self.estimates[MODEL].interval()[0] > self.outcome.chance

    @property
    def genes_harm(self) -> bool:
        """Whether the model clearly trails the covariates alone."""
        return self._trails(COVARIATES)

    @property
    def genes_help(self) -> bool:
        """Whether the model clearly beats chance, and the covariates alone by a useful amount."""
        return self._beats(COVARIATES) and self.beats_chance and not self.gain_is_slight

    @property
    def gain_is_slight(self) -> bool:
        gain, low, _ = self.differences.loc[COVARIATES]
        return bool(low > 0 and gain < USEFUL_GAIN)

    @property
    def network_helps(self) -> bool:
        """Whether the genes help, and the model clearly beats every other baseline too."""
        beats_all = all(self._beats(name) for name in BASELINES if name in self.estimates)
        return self.genes_help and self._tests_network and self._chose_network and beats_all

    @property
    def network_fails(self) -> bool:
        """Whether no fold used the network, or a method without it clearly predicts better."""
        return self._tests_network and (not self._chose_network or self._trails(self._best_plain))

    @property
    def _tests_network(self) -> bool:
        return all(name in self.estimates for name in (LASSO, ELASTIC_NET, REWIRED))

    @property
    def _best_plain(self) -> str:
        plain = [name for name in (LASSO, ELASTIC_NET, RIDGE) if name in self.estimates]
        return max(plain, key=lambda name: self.estimates[name].value)

    @property
    def _chose_network(self) -> bool:
        return bool(self.fits.loc[self.fits["method"] == MODEL, "uses_network"].any())

    def _gain(self, baseline: str) -> str:
        gain = self.differences.loc[baseline]
        return with_interval(gain, "+z.3f") if gain.any() else "0"

    @property
    def performance_finding(self) -> str:
        score = with_interval(self.scores.loc[MODEL], ".3f")
        degree = "better" if self.beats_chance else "not clearly better"
        text = (
            f"On samples held out from both tuning and fitting, the {self.metric} is {score}, "
            f"{degree} than {self.outcome.words.chance}."
        )
        alone = f" The covariates alone give {self.estimates[COVARIATES].value:.3f}."
        repeated = (
            f" {counted(self.repeated_samples, 'sample')} had the very same genes as another, and "
            "stayed in one fold with it."
        )
        text += alone * self.has_covariates + repeated * bool(self.repeated_samples)
        return " ".join([text, *self.assumptions])

    @property
    def genes_finding(self) -> str:
        rival = "the covariates alone" if self.has_covariates else "a model without genes"
        difference = f"the {self.metric} differs by {self._gain(COVARIATES)}"
        difference += ". No clinical covariate was tested" * (not self.has_covariates)
        if self.genes_help:
            return f"The genes improve prediction: against {rival}, {difference}."
        if self.gain_is_slight:
            return f"The genes add too little to matter: against {rival}, {difference}."
        if self.genes_harm:
            return f"The genes make prediction worse: against {rival}, {difference}."
        doubt = "There is no clear evidence that the genes add anything"
        return f"{doubt}: against {rival}, {difference}."

    @property
    def network_finding(self) -> str:
        if not self.uses_network:
            return "This method uses no network."
        if not self._tests_network:
            return "The network's worth was not tested, since some baselines were left out."
        if not self._chose_network:
            return (
                "The network did not help: in every outer fold, tuning chose a penalty that does "
                "not use it."
            )
        plain = self._best_plain
        rival = "ridge regression" if plain == RIDGE else f"the {self.labels[plain].lower()}"
        evidence = (
            f"the {self.metric} differs by {self._gain(REWIRED)} from the same method on a rewired "
            f"network, and by {self._gain(plain)} from {rival}"
        )
        if self.network_helps:
            return f"The network helps: {evidence}."
        if self._trails(plain):
            return f"A method without the network predicts better: {evidence}."
        return f"There is no clear evidence that the network helps: {evidence}."

    @property
    def verdict(self) -> str:
        """Whether the genes, and the network, added anything, in plain words."""
        findings = [self.performance_finding, self.genes_finding, self.network_finding]
        if (calibration := self.calibration) and (calibration.is_off or calibration.slope_is_off):
            findings.append(calibration.describe(self.time_unit))
        if self.cohorts_left_out is not None:
            findings.append(self.cohorts_finding)
        return " ".join(findings + self.clinical.subgroup_findings)

    @property
    def cohorts_finding(self) -> str:
        if self.cohorts_left_out is None:
            return "No cohort was left out."
        found = self.cohorts_left_out.performance_finding
        return f"Each cohort was also scored by a model of the others. {found}"

    def first_repeat(self) -> tuple[pd.DataFrame, Family]:
        """The predictions and outcome with each sample once, for plots."""
        rows = np.flatnonzero(self.predictions["repeat"] == 1)
        return self.predictions.iloc[rows], self.outcome.take(rows)

    @cached_property
    def calibration(self) -> Calibration | None:
        """The first repeat's predictions against outcomes. None where there are no risks."""
        (table, outcome), predicted = self.first_repeat(), self._predicted(MODEL)
        if predicted is None:
            return None
        slope = NO_EFFECT
        # Without a signal there is no slope to speak of, and the folds' levels would fake one.
        if self.beats_chance:
            fit = Regression(outcome.shifted(-outcome.offset), table[[MODEL]].to_numpy())
            slope = fit.effect(self.clinical.associations.subjects, TRAINING_ALLOWANCE)
        return calibrate(outcome, predicted, self.horizon, slope)

    @cached_property
    def clinical(self) -> ClinicalEvidence:
        """A paper's tables and curves, from the first repeat."""
        table, outcome = self.first_repeat()
        score, folds = table["gene_score"].to_numpy(), table["fold"].to_numpy()
        methods = [MODEL, COVARIATES] if self.has_covariates else [MODEL]
        predicted = {name: risk for name in methods if (risk := self._predicted(name)) is not None}
        # A fold whose model has no genes puts its patients in neither group.
        has_genes = np.isin(folds, folds[score != 0])
        return ClinicalEvidence.of(
            outcome,
            self.patients.take(np.flatnonzero(self.predictions["repeat"] == 1)),
            gene_score=score,
            groups=pd.Series(np.where(score > 0, "high", "low"), name="gene score").where(
                has_genes
            ),
            scores={name: predicted.get(name, table[name].to_numpy()) for name in methods},
            predicted=predicted,
            horizon=self.horizon,
            time_unit=self.time_unit,
            folds=table.groupby([x for x in ("fold", "cohort") if x in table]).ngroup().to_numpy(),
        )

    def _predicted(self, method: str) -> Floats | None:
        table, outcome = self.first_repeat()
        if not outcome.has_times:
            return outcome.mean(table[method].to_numpy())
        risk = table.get(RISK_COLUMNS[method])
        return None if risk is None or risk.isna().any() else risk.to_numpy()

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "beats_chance": self.beats_chance,
            "genes_help": self.genes_help,
            "network_helps": self.network_helps,
            "metric": self.metric,
            "repeated_samples": self.repeated_samples,
            "scores": json_records(self.scores),
            "differences": json_records(self.differences),
            "signature": self.sizes and self.sizes.to_dict(),
            "cohorts_left_out": self.cohorts_left_out and self.cohorts_left_out.to_dict(),
            "calibration": self.calibration and self.calibration.to_dict(),
            **self.clinical.to_dict(),
        }
