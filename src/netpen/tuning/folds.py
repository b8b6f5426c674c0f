"""Splitting rows for cross-validation."""

import warnings
from collections.abc import Iterable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import PredefinedSplit, check_cv
from sklearn.utils import check_random_state

from netpen.errors import InputError
from netpen.families.base import Family
from netpen.fitting.inputs import Inputs
from netpen.fitting.training import Training
from netpen.outcomes import refuse_samples
from netpen.typing import Floats, Indices, Seed

DEFAULT_FOLDS = 5


class Split(NamedTuple):
    """Sorted positions among the dataset's rows."""

    train: Indices
    test: Indices


def subject_codes(whole: Training) -> Indices:
    """One integer a row, shared by the rows of a subject and by rows with identical genes."""
    subjects = named_subjects(whole.inputs)
    if (subjects[whole.twins] == subjects).all():
        return subjects
    links = (np.ones(len(subjects)), (subjects, subjects[whole.twins]))
    graph = sparse.csr_array(links, shape=(subjects.max() + 1,) * 2)
    return connected_components(graph, directed=False)[1][subjects].astype(np.int64)


def named_subjects(inputs: Inputs) -> Indices:
    """The caller's `groups` as integers. Without them, each row is its own subject."""
    groups = inputs.groups
    if groups is None:
        if "start" in (inputs.family.y.dtype.names or ()):
            raise InputError(
                "With start times, pass groups= (the subject of each row), so that a subject's "
                "rows are never split between training and testing."
            )
        return np.arange(len(inputs))
    labels = np.asarray(groups)
    if labels.shape != (inputs.given_row_count,):
        raise InputError(
            f"groups has shape {labels.shape}, but X has {inputs.given_row_count:,} samples."
        )
    refuse_samples(pd.isna(labels), "the group is missing")
    return pd.factorize(labels[inputs.kept_rows])[0].astype(np.int64)


def subject_labels(family: Family, subjects: Indices) -> Floats:
    """What splits are balanced on: a subject's highest status or class, or 0 for all."""
    label = np.zeros(subjects.max() + 1)
    if family.balance_labels is not None:
        np.maximum.at(label, subjects, family.balance_labels)
    return label


def make_splits(whole: Training, cv: Any, random_state: Seed) -> list[Split]:
    """Splits from a number of folds, a scikit-learn splitter, or (train, test) pairs."""
    inputs = whole.inputs
    subjects = subject_codes(whole)
    if cv is None or isinstance(cv, Integral):
        fold_count = DEFAULT_FOLDS if cv is None else int(cv)
        folds = balanced_folds(whole, subjects, fold_count, generator_of(random_state))
        return [
            Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
            for fold in range(folds.max() + 1)
        ]
    splits, named = [], named_subjects(inputs)
    for train, test in _given_splits(inputs, cv):
        if np.isin(named[test], named[train], kind="table").any():
            raise InputError(
                "cv puts a subject in both the training and the test rows. Give a number of "
                "folds, or a splitter that keeps groups together, such as GroupKFold."
            )
        # The caller's splitter cannot know of identical rows.
        train = train[~np.isin(subjects[train], subjects[test], kind="table")]
        if len(train) and len(test):
            splits.append(Split(train, test))
    if not splits:
        raise InputError("cv gives no split that has both training and test samples.")
    return splits


def generator_of(random_state: Seed) -> np.random.RandomState:
    if isinstance(random_state, np.random.Generator):
        return np.random.RandomState(random_state.bit_generator)
    try:
        return check_random_state(random_state)
    except ValueError as error:
        raise InputError(f"random_state is no seed: {error}.") from None


def _given_splits(inputs: Inputs, cv: Any) -> list[Split]:
    """The caller's splits, which count the rows of weight 0 too."""
    count, labels = inputs.given_row_count, inputs.family.balance_labels
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise InputError(f"cv must be a number of folds or a scikit-learn splitter, not {cv!r}.")
    if isinstance(cv, PredefinedSplit) and len(cv.test_fold) != count:
        raise InputError(f"cv assigns {len(cv.test_fold):,} samples, but X has {count:,}.")
    targets = np.zeros(count)
    targets[inputs.kept_rows] = inputs.family.y if labels is None else labels

    def among_kept(rows: Any) -> Indices:
        is_listed = np.zeros(count, dtype=bool)
        is_listed[rows, ...] = True
        return np.flatnonzero(is_listed[inputs.kept_rows])

    try:
        return [
            Split(*map(among_kept, given))
            for given in check_cv(cv).split(np.zeros((count, 1)), targets, inputs.groups)
        ]
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(
            f"cv cannot split these {count:,} samples ({error}). Give a number of folds, a "
            "splitter, (train, test) pairs, or PredefinedSplit(each sample's fold)."
        ) from None


def balanced_folds(
    whole: Training, subjects: Indices, fold_count: int, random: np.random.RandomState
) -> Indices:
    """Each row's fold. Subjects are dealt out at random, evenly within each class or status."""
    if fold_count < 2:
        raise InputError(f"cv must be at least 2 folds, not {fold_count}.")
    family = whole.family
    label = subject_labels(family, subjects)
    scarce = family.count_informative(subjects) if len(family) > 2 else 1
    what = family.words.informative
    if scarce < 2:
        raise InputError(
            f"With {len(family):,} sample{'s' * (len(family) > 1)}, there are too few {what} to "
            "cross-validate. Fit at a fixed alpha."
        )
    if scarce < fold_count:
        warnings.warn(
            f"Only {scarce} {what}: using {scarce} folds, not {fold_count}.", stacklevel=2
        )
        fold_count = scarce
    order = pd.unique(subjects[_content_order(whole)])[random.permutation(len(label))]
    order = order[np.argsort(label[order], kind="stable")]
    folds = np.empty(len(label), dtype=np.int64)
    folds[order] = np.arange(len(label)) % fold_count
    return folds[subjects]


def _content_order(whole: Training) -> Indices:
    """The rows sorted by their content, so that shuffling a file does not change the folds."""
    family, totals = whole.family, whole.row_totals
    y, fields = family.y, family.y.dtype.names
    outcome = [y["event"], y["time"]] if fields else [y]
    design_fields = [y[name] for name in ("start", "strata") if name in (fields or ())]
    return np.lexsort([family.weight, family.offset, *design_fields, totals, *outcome])


def repeats_of(splits: list[Split], row_count: int) -> list[list[int]]:
    """Runs of splits whose test rows do not overlap: the repeats of a repeated CV."""
    repeats: list[list[int]] = [[]]
    is_tested = np.zeros(row_count, dtype=bool)
    for number, split in enumerate(splits):
        if is_tested[split.test].any():
            repeats.append([])
            is_tested[:] = False
        repeats[-1].append(number)
        is_tested[split.test] = True
    return repeats
