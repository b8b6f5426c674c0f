"""What a frozen gene score adds to covariates that the model itself does not score."""

import numpy as np

from netpen.analysis.study import task_seeds
from netpen.analysis.validation.scored_cohort import ScoredCohort
from netpen.errors import InputError
from netpen.families.newton import fit_small
from netpen.metrics import Estimate
from netpen.tuning.folds import make_splits
from netpen.typing import Seed

FOLDS = 5
# One draw of the folds would add more noise than a useful gene score adds gain.
REPEATS = 10
# Enough to keep a level with no event finite.
_WEAK_RIDGE = 0.16


def refitted_estimates(cohort: ScoredCohort, random_state: Seed) -> dict[str, Estimate]:
    """The cross-validated performance of the covariates ("clinical"), and with the gene score.

    Empty if the cohort is too small to split.
    """
    family, score = cohort.family, cohort.gene_score
    seeds = task_seeds(random_state, REPEATS)
    try:
        splits = [split for seed in seeds for split in make_splits(cohort.study.whole, FOLDS, seed)]
    except InputError:
        return {}
    clinical = np.column_stack([np.ones(len(family)), cohort.covariate_columns.T])
    clinical = clinical[:, int(not family.has_intercept) :]
    combined = np.column_stack([clinical, (score - score.mean()) / (score.std() or 1.0)])
    rows, sizes = np.concatenate([s.test for s in splits]), [len(s.test) for s in splits]
    trainings = [family.take(split.train) for split in splits]
    levels = np.repeat([training.initial_intercept for training in trainings], sizes)
    blocks, estimates = np.repeat(np.arange(len(splits)), sizes), {}
    for name, columns in (("clinical", clinical), ("combined", combined)):
        ridge = np.where(np.ptp(columns, axis=0) > 0, _WEAK_RIDGE / len(family), 0.0)
        etas = [
            columns[split.test] @ fit_small(training, columns[split.train], ridge).coef
            for split, training in zip(splits, trainings, strict=True)
        ]
        subjects = cohort.study.subjects[rows]
        estimates[name] = family.take(rows).performance(np.hstack(etas), subjects, blocks, levels)
    return estimates
