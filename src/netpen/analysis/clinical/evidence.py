"""All that a clinical paper reports of patients whom a model scored without having seen them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from netpen import metrics
from netpen.analysis.clinical.accuracy import Accuracy
from netpen.analysis.clinical.associations import TRAINING_ALLOWANCE, Associations
from netpen.analysis.clinical.patients import patient_table
from netpen.analysis.study import Study
from netpen.analysis.wording import json_records, listed, p_text
from netpen.display import as_html
from netpen.errors import InputError
from netpen.families.base import Family
from netpen.fitting.matrix import dense_columns
from netpen.metrics.inputs import competing_events, entry_times
from netpen.outcomes import check_same_order
from netpen.preprocessing.preparation import CategoricalCovariate, Covariate
from netpen.preprocessing.subgroups import subgroups_of
from netpen.typing import Floats, Indices

GROUPS = ("low", "high")


@dataclass(frozen=True, eq=False)
class Patients:
    """What is known of each row besides its genes and its outcome."""

    subjects: Indices
    covariates: pd.DataFrame
    subgroups: pd.DataFrame

    @classmethod
    def of(
        cls,
        study: Study,
        columns: Indices,
        codings: Sequence[Covariate],
        subgroups: pd.DataFrame | pd.Series | None,
    ) -> Patients:
        """`columns` are the covariates. Indicators that `codings` name become categories again."""
        inputs = study.inputs
        labels = columns if inputs.names.labels is None else inputs.names.labels[columns]
        coded = pd.DataFrame(dense_columns(inputs.columns.values, columns), columns=labels)
        check_same_order(study.X, subgroups=subgroups)
        table = pd.DataFrame(index=range(inputs.given_row_count))
        if subgroups is not None:
            table = pd.DataFrame(subgroups).rename(columns={0: "subgroup"})
            if len(table) != inputs.given_row_count:
                raise InputError("`subgroups` needs one label for each sample.")
        table = table.iloc[inputs.kept_rows].reset_index(drop=True)
        table = table.assign(**{str(name): subgroups_of(each) for name, each in table.items()})
        return cls(study.subjects, _decoded(coded, codings), table)

    def take(self, rows: Indices) -> Patients:
        tables = (
            each.iloc[rows].reset_index(drop=True) for each in (self.covariates, self.subgroups)
        )
        return Patients(self.subjects[rows], *tables)


@dataclass(frozen=True, eq=False, repr=False)
class ClinicalEvidence:
    """The `clinical` part of an `Evaluation` or a `Validation`.

    In an evaluation the folds share training patients, so the variance of all that concerns the
    score is doubled.

    Attributes
    ----------
    groups : "low" or "high" by a cut-off from training; missing where the model had no genes.
        Its name says of what.
    accuracy : ROC and decision curves; None for a numeric outcome, or without a horizon.
    """

    patients: Patients
    associations: Associations
    groups: pd.Series
    accuracy: Accuracy | None

    @classmethod
    def of(
        cls,
        outcome: Family,
        patients: Patients,
        *,
        gene_score: Floats,
        groups: pd.Series,
        scores: dict[str, Floats],
        predicted: dict[str, Floats],
        horizon: float | None,
        time_unit: str | None,
        folds: Indices | None = None,
    ) -> ClinicalEvidence:
        """See `Accuracy` for the arguments."""
        allowance = 1.0 if folds is None else TRAINING_ALLOWANCE
        filled = patients.covariates.apply(_filled)
        found = Associations(outcome, patients.subjects, gene_score, filled, allowance)
        accuracy = None
        if outcome.predicts_probability and outcome.has_times == (horizon is not None):
            accuracy = Accuracy(found, scores, predicted, horizon, time_unit, folds)
        return cls(patients, found, groups.astype(pd.CategoricalDtype(GROUPS)), accuracy)

    def _repr_html_(self) -> str:
        return as_html(self.patient_table(), self.ratios, self.group_tests, self.subgroups)

    def patient_table(self, cohorts: pd.Series | None = None) -> pd.DataFrame:
        """The patients by risk group, and by `cohorts`, which has one label a row."""
        outcome, patients = self.associations.outcome, self.patients
        table = patients.subgroups.drop(columns=list(patients.covariates), errors="ignore")
        table, by = patients.covariates.join(table), self.groups.to_frame()
        if cohorts is not None:
            by.insert(0, "cohort", cohorts.to_numpy())
        rows = pd.Series(np.arange(len(outcome)))
        if not outcome.has_times:
            table = table.join(
                outcome.outcome_table().set_axis(["Outcome"], axis=1), suffixes=(" ", "")
            )
            first = rows.groupby(patients.subjects).first()
            found = patient_table(table.iloc[first], by.iloc[first])
            # The usual test is too eager for held-out groups; `ratios` tests the score instead.
            tested = found.columns == f"{self.groups.name}: p_value"
            found.loc[found["characteristic"] == "Outcome", tested] = np.nan
            return found
        # A subject with several periods is described at the first, and by how the last ended.
        in_order = rows.iloc[np.argsort(outcome.y["time"], kind="stable")]
        periods = in_order.groupby(patients.subjects[in_order])
        first, y = periods.first(), outcome.y[periods.last()]
        if "start" in (y.dtype.names or ()):
            y["start"] = outcome.y["start"][first]
        return patient_table(table.iloc[first], by.iloc[first], y=y)

    @cached_property
    def ratios(self) -> pd.DataFrame:
        """See `netpen.analysis.ratios`. Missing covariates are filled in, as in the model."""
        return self.associations.ratios()

    @cached_property
    def subgroups(self) -> pd.DataFrame | None:
        """See `netpen.analysis.subgroup_effects`."""
        tables = [self.associations.subgroups(each) for _, each in self.patients.subgroups.items()]
        return pd.concat(tables, ignore_index=True) if tables else None

    @property
    def interactions(self) -> dict[str, float]:
        """The p-value for each column of subgroups, adjusted for any covariates."""
        if self.subgroups is None:
            return {}
        return dict(zip(self.subgroups["variable"], self.subgroups["interaction_p"], strict=True))

    @property
    def interacting(self) -> list[str]:
        """The columns whose interaction is clear, allowing for their number (Bonferroni)."""
        return [name for name, p in self.interactions.items() if p * len(self.interactions) <= 0.05]

    @property
    def subgroup_findings(self) -> list[str]:
        """At most one sentence on the clear interactions, and one on the others."""
        tests = len(self.interactions)
        among = f", allowing for {tests} tests" * (tests > 1)
        named = {
            name: f"{name} ({'too few patients' if np.isnan(p) else 'interaction ' + p_text(p)})"
            for name, p in self.interactions.items()
        }
        clear = [named.pop(name) for name in self.interacting]
        findings = [f"The gene score's effect differs by {listed(clear)}{among}."] if clear else []
        if named:
            subject = "it" if clear else "the gene score's effect"
            others = " or ".join(named.values())
            findings.append(f"There is no clear evidence that {subject} differs by {others}.")
        return findings

    @cached_property
    def group_tests(self) -> pd.DataFrame | None:
        """The log-rank test of the two groups; with competing events, where it applies, Gray's."""
        outcome, rows = self.associations.outcome, np.flatnonzero(self.groups.notna())
        if not outcome.has_times or self.groups.nunique() < 2:
            return None
        y, weight, labels = outcome.y[rows], outcome.weight[rows], self.groups.to_numpy()[rows]
        subjects = self.patients.subjects[rows]
        is_plain = len(set(subjects)) == len(rows) and not np.ptp(weight)
        with warnings.catch_warnings(action="ignore"):
            tests = {"log-rank": metrics.log_rank_test(y, labels, weight, groups=subjects)}
            if competing_events(y).any() and is_plain and not (entry_times(y) > 0).any():
                tests["Gray's"] = metrics.gray_test(y, labels)
        table = pd.DataFrame(tests.values(), pd.Index(tests, name="test")).dropna()
        table["statistic"] /= self.associations.allowance**2
        return table.assign(p_value=chdtrc(table["degrees_of_freedom"], table["statistic"]))

    def to_dict(self) -> dict[str, Any]:
        tables = {
            "ratios": self.ratios,
            "group_tests": None if self.group_tests is None else self.group_tests.reset_index(),
            "discrimination": self.accuracy.discrimination if self.accuracy else None,
            "subgroups": self.subgroups,
        }
        return {
            name: None if table is None else list(json_records(table).values())
            for name, table in tables.items()
        }


def _decoded(coded: pd.DataFrame, codings: Sequence[Covariate]) -> pd.DataFrame:
    """Each category takes the place of its first indicator, with the reference level first."""
    table = coded
    for coding in codings:
        if not isinstance(coding, CategoricalCovariate):
            continue
        present = {level: name for level, name in coding.features.items() if name in coded}
        if present:
            names = list(present.values())
            codes = coded[names].to_numpy() @ np.arange(1, len(names) + 1)
            codes = np.nan_to_num(codes, nan=-1).astype(np.int64)
            levels = pd.Categorical.from_codes(codes, pd.Index([coding.reference, *present]))
            table = table.assign(**{names[0]: levels}).drop(columns=names[1:])
            table = table.rename(columns={names[0]: coding.column})
    return table


def _filled(column: pd.Series) -> pd.Series:
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    return column.fillna(column.mode()[0] if is_category else column.median())
