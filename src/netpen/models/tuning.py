"""The two ways to fit: at a given alpha, or tuned by cross-validation."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from netpen.errors import InputError
from netpen.fitting.fitter import Fitter
from netpen.fitting.path import check_grid
from netpen.fitting.separation import warn_of_separation
from netpen.fitting.training import Training
from netpen.models.base import NetworkModel
from netpen.outcomes import check_same_order
from netpen.parallel import one_blas_thread
from netpen.penalties import as_penalty
from netpen.penalties.base import check_choice, check_flag, check_number
from netpen.tuning import choice as choosing
from netpen.tuning.candidates import is_auto, list_candidates, outcome_unit
from netpen.tuning.folds import make_splits
from netpen.tuning.scoring import criterion_name
from netpen.tuning.search import Search
from netpen.typing import Matrix


def _fit_and_keep(model: NetworkModel, fitter: Fitter, alpha: float, relax: float | None) -> None:
    warn_of_separation(fitter.training)
    fit = fitter.fit(alpha)
    if relax is not None:
        (fit,) = fitter.relaxed(fit, [relax])
    model._keep(fitter.training, fit, fitter.penalty, alpha, relax)


@dataclass(kw_only=True, repr=False, eq=False)
class FixedAlpha(NetworkModel):
    alpha: float = 0.1

    def fit(self, X: Matrix, y: Any, sample_weight: Any = None, offset: Any = None) -> Self:
        """Fit to X (samples x genes): an array, a data frame or a sparse matrix."""
        penalty = clone(as_penalty(self.penalty, self.network is not None))
        alpha = check_number(self.alpha, "alpha", 0)
        relax = None if self.relax is None else check_number(self.relax, "relax", 0, above=True)
        with one_blas_thread():
            training = Training(self.inputs(X, y, sample_weight, offset))
            _fit_and_keep(self, Fitter(training, penalty), alpha, relax)
        return self


@dataclass(kw_only=True, repr=False, eq=False)
class CrossValidated(NetworkModel):
    penalty: Any = "auto"
    l1_ratios: Any = None
    alphas: Any = None
    n_alphas: int = 50
    min_ratio: float | None = None
    cv: Any = 5
    scoring: str | None = None
    rule: str = "min"
    refit: bool = True
    n_jobs: int | None = None
    random_state: Any = 0
    progress: bool = False

    def fit(
        self, X: Matrix, y: Any, sample_weight: Any = None, offset: Any = None, groups: Any = None
    ) -> Self:
        """Tune and fit. Rows with the same label in `groups` (a subject's) stay in one fold."""
        criterion = criterion_name(self.scoring, self.family)
        check_choice(self.rule, "rule", ("min", "1se"))
        check_flag(self.refit, "refit")
        if not (self.n_jobs is None or (isinstance(self.n_jobs, Integral) and self.n_jobs != 0)):
            raise InputError(f"n_jobs must be a number of threads or None, not {self.n_jobs!r}.")
        if isinstance(self.alphas, Integral):
            raise InputError("alphas takes a list of strengths. For their number, set n_alphas.")
        alphas = check_grid(self.alphas, self.n_alphas, self.min_ratio)
        check_same_order(X, groups=groups)
        with one_blas_thread():
            training = Training(self.inputs(X, y, sample_weight, offset))
            splits = make_splits(training, self.cv, groups, self.random_state)
            if not self.refit:
                if len(splits) > 1:
                    raise InputError("refit=False needs one split, such as PredefinedSplit gives.")
                training = Training(training.inputs, splits[0].train)
            has_network, unit = self.network is not None, outcome_unit(training.family)
            candidates = list_candidates(
                self.penalty, self.l1_ratios, self.relax, has_network, unit
            )
            fitters = [Fitter(training, candidate.penalty) for candidate in candidates]
            if alphas is None:
                grids = [fitter.default_alphas(self.n_alphas, self.min_ratio) for fitter in fitters]
            else:
                grids = [np.unique(alphas)[::-1]] * len(fitters)
            search = Search(
                training, splits, candidates, criterion, self.n_jobs, self.progress, alphas is None
            )
            curves = search.run(grids, may_stop=alphas is None and self.min_ratio is None)

            if is_auto(self.penalty):
                choice = choosing.choose_automatically(curves, self.family)
            else:
                choice = choosing.choose_best(curves)
            curve = curves[choice.candidate]
            if self.rule == "1se":
                choice = choosing.within_one_error(curve, choice)
            relax = (None, *curve.candidate.relax)[choice.refit]
            _fit_and_keep(self, fitters[choice.candidate], float(curve.alphas[choice.step]), relax)
        self.scoring_ = criterion
        self.cv_results_ = choosing.results_table(curves, choice, criterion)
        self.choice_ = choosing.explain(
            choice, curve, self.penalty_, relax, criterion, len(self.selected_)
        )
        return self
