"""A frozen model on a new cohort."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.utils.validation import check_is_fitted

from netpen.analysis.absolute_risk import (
    check_horizon,
    has_periods,
    risk_by,
    trained_outcome,
    usual_horizon,
)
from netpen.analysis.calibration import Calibration, calibrate
from netpen.analysis.performance import concordance, r_squared
from netpen.analysis.regression import Effect, Regression
from netpen.analysis.study import check_count, require_estimator, sample_labels
from netpen.analysis.validation.random_signatures import random_signatures
from netpen.analysis.validation.result import Validation
from netpen.analysis.validation.scored_cohort import ScoredCohort
from netpen.errors import InputError, list_some
from netpen.metrics import Estimate
from netpen.parallel import one_blas_thread
from netpen.typing import Matrix

MAX_RANDOM_SIGNATURES = 1_000_000
# Months and weeks are the two closest units of time, and differ by a little more than this.
_SAME_UNIT = 4.0


def validate(
    model: Any,
    X: Matrix,
    y: Any,
    *,
    covariates: Any = None,
    horizon: float | None = None,
    same_unit: bool = False,
    absolute: bool = True,
    genes_only: bool = False,
    in_sample: bool = False,
    n_random: int = 1000,
    sample_weight: Any = None,
    offset: Any = None,
    groups: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Validation:
    """Score a fitted model, unchanged, on samples that it has never seen.

    X holds the model's features and, for the random signatures, all other measured genes.

    Parameters
    ----------
    covariates : more columns to adjust the gene score for, besides the model's unpenalized ones:
        names of columns of X.
    horizon : the time at which Cox risks are compared with outcomes. By default the one at
        which training was censored, or else a round time near the cohort's median follow-up.
    same_unit : vouch that times are in the training unit. Without this or a horizon, follow-up
        of a very different length is taken for another unit, and calibration is left out.
    absolute : False if X was rescaled to the training cohort, which keeps the order of the
        samples but not their absolute risks. Calibration is then left out.
    genes_only : score the genes alone, for a cohort that lacks the model's covariates.
    in_sample : these are the training samples, and the result must say so. Unless X was rescaled,
        that is also told from the columns' means.
    n_random : the number of random signatures.
    """
    require_estimator(model)
    check_is_fitted(model)
    check_count(n_random, "n_random", 0, MAX_RANDOM_SIGNATURES)
    check_horizon(horizon, model.family)
    with one_blas_thread():
        cohort = ScoredCohort(model, X, y, covariates, genes_only, sample_weight, offset, groups)
        family, subjects = cohort.family, cohort.study.subjects
        notes = cohort.cautions()
        # Rescaling gives any cohort the training means.
        is_training = in_sample or (absolute and cohort.has_training_means)
        is_absolute = absolute and not cohort.lacks_covariates and cohort.scale_difference is None
        if not absolute:
            notes.append(
                "The genes were rescaled to the training cohort. Samples can then be ranked, but "
                "any true difference between the two cohorts is lost, so absolute predictions are "
                "not assessed and risk groups are only relative."
            )
        calibration = _calibration(cohort, horizon, same_unit, notes) if is_absolute else None
        groups_of_risk = cohort.risk_groups() if family.name == "cox" else None
        effects, drift = _effects(cohort, groups_of_risk)
        estimates = _estimates(cohort, is_absolute)
    signatures, size = None, len(cohort.measured_genes)
    if n_random and 0 < size < len(cohort.gene_pool) and not math.isnan(estimates["model"].value):
        signatures = random_signatures(
            cohort.study,
            cohort.gene_score,
            cohort.gene_pool,
            size,
            count=n_random,
            random_state=random_state,
            n_jobs=n_jobs,
            progress=progress,
        )
    elif n_random and 0 < size >= len(cohort.gene_pool):
        notes.append("No other genes are at hand, so the model's are not set against random ones.")
    predictions = {
        "sample": sample_labels(X, cohort.study.inputs.kept_rows),
        "score": cohort.score,
        "gene_score": cohort.gene_score,
        **({} if groups_of_risk is None else {"risk_group": groups_of_risk}),
    }
    unit = getattr(trained_outcome(model), "time_unit", None)
    return Validation(
        family=family.name,
        estimates=estimates,
        effects=effects,
        adjusted_for=cohort.covariate_names,
        proportional_hazards_p=drift,
        calibration=calibration,
        random_signatures=signatures,
        coverage=cohort.coverage,
        notes=notes,
        predictions=pd.DataFrame(predictions),
        outcome=family,
        subjects=int(subjects.max() + 1),
        is_absolute=is_absolute,
        is_training=is_training,
        time_unit=unit if same_unit or calibration is not None else None,
    )


def _estimates(cohort: ScoredCohort, is_absolute: bool) -> dict[str, Estimate]:
    family, subjects = cohort.family, cohort.study.subjects
    scores = {"model": cohort.score}
    if np.ptp(cohort.covariate_score) > 0:
        scores |= {"genes": cohort.gene_score, "covariates": cohort.covariate_score}
    if family.name != "linear":
        return {name: concordance(family, score, subjects) for name, score in scores.items()}
    weight, estimates = family.loss.weight, {}
    for name, score in scores.items():
        # Only the whole model on its own scale answers for the level of its predictions.
        shift = 0.0 if name == "model" and is_absolute else weight @ (family.y - score)
        estimates[name] = r_squared(family, score + shift, float(weight @ family.y), subjects)
    return estimates


def _effects(cohort: ScoredCohort, risk_groups: Any) -> tuple[dict[str, Effect], float]:
    """The regressions on the scores, and the p-value of the proportional-hazards check."""
    family, subjects, weight = cohort.family, cohort.study.subjects, cohort.family.loss.weight
    centered = cohort.gene_score - weight @ cohort.gene_score
    per_sd = centered / (math.sqrt(weight @ centered**2) or 1.0)
    columns = {"gene_score": [per_sd], "calibration_slope": [cohort.score]}
    if cohort.covariate_names:
        columns["gene_score_adjusted"] = [per_sd, *cohort.covariate_columns]
    if risk_groups is not None:
        columns["high_risk"] = [risk_groups == "high"]
    fits = {
        name: Regression(family, np.array(values, dtype=np.float64).T)
        for name, values in columns.items()
    }
    drift = fits["gene_score"].proportional_hazards() if family.name == "cox" else np.nan
    return {name: fit.effect(subjects) for name, fit in fits.items()}, drift


def _calibration(
    cohort: ScoredCohort, horizon: float | None, same_unit: bool, notes: list[str]
) -> Calibration | None:
    model, family = cohort.model, cohort.family
    if family.name != "cox":
        return calibrate(family, cohort.score if family.name == "linear" else expit(cohort.score))
    y, last = family.y, float(family.y["time"].max())
    if has_periods(y, cohort.study.subjects):
        notes.append("Subjects have several periods at risk, so absolute risks are not assessed.")
        return None
    if horizon is None:
        if not (same_unit or model.follow_up_ / _SAME_UNIT < last < model.follow_up_ * _SAME_UNIT):
            notes.append(
                f"Follow-up ends at {last:g} here and at {model.follow_up_:g} in training, so the "
                "times may be in different units, and absolute risks are not assessed. State both "
                "units, or give the time at which to compare risks."
            )
            return None
        horizon = usual_horizon(model, y["time"], model.follow_up_)
    if horizon > min(last, model.follow_up_):
        raise InputError(
            f"Risks cannot be compared at time {horizon:g}: follow-up ends at {last:g} in this "
            f"cohort and at {model.follow_up_:g} in training. Are the times in the same unit?"
        )
    risk = risk_by(model, cohort.score, y, horizon)
    if np.isnan(risk).any():
        notes.append(
            "Not every sample is in one of the strata for which the model has baseline risks "
            f"({list_some(model.baseline_hazard_)}), so absolute risks are not assessed."
        )
        return None
    return calibrate(family, risk, horizon)
