"""What evaluating a pool of cohorts adds: comparisons within each, and leaving out each in turn."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from netpen.analysis.across_cohorts import EFFECT, AcrossCohorts, CohortResult
from netpen.analysis.clinical.associations import TRAINING_ALLOWANCE
from netpen.analysis.regression import Regression
from netpen.analysis.study import Study
from netpen.preprocessing import CategoricalCovariate
from netpen.preprocessing.pooled_scale import SAME_UNIT, indicator_name, is_indicator
from netpen.tuning.folds import Split
from netpen.typing import Floats, Indices

# Each costs one more tuned fit. Beyond this they are the batches of one study.
MAX_COHORTS_LEFT_OUT = 20


def cohort_codes(study: Study) -> Indices:
    """A number for each row's cohort; all 0 if X is not pooled."""
    cohorts = study.inputs.cohorts
    return np.zeros(len(study.inputs), np.int64) if cohorts is None else pd.factorize(cohorts)[0]


def clinical_columns(study: Study) -> Indices:
    """The unpenalized columns, but for the cohorts' intercepts."""
    inputs, is_free = study.inputs, study.inputs.factors == 0
    if inputs.cohorts is not None and inputs.names.labels is not None:
        is_free &= ~is_indicator(inputs.names.labels)
    return np.flatnonzero(is_free)


def cohort_codings(study: Study) -> list[CategoricalCovariate]:
    """The cohort as a category, by which the columns of its intercepts can be read."""
    if study.inputs.cohorts is None:
        return []
    first, *others = pd.unique(study.inputs.cohorts)
    features = {name: indicator_name(name) for name in others}
    return [CategoricalCovariate(column="Cohort", reference=first, features=features)]


def cohort_splits(study: Study) -> list[Split]:
    """One split a cohort, which tests on it and trains on the other cohorts' other subjects."""
    codes, subjects = cohort_codes(study), study.subjects
    if not 2 <= (count := codes.max() + 1) <= MAX_COHORTS_LEFT_OUT:
        return []
    tests = [np.flatnonzero(codes == code) for code in range(count)]
    return [Split(np.flatnonzero(~np.isin(subjects, subjects[test])), test) for test in tests]


def has_mixed_time_units(study: Study, horizon: float | None) -> bool:
    """Whether the cohorts' follow-up differs as units do, and nothing vouches for one unit."""
    family, fitted = study.inputs.family, getattr(study.estimator, "model_", None)
    if not family.has_times or horizon or (fitted and (fitted.time_unit or fitted.horizon)):
        return False
    longest = pd.Series(family.y["time"]).groupby(cohort_codes(study)).max()
    return bool(longest.max() > SAME_UNIT * longest.min())


def uninformed_levels(study: Study, split: Split) -> Floats:
    """For each test row, the intercept of a model that knows only its cohort's training rows."""
    codes, family = cohort_codes(study), study.inputs.family
    levels = np.full(len(split.test), family.take(split.train).initial_intercept)
    if study.inputs.cohorts is not None and family.has_dispersion:
        for code in np.intersect1d(codes[split.train], codes[split.test]):
            own = family.take(split.train[codes[split.train] == code])
            levels[codes[split.test] == code] = own.initial_intercept
    return levels


def across_cohorts(
    study: Study, splits: Sequence[Split], scores: Sequence[tuple[Floats, Floats]]
) -> AcrossCohorts | None:
    """From each left-out cohort's linear predictor and gene score."""
    if study.inputs.cohorts is None or not splits:
        return None
    results = {}
    for (_, test), (eta, genes) in zip(splits, scores, strict=True):
        family, subjects = study.inputs.family.take(test), pd.factorize(study.subjects[test])[0]
        centered = genes - family.loss.weight @ genes
        per_sd = centered / (np.sqrt(family.loss.weight @ centered**2) or 1.0)
        results[study.inputs.cohorts[test[0]]] = CohortResult(
            family,
            int(subjects.max() + 1),
            family.performance(family.levelled(eta), subjects),
            {EFFECT: Regression(family, per_sd[:, None]).effect(subjects)},
        )
    return AcrossCohorts(results, TRAINING_ALLOWANCE)
