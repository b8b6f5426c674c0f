"""Choosing from the cross-validation scores, and saying why."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from netpen.errors import InputError
from netpen.families.base import Family
from netpen.tuning.curve import Curve
from netpen.tuning.scoring import HIGHER_IS_BETTER
from netpen.typing import Floats

_CRITERION_WORDS = {
    "likelihood": "partial likelihood",
    "pooled_likelihood": "pooled partial likelihood",
    "c_index": "C-index",
    "squared_error": "squared error",
    "deviance": "deviance",
    "auc": "AUC",
}
_STRONG_SIGNAL = 50.0  # held-out log likelihood gained over the largest alpha


class Choice(NamedTuple):
    candidate: int
    step: int
    refit: int
    evidence: str = ""


def choose_best(curves: list[Curve]) -> Choice:
    number = int(np.argmin([curve.mean[curve.best] for curve in curves]))
    evidence = f"It scored best of {len(curves)} penalties. " if len(curves) > 1 else ""
    return Choice(number, *curves[number].best, evidence)


class _Lead(NamedTuple):
    """Of a rival over the dense fit, each at its best point, in held-out log likelihood."""

    gain: float
    error: float  # NaN with one fold
    folds_won: int
    margin: float
    may_tie: bool

    @property
    def is_clear(self) -> bool:
        return self.gain > self.margin and not self.gain < self.error

    @property
    def is_enough(self) -> bool:
        return self.is_clear or (self.may_tie and self.gain > -self.error)


def _gain(better: Floats, worse: Floats, curve: Curve, family: type[Family]) -> tuple[float, float]:
    """The gain in log likelihood from one loss a fold to another, and its standard error."""
    tested = min(curve.row_weight, curve.fold_weights.sum())
    per_loss = 1 / family.deviance_factor
    if family.has_dispersion:
        # The Gaussian log likelihood, to first order about the two fits' mean error.
        per_loss = 1 / max(float(curve.over_folds(better + worse)[0]), 1e-300)
    gain, error = curve.over_folds(worse - better)
    return float(gain) * per_loss * tested, float(error) * per_loss * tested


def choose_automatically(curves: list[Curve], family: type[Family]) -> Choice:
    """The first curve, unless others clearly beat it: then the one furthest past its margin.

    Margins guard against luck under a weak signal. Under a strong one, a sparse rival may tie.
    """
    dense, leads = curves[0], {}
    scores = [curve.likelihood[:, curve.best[0], curve.best[1]] for curve in curves]
    is_strong = _gain(scores[0], dense.likelihood[:, 0, 0], dense, family)[0] > _STRONG_SIGNAL
    for k, (penalty, _, _, margin) in enumerate((curve.candidate for curve in curves[1:]), 1):
        gain, wins = _gain(scores[k], scores[0], dense, family), int((scores[k] < scores[0]).sum())
        leads[k] = _Lead(*gain, wins, margin, is_strong and penalty.l1_ratio == 1)
    number = max(leads, key=lambda k: (leads[k].is_enough, leads[k].gain - leads[k].margin))
    lead, rival, folds = leads[number], curves[number], len(dense.fold_weights)
    if all(curve.size[:, curve.best[0]].max() == 0 for curve in curves):
        return Choice(0, *dense.best)
    spread = "" if math.isnan(lead.error) else f" (standard error {lead.error:.1f})"
    won = f", and better in {lead.folds_won} of {folds} folds" if folds > 1 else ""
    comparison = (
        f"In held-out log likelihood, the best of {len(leads)} rivals, {rival.candidate.label}, "
        f"was {'ahead of' if lead.gain > 0 else 'behind'} the dense fit, {dense.candidate.label}, "
        f"by {abs(lead.gain):.1f}{spread}{won}. "
    )
    if lead.is_clear:
        return Choice(number, *rival.best, comparison + "That is a clear lead. ")
    if lead.is_enough:
        reason = "The signal is strong and the two predict alike, so the sparse fit is taken. "
        return Choice(number, *rival.best, comparison + reason)
    reason = "The dense fit, which uses no network, is kept unless a rival clearly leads. "
    return Choice(0, *dense.best, comparison + reason)


def within_one_error(curve: Curve, choice: Choice) -> Choice:
    """The largest alpha whose loss is within one standard error of the least."""
    mean, error = curve.over_folds(curve.loss)
    ceiling = mean[choice.step, choice.refit] + error[choice.step, choice.refit]
    if math.isnan(ceiling):
        raise InputError("rule='1se' needs at least two folds to estimate the standard error.")
    step = int(np.argmax(mean.min(axis=1) <= ceiling))
    evidence = choice.evidence + "Alpha is the largest within one standard error of the best. "
    return Choice(choice.candidate, step, int(np.argmin(mean[step])), evidence)


def explain(choice: Choice, curve: Curve, relax: float | None, criterion: str, size: int) -> str:
    folds = len(curve.fold_weights)
    basis = f"over {folds} folds" if folds > 1 else "on the tuning set"
    refit = "" if relax is None else f", refitted under a ridge of {relax:g}"
    text = (
        f"Chose {curve.candidate.label} at alpha {curve.alphas[choice.step]:.3g}{refit}, by "
        f"{_CRITERION_WORDS[criterion]} {basis}. {choice.evidence}"
    )
    if size == 0:
        return text + (
            "No gene is selected: on held-out samples, no model with genes did clearly better "
            "than the one without. The data may hold no signal, or too little for so few samples."
        )
    if 0 < choice.step == len(curve.alphas) - 1:
        text += "This is the smallest alpha tried, so a smaller one might do better. "
    return text + f"It selects {size:,} {'gene' if size == 1 else 'genes'}."


def results_table(curves: list[Curve], choice: Choice, criterion: str) -> pd.DataFrame:
    """One row a penalty, alpha and refit. Scores run in the criterion's own direction."""
    direction = -1.0 if criterion in HIGHER_IS_BETTER else 1.0
    tables = []
    for number, curve in enumerate(curves):
        mean, error = curve.over_folds(curve.loss)
        step, refit = np.indices(mean.shape).reshape(2, -1)
        columns = {
            "candidate": number,
            "penalty": str(curve.candidate.penalty),
            "l1_ratio": float(curve.candidate.penalty.l1_ratio),
            "alpha": curve.alphas[step],
            "relax": np.array([np.nan, *curve.candidate.relax])[refit],
            "mean_score": direction * mean.ravel(),
            "std_error": error.ravel(),
            "mean_selected": curve.size.mean(axis=0).ravel(),
            "chosen": (number == choice.candidate)
            & (step == choice.step)
            & (refit == choice.refit),
        }
        folds = {f"split{k}_score": direction * loss.ravel() for k, loss in enumerate(curve.loss)}
        tables.append(columns | folds)
    lengths = [len(table["alpha"]) for table in tables]
    return pd.DataFrame(
        {
            name: np.concatenate(
                [np.full(n, table[name]) for n, table in zip(lengths, tables, strict=True)]
            )
            for name in tables[0]
        }
    )
