"""Nested cross-validation of an estimator, beside simpler methods."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from netpen.analysis.absolute_risk import check_horizon, has_periods, risk_by, usual_horizon
from netpen.analysis.evaluation.baselines import (
    BASELINES,
    COVARIATES,
    MODEL,
    REWIRED,
    chose_network,
    estimator_for,
    uses_network,
)
from netpen.analysis.evaluation.result import Evaluation
from netpen.analysis.performance import concordance, r_squared
from netpen.analysis.study import Study, check_count, sample_labels, task_seeds
from netpen.errors import InputError
from netpen.fitting.fitter import Fit, linear_predictors
from netpen.fitting.training import Training
from netpen.metrics import Estimate
from netpen.parallel import one_blas_thread, run_tasks
from netpen.penalties.base import check_choice
from netpen.tuning.folds import Split, make_splits, repeats_of
from netpen.typing import Floats, Matrix

MAX_REPEATS = 1000
# Each subject trains the models that score the others. With no signal, that counts every chance
# agreement between two subjects twice, and doubles the variance that fixed scores would have.
_TRAINING_ALLOWANCE = math.sqrt(2)


class _Task(NamedTuple):
    method: str
    split: Split
    seed: int
    horizon: float | None


class _Scored(NamedTuple):
    """One fit's scores of its test rows."""

    eta: Floats
    gene_score: Floats  # relative to the training median
    selected: int
    penalty: str
    uses_network: bool = False
    risk: Floats | None = None


def evaluate(
    estimator: Any,
    X: Matrix,
    y: Any,
    *,
    cv: Any = 5,
    n_repeats: int = 1,
    baselines: Sequence[str] = BASELINES,
    horizon: float | None = None,
    sample_weight: Any = None,
    offset: Any = None,
    groups: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Evaluation:
    """Score every sample with a copy of the estimator that was tuned and fitted without it.

    Pass a CV estimator. One with a fixed alpha is honest only if these data did not choose it.

    Parameters
    ----------
    cv : a number of outer folds, balanced on events, or a scikit-learn splitter.
    n_repeats : how many times a number of folds is drawn afresh.
    baselines : of "lasso", "enet" (both tuned) and "rewired" (the estimator on a network with
        shuffled edges, another in each fold). The unpenalized columns alone are always scored.
    horizon : the time by which a Cox model's risks are predicted, for calibration. By default the
        one at which a fitted model's training was censored, or a round time near the median.
    groups : the subject of each row. A subject's rows stay in one fold.
    """
    study = Study(estimator, X, y, sample_weight, offset, groups)
    baselines = [baselines] if isinstance(baselines, str) else baselines
    for name in baselines:
        check_choice(name, "Each baseline", BASELINES)
    check_count(n_repeats, "n_repeats", 1, MAX_REPEATS)
    with one_blas_thread():
        horizon = _settle_horizon(study, horizon)
        seeds = task_seeds(random_state, n_repeats + 1)
        splits = [
            split for seed in seeds[1:] for split in make_splits(study.whole, cv, groups, seed)
        ]
        has_network = uses_network(study)
    # The slowest fits go first, so that no core is left with one at the end.
    methods = [MODEL, *(name for name in BASELINES[::-1] if name in baselines), COVARIATES]
    methods = [name for name in methods if has_network or name != REWIRED]
    draws = list(zip(splits, task_seeds(seeds[0], len(splits)), strict=True))
    tasks = [_Task(method, *draw, horizon) for method in methods for draw in draws]
    label = "Nested cross-validation" if progress else None
    results = iter(run_tasks(_score_fold, tasks, shared=(study,), n_jobs=n_jobs, progress=label))
    scored = {method: [next(results) for _ in splits] for method in methods}
    scored = {name: scored[name] for name in (MODEL, COVARIATES, *BASELINES) if name in scored}

    inputs, rows = study.inputs, np.concatenate([split.test for split in splits])
    predictions = _predictions(study, splits, scored)
    fits = pd.DataFrame(
        [
            {
                "method": method,
                "split": number,
                "selected": fold.selected,
                "penalty": fold.penalty,
                "uses_network": fold.uses_network,
            }
            for method, folds in scored.items()
            for number, fold in enumerate(folds)
        ]
    )
    return Evaluation(
        family=inputs.family.name,
        estimates={method: _estimate(study, splits, folds) for method, folds in scored.items()},
        predictions=predictions,
        fits=fits,
        outcome=inputs.family.take(rows),
        has_covariates=bool((inputs.factors == 0).any() or inputs.family.offset.any()),
        uses_network=has_network,
        horizon=horizon,
    )


def _settle_horizon(study: Study, horizon: float | None) -> float | None:
    family = study.inputs.family
    check_horizon(horizon, family.name)
    if family.name != "cox" or has_periods(family.y, study.subjects):
        return None
    times = family.y["time"]
    if horizon is not None and horizon > times.max():
        raise InputError(f"horizon is {horizon:g}, past the longest follow-up of {times.max():g}.")
    return horizon or usual_horizon(study.estimator, times) or None


def _score_fold(study: Study, task: _Task) -> _Scored:
    train, test = task.split
    try:
        if task.method == COVARIATES:
            training = Training(study.inputs, train)
            coef = training.null.coef
            columns = np.flatnonzero(coef[:-1])
            values = coef[columns] * training.design.inverse_scale[columns]
            eta = linear_predictors([Fit(columns, values, float(coef[-1]), 0.0)], training, test)[0]
            return _Scored(eta, np.zeros(len(test)), 0, "")
        model = study.fit(estimator_for(study, task.method, task.seed), train)
    except InputError as error:
        raise InputError(f"In an outer fold of the evaluation: {error}") from None
    kept = study.inputs.kept_rows
    eta = model.linear_predictor(study.X, study.offset)[kept]
    genes = model.gene_score(study.X)[kept]
    relative = genes[test] - np.median(genes[train])
    risk = None
    if task.method == MODEL and task.horizon is not None:
        risk = risk_by(model, eta[test], study.inputs.family.y[test], task.horizon)
    return _Scored(
        eta[test], relative, len(model.selected_), str(model.penalty_), chose_network(model), risk
    )


def _estimate(study: Study, splits: list[Split], folds: list[_Scored]) -> Estimate:
    """Pairs are formed within a fold only: two folds' models need not share a scale."""
    family, sizes = study.inputs.family, [len(split.test) for split in splits]
    rows, eta = np.concatenate([s.test for s in splits]), np.concatenate([f.eta for f in folds])
    if family.name == "linear":
        means = [family.take(split.train).initial_intercept for split in splits]
        reference = np.repeat(means, sizes) + family.offset[rows]
        estimate = r_squared(family.take(rows), eta, reference, study.subjects[rows])
    else:
        blocks = np.repeat(np.arange(len(splits)), sizes)
        estimate = concordance(family.take(rows), eta, study.subjects[rows], blocks)
    if math.isnan(estimate.value):
        raise InputError(
            "No outer fold holds two samples whose outcomes can be told apart, so there is "
            "nothing to score. Use fewer folds."
        )
    return replace(estimate, influence=estimate.influence * _TRAINING_ALLOWANCE)


def _predictions(
    study: Study, splits: list[Split], scored: dict[str, list[_Scored]]
) -> pd.DataFrame:
    inputs, sizes = study.inputs, [len(split.test) for split in splits]
    rows, repeats = (
        np.concatenate([split.test for split in splits]),
        repeats_of(splits, len(inputs)),
    )
    y = inputs.family.y[rows]
    if inputs.classes is not None:
        y = inputs.classes[y.astype(np.int64)]
    fields = [
        name for name in ("start", "time", "event", "strata") if name in (y.dtype.names or ())
    ]
    outcome = {name: y[name].astype(int) if name == "event" else y[name] for name in fields}
    risks = [fold.risk for fold in scored[MODEL] if fold.risk is not None]
    return pd.DataFrame(
        {
            "sample": sample_labels(study.X, inputs.kept_rows[rows]),
            "repeat": np.repeat([k + 1 for k, part in enumerate(repeats) for _ in part], sizes),
            "fold": np.repeat([k + 1 for part in repeats for k in range(len(part))], sizes),
            **(outcome or {"outcome": y}),
            **{
                name: np.concatenate([fold.eta for fold in folds]) for name, folds in scored.items()
            },
            "gene_score": np.concatenate([fold.gene_score for fold in scored[MODEL]]),
            **({"risk": np.concatenate(risks)} if risks else {}),
        }
    )
