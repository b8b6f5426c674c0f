"""Each gene's effect in a model of its own, beside the unpenalized columns."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from netpen.families.arrays import empty_derivatives
from netpen.families.one_gene import one_gene_derivatives
from netpen.fitting.inputs import Inputs, PerSample
from netpen.fitting.training import Training
from netpen.parallel import one_blas_thread
from netpen.typing import Floats, Indices, Matrix

_BLOCK_ENTRIES = 1_000_000
_MAX_STEPS = 60
# A gene that orders the outcome perfectly has no finite estimate. This log ratio stands for it.
_LARGEST_EFFECT = 10.0


def one_gene_fits(
    X: Matrix,
    y: ArrayLike,
    *,
    family: str,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    **options: Any,
) -> Floats:
    """Fit each gene in an unpenalized model of its own.

    Parameters
    ----------
    X, y, family, sample_weight, offset
        As for `fit_path`.
    **options
        `unpenalized` (columns to adjust for), `impute` and `ties`.

    Returns
    -------
    ndarray
        One coefficient a column, per standard deviation; 0 for unpenalized and constant ones.
        Cox and logistic effects are cut off at 10 either way.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> netpen.analysis.one_gene_fits(data.X, data.y, family="cox").shape
    (55,)
    """
    with one_blas_thread():
        given = PerSample(sample_weight, offset)
        training = Training(Inputs(X, y, given, family=family, **options))
        effects, genes = np.zeros(training.design.n_columns), training.null.penalized
        per_sd = training.design.inverse_scale * training.design.deviation
        effects[genes] = exact_effects(training, genes) * per_sd[genes]
    return effects


def exact_effects(training: Training, genes: Indices) -> Floats:
    """The maximum likelihood coefficients, on the scale of the design."""
    width = max(1, _BLOCK_ENTRIES // len(training.rows))
    blocks = [genes[first : first + width] for first in range(0, len(genes), width)]
    return np.concatenate([np.zeros(0), *(_newton(training, block) for block in blocks)])


def _newton(training: Training, genes: Indices) -> Floats:
    """Newton's method for all the genes' models at once; a step that does not gain is halved."""
    null, family = training.null, training.family
    values = training.columns(genes)
    columns = training.columns(np.append(genes[0], null.free))
    size, at = len(columns), empty_derivatives(family.loss)
    limit = _LARGEST_EFFECT / np.sqrt(training.design.variance[genes])
    limit *= np.inf if family.has_dispersion else 1
    coef = np.tile(np.append(0.0, null.coef[null.free]), (len(genes), 1))
    step, loss = np.zeros_like(coef), np.full(len(genes), np.inf)
    active = np.arange(len(genes))
    for _ in range(_MAX_STEPS):
        trial, count = coef[active] + step[active], len(active)
        value, gradient = np.empty(count), np.empty((count, size))
        hessian = np.empty((count, size, size))
        one_gene_derivatives(
            family.loss, at, columns, values[active], trial, value, gradient, hessian
        )
        gains = value <= loss[active] + 1e-13 * np.abs(value)
        moved, gradient, hessian = active[gains], gradient[gains], hessian[gains]
        step[active[~gains]] /= 2
        coef[moved], loss[moved] = trial[gains], value[gains]
        # The damping only matters for a gene that repeats a covariate, whose effect stays near 0.
        hessian += np.eye(size) * (1e-10 * hessian + 1e-300)
        step[moved] = -np.linalg.solve(hessian, gradient[:, :, None])[:, :, 0]
        is_done = np.abs(coef[:, 0]) > limit
        is_done[moved] |= -(gradient * step[moved]).sum(axis=1) <= 1e-12 * np.abs(loss[moved])
        coef[active[is_done[active]]] += step[active[is_done[active]]]
        active = active[~is_done[active]]
        if not len(active):
            break
    return np.clip(coef[:, 0], -limit, limit)


class ScoreEffects:
    """The first Newton step of every gene's model, up to one common factor.

    It is linear in the residuals of the model without genes, so shuffling the outcome costs one
    matrix product. Residuals are summed by subject and shuffled within strata, and then freed of
    the covariates again.
    """

    def __init__(self, training: Training, subjects: Indices, strata: Indices) -> None:
        self.design, self.subjects = training.design, subjects
        null, weight = training.null, training.family.loss.weight
        self.residuals = np.bincount(subjects, null.residual)
        self.row_share = weight / np.bincount(subjects, weight)[subjects]
        self.strata = np.zeros(len(self.residuals), dtype=np.int64)
        self.strata[subjects] = strata
        columns = training.columns(np.union1d(null.free, [self.design.n_columns]))
        _, strength, directions = np.linalg.svd(columns * np.sqrt(weight), full_matrices=False)
        directions = directions[strength > 1e-8 * strength[0]]
        self.basis, self.weighted_basis = directions / np.sqrt(weight), directions * np.sqrt(weight)
        variance = self.design.variance[:-1]
        left = variance - (self.design.transpose_times(self.weighted_basis) ** 2).sum(axis=0)
        is_own = left > 1e-10 * variance
        self.scale = np.where(is_own, -1 / np.sqrt(np.where(is_own, left, 1)), 0)

    def shuffles(self, random: np.random.Generator, count: int) -> Indices:
        """count x subjects: whose outcome each subject gets."""
        orders = np.empty((count, len(self.strata)), dtype=np.int64)
        keys = self.strata + random.random(orders.shape)
        orders[:, np.argsort(self.strata, kind="stable")] = np.argsort(keys, axis=1)
        return orders

    def __call__(self, orders: Indices) -> Floats:
        """shuffles x columns."""
        vectors = self.residuals[orders][:, self.subjects] * self.row_share
        vectors -= (vectors @ self.basis.T) @ self.weighted_basis
        return self.design.transpose_times(vectors) * self.scale
