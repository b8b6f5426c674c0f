"""A model's predictions for a prepared cohort, as a table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from netpen.cohorts.new_cohort import NewCohort
from netpen.errors import InputError, list_some
from netpen.models.base import NetworkEstimator, fitted_model
from netpen.models.predictions import CoxPredictions
from netpen.preprocessing import BinaryOutcome
from netpen.preprocessing.outcomes import convert_times
from netpen.preprocessing.preparation import TimeUnit
from netpen.typing import Floats


def predict_cohort(
    model: NetworkEstimator,
    cohort: NewCohort,
    *,
    times: Sequence[float] = (),
    time_unit: TimeUnit | None = None,
) -> pd.DataFrame:
    """Score a prepared cohort.

    Parameters
    ----------
    model : estimator
        Fitted.
    cohort : NewCohort
        From `prepare_cohort`.
    times : list of float, optional
        For a Cox model: when to give the probability of being free of the event, or with competing
        events its cumulative incidence. By default the model's horizon, if it has one.
    time_unit : {"days", "weeks", "months", "years"}, optional
        That of `times`, if it is not the model's.

    Returns
    -------
    DataFrame
        One row a sample: `score`, `gene_score`, and the risk group or probabilities. A rescaled
        cohort, or one scored by its genes alone, gets a `rank` (1 is the highest score) in place
        of any probability. A sample that is unlike the training data gets only a `reason`.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> model = netpen.NetworkCox().fit(data.X, data.y)
    >>> netpen.report.write_simulation(data.draw(30), ".")
    >>> new = netpen.cohorts.prepare_cohort(model, "expression.tsv")
    >>> list(netpen.cohorts.predict_cohort(model, new, times=[2]))
    ['sample', 'score', 'gene_score', 'risk_group', 'survival_2']
    """
    fitted, is_relative = fitted_model(model), cohort.rescaled or cohort.gene_score_only
    if len(times) and not fitted.family.has_times:
        raise InputError(f"`times` is for survival models, and this one is {model.family}.")
    if len(times) and cohort.rescaled and fitted.preparation and fitted.preparation.pooling:
        names = list_some((one.name for one in fitted.preparation.pooling.cohorts), 20)
        raise InputError(
            "Each of the model's cohorts has its own level of risk, and that of a new one is not "
            f"known. If these samples share the platform and population of one ({names}), name it "
            "with `like`. Otherwise leave out `times`."
        )
    if len(times) and is_relative:
        cause = (
            "`rescale=True` removes the cohort's level of risk"
            if cohort.rescaled
            else "`gene_score_only=True` leaves out part of the risk"
        )
        raise InputError(f"{cause}, so there are no absolute probabilities. Leave out `times`.")

    table, is_sound = pd.DataFrame({"sample": cohort.X.index}), cohort.faults == ""
    if not cohort.gene_score_only:
        table["score"] = np.where(
            is_sound, fitted.linear_predictor(cohort.X, cohort.offset), np.nan
        )
    table["gene_score"] = np.where(is_sound, fitted.gene_score(cohort.X), np.nan)
    if is_relative:
        ranks = table.iloc[:, 1].rank(ascending=False, method="min")
        table["rank"] = ranks.astype(int if is_sound.all() else "Int64")
    if fitted.baseline is not None and not cohort.gene_score_only:
        assert isinstance(model, CoxPredictions)
        table["risk_group"] = fitted.baseline.risk_groups(table["score"].to_numpy())
        if fitted.horizon and not len(times) and not is_relative:
            times, time_unit = [fitted.horizon], None
        if len(times):
            curves = _survival(model, cohort, np.array(times, dtype=float), time_unit)
            name = "incidence" if fitted.baseline.competing else "survival"
            table[[f"{name}_{time:g}" for time in times]] = curves
    elif fitted.classes is not None and not is_relative:
        outcome, (negative, positive) = (
            fitted.preparation and fitted.preparation.outcome,
            fitted.classes,
        )
        if isinstance(outcome, BinaryOutcome):
            negative, positive = outcome.negative, outcome.positive
        table["probability"] = fitted.family.mean(table["score"].to_numpy())
        table["predicted_class"] = np.where(table["probability"] > 0.5, positive, negative)
    if is_sound.all():
        return table
    numbers = table.iloc[:, 1:].where(pd.Series(is_sound), axis=0)
    return table[["sample"]].join(numbers).assign(reason=cohort.faults)


def _survival(
    model: CoxPredictions, cohort: NewCohort, times: Floats, time_unit: TimeUnit | None
) -> Floats:
    outcome = model.model_.survival_outcome
    column = outcome.strata if outcome else None
    if column and (cohort.strata is None or pd.isna(cohort.strata).any()):
        lacking = (
            cohort.X.index if cohort.strata is None else cohort.X.index[pd.isna(cohort.strata)]
        )
        raise InputError(
            f"Survival probabilities need the stratum, column {column!r} of `clinical`, which is "
            f"missing for {list_some(lacking)}."
        )
    converted = convert_times(times, time_unit, outcome.time_unit if outcome else None)
    baseline = model.model_.baseline
    competes = baseline is not None and baseline.competing is not None
    predict = model.predict_cumulative_incidence if competes else model.predict_survival_function
    return predict(cohort.X, converted, cohort.strata, cohort.offset, check=False)
