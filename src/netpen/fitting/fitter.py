"""Fits of one penalty to one set of training rows, at falling alphas."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from netpen.errors import ConvergenceError
from netpen.fitting.training import Training
from netpen.penalties import Penalty
from netpen.solvers.path import PathSolver
from netpen.solvers.problem import sparsity_penalty
from netpen.solvers.ridge import Refitter, RotatedRidge, ridge_solver
from netpen.typing import Floats, Indices

_MAX_REWEIGHTINGS = 5000


class Fit(NamedTuple):
    """The nonzero coefficients, on the caller's scale."""

    columns: Indices
    values: Floats
    level: float  # the linear predictor at the training mean
    kkt: float


class Fitter:
    def __init__(self, training: Training, penalty: Penalty) -> None:
        self.training, self.penalty, self.tol = training, penalty, training.dataset.tol
        self.terms = penalty.resolve(training.setting)
        self.path: PathSolver | RotatedRidge
        if penalty.l1_ratio == 0:
            self.path = ridge_solver(training.null, training.factors)
        else:
            self.path = PathSolver(training.null, self.terms.arrays, float(penalty.l1_ratio))
        self._refitter: Refitter | None = None
        self._refits: dict[float, Fit] = {}
        self._refitted_genes = np.zeros(0, dtype=np.int64)

    @cached_property
    def alpha_max(self) -> float:
        """The smallest alpha that selects nothing. Ask before the first fit."""
        return self.path.alpha_max(self.tol)

    def default_alphas(self, count: int, min_ratio: float | None) -> Floats:
        if min_ratio is None:
            is_wide = len(self.training.rows) < len(self.training.null.penalized)
            min_ratio = 1e-2 if is_wide else 1e-3
            min_ratio *= 1e-3 if self.penalty.l1_ratio == 0 else 1
        return self.alpha_max * np.geomspace(1, min_ratio, count)

    def fit(self, alpha: float) -> Fit:
        try:
            kkt = self.path.solve(alpha, self.tol)
            if not self.penalty.is_convex and isinstance(self.path, PathSolver):
                kkt = self._settle(self.path, alpha)
        except ConvergenceError as error:
            raise ConvergenceError(f"{self.penalty} at alpha = {alpha:.4g}: {error}") from None
        return self._on_callers_scale(self.path.coef, kkt)

    def _settle(self, path: PathSolver, alpha: float) -> float:
        """Reweight until the fit is optimal under its own weights and signs.

        Each alpha starts from its convex solution, so the result does not depend on the path.
        """
        solver, strengths = path.solver, path.strengths(alpha)
        solver.improve(strengths, self.tol * strengths.unit)
        for _ in range(_MAX_REWEIGHTINGS):
            terms = self.penalty.majorize(self.terms, solver.coef, solver.loss_gradient, alpha)
            solver.set_penalty(terms.arrays)
            solver.update_gradient(strengths)
            kkt = solver.certify(strengths, self.tol)
            if kkt <= self.tol:
                return kkt
            solver.solve(strengths, max(0.5 * self.tol, min(0.1 * kkt, 0.01)))
        raise ConvergenceError("The weights did not settle: raise concavity, alpha or tol.")

    def relaxed(self, fit: Fit, strengths: Sequence[float]) -> list[Fit]:
        """Ridge refits of the columns that `fit` selected, one for each strength."""
        training = self.training
        genes = fit.columns[training.factors[fit.columns] > 0]
        if not len(genes) or not len(strengths):
            return [fit] * len(strengths)
        if self._refitter is None:
            self._refitter = Refitter(training.null, training.factors)
        if not np.array_equal(genes, self._refitted_genes):
            self._refitter.select(genes)
            self._refitted_genes, self._refits = genes, {}
        for strength in strengths:
            if strength not in self._refits:
                kkt = self._refitter.solve(strength, self.tol)
                self._refits[strength] = self._on_callers_scale(self._refitter.solver.coef, kkt)
        refits = (self._refits[strength] for strength in strengths)
        return [refit._replace(kkt=max(refit.kkt, fit.kkt)) for refit in refits]

    @property
    def sparsity_penalty(self) -> float:
        """S(b) of the last fit."""
        return sparsity_penalty(self.terms.arrays, self.path.coef)

    @property
    def is_saturated(self) -> bool:
        """Whether the last fit leaves too little deviance for a weaker penalty to be of use."""
        explained = self.training.null.deviance_explained(self.path.eta)
        return explained >= self.training.family.saturation

    def release(self) -> None:
        """Free the working memory while other fits run."""
        self.path.release()
        if self._refitter is not None:
            self._refitter.solver.working_set.release()

    def _on_callers_scale(self, coef: Floats, kkt: float) -> Fit:
        columns = (coef[:-1] != 0).nonzero()[0]
        values = coef[columns] * self.training.design.inverse_scale[columns]
        return Fit(columns, values, float(coef[-1]), kkt)


def intercept_of(fit: Fit, training: Training) -> float:
    if not training.family.has_intercept:
        return 0.0
    return fit.level - float(training.design.center[fit.columns] @ fit.values)


def linear_predictors(fits: Sequence[Fit], training: Training, rows: Indices) -> Floats:
    """fits x rows of the dataset, offset included, by the training rows' means and medians."""
    is_used = np.zeros(training.design.n_columns, dtype=bool)
    for fit in fits:
        is_used[fit.columns] = True
    used, place = np.flatnonzero(is_used), np.cumsum(is_used) - 1
    coef = np.zeros((len(fits), len(used)))
    for k, fit in enumerate(fits):
        coef[k, place[fit.columns]] = fit.values
    levels = np.array([fit.level for fit in fits])[:, None] + training.dataset.family.offset[rows]
    return levels + training.design.centered_times(coef, used, rows)
