"""Cross-validation criteria. Inside, each is a loss: lower is better."""

from dataclasses import dataclass

import numpy as np

from netpen.errors import InputError
from netpen.families.base import Family
from netpen.families.cox import Cox
from netpen.families.likelihood import mean_loss
from netpen.fitting.fitter import Fit, linear_predictors
from netpen.fitting.training import Training
from netpen.metrics import concordance_indices
from netpen.tuning.folds import Split, repeats_of
from netpen.typing import Array, Floats

_SCIKIT_LEARN_NAMES = {
    "neg_mean_squared_error": "squared_error",
    "neg_log_loss": "deviance",
    "roc_auc": "auc",
}
HIGHER_IS_BETTER = ("c_index", "auc")


def criterion_name(scoring: str | None, family: type[Family]) -> str:
    names = family.criteria
    name = names[0] if scoring is None else _SCIKIT_LEARN_NAMES.get(str(scoring), scoring)
    if name not in names:
        raise InputError(f"scoring must be one of {', '.join(names)} here, not {scoring!r}.")
    return name


@dataclass(frozen=True)
class FoldScores:
    """One fold's scores of some fits; the last axis counts the fits."""

    likelihood: Floats  # the family's default criterion, which comparisons of penalties use
    loss: Floats  # the chosen criterion; for the pooled one, the test rows' linear predictors
    size: Floats  # the number of selected genes

    @staticmethod
    def joined(parts: list[FoldScores]) -> FoldScores:
        columns = zip(*((part.likelihood, part.loss, part.size) for part in parts), strict=True)
        return FoldScores(*(np.concatenate(column, axis=-1) for column in columns))


class FoldScorer:
    """Scores fits to one split's training rows on its test rows."""

    def __init__(self, training: Training, split: Split, criterion: str) -> None:
        self.training, self.split, self.criterion = training, split, criterion
        family = training.inputs.family
        self.test = family.take(split.test)
        self.rows = np.union1d(*split) if family.has_times else split.test
        self.together = family if len(self.rows) == len(family) else family.take(self.rows)

    def score(self, fits: list[Fit]) -> FoldScores:
        etas = linear_predictors(fits, self.training, self.rows)
        tested = etas[:, np.searchsorted(self.rows, self.split.test)]
        if self.test.has_times:
            # Sun's criterion: what the test rows add to the partial likelihood of the others.
            trained = etas[:, np.searchsorted(self.rows, self.split.train)]
            added = _total_loss(self.together, etas) - _total_loss(self.training.family, trained)
            likelihood = added / self.test.total_weight
        else:
            likelihood = self.test.deviance_factor * mean_loss(self.test, tested)
        loss = likelihood
        if self.criterion == "pooled_likelihood":
            loss = tested.T
        elif self.criterion == "auc":
            loss = -np.array([_auc(self.test, eta) for eta in tested])
        elif self.criterion == "c_index":
            loss = np.full(len(fits), np.nan)
            if _has_comparable_pair(self.test.y):
                loss = -concordance_indices(self.test.y, tested.T, self.test.weight)
        sizes = [np.count_nonzero(self.training.factors[fit.columns]) for fit in fits]
        return FoldScores(likelihood, loss, np.array(sizes, dtype=np.float64))


def _total_loss(family: Family, etas: Floats) -> Floats:
    return family.total_weight * mean_loss(family, etas)


def _has_comparable_pair(y: Array) -> bool:
    """Whether some row outlives an event. Silencing the C-index's warning is not thread-safe."""
    zeros = np.zeros(len(y))
    _, log_share_with_event = Cox(y, zeros + 1, zeros, "breslow").log_hazard_steps(zeros)
    return bool((log_share_with_event < -0.5 / len(y)).any())


def _auc(family: Family, eta: Floats) -> float:
    """The weighted chance that a positive outranks a negative; NaN without both."""
    level = np.unique(eta, return_inverse=True)[1]
    positive, negative = (
        np.bincount(level, family.weight * side) for side in (family.y, 1 - family.y)
    )
    pairs = positive.sum() * negative.sum()
    return float(positive @ (np.cumsum(negative) - negative / 2) / pairs) if pairs else np.nan


def fold_losses(
    family: Family, splits: list[Split], scores: list[FoldScores], criterion: str
) -> Floats:
    """folds x fits. A fold on which the criterion is undefined is NaN."""
    if criterion != "pooled_likelihood":
        return np.array([fold.loss for fold in scores])
    losses = np.empty((len(splits), scores[0].loss.shape[-1]))
    for repeat in repeats_of(splits, len(family)):
        rows = np.concatenate([splits[k].test for k in repeat])
        fold = np.concatenate([np.full(len(splits[k].test), k) for k in repeat])
        etas, pooled = np.concatenate([scores[k].loss for k in repeat]).T, family.take(rows)
        total = _total_loss(pooled, etas)
        weights = np.array([family.weight[splits[k].test].sum() for k in repeat])
        # The pooled likelihood is no sum over folds. Its spread is that of what each fold adds.
        added = np.zeros((len(repeat), len(total)))
        for row, k in enumerate(repeat if len(repeat) > 1 else ()):
            others = _total_loss(family.take(rows[fold != k]), etas[:, fold != k])
            added[row] = (total - others) / weights[row]
        losses[repeat] = added + (total - weights @ added) / weights.sum()
    return losses


def mean_and_error(losses: Floats, weights: Floats, row_weight: float) -> tuple[Floats, Floats]:
    """The weighted mean over folds, and its standard error (NaN with one fold).

    Repeats test the same rows again, so they do not shrink the error: it counts only as many
    folds as make up the data's total `row_weight`.
    """
    is_defined = ~np.isnan(losses.reshape(len(losses), -1)).any(axis=1)
    if not is_defined.any():
        raise InputError(
            "The score is undefined on every fold: no test fold has a comparable pair of samples. "
            "Use fewer folds, or the default scoring."
        )
    losses, weights = losses[is_defined], weights[is_defined]
    count = len(losses)
    mean = np.average(losses, axis=0, weights=weights)
    if count == 1:
        return mean, np.full_like(mean, np.nan)
    variance = np.average((losses - mean) ** 2, axis=0, weights=weights) * count / (count - 1)
    return mean, np.sqrt(variance / min(count, row_weight / weights.mean()))
