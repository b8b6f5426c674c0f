"""The two conditions of Sun's selection theorem (section 3), at a fitted model."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import linalg, sparse

from netpen.analysis.study import Study
from netpen.errors import InputError
from netpen.families.likelihood import derivatives, information
from netpen.fitting.inputs import PerSample
from netpen.fitting.training import Training
from netpen.models.base import fitted_model
from netpen.models.penalized import Penalized
from netpen.models.penalized_fit import PenalizedFit
from netpen.parallel import one_blas_thread
from netpen.penalties import Laplacian
from netpen.typing import Floats, Indices, Matrix

MAX_SELECTED = 5000
_BLOCK_ENTRIES = 4_000_000


def selection_diagnostics(
    model: Penalized,
    X: Matrix,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
) -> pd.DataFrame:
    """Compute Sun's conditions C3 and C4 on a model's selected genes A.

    The matrix is M = I + alpha (1 - l1_ratio) Q, for the information I at the fit, on the
    penalty's scale and with the unpenalized columns profiled out. The theory asks these
    conditions of the unknown true genes, so on the selected ones they are a guide, not a test.

    Parameters
    ----------
    model : estimator
        Fitted under a penalty.
    X, y, sample_weight, offset
        Its training data.

    Returns
    -------
    DataFrame
        Rows "data alone" (Q = 0), "with ridge" (Q = identity) and "with network" (the model's
        Laplacian, or under another penalty the default one; left out if there are no edges).
        `min_eigenvalue` of M_AA should be well above 0, and `irrepresentable_norm`, the largest
        absolute row sum of M_(not A)A M_AA^-1, below 1. It is infinite where M_AA is singular,
        as with more genes than samples. Both are NaN for an empty A.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> model = netpen.NetworkCox(network=data.network).fit(data.X, data.y)
    >>> netpen.analysis.selection_diagnostics(model, data.X, data.y).shape
    (3, 2)
    """
    fitted = fitted_model(model)
    method, has_edges = fitted.method, fitted.has_edges
    if not isinstance(method, PenalizedFit):
        raise InputError("The diagnostics are about a penalty, and this model was fitted without.")
    study = Study(model, X, y, PerSample(sample_weight, offset))
    fitted.features.require_same(study.inputs.names)
    names = pd.Index(
        ["data alone", "with ridge", "with network"][: 2 + has_edges], name="information"
    )
    table = pd.DataFrame(np.nan, names, ["min_eigenvalue", "irrepresentable_norm"])
    if len(fitted.selected) > MAX_SELECTED:
        raise InputError(
            f"The diagnostics take up to {MAX_SELECTED:,} selected genes, and this model has "
            f"{len(fitted.selected):,}."
        )
    with one_blas_thread():
        training = study.whole
        genes = np.flatnonzero(fitted.coef * training.factors[:-1])
        if not len(genes):
            return table
        eta = fitted.linear_predictor(X, offset)[study.inputs.kept_rows]
        columns, curved = _profiled(training, genes, eta)
        strength = method.alpha * (1 - method.penalty.l1_ratio)
        ridge = sparse.diags_array(training.factors[:-1], format="csc")
        quadratics = [
            0 * ridge,
            ridge,
            *([_laplacian(method, fitted.coef, training, eta)] if has_edges else []),
        ]
        for name, quadratic in zip(names, quadratics, strict=True):
            added = strength * quadratic[:, genes]
            table.loc[name] = _conditions(training, genes, columns.T @ curved, curved, added)
    return table


def _profiled(training: Training, genes: Indices, eta: Floats) -> tuple[Floats, Floats]:
    """The genes' columns Z (rows x genes) and H Z, with the unpenalized columns projected out."""
    columns, free = (training.columns(part).T for part in (genes, training.null.free))
    if free.shape[1]:
        curved = information(training.family, eta, free)
        columns = columns - free @ np.linalg.lstsq(free.T @ curved, curved.T @ columns)[0]
    return columns, information(training.family, eta, columns)


def _laplacian(
    method: PenalizedFit, coef: Floats, training: Training, eta: Floats
) -> sparse.csc_array:
    """The network's Q, with the signs that the fit ended on."""
    design = training.design
    penalty = method.penalty if isinstance(method.penalty, Laplacian) else Laplacian()
    coef = np.append(coef / np.where(design.varies, design.inverse_scale, 1), 0.0)
    gradient = np.append(design.transpose_times(derivatives(training.family, eta).gradient), 0.0)
    terms = penalty.majorize(penalty.resolve(training.setting), coef, gradient, method.alpha)
    parts, size = terms.quadratic, len(coef)
    links = sparse.csr_array((parts.weights, parts.columns, parts.starts), shape=(size, size))
    scale = sparse.diags_array(parts.scale)
    return (sparse.diags_array(parts.diagonal) - scale @ links @ scale).tocsc()[:-1, :-1]


def _conditions(
    training: Training, genes: Indices, observed: Floats, curved: Floats, added: Any
) -> tuple[float, float]:
    """`added` holds the columns `genes` of the quadratic term."""
    matrix = observed + added[genes].toarray()
    smallest = float(linalg.eigvalsh(matrix, subset_by_index=(0, 0))[0])
    if smallest <= 1e-10 * matrix.diagonal().max():
        return 0.0, np.inf
    inverse, totals = linalg.inv(matrix), np.zeros(training.design.n_columns)
    width = max(1, _BLOCK_ENTRIES // len(totals))
    for first in range(0, len(genes), width):
        band = inverse[:, first : first + width]
        rows = training.design.transpose_times((curved @ band).T).T + added @ band
        totals += np.abs(rows).sum(axis=1)
    return smallest, float(totals[np.setdiff1d(training.null.penalized, genes)].max(initial=0))
