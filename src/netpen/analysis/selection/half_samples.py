"""Drawing half-samples, and fitting a model to each."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from netpen.analysis.study import Study
from netpen.errors import InputError
from netpen.fitting.bayesian import fit_bayesian
from netpen.fitting.fitter import Fitter
from netpen.fitting.training import Training
from netpen.parallel import run_tasks
from netpen.penalties import Penalty
from netpen.sampling.genes import relative_variance
from netpen.sampling.posterior import Effort
from netpen.tuning.folds import subject_labels
from netpen.typing import Array, Floats, Indices

_PILOT_HALVES = 10
_PILOT_STEPS = np.geomspace(1, 0.02, 78)[1:]
_GRID_POINTS = 20
_LEAST_SUBJECTS = 4
_SWEEPS_IN_HALF = 150


class AlphaGrid(NamedTuple):
    penalty: Penalty
    alphas: Floats  # falling


def draw_halves(study: Study, seeds: list[int], is_paired: bool) -> list[Indices]:
    """The rows of half of the subjects of each status or class, rounded down; one draw a seed."""
    subjects, family = study.subjects, study.whole.family
    label = subject_labels(family, subjects)
    classes = [np.flatnonzero(label == value) for value in np.unique(label)]
    if (scarce := family.count_informative(subjects)) < _LEAST_SUBJECTS:
        raise InputError(
            f"Stability selection needs at least {_LEAST_SUBJECTS} {family.words.informative}, "
            f"but there are {scarce}."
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
) -> list[AlphaGrid]:
    """Alphas from where half-samples select nothing to just past where they select `size` genes."""
    shared = (study, penalty, size)
    spans = run_tasks(_span_in_half, halves[:_PILOT_HALVES], shared=shared, n_jobs=n_jobs)
    top, bottom = np.median(spans, axis=0)
    return [AlphaGrid(penalty, np.geomspace(top, bottom, _GRID_POINTS))]


def selections_in_half(study: Study, grids: list[AlphaGrid], rows: Indices) -> Array:
    """grid points x columns, in packed bits: which genes the fit to `rows` selects."""
    training, place = _training(study, rows)
    packed = []
    for penalty, alphas in grids:
        for fit in Fitter(training, penalty).fit_each(alphas):
            is_selected = np.zeros(study.inputs.names.size + 1, dtype=bool)
            is_selected[place[fit.columns[training.factors[fit.columns] > 0]]] = True
            packed.append(np.packbits(is_selected[:-1]))
    return np.array(packed)


def leaders_in_half(study: Study, ranks: Indices, half: tuple[Indices, int]) -> Array:
    """ranks x columns, in packed bits: the genes with the largest effects in a Bayesian fit.

    `half` is the rows and a seed. Short chains do, since the bound holds for any way to select.
    """
    rows, seed = half
    training, place = _training(study, rows)
    fit = fit_bayesian(training, study.subjects[rows], Effort(_SWEEPS_IN_HALF, 1.0, seed))[0]
    is_gene = training.factors[fit.columns] > 0
    genes, sizes = fit.columns[is_gene], np.abs(fit.values * training.scale[fit.columns])[is_gene]
    # The prior favours genes that vary much, but the bound needs all null genes to stand alike.
    sizes /= relative_variance(training.design.deviation[genes])
    rank = np.full(study.inputs.names.size + 1, np.inf)
    rank[place[genes[np.argsort(-sizes, kind="stable")]]] = np.arange(len(genes))
    return np.packbits(rank[:-1] < ranks[:, None], axis=1)


def _span_in_half(
    study: Study, penalty: Penalty, size: float, rows: Indices
) -> tuple[float, float]:
    training = _training(study, rows)[0]
    fitter = Fitter(training, penalty)
    top, was_selected = fitter.alpha_max, np.zeros(len(training.factors), dtype=bool)
    for alpha in top * _PILOT_STEPS:
        was_selected[fitter.fit(float(alpha)).columns] = True
        if np.count_nonzero(training.factors[was_selected]) > size or fitter.is_saturated:
            break
    return top, float(alpha)


def _training(study: Study, rows: Indices) -> tuple[Training, Indices]:
    """Also where each of its columns lies among those of all rows, or -1: a pipeline may pick."""
    try:
        half = study.learnt_from(rows)
        training = Training(half.inputs, rows)
    except InputError as error:
        raise InputError(f"In a half-sample: {error}") from None
    names = None if study.steps is None else study.transformed.step_names
    if names is not None:
        return training, pd.Index(names).get_indexer(half.step_names)
    if half.inputs.names.size != study.inputs.names.size:
        raise InputError("The pipeline's steps change the columns, and do not name what they keep.")
    return training, np.arange(study.inputs.names.size)
