"""The two conditions of Sun's selection theorem (section 3), at a fitted model."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from sklearn.utils.validation import check_is_fitted

from netpen.analysis.network.one_gene import design_columns
from netpen.analysis.study import Study, require_same_columns
from netpen.errors import InputError
from netpen.families.likelihood import derivatives, information
from netpen.fitting.fitter import Fit, linear_predictors
from netpen.fitting.training import Training
from netpen.parallel import one_blas_thread
from netpen.penalties import Laplacian
from netpen.typing import Floats, Indices, Matrix

MAX_SELECTED = 5000
_BLOCK_ENTRIES = 4_000_000


def selection_diagnostics(
    model: Any, X: Matrix, y: Any, *, sample_weight: Any = None, offset: Any = None
) -> pd.DataFrame:
    """Sun's conditions C3 and C4 on the selected genes A, from the model's training data.

    The matrix is M = I + alpha (1 - l1_ratio) Q, for the information I at the fit, on the
    penalty's scale and with the unpenalized columns profiled out. The theory asks these
    conditions of the unknown true genes, so on the selected ones they are a guide, not a test.

    Returns
    -------
    Rows "data alone" (Q = 0), "with ridge" (Q = identity) and "with network" (the model's
    Laplacian, or under another penalty the default one; left out if there are no edges).
    `min_eigenvalue` of M_AA should be well above 0, and `irrepresentable_norm`, the largest
    absolute row sum of M_(not A)A M_AA^-1, below 1. It is infinite where M_AA is singular, as with
    more genes than samples. Both are NaN for an empty A.
    """
    study = Study(model, X, y, sample_weight, offset)
    check_is_fitted(model)
    require_same_columns(model, study.inputs)
    has_edges = model.network_ is not None and model.network_.n_edges > 0
    names = pd.Index(
        ["data alone", "with ridge", "with network"][: 2 + has_edges], name="information"
    )
    table = pd.DataFrame(np.nan, names, ["min_eigenvalue", "irrepresentable_norm"])
    if len(model.selected_) > MAX_SELECTED:
        raise InputError(
            f"The diagnostics take up to {MAX_SELECTED:,} selected genes, and this model has "
            f"{len(model.selected_):,}."
        )
    with one_blas_thread():
        training = study.whole
        genes = np.flatnonzero(model.coef_ * training.factors[:-1])
        if not len(genes):
            return table
        used = np.flatnonzero(model.coef_)
        level = model.intercept_ + training.design.center[used] @ model.coef_[used]
        fit = Fit(used, model.coef_[used], float(level), model.kkt_)
        eta = linear_predictors([fit], training, training.rows)[0]
        columns, curved = _profiled(training, genes, eta)
        strength = model.alpha_ * (1 - model.penalty_.l1_ratio)
        ridge = sparse.diags_array(training.factors[:-1], format="csc")
        quadratics = [0 * ridge, ridge, *([_laplacian(model, training, eta)] if has_edges else [])]
        for name, quadratic in zip(names, quadratics, strict=True):
            added = strength * quadratic[:, genes]
            table.loc[name] = _conditions(training, genes, columns.T @ curved, curved, added)
    return table


def _profiled(training: Training, genes: Indices, eta: Floats) -> tuple[Floats, Floats]:
    """The genes' columns Z (rows x genes) and H Z, with the unpenalized columns projected out."""
    columns, free = (design_columns(training, part).T for part in (genes, training.null.free))
    if free.shape[1]:
        curved = information(training.family, eta, free)
        columns = columns - free @ np.linalg.lstsq(free.T @ curved, curved.T @ columns)[0]
    return columns, information(training.family, eta, columns)


def _laplacian(model: Any, training: Training, eta: Floats) -> sparse.csc_array:
    """The network's Q, with the signs that the fit ended on."""
    design = training.design
    penalty = model.penalty_ if isinstance(model.penalty_, Laplacian) else Laplacian()
    coef = np.append(model.coef_ / np.where(design.varies, design.inverse_scale, 1), 0.0)
    gradient = np.append(design.transpose_times(derivatives(training.family, eta).gradient), 0.0)
    terms = penalty.majorize(penalty.resolve(training.setting), coef, gradient, model.alpha_)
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
