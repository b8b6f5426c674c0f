"""A model's predictions for a prepared cohort, as a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from netpen.cohorts.new_cohort import NewCohort, preparation_of
from netpen.errors import InputError, list_some
from netpen.preprocessing import BinaryOutcome
from netpen.preprocessing.outcomes import convert_times
from netpen.preprocessing.preparation import TimeUnit


def predict_cohort(
    model: Any, cohort: NewCohort, *, times: Sequence[float] = (), time_unit: TimeUnit | None = None
) -> pd.DataFrame:
    """One row a sample: score, gene_score, and the risk group or probabilities.

    A Cox model gives the probability of being free of the event at each of `times`, by default at
    its horizon. A rescaled cohort, or one scored by its genes alone, gets ranks instead of any
    probability; rank 1 is the highest score.
    """
    is_relative = cohort.rescaled or cohort.gene_score_only
    if len(times) and model.family != "cox":
        raise InputError(f"--times is for survival models, and this one is {model.family}.")
    if len(times) and is_relative:
        cause = (
            "--rescale removes the cohort's level of risk"
            if cohort.rescaled
            else "--gene-score-only leaves out part of the risk"
        )
        raise InputError(f"{cause}, so there are no absolute probabilities. Leave out --times.")

    table = pd.DataFrame({"sample": cohort.X.index})
    if not cohort.gene_score_only:
        table["score"] = model.linear_predictor(cohort.X, offset=cohort.offset)
    table["gene_score"] = model.gene_score(cohort.X)
    if is_relative:
        table["rank"] = table.iloc[:, 1].rank(ascending=False, method="min").astype(int)
    if cohort.gene_score_only:
        return table

    outcome = preparation_of(model).outcome
    if model.family == "cox":
        table["risk_group"] = model.predict_risk_group(cohort.X, offset=cohort.offset)
        horizon = getattr(outcome, "horizon", None)
        if horizon and not len(times) and not is_relative:
            times, time_unit = [horizon], None
        if len(times):
            curves = _survival(model, cohort, np.array(times, dtype=float), time_unit)
            table[[f"survival_{time:g}" for time in times]] = curves
    elif model.family == "logistic" and not is_relative:
        classes = model.classes_
        if isinstance(outcome, BinaryOutcome):
            classes = [outcome.negative, outcome.positive]
        table["probability"] = model.predict_proba(cohort.X, offset=cohort.offset)[:, 1]
        table["predicted_class"] = np.where(table["probability"] > 0.5, classes[1], classes[0])
    return table


def _survival(model: Any, cohort: NewCohort, times: Any, time_unit: TimeUnit | None) -> Any:
    outcome = preparation_of(model).outcome
    column = getattr(outcome, "strata", None)
    if column and (cohort.strata is None or pd.isna(cohort.strata).any()):
        lacking = (
            cohort.X.index if cohort.strata is None else cohort.X.index[pd.isna(cohort.strata)]
        )
        raise InputError(
            f"Survival probabilities need the stratum, column {column!r} of --clinical, which is "
            f"missing for {list_some(lacking)}."
        )
    converted = convert_times(times, time_unit, getattr(outcome, "time_unit", None))
    return model.predict_survival_function(
        cohort.X, converted, strata=cohort.strata, offset=cohort.offset
    )
