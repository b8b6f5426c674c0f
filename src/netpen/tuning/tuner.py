"""From candidate penalties to the chosen one's fit."""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from netpen.errors import ConvergenceError
from netpen.fitting.fitter import Fit, Fitter
from netpen.tuning.candidates import Candidate
from netpen.tuning.choice import (
    choose_automatically,
    choose_best,
    explain,
    results_table,
    within_one_error,
)
from netpen.tuning.search import Search
from netpen.typing import Floats


@dataclass(frozen=True, eq=False)
class Tuning:
    """How a penalty was chosen.

    Attributes
    ----------
    scoring, rule : the criterion, and "min" or "1se".
    choice : the choice and its evidence, in words.
    results : one row a candidate, alpha and refit.
    labels : each candidate in words.
    """

    scoring: str
    rule: str
    choice: str
    results: pd.DataFrame
    labels: tuple[str, ...]


class Tuned(NamedTuple):
    candidate: Candidate
    alpha: float
    relax: float | None
    fit: Fit
    tuning: Tuning


def tune(
    search: Search,
    alphas: Floats | None,
    n_alphas: int,
    min_ratio: float | None,
    *,
    rule: str,
    is_automatic: bool,
) -> Tuned:
    """Score the candidates, choose one and fit it. Any that cannot be certified is left out."""
    fitters, grids = {}, {}
    for k, candidate in enumerate(search.candidates):
        try:
            fitters[k] = Fitter(search.whole, candidate.penalty)
            grids[k] = (
                fitters[k].default_alphas(n_alphas, min_ratio)
                if alphas is None
                else np.unique(alphas)[::-1]
            )
        except ConvergenceError as error:
            search.failures[k] = error
    curves = search.run(grids, may_stop=alphas is None and min_ratio is None)
    while curves:
        numbers, contenders = list(curves), list(curves.values())
        has_rivals = is_automatic and numbers[0] == 0 and len(numbers) > 1
        family = type(search.whole.family)
        choice = choose_automatically(contenders, family) if has_rivals else choose_best(contenders)
        number, curve = numbers[choice.candidate], contenders[choice.candidate]
        choice = within_one_error(curve, choice) if rule == "1se" else choice
        alpha, relax = (
            float(curve.alphas[choice.step]),
            (None, *curve.candidate.relax)[choice.refit],
        )
        try:
            fit = fitters[number].final_fit(alpha, relax)
        except ConvergenceError as error:
            search.failures[number] = error
            del curves[number]
            continue
        size = int(np.count_nonzero(search.whole.factors[fit.columns]))
        words = explain(choice, curve, relax, search.criterion, size) + _left_out(search)
        table = results_table(contenders, choice, search.criterion)
        labels = tuple(each.candidate.label for each in contenders)
        tuning = Tuning(search.criterion, rule, words, table, labels)
        return Tuned(curve.candidate, alpha, relax, fit, tuning)
    raise search.failures[min(search.failures)]


def _left_out(search: Search) -> str:
    for failure in search.failures.values():
        warnings.warn(f"A candidate was left out of the choice. {failure}", stacklevel=4)
    labels = [search.candidates[k].label for k in sorted(search.failures)]
    return f" Left out, since no fit could be certified: {'; '.join(labels)}." if labels else ""
