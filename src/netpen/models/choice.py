"""Choosing from the cross-validation scores, and saying why."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from netpen.errors import InputError
from netpen.models.scoring import HIGHER_IS_BETTER
from netpen.models.search import Curve
from netpen.penalties import Penalty

_CRITERION_WORDS = {
    "likelihood": "partial likelihood",
    "pooled_likelihood": "pooled partial likelihood",
    "c_index": "C-index",
    "squared_error": "squared error",
    "deviance": "deviance",
    "auc": "AUC",
}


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

    @property
    def is_clear(self) -> bool:
        return self.gain > self.margin and not self.gain < self.error


def _lead(rival: Curve, dense: Curve, family: str) -> _Lead:
    ours, theirs = (curve.likelihood[:, curve.best[0], curve.best[1]] for curve in (dense, rival))
    tested = min(dense.row_weight, dense.fold_weights.sum())
    per_loss = {"cox": 1.0, "logistic": 0.5}.get(family)
    if per_loss is None:
        # The Gaussian log likelihood, to first order about the two fits' mean error.
        per_loss = 1 / max(float(dense.over_folds(ours + theirs)[0]), 1e-300)
    gain, error = (float(value) * per_loss * tested for value in dense.over_folds(ours - theirs))
    return _Lead(gain, error, int((theirs < ours).sum()), rival.candidate.margin)


def choose_automatically(curves: list[Curve], family: str) -> Choice:
    """The first curve, unless others clearly beat it: then the one furthest past its margin."""
    dense = curves[0]
    leads = {k: _lead(curves[k], dense, family) for k in range(1, len(curves))}
    number = max(leads, key=lambda k: (leads[k].is_clear, leads[k].gain - leads[k].margin))
    lead, rival, folds = leads[number], curves[number], len(dense.fold_weights)
    spread = "" if math.isnan(lead.error) else f" (standard error {lead.error:.1f})"
    won = f", and better in {lead.folds_won} of {folds} folds" if folds > 1 else ""
    comparison = (
        f"In held-out log likelihood, the best of {len(leads)} rivals, {rival.candidate.penalty}, "
        f"was {'ahead of' if lead.gain > 0 else 'behind'} the dense {dense.candidate.penalty} by "
        f"{abs(lead.gain):.1f}{spread}{won}. "
    )
    if lead.is_clear:
        return Choice(number, *rival.best, comparison + "That is a clear lead. ")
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


def explain(
    choice: Choice, curve: Curve, penalty: Penalty, relax: float | None, criterion: str, size: int
) -> str:
    folds = len(curve.fold_weights)
    basis = f"over {folds} folds" if folds > 1 else "on the tuning set"
    refit = "" if relax is None else f", refitted under a ridge of {relax:g}"
    text = (
        f"Chose {penalty} at alpha {curve.alphas[choice.step]:.3g}{refit}, by "
        f"{_CRITERION_WORDS[criterion]} {basis}. {choice.evidence}"
    )
    if size == 0:
        return text + (
            "No gene is selected: on held-out samples, no model with genes did better than the "
            "one without. The data may hold no signal, or too little for this many samples."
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
        tables.append(pd.DataFrame(columns | folds))
    return pd.concat(tables, ignore_index=True)
