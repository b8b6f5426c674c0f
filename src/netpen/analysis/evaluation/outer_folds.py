"""One outer fold's fit and scores, and all folds' scores put together."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from netpen.analysis.clinical.associations import TRAINING_ALLOWANCE
from netpen.analysis.evaluation.baselines import (
    COVARIATES,
    MODEL,
    contender,
)
from netpen.analysis.evaluation.cohorts_left_out import (
    cohort_codes,
    uninformed_levels,
)
from netpen.analysis.evaluation.result import RISK_COLUMNS
from netpen.analysis.evaluation.sizes import (
    FoldSizes,
    SizeCurve,
    SizeRequest,
    mean_overlap,
    score_sizes,
)
from netpen.analysis.study import Study
from netpen.errors import InputError
from netpen.fitting.fitter import null_fit
from netpen.fitting.training import Training
from netpen.metrics import Estimate
from netpen.models.fitted import FittedModel
from netpen.tuning.folds import Split, repeats_of
from netpen.typing import Floats


class FoldTask(NamedTuple):
    method: str
    split: Split
    seed: int
    horizon: float | None
    sizes: SizeRequest | None = None


class ScoredFold(NamedTuple):
    """One fit's scores of its test rows."""

    eta: Floats
    gene_score: Floats  # relative to the training median
    selected: int
    penalty: str
    uses_network: bool = False
    risk: Floats | None = None
    sizes: FoldSizes | None = None


def score_fold(study: Study, task: FoldTask) -> ScoredFold:
    (train, test), family = task.split, study.inputs.family
    try:
        study = study.learnt_from(train)
        if task.method == COVARIATES:
            training = Training(study.inputs, train)
            model = FittedModel.of(training, null_fit(training), None)
        else:
            model = study.fit(contender(study, task.method, task.seed), train).model_
    except InputError as error:
        raise InputError(f"In an outer fold of the evaluation: {error}") from None
    kept, located = study.inputs.kept_rows, model.locate(study.X)
    eta = model.linear_predictor(located, study.given.offset)[kept]
    genes = model.gene_score(located)[kept]
    relative = genes[test] - np.median(genes[train])
    risk = None
    if task.method in RISK_COLUMNS and task.horizon is not None and model.baseline is not None:
        other = model.competing_score(located)
        other = None if other is None else other[kept][test]
        risk = model.baseline.risk_by(eta[test], other, family.y[test], task.horizon)
    label = model.method.label if model.method else ""
    sizes = None
    if task.method == MODEL and task.sizes is not None:
        sizes = score_sizes(model, study.inputs, task.split, task.sizes)
    return ScoredFold(
        eta[test], relative, len(model.selected), label, model.uses_network, risk, sizes
    )


def size_curve(
    study: Study,
    splits: list[Split],
    folds: list[ScoredFold],
    request: SizeRequest,
    whole: Estimate,
) -> SizeCurve:
    parts, family = [fold.sizes for fold in folds if fold.sizes], study.inputs.family
    shared = [key for key in parts[0].etas if all(key in part.etas for part in parts)]
    estimates = {
        key: held_out_estimate(study, splits, [x.etas[key] for x in parts]) for key in shared
    }
    overlap = mean_overlap(parts)
    return SizeCurve(request.n_genes, estimates, whole, overlap, family.words.metric, family.chance)


def held_out_estimate(study: Study, splits: list[Split], etas: list[Floats]) -> Estimate:
    """Pairs are formed within a fold and a cohort only: others' scores need not share a scale."""
    family, sizes = study.inputs.family, [len(split.test) for split in splits]
    rows, eta = np.concatenate([s.test for s in splits]), np.concatenate(etas)
    levels = np.concatenate([uninformed_levels(study, split) for split in splits])
    reference, cohorts = levels + family.offset[rows], cohort_codes(study)[rows]
    blocks = np.repeat(np.arange(len(splits)), sizes) * (cohorts.max() + 1) + cohorts
    estimate = family.take(rows).performance(eta, study.subjects[rows], blocks, reference)
    if math.isnan(estimate.value):
        raise InputError(
            "No outer fold holds two samples whose outcomes can be told apart, so there is "
            "nothing to score. Use fewer folds."
        )
    return replace(estimate, influence=estimate.influence * TRAINING_ALLOWANCE)


def predictions_table(
    study: Study, splits: list[Split], scored: dict[str, list[ScoredFold]]
) -> pd.DataFrame:
    inputs, sizes = study.inputs, [len(split.test) for split in splits]
    rows, repeats = (
        np.concatenate([split.test for split in splits]),
        repeats_of(splits, len(inputs)),
    )
    risks = {
        name: [fold.risk for fold in scored[method] if fold.risk is not None]
        for method, name in RISK_COLUMNS.items()
    }
    return pd.DataFrame(
        {
            "sample": study.sample_labels(rows),
            **({} if inputs.cohorts is None else {"cohort": inputs.cohorts[rows]}),
            "repeat": np.repeat([k + 1 for k, part in enumerate(repeats) for _ in part], sizes),
            "fold": np.repeat([k + 1 for part in repeats for k in range(len(part))], sizes),
            **inputs.family.take(rows).outcome_table(),
            **{
                name: np.concatenate([fold.eta for fold in folds]) for name, folds in scored.items()
            },
            "gene_score": np.concatenate([fold.gene_score for fold in scored[MODEL]]),
            **{name: np.concatenate(folds) for name, folds in risks.items() if folds},
        }
    )


def fits_table(scored: dict[str, list[ScoredFold]]) -> pd.DataFrame:
    return pd.DataFrame(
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
