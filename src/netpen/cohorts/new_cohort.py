"""Preparing a new cohort for a fitted model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from netpen.cohorts import responses
from netpen.cohorts.cohort import (
    Account,
    as_paths,
    code_covariates,
    describe_covariates,
    gather_rows,
    known_ids,
    learn_covariates,
)
from netpen.cohorts.columns import Columns
from netpen.cohorts.model_genes import ModelGenes, TransferOptions
from netpen.cohorts.new_columns import (
    GENES_ALONE,
    convert_outcome,
    new_outcome,
    with_model_columns,
    with_trained_strata,
)
from netpen.cohorts.pooling import cohort_strata, in_cohort
from netpen.errors import InputError, list_some
from netpen.io.clinical import load_clinical
from netpen.io.expression import ExpressionOptions
from netpen.io.source import FilePath, naming
from netpen.models.base import Fitted, fitted_model
from netpen.models.fitted import FittedModel
from netpen.models.plausibility import refuse_if_most, sample_faults
from netpen.preprocessing import Preparation, SurvivalOutcome
from netpen.preprocessing.cells import column_levels
from netpen.preprocessing.preparation import Covariate
from netpen.typing import Array, Floats, Mask


@dataclass(frozen=True, repr=False)
class NewCohort:
    """A cohort in a model's own terms.

    Attributes
    ----------
    X : the training genes that were measured, those that were filled in, and the covariates.
        Nothing is missing. Of a large sparse file only the selected genes are kept.
    y : the outcome, if its columns were named, with times in the model's unit; else None.
    strata : each row's stratum, if the model has strata and the cohort has their column.
    rescaled, gene_score_only : whether only ranks, or only the genes' score, can be trusted.
    added_covariates : the columns of X that hold covariates which the model does not have.
    codings : how those were made from clinical columns.
    subgroups : the columns in whose levels the score's effect is to be compared; or None.
    horizon : the time at which follow-up was censored, in the model's unit; or None.
    same_unit : whether both cohorts state their unit of time, so that the two surely agree.
    faults : why each sample can get no prediction; empty for most.
    in_training : which samples the model was fitted to.
    batches : each row's batch, if their column was named.
    """

    X: pd.DataFrame
    y: Array | None
    strata: Array | None
    sample_weight: Floats | None
    offset: Floats | None
    groups: Array | None
    rescaled: bool
    gene_score_only: bool
    added_covariates: list[str]
    codings: list[Covariate]
    subgroups: pd.DataFrame | None
    horizon: float | None
    same_unit: bool
    faults: Array
    in_training: Mask
    account: Account
    batches: Array | None = None

    @property
    def validation_options(self) -> dict[str, Any]:
        """Arguments for ``netpen.validate(model, cohort.X, cohort.y, ...)``."""
        names = ("horizon", "same_unit", "offset", "groups", "codings", "subgroups")
        weight = 1.0 if self.sample_weight is None else self.sample_weight
        return {name: getattr(self, name) for name in names} | {
            "sample_weight": weight * (self.faults == ""),
            "covariates": self.added_covariates,
            "absolute": not self.rescaled,
            "genes_only": self.gene_score_only,
            "in_sample": self.in_training,
        }


def prepare_cohort(
    model: Fitted,
    expression: FilePath,
    clinical: FilePath | Sequence[FilePath] = (),
    *,
    columns: Columns | None = None,
    transfer: TransferOptions | None = None,
    expression_options: ExpressionOptions | None = None,
    shared: bool = False,
) -> NewCohort:
    """Take a new cohort's files through the steps that a model's training files took.

    Parameters
    ----------
    model : estimator or FittedModel
        It names its own covariates, strata and offset.
    expression, clinical : path
        As for `read_cohort`. The clinical tables are needed only for those columns, or an outcome.
    columns : Columns, optional
        To read an outcome or further covariates too, or to say what to do with missing ones.
    transfer : TransferOptions, optional
        What to do where the cohort differs from the training one.
    expression_options : ExpressionOptions, optional
        Another transform or id map, for another platform.
    shared : bool, default False
        Whether some of the clinical tables may be those of other cohorts.

    Returns
    -------
    NewCohort

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> model = netpen.NetworkCox().fit(data.X, data.y)
    >>> netpen.report.write_simulation(data.draw(30), ".")
    >>> netpen.cohorts.prepare_cohort(model, "expression.tsv").X.shape
    (30, 55)
    """
    transfer, options = transfer or TransferOptions(), expression_options or ExpressionOptions()
    model = fitted_model(model)
    preparation = _preparation_of(model)
    genes = ModelGenes(model, preparation, options, transfer)
    columns = columns or Columns()
    wanted = [*columns.names, *(one.column for one in preparation.covariates)]
    tables = [load_clinical(path, wanted) for path in as_paths(clinical)]
    measurements = genes.load(expression, known_ids(tables, columns))

    covariates = [] if transfer.gene_score_only else preparation.covariates
    available = [name for table in tables for name in table.table.names]
    available += [] if measurements.clinical is None else list(measurements.clinical)
    columns = with_model_columns(columns, preparation, available, transfer, clinical)
    if model.has_offset and not (columns.offset or transfer.gene_score_only):
        raise InputError(
            f"The model was trained with an offset: name its column as `offset`.{GENES_ALONE}"
        )
    rows, columns, account = gather_rows(expression, measurements, tables, columns, shared=shared)
    if columns.strata and model.baseline is not None:
        trained = [
            x.partition(":")[2] if preparation.pooling else x for x in model.baseline.hazards
        ]
        rows = with_trained_strata(rows, columns.strata, trained)
    with naming(*(as_paths(clinical) or [expression])):
        outcome = None
        if columns.has_outcome:
            rows = responses.drop_incomplete(rows, columns)
            outcome = new_outcome(rows, columns, preparation.outcome)
            rows = responses.cut_at_horizon(rows, outcome)
        elif columns.batch:
            rows = responses.drop_incomplete(rows, Columns(batch=columns.batch))
        rows = responses.settle_missing_covariates(rows, columns, outcome, GENES_ALONE)
        response = responses.make_response(rows, columns, outcome)
        if response.offset is not None and np.isnan(response.offset).any():
            lacking = list_some(rows.clinical.index[np.isnan(response.offset)])
            raise InputError(f"The offset is missing for {lacking}.{GENES_ALONE}")
        # The model's covariates come first, spelt as this cohort spells them.
        spelt = dict(zip(columns.covariates, (one.column for one in covariates), strict=False))
        coded = code_covariates(covariates, rows.clinical.rename(columns=spelt))
        further = replace(columns, covariates=columns.covariates[len(covariates) :])
        added = learn_covariates(rows.clinical, further, {*genes.names, *coded})
        coded_added = code_covariates(added, rows.clinical)
        subgroups = responses.read_subgroups(rows.clinical, columns)
        horizon, same_unit = None, False
        if outcome is not None and response.y is not None:
            account["outcome"] = responses.describe_outcome(rows.clinical, response.y, outcome)
        if isinstance(outcome, SurvivalOutcome) and response.y is not None:
            horizon, same_unit = convert_outcome(response.y, outcome, preparation.outcome, columns)

    batches = column_levels(rows.clinical[columns.batch]).to_numpy() if columns.batch else None
    with naming(expression):
        X, faults, in_training, gene_notes = genes.prepare(measurements, rows, batches)
        refuse_if_most(faults, X.index)
    with naming(*(as_paths(clinical) or [expression])):
        faults = np.where(
            faults == "", sample_faults(model, model.locate(coded), genes=False), faults
        )
        refuse_if_most(faults, X.index, GENES_ALONE)
    strays = {"unlike_the_training_data_dropped": list(X.index[faults != ""].unique())}
    samples = rows.notes | strays | {"used": X.index[faults == ""].nunique()}
    account |= {"samples": samples, "genes": gene_notes}
    fills = {name: genes.typical[name] for name in coded} | coded_added.median().to_dict()
    coded = pd.concat([coded, coded_added], axis=1)
    account["covariates"] = describe_covariates([*covariates, *added], coded)
    coded = coded.fillna(fills)
    strata = column_levels(rows.clinical[columns.strata]).to_numpy() if columns.strata else None
    y = response.y
    if preparation.pooling is not None:
        features = [one.feature for one in preparation.pooling.cohorts if one.feature]
        means = pd.Series(model.features.mean, model.features.labels)[features]
        coded = coded.assign(**(genes.like.indicators if genes.like else means))
    if genes.like is not None and model.baseline is not None:
        strata = cohort_strata(genes.like.cohort.name, strata, len(X))
        y = None if y is None else in_cohort(y, genes.like.cohort.name)
    return NewCohort(
        pd.concat([X, coded.set_axis(X.index)], axis=1),
        y,
        strata,
        response.sample_weight,
        response.offset,
        response.groups,
        genes.is_rescaled,
        transfer.gene_score_only,
        list(coded_added),
        added,
        subgroups,
        horizon,
        same_unit,
        faults,
        in_training,
        account,
        batches,
    )


def _preparation_of(model: FittedModel) -> Preparation:
    """The model's recorded steps. Without any, all its columns come from the expression file."""
    if model.features.names is None:
        raise InputError(
            "The model was fitted on a plain array, so it has no gene names to match a file by. "
            "Fit it on a data frame."
        )
    return model.preparation or Preparation()
