"""Nested cross-validation of an estimator, beside simpler methods."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from netpen.analysis.absolute_risk import check_horizon, has_periods, usual_horizon
from netpen.analysis.clinical.evidence import Patients
from netpen.analysis.evaluation.baselines import (
    BASELINES,
    COVARIATES,
    MODEL,
    REWIRED,
)
from netpen.analysis.evaluation.cohorts_left_out import (
    across_cohorts,
    clinical_columns,
    cohort_codings,
    cohort_splits,
    has_mixed_time_units,
)
from netpen.analysis.evaluation.outer_folds import (
    FoldTask,
    fits_table,
    held_out_estimate,
    predictions_table,
    score_fold,
    size_curve,
)
from netpen.analysis.evaluation.result import Evaluation
from netpen.analysis.evaluation.sizes import (
    SizeRequest,
)
from netpen.analysis.study import Learner, Study, task_seeds
from netpen.checks import check_choice, check_count
from netpen.errors import InputError
from netpen.families.risk_sets import stratum_codes
from netpen.fitting.inputs import PerSample
from netpen.models.signature_fit import MAX_GENES
from netpen.parallel import one_blas_thread, run_tasks
from netpen.preprocessing.scales import refuse_two_scales
from netpen.tuning.folds import make_splits, named_subjects
from netpen.typing import Matrix, Seed

MAX_REPEATS = 1000
_GENES_FOR_SCALE = 1000


def evaluate(
    estimator: Learner,
    X: Matrix,
    y: ArrayLike,
    *,
    cv: Any = 5,
    n_repeats: int = 1,
    baselines: Sequence[str] = BASELINES,
    horizon: float | None = None,
    n_genes: int | None = None,
    among: Iterable[str | int] | None = None,
    subgroups: pd.DataFrame | pd.Series | None = None,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Evaluation:
    """Score every sample with a copy of the estimator that was tuned and fitted without it.

    Parameters
    ----------
    estimator : estimator or Pipeline
        One with a fixed alpha is honest only if these data did not choose it. A pipeline's steps
        are fitted inside each fold, and serve the baselines too.
    X, y
        As for `fit`. Those of a `netpen.pool` also have each cohort left out in turn.
    cv : int or splitter, default 5
        The outer folds. A number of them is balanced on events or classes.
    n_repeats : int, default 1
        How many times a number of folds is drawn afresh.
    baselines : list of str
        Of "lasso", "enet", "ridge" (all tuned) and "rewired" (the estimator on a network with
        shuffled edges, another in each fold). The unpenalized columns alone are always scored.
    horizon : float, optional
        The time by which a Cox model's risks are predicted, for calibration. By default the one
        at which a fitted model's training was censored, or a round time near the median.
    n_genes : int, optional
        Also score signatures of this and other sizes, each rebuilt inside the folds: see `sizes`.
    among : list of genes, optional
        As for `signature`.
    subgroups : Series or DataFrame, optional
        Each sample's level, such as its treatment, to compare the gene score's effect between.
    sample_weight, offset, groups : array-like, optional
        One entry a row, as for `fit`. A subject's rows stay together, as identical rows do.
    random_state : int, default 0
    n_jobs : int, optional
        Threads; all cores by default. It does not change the result.
    progress : bool, default False
        Show a bar on standard error.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> data = netpen.datasets.make_sun(model=3, n_modules=5)
    >>> estimator = netpen.NetworkCoxCV(penalty="lasso")
    >>> netpen.evaluate(estimator, data.X, data.y, baselines=[]).genes_help
    True
    """
    study = Study.of(estimator, X, y, PerSample(sample_weight, offset, groups))
    baselines = [baselines] if isinstance(baselines, str) else baselines
    for name in baselines:
        check_choice(name, "Each baseline", BASELINES)
    check_count(n_repeats, "n_repeats", 1, MAX_REPEATS)
    sizes = None
    if n_genes is not None:
        listed = None if among is None else list(among)
        sizes = SizeRequest(check_count(n_genes, "`n_genes`", 1, MAX_GENES), listed)
    with one_blas_thread():
        _refuse_batches(study)
        mixes_units = has_mixed_time_units(study, horizon)
        horizon = None if mixes_units else _settle_horizon(study, horizon)
        fitted = getattr(study.estimator, "model_", None)
        covariates = clinical_columns(study)
        codings = fitted.preparation.covariates if fitted and fitted.preparation else ()
        patients = Patients.of(
            study,
            np.flatnonzero(study.inputs.factors == 0),
            [*codings, *cohort_codings(study)],
            subgroups,
        )
        seeds = task_seeds(random_state, n_repeats + 1)
        splits = [split for seed in seeds[1:] for split in make_splits(study.whole, cv, seed)]
        has_network = study.estimator.may_use_network(study.whole.network)
    # The slowest fits go first, so that no core is left with one at the end.
    methods = [MODEL, *(name for name in BASELINES[::-1] if name in baselines), COVARIATES]
    methods = [name for name in methods if has_network or name != REWIRED]
    draws = list(zip(splits, task_seeds(seeds[0], len(splits)), strict=True))
    tasks = [FoldTask(method, *draw, horizon, sizes) for method in methods for draw in draws]
    left_out = cohort_splits(study)
    tasks = [FoldTask(MODEL, split, seeds[0], None) for split in left_out] + tasks
    label = "Nested cross-validation" if progress else None
    results = iter(run_tasks(score_fold, tasks, shared=(study,), n_jobs=n_jobs, progress=label))
    elsewhere = [next(results)[:2] for _ in left_out]
    scored = {method: [next(results) for _ in splits] for method in methods}
    scored = {name: scored[name] for name in (MODEL, COVARIATES, *BASELINES) if name in scored}

    inputs, rows = study.inputs, np.concatenate([split.test for split in splits])
    predictions = predictions_table(study, splits, scored)
    estimates = {
        method: held_out_estimate(study, splits, [fold.eta for fold in folds])
        for method, folds in scored.items()
    }
    has_covariates = bool(len(covariates) or inputs.family.offset.any())
    curve = size_curve(study, splits, scored[MODEL], sizes, estimates[MODEL]) if sizes else None
    if curve and has_covariates:
        curve = replace(curve, covariates=estimates[COVARIATES])
    return Evaluation(
        family=inputs.family.name,
        estimates=estimates,
        sizes=curve,
        predictions=predictions,
        fits=fits_table(scored),
        outcome=inputs.family.take(rows),
        has_covariates=has_covariates,
        uses_network=has_network,
        patients=patients.take(rows),
        horizon=horizon,
        time_unit=fitted and fitted.time_unit,
        seed=random_state if isinstance(random_state, int) else None,
        mixes_time_units=mixes_units,
        cohorts_left_out=across_cohorts(study, left_out, elsewhere),
        repeated_samples=len(set(named_subjects(inputs))) - len(set(study.subjects)),
    )


def _refuse_batches(study: Study) -> None:
    """Genes tell two scales apart, and would get the credit for any difference in outcome."""
    inputs = study.inputs
    genes = np.flatnonzero(inputs.factors)
    values = inputs.columns.values[:, genes[:: max(1, len(genes) // _GENES_FOR_SCALE)]]
    refuse_two_scales(values, study.sample_labels(), stratum_codes(inputs.family.y))


def _settle_horizon(study: Study, horizon: float | None) -> float | None:
    family = study.inputs.family
    check_horizon(horizon, type(family))
    if not family.has_times or has_periods(family.y, study.subjects):
        return None
    times = family.y["time"]
    if horizon is not None and horizon > times.max():
        raise InputError(f"horizon is {horizon:g}, past the longest follow-up of {times.max():g}.")
    stored = study.estimator.model_.horizon if hasattr(study.estimator, "model_") else None
    return horizon or usual_horizon(stored, times) or None
