"""A whole path in one call."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from netpen.checks import check_count, check_number
from netpen.display import as_html
from netpen.errors import InputError
from netpen.fitting.fitter import Fitter, intercept_of
from netpen.fitting.inputs import Impute, Inputs, PerSample
from netpen.fitting.training import Training
from netpen.network import Network
from netpen.parallel import one_blas_thread
from netpen.penalties import Penalty, as_penalty
from netpen.typing import Array, ColumnChoice, Floats, Matrix, PerColumn

MAX_ALPHAS = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Path:
    """One fit an alpha.

    Attributes
    ----------
    alphas : ndarray
        Falling by default; else in the order given.
    coef : ndarray
        alphas x columns, on the scale of X.
    intercept : ndarray
        0 for Cox.
    kkt : ndarray
        Each fit's worst violation of the optimality conditions, at most tol.
    fraction : ndarray
        Pan's s: S(b) over S(b) at the smallest alpha, before any relaxed refit.
    feature_names : ndarray or None
        The column labels, if X was a data frame.
    """

    alphas: Floats
    coef: Floats
    intercept: Floats
    kkt: Floats
    fraction: Floats
    feature_names: Array | None = None

    def __repr__(self) -> str:
        return f"Path({len(self.alphas):,} alphas, {self.coef.shape[1]:,} columns)"

    def _repr_html_(self) -> str:
        sizes = np.count_nonzero(self.coef, axis=1)
        return as_html(pd.DataFrame({"alpha": self.alphas, "nonzero": sizes, "kkt": self.kkt}))


def check_grid(alphas: Any, n_alphas: int, min_ratio: float | None) -> Floats | None:
    """The caller's alphas as an array, or None for the default grid."""
    check_count(n_alphas, "n_alphas", 1, MAX_ALPHAS)
    if min_ratio is not None:
        check_number(min_ratio, "min_ratio", 0, 1, above=True)
    if alphas is None:
        return None
    if np.ndim(alphas) > 1 or not 1 <= np.size(alphas) <= MAX_ALPHAS:
        raise InputError(f"alphas must be a list of 1 to {MAX_ALPHAS:,} numbers.")
    return np.array([check_number(alpha, "Each alpha", 0) for alpha in np.ravel(alphas).tolist()])


def fit_path(
    X: Matrix,
    y: ArrayLike,
    *,
    family: str,
    penalty: Penalty | str | None,
    network: Network | None = None,
    alphas: ArrayLike | None = None,
    n_alphas: int = 50,
    min_ratio: float | None = None,
    relax: float | None = None,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    standardize: bool = True,
    impute: Impute = None,
    penalty_factor: PerColumn | None = None,
    unpenalized: ColumnChoice | None = None,
    ties: str = "efron",
    tol: float = 1e-4,
) -> Path:
    """Fit a penalty at each of a list of strengths.

    Parameters
    ----------
    X : array, data frame or sparse matrix
        Samples x genes.
    y : array-like
        The outcome; for Cox, from `survival`.
    family : {"cox", "linear", "logistic"}
    penalty : Penalty or str
        An object, or a short name such as "adalnet".
    network : Network, optional
    alphas : array-like, optional
        All of them are solved. By default they fall evenly on the log scale from the smallest
        that selects nothing.
    n_alphas : int, default 50
        The length of the default path.
    min_ratio : float, optional
        Its last alpha over its first. By default 0.01 with more genes than samples, else 0.001,
        and the path ends early once the fit saturates.
    relax : float, optional
        Refit each model's selected columns under a ridge of this strength.
    sample_weight, offset : array-like, optional
        One number a sample.
    standardize, impute, penalty_factor, unpenalized, ties, tol
        As for `NetworkCox`.

    Returns
    -------
    Path

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=10)
    >>> netpen.fit_path(data.X, data.y, family="cox", penalty="lasso", alphas=[0.3, 0.1])
    Path(2 alphas, 110 columns)
    """
    grid = check_grid(alphas, n_alphas, min_ratio)
    may_stop = grid is None and min_ratio is None
    if relax is not None:
        relax = check_number(relax, "relax", 0, above=True)
    penalty = as_penalty(penalty, network is not None)
    with one_blas_thread():
        inputs = Inputs(
            X,
            y,
            PerSample(sample_weight, offset),
            family=family,
            network=network,
            standardize=standardize,
            impute=impute,
            penalty_factor=penalty_factor,
            unpenalized=unpenalized,
            ties=ties,
            tol=tol,
        )
        training = Training(inputs)
        fitter = Fitter(training, penalty)
        if grid is None:
            grid = fitter.default_alphas(n_alphas, min_ratio)
        order = np.argsort(-grid, kind="stable")
        fits = fitter.fit_each(grid[order], may_stop=may_stop)
        sizes = fitter.sparsity_penalties(fits)
        if relax is not None:
            fits = [fitter.relaxed(fit, [relax])[0] for fit in fits]
    given_order = np.argsort(order[: len(fits)])
    fits = [fits[k] for k in given_order]
    coef = np.zeros((len(fits), training.design.n_columns))
    for row, fit in zip(coef, fits, strict=True):
        row[fit.columns] = fit.values
    return Path(
        grid[: len(fits)],
        coef,
        np.array([intercept_of(fit, training) for fit in fits]),
        np.array([fit.kkt for fit in fits]),
        sizes[given_order] / (sizes[-1] or 1.0),
        training.inputs.names.labels,
    )
