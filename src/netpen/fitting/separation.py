"""Noticing unpenalized columns whose best coefficient is infinite."""

import warnings

import numpy as np

from netpen.families.likelihood import information
from netpen.fitting.matrix import dense_columns
from netpen.fitting.training import Training
from netpen.typing import Indices

# Where the likelihood has no maximum, the solver stops only once it is this flat, or far flatter.
_FLAT = 1e-7
_MOST_COLUMNS = 200


def warn_of_separation(training: Training) -> None:
    columns = _separating_columns(training)
    if len(columns):
        warnings.warn(
            f"The unpenalized columns {training.inputs.names.describe(columns)} predict the "
            "outcome of some samples perfectly, as a level with no event does, so the size of "
            "their coefficients means nothing. Merge rare levels, or penalize these columns.",
            stacklevel=2,
        )


def _separating_columns(training: Training) -> Indices:
    """Those in a direction along which the null fit has lost all its curvature."""
    design, family = training.design, training.family
    free = np.flatnonzero((training.inputs.factors == 0) & design.varies)
    if family.name == "linear" or not 0 < len(free) <= _MOST_COLUMNS:
        return free[:0]
    values = dense_columns(design.columns.values, free)[training.rows]
    values = (values - design.center[free]) / design.deviation[free]
    values = np.column_stack([values, np.ones(len(values))])
    before, after = (
        values.T @ information(family, eta, values)
        for eta in (np.zeros(len(values)), training.null.eta)
    )
    # Collinear columns are flat from the start, and do no harm.
    sizes, axes = np.linalg.eigh(before)
    is_curved = sizes > 1e-8 * family.curvature
    basis = axes[:, is_curved] / np.sqrt(sizes[is_curved])
    shares, directions = np.linalg.eigh(basis.T @ after @ basis)
    loadings = np.linalg.norm((basis @ directions[:, shares < _FLAT])[:-1], axis=1)
    return free[loadings > 0.01 * loadings.max()]
