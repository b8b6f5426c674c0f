"""A whole path in one call."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from netpen.errors import InputError
from netpen.fitting.fitter import Fitter, intercept_of
from netpen.fitting.inputs import Inputs
from netpen.fitting.training import Training
from netpen.network import Network
from netpen.parallel import one_blas_thread
from netpen.penalties import as_penalty
from netpen.penalties.base import check_number
from netpen.typing import Array, Floats, Matrix

MAX_ALPHAS = 10_000


@dataclass(frozen=True, eq=False)
class Path:
    """One fit an alpha.

    Attributes
    ----------
    alphas : falling by default; else in the order given.
    coef : alphas x columns, on the scale of X.
    intercept : 0 for Cox.
    kkt : each fit's worst violation of the optimality conditions, at most tol.
    fraction : Pan's s, S(b) over S(b) at the smallest alpha, before any relaxed refit.
    feature_names : the column labels, if X was a data frame.
    """

    alphas: Floats
    coef: Floats
    intercept: Floats
    kkt: Floats
    fraction: Floats
    feature_names: Array | None = None


def check_grid(alphas: Any, n_alphas: Any, min_ratio: Any) -> Floats | None:
    """The caller's alphas as an array, or None for the default grid."""
    if not isinstance(n_alphas, Integral) or not 1 <= int(n_alphas) <= MAX_ALPHAS:
        raise InputError(f"n_alphas must be a whole number from 1 to {MAX_ALPHAS:,}.")
    if min_ratio is not None:
        check_number(min_ratio, "min_ratio", 0, 1, above=True)
    if alphas is None:
        return None
    if np.ndim(alphas) > 1 or not 1 <= np.size(alphas) <= MAX_ALPHAS:
        raise InputError(f"alphas must be a list of 1 to {MAX_ALPHAS:,} numbers.")
    return np.array([check_number(alpha, "Each alpha", 0) for alpha in np.ravel(alphas).tolist()])


def fit_path(
    X: Matrix,
    y: Any,
    *,
    family: str,
    penalty: Any,
    network: Network | None = None,
    alphas: Any = None,
    n_alphas: int = 50,
    min_ratio: float | None = None,
    relax: float | None = None,
    **options: Any,
) -> Path:
    """Fit `penalty` to X (samples x genes) at each alpha.

    Parameters
    ----------
    family : "cox", "linear" or "logistic".
    alphas : all of them are solved. By default, `n_alphas` fall evenly on the log scale from the
        smallest alpha that selects nothing to `min_ratio` of it (0.01 with more genes than
        samples, else 0.001). Unless `min_ratio` is given, that path ends once the fit saturates.
    relax : refit each model's selected columns under a ridge of this strength.
    options : `sample_weight`, `offset`, `standardize`, `impute`, `penalty_factor`,
        `unpenalized`, `ties` and `tol`, as for the estimators.
    """
    grid = check_grid(alphas, n_alphas, min_ratio)
    may_stop = grid is None and min_ratio is None
    if relax is not None:
        relax = check_number(relax, "relax", 0, above=True)
    penalty = as_penalty(penalty, network is not None)
    with one_blas_thread():
        training = Training(Inputs(X, y, family=family, network=network, **options))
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
