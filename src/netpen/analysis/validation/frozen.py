"""A frozen model on a new cohort."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from netpen.analysis.absolute_risk import (
    check_horizon,
    has_periods,
    usual_horizon,
)
from netpen.analysis.calibration import calibrate
from netpen.analysis.clinical.evidence import ClinicalEvidence, Patients
from netpen.analysis.regression import Effect, Regression
from netpen.analysis.study import Learner, split_pipeline
from netpen.analysis.validation.absolute import absolute_predictions
from netpen.analysis.validation.eligibility import eligible_samples
from netpen.analysis.validation.random_signatures import random_signatures
from netpen.analysis.validation.refits import refitted_estimates
from netpen.analysis.validation.result import Validation
from netpen.analysis.validation.scored_cohort import ScoredCohort
from netpen.checks import check_count
from netpen.fitting.inputs import PerSample
from netpen.metrics import Estimate
from netpen.models.base import fitted_model
from netpen.parallel import one_blas_thread
from netpen.preprocessing.preparation import Covariate
from netpen.typing import Array, ColumnChoice, Floats, Matrix, Seed

MAX_RANDOM_SIGNATURES = 1_000_000


def validate(
    model: Learner,
    X: Matrix,
    y: ArrayLike,
    *,
    covariates: ColumnChoice | None = None,
    codings: Sequence[Covariate] = (),
    subgroups: pd.DataFrame | pd.Series | None = None,
    horizon: float | None = None,
    same_unit: bool = False,
    absolute: bool = True,
    genes_only: bool = False,
    in_sample: ArrayLike | None = None,
    n_random: int = 1000,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Validation:
    """Score a fitted model, unchanged, on samples that it has never seen.

    Samples that it was trained on, and stray ones that can get no prediction, are left out and
    counted. If hardly any other is left, the result says that it is no validation.

    Parameters
    ----------
    model : estimator or Pipeline
        Fitted.
    X, y
        X holds the model's features and, for the random signatures, all other measured genes.
    covariates : list of str, optional
        More columns of X to adjust the gene score for, besides the model's unpenalized ones.
    codings : list, optional
        How `prepare_cohort` coded those, so that tables can name a category's levels.
    subgroups : Series or DataFrame, optional
        Each sample's level, such as its treatment, to compare the gene score's effect between.
    horizon : float, optional
        The time at which Cox risks are compared with outcomes. By default the one at which
        training was censored, or else a round time near the cohort's median follow-up.
    same_unit : bool, default False
        Vouch that times are in the training unit. Without this or a horizon, follow-up of a very
        different length is taken for another unit, and calibration is left out.
    absolute : bool, default True
        False if X was rescaled to the training cohort, which keeps the order of the samples but
        not their absolute risks. Calibration is then left out.
    genes_only : bool, default False
        Score the genes alone, for a cohort that lacks the model's covariates.
    in_sample : bool or array-like of bool, optional
        The samples that the model was trained on, besides those that their genes give away.
    n_random : int, default 1000
        The number of random signatures.
    sample_weight, offset, groups : array-like, optional
        One entry a row, as for `fit`. A subject's rows stay together, as identical rows do.
    random_state : int, default 0
    n_jobs : int, optional
        Threads; all cores by default. It does not change the result.
    progress : bool, default False
        Show a bar on standard error.

    Returns
    -------
    Validation

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=10)
    >>> model = netpen.NetworkCox(network=data.network).fit(data.X, data.y)
    >>> new = data.draw(200)
    >>> netpen.validate(model, new.X, new.y, n_random=100).beats_chance
    True
    """
    steps, estimator = split_pipeline(model)
    fitted, X = fitted_model(estimator), X if steps is None else steps.transform(X)
    check_count(n_random, "n_random", 0, MAX_RANDOM_SIGNATURES)
    check_horizon(horizon, fitted.family)
    with one_blas_thread():
        given, is_training, notes = eligible_samples(
            fitted, X, PerSample(sample_weight, offset, groups), in_sample, absolute, genes_only
        )
        ties = getattr(estimator, "ties", "efron")
        cohort = ScoredCohort(
            fitted, X, y, given, ties=ties, covariates=covariates, genes_only=genes_only
        )
        family, subjects = cohort.family, cohort.study.subjects
        notes += cohort.cautions()
        is_absolute = absolute and not cohort.lacks_covariates and cohort.scale_difference is None
        if not absolute:
            notes.append(
                "The genes were rescaled to the training cohort. Samples can then be ranked, but "
                "any true difference between the two cohorts is lost, so absolute predictions are "
                "not assessed and risk groups are only relative."
            )
        predicted, time = (
            absolute_predictions(cohort, horizon, same_unit, notes) if is_absolute else (None, None)
        )
        groups_of_risk = cohort.risk_groups()
        effects, drift = _effects(cohort, groups_of_risk)
        estimates, calibration = _estimates(cohort, is_absolute), None
        if predicted is not None:
            calibration = calibrate(family, predicted, time, effects["calibration_slope"])
        elif family.has_times and not has_periods(family.y, subjects):
            time = horizon or usual_horizon(fitted.horizon if same_unit else None, family.y["time"])
        unit = fitted.time_unit if same_unit or calibration is not None else None
        known = [*(fitted.preparation.covariates if fitted.preparation else ()), *codings]
        patients = Patients.of(cohort.study, cohort.adjusted, known, subgroups)
        clinical = _clinical(cohort, patients, predicted, time or None, unit)
        if cohort.has_added_covariates:
            estimates |= refitted_estimates(cohort, random_state)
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
        "sample": cohort.study.sample_labels(),
        "score": cohort.score,
        "gene_score": cohort.gene_score,
        **({} if groups_of_risk is None else {"risk_group": groups_of_risk}),
    }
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
        time_unit=unit,
        clinical=clinical,
        is_rescaled=not absolute,
        lacks_covariates=cohort.lacks_covariates,
        seed=random_state if isinstance(random_state, int) else None,
    )


def _estimates(cohort: ScoredCohort, is_absolute: bool) -> dict[str, Estimate]:
    family, subjects = cohort.family, cohort.study.subjects
    scores = {"model": cohort.score}
    if np.ptp(cohort.covariate_score) > 0:
        scores |= {"genes": cohort.gene_score, "covariates": cohort.covariate_score}
    # Only the whole model on its own scale answers for the level of its predictions.
    return {
        name: family.performance(
            score if name == "model" and is_absolute else family.levelled(score), subjects
        )
        for name, score in scores.items()
    }


def _effects(cohort: ScoredCohort, risk_groups: Array | None) -> tuple[dict[str, Effect], float]:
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
    drift = fits["gene_score"].proportional_hazards() if family.has_times else np.nan
    return {name: fit.effect(subjects) for name, fit in fits.items()}, drift


def _clinical(
    cohort: ScoredCohort,
    patients: Patients,
    predicted: Floats | None,
    horizon: float | None,
    time_unit: str | None,
) -> ClinicalEvidence:
    scores = {"model": cohort.score if predicted is None else predicted}
    if np.ptp(cohort.covariate_score) > 0:
        scores["covariates"] = cohort.covariate_score
    groups = pd.Series(cohort.risk_groups(), name="risk")
    if groups.empty:
        groups = pd.Series(np.where(cohort.gene_score > 0, "high", "low"), name="gene score")
    return ClinicalEvidence.of(
        cohort.family,
        patients,
        gene_score=cohort.gene_score,
        groups=groups.where(np.full(len(groups), len(cohort.measured_genes) > 0)),
        scores=scores,
        predicted={} if predicted is None else {"model": predicted},
        horizon=horizon,
        time_unit=time_unit,
    )
