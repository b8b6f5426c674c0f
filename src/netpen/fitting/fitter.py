"""Fits of one penalty to one set of training rows, at falling alphas."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from netpen.errors import ConvergenceError
from netpen.fitting.training import Training
from netpen.penalties import Penalty
from netpen.solvers.path import PathSolver
from netpen.solvers.problem import sparsity_penalties
from netpen.solvers.ridge import Refitter, RotatedRidge, ridge_solver
from netpen.solvers.solver import Solution
from netpen.typing import Floats, Indices

_MAX_REWEIGHTINGS = 5000
_MAX_AHEAD = 500  # after that many, plain reweighting, which is sure to descend
_CHECK_EVERY = 3


class Fit(NamedTuple):
    """The nonzero coefficients, on the caller's scale."""

    columns: Indices
    values: Floats
    level: float  # the linear predictor at the training mean
    kkt: float


class Fitter:
    def __init__(self, training: Training, penalty: Penalty) -> None:
        self.training, self.penalty, self.tol = training, penalty, training.inputs.tol
        self.terms = penalty.resolve(training.setting)
        self.path: PathSolver | RotatedRidge
        if penalty.l1_ratio == 0:
            self.path = ridge_solver(training.null, training.factors)
        else:
            self.path = PathSolver(training.null, self.terms.arrays, float(penalty.l1_ratio))
        self._refitters: dict[float, Refitter] = {}
        self._refits: dict[float, Fit] = {}
        self._refitted_genes = np.zeros(0, dtype=np.int64)
        self._last_loss = math.inf

    @cached_property
    def alpha_max(self) -> float:
        """The smallest alpha that selects nothing. Ask before the first fit."""
        return self.path.alpha_max(self.tol)

    def default_alphas(self, count: int, min_ratio: float | None) -> Floats:
        if min_ratio is None:
            is_wide = len(self.training.rows) < len(self.training.null.penalized)
            min_ratio = 1e-2 if is_wide else 1e-3
            min_ratio *= 1e-3 if self.penalty.l1_ratio == 0 else 1
        # The strength of a ridge has no unit, though the gradient that sets alpha_max has.
        unit = self.training.family.unit if self.penalty.l1_ratio == 0 else 1.0
        return self.alpha_max / unit * np.geomspace(1, min_ratio, count)

    def fit(self, alpha: float) -> Fit:
        (fit,) = self.fit_each(np.array([alpha]))
        return fit

    def final_fit(self, alpha: float, relax: float | None) -> Fit:
        fit = self.fit(alpha)
        return fit if relax is None else self.relaxed(fit, [relax])[0]

    def fit_each(self, alphas: Floats, *, may_stop: bool = False) -> list[Fit]:
        """A fit for each of the falling alphas; with `may_stop`, up to the first saturated one."""
        least_loss, fits = self.training.null.saturation_loss if may_stop else -math.inf, []
        if not isinstance(self.path, PathSolver):
            solutions = self.path.solve(alphas, self.tol, least_loss)
        elif self.penalty.needs_majorizing:
            solutions = (self._settle(self.path, alpha) for alpha in alphas.tolist())
        else:
            solutions = self.path.solve(alphas, self.tol, least_loss, self.penalty.fade)
        try:
            for solution in solutions:
                fits.append(on_callers_scale(solution, self.training))
                self._last_loss = solution.loss
                if solution.loss <= least_loss:
                    break
        except ConvergenceError as error:
            alpha = alphas[len(fits)]
            raise ConvergenceError(f"{self.penalty} at alpha = {alpha:.4g}: {error}") from None
        return fits

    def _settle(self, path: PathSolver, alpha: float) -> Solution:
        """Reweight until the fit is optimal under its own weights and signs.

        Each alpha starts from its convex solution, so the result does not depend on the path.
        The weights creep, so they are taken ahead of the fit for as long as it keeps its course.
        """
        solver, strengths = path.solver, path.strengths(alpha)

        def reweigh(coef: Floats) -> None:
            terms = self.penalty.majorize(self.terms, coef, solver.loss_gradient, alpha)
            solver.set_penalty(terms.arrays)

        (solution,) = path.solve(np.array([alpha]), self.tol)
        earlier = ahead = solver.coef.copy()
        run, kkt = 0, math.inf
        for count in range(_MAX_REWEIGHTINGS):
            coef = solver.coef.copy()
            is_on_course = (coef - ahead) @ (coef - earlier) > 0 and count < _MAX_AHEAD
            run = run + 1 if is_on_course and self.penalty.concave else 0
            if run % _CHECK_EVERY == 0:
                reweigh(coef)
                solution = solver.check(strengths, self.tol)
                kkt = solution.kkt
                if kkt <= self.tol:
                    return solution
            ahead, earlier = coef + run / (run + 3) * (coef - earlier), coef
            if run:
                ahead[ahead * coef <= 0] = 0.0
                reweigh(ahead)
            solver.solve(strengths, max(0.5 * self.tol, min(0.1 * kkt, 0.01)))
        raise ConvergenceError("The weights did not settle: raise concavity, alpha or tol.")

    def relaxed(self, fit: Fit, strengths: Sequence[float]) -> list[Fit]:
        """Ridge refits of the columns that `fit` selected, one for each strength."""
        if not len(strengths):
            return []
        training = self.training
        genes = fit.columns[training.factors[fit.columns] > 0]
        if not len(genes):
            return [fit] * len(strengths)
        if not np.array_equal(genes, self._refitted_genes):
            self._refitted_genes, self._refits = genes, {}
        for strength in strengths:
            if strength not in self._refitters:
                self._refitters[strength] = Refitter(training.null, training.factors, strength)
            if strength not in self._refits:
                solution = self._refitters[strength].solve(genes, self.tol)
                self._refits[strength] = on_callers_scale(solution, training)
        refits = (self._refits[strength] for strength in strengths)
        return [refit._replace(kkt=max(refit.kkt, fit.kkt)) for refit in refits]

    def sparsity_penalties(self, fits: Sequence[Fit]) -> Floats:
        """S(b) of each fit."""
        columns, coefs = stack(fits, self.training.design.n_columns)
        coefs /= self.training.design.inverse_scale[columns]
        return sparsity_penalties(self.terms.arrays, columns, coefs)

    @property
    def is_saturated(self) -> bool:
        """Whether the last fit leaves too little deviance for a weaker penalty to be of use."""
        return self._last_loss <= self.training.null.saturation_loss

    def release(self) -> None:
        """Free the working memory while other fits run."""
        self.path.release()
        for refitter in self._refitters.values():
            refitter.solver.release()


def on_callers_scale(solution: Solution, training: Training) -> Fit:
    design, genes, values, level = training.design, solution.genes, solution.values, 0.0
    if len(genes) and genes[-1] == design.n_columns:
        genes, values, level = genes[:-1], values[:-1], float(values[-1])
    if len(training.held):
        genes, values = np.append(genes, training.held), np.append(values, training.held_values)
        genes, values = np.sort(genes), values[np.argsort(genes)]
    return Fit(genes, values * design.inverse_scale[genes], level, solution.kkt)


def null_fit(training: Training) -> Fit:
    """The fit without genes, which every penalty gives at alpha_max and above."""
    null = training.null
    return on_callers_scale(Solution(null.free, null.coef[null.free], 0.0, math.nan), training)


def stack(fits: Sequence[Fit], column_count: int) -> tuple[Indices, Floats]:
    """The columns that any fit uses, and the coefficients on them (fits x columns)."""
    columns, is_used = np.concatenate([fit.columns for fit in fits]), np.zeros(column_count, bool)
    is_used[columns] = True
    used, place = np.flatnonzero(is_used), np.cumsum(is_used) - 1
    coef = np.zeros((len(fits), len(used)))
    owners = np.repeat(np.arange(len(fits)), [len(fit.columns) for fit in fits])
    coef[owners, place[columns]] = np.concatenate([fit.values for fit in fits])
    return used, coef


def intercept_of(fit: Fit, training: Training) -> float:
    if not training.family.has_intercept:
        return 0.0
    return fit.level - float(training.design.center[fit.columns] @ fit.values)


def linear_predictors(fits: Sequence[Fit], training: Training, rows: Indices) -> Floats:
    """fits x rows of the inputs, offset included, by the training rows' means and medians."""
    used, coef = stack(fits, training.design.n_columns)
    levels = np.array([fit.level for fit in fits])[:, None] + training.inputs.family.offset[rows]
    return levels + training.design.centered_times(coef, used, rows)
