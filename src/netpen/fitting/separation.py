"""Unpenalized columns whose best coefficient is infinite, as that of a level with no event is."""

import numpy as np

from netpen.families.likelihood import information
from netpen.families.newton import fit_small
from netpen.solvers.null_fit import NullFit
from netpen.typing import Floats, Indices

# Where the likelihood has no maximum, the solver stops only once it is this flat, or far flatter.
_FLAT = 1e-7
_MOST_COLUMNS = 1000
# The standard deviations of weak priors: on the log ratio between two levels, and on that for one
# standard deviation of a measurement, which needs many samples in order to separate them at all.
_LEVEL_PRIOR, _MEASUREMENT_PRIOR = 2.5, 10.0


def separating_columns(null: NullFit) -> Indices:
    """Those in a direction along which the null fit has lost all its curvature."""
    design, family = null.design, null.family
    free = null.free[null.free < design.n_columns]
    if family.has_dispersion or not 0 < len(free) <= _MOST_COLUMNS:
        return free[:0]
    values = np.column_stack([_standardized(null, free).T, np.ones(len(family))])
    before, after = (
        values.T @ information(family, eta, values) for eta in (np.zeros(len(values)), null.eta)
    )
    # Collinear columns are flat from the start, and do no harm.
    sizes, axes = np.linalg.eigh(before)
    is_curved = sizes > 1e-8 * family.curvature
    basis = axes[:, is_curved] / np.sqrt(sizes[is_curved])
    shares, directions = np.linalg.eigh(basis.T @ after @ basis)
    loadings = np.linalg.norm((basis @ directions[:, shares < _FLAT])[:-1], axis=1)
    return free[loadings > 0.01 * loadings.max()]


def finite_effects(null: NullFit, columns: Indices) -> Floats:
    """The null fit's coefficients of these columns under a weak prior, on the design's scale."""
    design, family = null.design, null.family
    values = _standardized(null, columns)
    low, high = values.min(axis=1, keepdims=True), values.max(axis=1, keepdims=True)
    is_indicator = ((values == low) | (values == high)).all(axis=1)
    prior = np.where(is_indicator, _LEVEL_PRIOR / (high - low)[:, 0], _MEASUREMENT_PRIOR)
    others = np.setdiff1d(null.free, columns)
    ridge = np.append(prior**-2, np.zeros(len(others))) / family.total_weight
    coef = fit_small(family, np.vstack([values, _standardized(null, others)]).T, ridge).coef
    return coef[: len(columns)] / np.sqrt(design.variance[columns])


def _standardized(null: NullFit, columns: Indices) -> Floats:
    """columns x rows."""
    values = np.empty((len(columns), len(null.family)))
    null.design.gather(columns, values)
    return values / np.sqrt(null.design.variance[columns, None])
