"""Preparing several new cohorts, or the batches of one file, for a fitted model."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from netpen.cohorts.model_genes import TransferOptions
from netpen.cohorts.new_cohort import NewCohort, prepare_cohort
from netpen.cohorts.pooled_genes import describe_repeats
from netpen.cohorts.shared_patients import find_shared_patients
from netpen.cohorts.study_files import CohortFiles
from netpen.errors import InputError
from netpen.io.source import naming
from netpen.models.base import Fitted, fitted_model
from netpen.typing import Mask, Notes

_REPEAT = "a patient of an earlier cohort"


def prepare_cohorts(
    model: Fitted,
    cohorts: Mapping[str, CohortFiles],
    transfer: TransferOptions | Mapping[str, TransferOptions] | None = None,
) -> dict[str, NewCohort]:
    """Prepare each cohort as `prepare_cohort` does. A patient who is in two counts in the first.

    Parameters
    ----------
    model : estimator or FittedModel
    cohorts : dict of CohortFiles
        By name. One whose columns name a `batch` gives one cohort a batch.
    transfer : TransferOptions, or a dict of them by name, optional

    Returns
    -------
    dict of NewCohort

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> model = netpen.NetworkCox().fit(data.X, data.y)
    >>> netpen.report.write_simulation(data.draw(30), ".")
    >>> files = {"A": netpen.cohorts.CohortFiles("expression.tsv")}
    >>> netpen.cohorts.prepare_cohorts(model, files)["A"].X.shape
    (30, 55)
    """
    prepared, is_several = {}, len(cohorts) > 1
    for name, files in cohorts.items():
        with naming(*[f"Cohort {name}"] * is_several):
            cohort = prepare_cohort(
                model,
                files.expression,
                files.clinical,
                columns=files.columns,
                transfer=transfer[name] if isinstance(transfer, Mapping) else transfer,
                expression_options=files.expression_options,
                shared=is_several,
            )
        if cohort.batches is None:
            prepared[name] = cohort
        for batch in () if cohort.batches is None else np.unique(cohort.batches):
            prepared[f"{name} {batch}" if is_several else batch] = _part(
                cohort, cohort.batches == batch
            )
    if len(prepared) < 2:
        return prepared
    features = fitted_model(model).features
    genes = features.labels[features.penalized]
    repeats = find_shared_patients(
        {name: _measured(one.X.filter(genes)) for name, one in prepared.items()}
    )
    for name, found in repeats.groupby("cohort"):
        cohort = prepared[name]
        faults = np.where(cohort.X.index.isin(found["sample"]), _REPEAT, cohort.faults)
        if (faults != "").all():
            raise InputError(f"Cohort {name} has no patient of its own. {describe_repeats(found)}")
        notes = cohort.account["samples"] | {
            "patients_of_an_earlier_cohort_dropped": list(found["sample"])
        }
        prepared[name] = _recounted(replace(cohort, faults=faults), notes)
    return prepared


def _measured(X: pd.DataFrame) -> pd.DataFrame:
    """Genes that were filled in are the same for all."""
    return X.loc[:, X.min() < X.max()]


def _part(cohort: NewCohort, rows: Mask) -> NewCohort:
    per_row = {
        name: value[rows]
        for name, value in vars(cohort).items()
        if getattr(value, "shape", ())[:1] == rows.shape
    }
    part = replace(cohort, **per_row)
    return _recounted(part, {"with_expression": part.X.index.nunique()})


def _recounted(cohort: NewCohort, samples: Notes) -> NewCohort:
    is_used = cohort.faults == ""
    account = cohort.account | {"samples": samples | {"used": cohort.X.index[is_used].nunique()}}
    if cohort.y is not None:
        y, outcome = np.asarray(cohort.y)[is_used], account["outcome"]
        fields = {"events": "event", "competing_events": "competing", "cases": None}
        account["outcome"] = outcome | {
            key: int((y if field is None else y[field]).sum())
            for key, field in fields.items()
            if outcome.get(key)
        }
    return replace(cohort, account=account)
