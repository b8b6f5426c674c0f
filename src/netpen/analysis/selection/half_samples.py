"""Drawing half-samples, and fitting a penalty to each."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from netpen.analysis.study import Study
from netpen.errors import InputError
from netpen.fitting.fitter import Fitter
from netpen.fitting.training import Training
from netpen.parallel import run_tasks
from netpen.penalties import Penalty
from netpen.tuning.folds import subject_labels
from netpen.typing import Array, Floats, Indices

_PILOT_HALVES = 10
_PILOT_STEPS = np.geomspace(1, 0.02, 78)[1:]
_GRID_POINTS = 20
_LEAST_SUBJECTS = 4


class Grid(NamedTuple):
    penalty: Penalty
    alphas: Floats  # falling


def draw_halves(study: Study, seeds: list[int], is_paired: bool) -> list[Indices]:
    """The rows of half of the subjects of each status or class, rounded down; one draw a seed."""
    subjects, family = study.subjects, study.whole.family
    label = subject_labels(family, subjects)
    classes = [np.flatnonzero(label == value) for value in np.unique(label)]
    scarce = len(classes[-1]) if family.name == "cox" else min(map(len, classes))
    if scarce < _LEAST_SUBJECTS:
        what = {"cox": "subjects with an event", "logistic": "subjects in each class"}
        raise InputError(
            f"Stability selection needs at least {_LEAST_SUBJECTS} "
            f"{what.get(family.name, 'subjects')}, but there are {scarce}."
        )
    halves = []
    for seed in seeds[::2] if is_paired else seeds:
        random = np.random.default_rng(seed)
        splits = [random.permutation(members)[len(members) % 2 :] for members in classes]
        for side in range(1 + is_paired):
            chosen = np.concatenate([split[side::2] for split in splits])
            halves.append(np.flatnonzero(np.isin(subjects, chosen)))
    return halves


def bounded_grids(
    study: Study, penalty: Penalty, halves: list[Indices], size: float, n_jobs: int | None
) -> list[Grid]:
    """Alphas from where half-samples select nothing to just past where they select `size` genes."""
    shared = (study, penalty, size)
    spans = run_tasks(_span_in_half, halves[:_PILOT_HALVES], shared=shared, n_jobs=n_jobs)
    top, bottom = np.median(spans, axis=0)
    return [Grid(penalty, np.geomspace(top, bottom, _GRID_POINTS))]


def selections_in_half(study: Study, grids: list[Grid], rows: Indices) -> Array:
    """grid points x columns, in packed bits: which genes the fit to `rows` selects."""
    training = _training(study, rows)
    is_gene, packed = training.factors[:-1] > 0, []
    for penalty, alphas in grids:
        for fit in Fitter(training, penalty).fit_each(alphas):
            is_selected = np.zeros_like(is_gene)
            is_selected[fit.columns] = True
            packed.append(np.packbits(is_selected & is_gene))
    return np.array(packed)


def _span_in_half(
    study: Study, penalty: Penalty, size: float, rows: Indices
) -> tuple[float, float]:
    training = _training(study, rows)
    fitter = Fitter(training, penalty)
    top, was_selected = fitter.alpha_max, np.zeros(len(training.factors), dtype=bool)
    for alpha in top * _PILOT_STEPS:
        was_selected[fitter.fit(float(alpha)).columns] = True
        if np.count_nonzero(training.factors[was_selected]) > size or fitter.is_saturated:
            break
    return top, float(alpha)


def _training(study: Study, rows: Indices) -> Training:
    try:
        return Training(study.inputs, rows)
    except InputError as error:
        raise InputError(f"In a half-sample: {error}") from None
