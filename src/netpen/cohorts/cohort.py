"""A study that is ready to fit, and the steps that training and new cohorts share."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from netpen.cohorts.columns import Columns
from netpen.cohorts.follow_up import refuse_times_missing_by_status, with_one_time
from netpen.cohorts.join import join_clinical
from netpen.cohorts.patients import Rows
from netpen.io.clinical import ClinicalTable, as_table
from netpen.io.measurements import Measurements
from netpen.io.source import FilePath, naming
from netpen.network import Network
from netpen.preprocessing import CategoricalCovariate, Preparation
from netpen.preprocessing.covariates import encode_covariate, learn_covariate
from netpen.preprocessing.preparation import Covariate
from netpen.typing import Array, Floats, Notes

# Notes under headings, in the order in which things were done. It is plain JSON.
type Account = dict[str, Notes]


@dataclass(frozen=True, repr=False)
class Cohort:
    """A study, ready for `fit_cohort`.

    Attributes
    ----------
    X : rows x (genes, then covariates), indexed by sample id, with NaN where a value is missing.
        That of several cohorts is as `Pool` describes it.
    y : a survival outcome, numbers, or 0 and 1.
    network : the network among the genes, with one node a gene; or None.
    gene_sets : each set's members among the genes; or None.
    groups : each row's subject, where a subject may have several rows; or None.
    preparation : the steps that made X and y, to be saved with a model.
    account : all that was read, matched, merged and dropped.
    files : the files that were read.
    subgroups : the columns in whose levels the score's effect is to be compared; or None.
    """

    X: pd.DataFrame
    y: Array
    network: Network | None
    gene_sets: dict[str, list[str]] | None
    sample_weight: Floats | None
    offset: Floats | None
    groups: Array | None
    preparation: Preparation
    account: Account
    files: list[str]
    subgroups: pd.DataFrame | None = None

    def __repr__(self) -> str:
        return f"Cohort({self.family}, {', '.join(f'{n:,} {k}' for k, n in self.counts.items())})"

    @property
    def family(self) -> str:
        return str(self.account["outcome"]["family"])

    @property
    def covariates(self) -> list[str]:
        """The columns of X that are not genes."""
        return self.preparation.covariate_features

    @property
    def model_options(self) -> dict[str, Any]:
        """Arguments for an estimator: the network, the covariates, and imputation if needed."""
        has_gaps = any(
            self.account.get(x, {}).get("missing_values_imputed") for x in ("genes", "covariates")
        )
        return {
            "network": self.network,
            "unpenalized": self.covariates or None,
            "impute": "median" if has_gaps else None,
        }

    @property
    def fit_options(self) -> dict[str, Any]:
        """Arguments for a CV estimator's `fit`."""
        given = {"sample_weight": self.sample_weight, "offset": self.offset, "groups": self.groups}
        return {name: value for name, value in given.items() if value is not None}

    @property
    def counts(self) -> dict[str, int]:
        counts = {"samples": self.X.index.nunique(), "rows": len(self.X)}
        if self.y.dtype.names:
            counts["events"] = int(self.y["event"].sum())
        return counts | {
            "genes": self.X.shape[1] - len(self.covariates),
            "genes_in_network": int((self.network.degrees > 0).sum()) if self.network else 0,
            "edges": self.network.n_edges if self.network else 0,
        }


def as_paths(paths: FilePath | Sequence[FilePath]) -> list[FilePath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def known_ids(tables: Sequence[ClinicalTable], columns: Columns) -> set[str]:
    """Whatever in the clinical tables could be a sample's id."""
    return {
        label
        for clinical in tables
        for position in clinical.id_columns(columns.names)
        for label in clinical.table.text(position)
    }


def gather_rows(
    expression: FilePath,
    measurements: Measurements,
    tables: list[ClinicalTable],
    columns: Columns,
    *,
    shared: bool = False,
) -> tuple[Rows, Columns, Account]:
    """Join the clinical tables to the samples, and choose those that stand for their patients.

    With `shared`, a table that matches no sample is taken to be another cohort's.
    """
    samples = measurements.samples
    if measurements.clinical is not None:
        tables = [*tables, ClinicalTable(expression, as_table(measurements.clinical), True)]
    columns = columns.resolved(tables)
    joined, table_notes = join_clinical(
        samples,
        tables,
        columns.names,
        id_column=columns.id_column,
        several_rows=bool(columns.start),
        shared=shared,
    )
    if not columns.has_outcome:
        # Every sample is to be scored, so one with no clinical row has missing covariates.
        joined = joined.reindex(range(len(samples)), fill_value="")
    with naming(*(table.path for table in tables)):
        rows = Rows.of(samples, with_one_time(joined, columns))
    if columns.has_outcome and not sparse.issparse(measurements.values):
        empty = np.isnan(measurements.values).all(axis=1)[rows.positions]
        rows = rows.without(empty, "without_any_expression_value_dropped")
    if not columns.all_samples:
        with naming(expression):
            rows = rows.without_normal_tissue()
        if columns.has_outcome and not columns.subject:
            rows = rows.one_sample_a_patient()
    if columns.time:
        with naming(*(table.path for table in tables)):
            refuse_times_missing_by_status(rows.clinical, columns, tables)
    account = {"expression": measurements.notes}
    for number, (path, notes) in enumerate(table_notes.items(), start=1):
        account["clinical" + f" {number}" * (len(table_notes) > 1)] = {"file": path, **notes}
    return rows, columns, account


def code_covariates(covariates: Sequence[Covariate], clinical: pd.DataFrame) -> pd.DataFrame:
    coded = [encode_covariate(one, clinical[one.column]) for one in covariates]
    return pd.DataFrame(
        {name: values for part in coded for name, values in part.items()}, index=clinical.index
    )


def with_covariates(genes: pd.DataFrame, covariates: pd.DataFrame) -> pd.DataFrame:
    if covariates.shape[1] == 0:
        return genes
    if isinstance(genes.dtypes.iloc[0], pd.SparseDtype):
        covariates = covariates.astype(pd.SparseDtype(np.float64, 0.0))
    return pd.concat([genes, covariates.set_axis(genes.index)], axis=1)


def learn_covariates(clinical: pd.DataFrame, columns: Columns, genes: set[str]) -> list[Covariate]:
    references = columns.references
    return [
        learn_covariate(
            clinical[name],
            categorical=name in references,
            reference=references.get(name),
            taken=genes,
        )
        for name in columns.covariates
    ]


def describe_covariates(covariates: Sequence[Covariate], coded: pd.DataFrame) -> Notes:
    def describe(one: Covariate) -> str:
        if isinstance(one, CategoricalCovariate):
            return f"{one.column} ({', '.join(one.features) or 'nothing'} against {one.reference})"
        return f"{one.column} (a number)"

    first_features = [one.feature_names[0] for one in covariates if one.feature_names]
    return {
        "coded_as": "; ".join(map(describe, covariates)),
        "missing_values_imputed": int(coded[first_features].isna().to_numpy().sum()),
    }
