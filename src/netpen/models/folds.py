"""Splitting rows for cross-validation."""

import warnings
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state

from netpen.errors import InputError
from netpen.families.outcome import refuse_samples
from netpen.fitting.dataset import Dataset, as_columns
from netpen.fitting.training import Training
from netpen.typing import Indices


class Split(NamedTuple):
    """Sorted positions among the dataset's rows."""

    train: Indices
    test: Indices


def subject_codes(dataset: Dataset, groups: Any) -> Indices:
    """One integer a row, shared by the rows of a subject. Each row is its own without `groups`."""
    if groups is None:
        if "start" in (dataset.family.y.dtype.names or ()):
            raise InputError(
                "With start times, pass groups= (the subject of each row), so that a subject's "
                "rows are never split between training and testing."
            )
        return np.arange(len(dataset))
    labels = np.asarray(groups)
    if labels.shape != (dataset.given_row_count,):
        raise InputError(
            f"groups has shape {labels.shape}, but X has {dataset.given_row_count:,} samples."
        )
    refuse_samples(pd.isna(labels), "the group is missing")
    return pd.factorize(labels[dataset.kept_rows])[0].astype(np.int64)


def make_splits(whole: Training, cv: Any, groups: Any, random_state: Any) -> list[Split]:
    """Splits from a number of folds, a scikit-learn splitter, or (train, test) pairs."""
    dataset = whole.dataset
    subjects = subject_codes(dataset, groups)
    if isinstance(cv, Integral):
        folds = balanced_folds(whole, subjects, int(cv), check_random_state(random_state))
        return [
            Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
            for fold in range(folds.max() + 1)
        ]
    count, labels = dataset.given_row_count, dataset.family.balance_labels
    targets = np.zeros(count)
    targets[dataset.kept_rows] = dataset.family.y if labels is None else labels
    position = np.full(count, -1)
    position[dataset.kept_rows] = np.arange(len(dataset))
    splits = []
    for given in check_cv(cv).split(np.zeros((count, 1)), targets, groups):
        train, test = (np.unique(rows[rows >= 0]) for rows in (position[side] for side in given))
        if np.intersect1d(subjects[train], subjects[test]).size:
            raise InputError(
                "cv puts a subject in both the training and the test rows. Give a number of "
                "folds, or a splitter that keeps groups together, such as GroupKFold."
            )
        if len(train) and len(test):
            splits.append(Split(train, test))
    if not splits:
        raise InputError("cv gives no split that has both training and test samples.")
    return splits


def balanced_folds(
    whole: Training, subjects: Indices, fold_count: int, random: np.random.RandomState
) -> Indices:
    """Each row's fold. Subjects are dealt out at random, evenly within each class or status."""
    if fold_count < 2:
        raise InputError(f"cv must be at least 2 folds, not {fold_count}.")
    family = whole.family
    label = np.zeros(subjects.max() + 1)
    if family.balance_labels is not None:
        np.maximum.at(label, subjects, family.balance_labels)
    scarce, what = (len(label) if len(label) > 2 else 1), "samples"
    if family.name == "cox":
        scarce, what = int(label.sum()), "subjects with an event"
    elif family.name == "logistic":
        scarce = min(len(np.unique(subjects[family.y == side])) for side in (0, 1))
        what = "samples in the smaller class"
    if scarce < 2:
        raise InputError(f"There are too few {what} to cross-validate. Fit at a fixed alpha.")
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
    design, y = whole.design, whole.family.y
    per_sd = np.divide(1, design.deviation, out=np.zeros(design.n_columns), where=design.varies)
    totals = as_columns(design.columns.values.T).transpose_times(per_sd)
    return np.lexsort([totals, *((y["event"], y["time"]) if y.dtype.names else (y,))])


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
