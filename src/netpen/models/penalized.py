"""The two ways to fit a penalty: at a given alpha, or tuned by cross-validation."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from netpen.checks import check_choice, check_flag, check_jobs, check_number
from netpen.errors import InputError
from netpen.fitting.fitter import Fit, Fitter
from netpen.fitting.inputs import PerSample
from netpen.fitting.path import check_grid
from netpen.fitting.training import Training
from netpen.models.base import NetworkEstimator, fitted_attribute
from netpen.models.fitted import FittedModel
from netpen.models.penalized_fit import PenalizedFit
from netpen.network import Network
from netpen.parallel import one_blas_thread
from netpen.penalties import Penalty, as_penalty
from netpen.tuning.candidates import (
    Penalties,
    as_list,
    implied_options,
    is_auto,
    list_candidates,
    tuned_penalty,
)
from netpen.tuning.folds import make_splits
from netpen.tuning.scoring import criterion_name
from netpen.tuning.search import Search
from netpen.tuning.tuner import tune
from netpen.typing import Matrix, PerColumn, Seed


@dataclass(kw_only=True, repr=False, eq=False)
class Penalized(NetworkEstimator):
    """The options are described in `NetworkCox`."""

    penalty: Penalties = None
    relax: ArrayLike | None = None
    standardize: bool = True
    penalty_factor: PerColumn | None = None
    tol: float = 1e-4

    penalty_ = fitted_attribute("method.penalty")
    alpha_ = fitted_attribute("method.alpha")
    relax_ = fitted_attribute("method.relax")
    kkt_ = fitted_attribute("method.kkt")
    _resolve = staticmethod(as_penalty)

    def set_params(self, **params: Any) -> Self:
        """Set options. ``penalty__l1_ratio`` also works where the penalty is None or a name."""
        if nested := [name for name in params if name.startswith("penalty__")]:
            penalty = params.get("penalty", self.penalty)
            if isinstance(penalty, list | tuple) or is_auto(penalty):
                raise InputError(f"{nested[0]} needs one penalty to apply to, such as Laplacian().")
            has_network = params.get("network", self.network) is not None
            if not isinstance(penalty, Penalty):
                params["penalty"] = self._resolve(penalty, has_network)
        return super().set_params(**params)

    def may_use_network(self, network: Network | None) -> bool:
        return any(
            super(Penalized, self).may_use_network(network)
            if is_auto(given)
            else as_penalty(given, network is not None).uses_network(network)
            for given in as_list(self.penalty)
        )

    def shuffle_gene_sets(self, random: np.random.Generator) -> None:
        given = as_list(self.penalty)
        shuffled = [each.shuffled(random) if isinstance(each, Penalty) else each for each in given]
        self.penalty = shuffled if isinstance(self.penalty, list | tuple) else shuffled[0]

    def _keep(self, training: Training, fit: Fit, **method: Any) -> Self:
        training.warn_of_held()
        record = PenalizedFit.of(training, kkt=float(fit.kkt), **method)
        self.model_ = FittedModel.of(training, fit, record)
        return self


@dataclass(kw_only=True, repr=False, eq=False)
class FixedAlpha(Penalized):
    penalty: Penalty | str | None = None
    alpha: float = 0.1

    def fit(
        self,
        X: Matrix,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            Samples x genes.
        y : array-like
            The outcome.
        sample_weight, offset : array-like, optional
            One number a sample. The offset is added to the linear predictor.
        """
        penalty = clone(as_penalty(self.penalty, self.network is not None))
        alpha = check_number(self.alpha, "alpha", 0)
        relax = None if self.relax is None else check_number(self.relax, "relax", 0, above=True)
        with one_blas_thread():
            training = Training(self.inputs(X, y, PerSample(sample_weight, offset)))
            fit = Fitter(training, penalty).final_fit(alpha, relax)
            label = penalty.describe()
            return self._keep(training, fit, penalty=penalty, label=label, alpha=alpha, relax=relax)


@dataclass(kw_only=True, repr=False, eq=False)
class CrossValidated(Penalized):
    penalty: Penalties = "auto"
    l1_ratios: ArrayLike | None = None
    alphas: ArrayLike | None = None
    n_alphas: int = 50
    min_ratio: float | None = None
    cv: Any = 5
    scoring: str | None = None
    rule: Literal["min", "1se"] = "min"
    refit: bool = True
    n_jobs: int | None = None
    random_state: Seed = 0
    progress: bool = False

    scoring_ = fitted_attribute("method.tuning.scoring")
    choice_ = fitted_attribute("method.tuning.choice")
    cv_results_ = fitted_attribute("method.tuning.results")
    _resolve = staticmethod(tuned_penalty)

    def set_params(self, **params: Any) -> Self:
        """Set options. A named penalty is still tuned as its name says after ``penalty__...``."""
        if any(name.startswith("penalty__") for name in params):
            implied = implied_options(params.get("penalty", self.penalty))
            unset = {name: value for name, value in implied.items() if getattr(self, name) is None}
            if "penalty__l1_ratio" in params and (is_auto(self.l1_ratios) or "l1_ratios" in unset):
                unset["l1_ratios"] = None
            params = unset | params
        return super().set_params(**params)

    def fit(
        self,
        X: Matrix,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Tune the model and fit it.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            Samples x genes.
        y : array-like
            The outcome.
        sample_weight, offset : array-like, optional
            One number a sample. The offset is added to the linear predictor.
        groups : array-like, optional
            The subject of each row. A subject's rows stay in one fold, as identical rows do.
        """
        check_choice(self.rule, "rule", ("min", "1se"))
        check_flag(self.refit, "refit")
        check_jobs(self.n_jobs)
        if isinstance(self.alphas, Integral):
            raise InputError("alphas takes a list of strengths. For their number, set n_alphas.")
        alphas = check_grid(self.alphas, self.n_alphas, self.min_ratio)
        with one_blas_thread():
            training = Training(self.inputs(X, y, PerSample(sample_weight, offset, groups)))
            criterion = criterion_name(self.scoring, type(training.family))
            splits = make_splits(training, self.cv, self.random_state)
            if not self.refit:
                if len(splits) > 1:
                    raise InputError("refit=False needs one split, such as PredefinedSplit gives.")
                training = Training(training.inputs, splits[0].train)
            has_network, unit = self.network is not None, training.family.unit
            candidates = list_candidates(
                self.penalty, self.l1_ratios, self.relax, has_network, unit
            )
            search = Search(
                training, splits, candidates, criterion, self.n_jobs, self.progress, alphas is None
            )
            is_automatic = self.penalty is None or is_auto(self.penalty)
            (penalty, label, *_), alpha, relax, fit, tuning = tune(
                search,
                alphas,
                self.n_alphas,
                self.min_ratio,
                rule=self.rule,
                is_automatic=is_automatic,
            )
            return self._keep(
                training, fit, penalty=penalty, label=label, alpha=alpha, relax=relax, tuning=tuning
            )
