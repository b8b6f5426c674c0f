"""Everything that is learnt from one set of training rows before any penalty is chosen."""

import warnings
from copy import copy
from functools import cached_property

import numpy as np

from netpen.errors import InputError
from netpen.fitting.inputs import Inputs, as_columns
from netpen.fitting.matrix import column_medians, fill_missing
from netpen.fitting.near_silent import near_silent_genes
from netpen.fitting.separation import finite_effects, separating_columns
from netpen.fitting.twins import first_twins
from netpen.network import Network
from netpen.parallel import is_in_task
from netpen.penalties.base import Setting
from netpen.preprocessing.pooled_scale import standardized_by_rows
from netpen.solvers.design import Design
from netpen.solvers.null_fit import NullFit
from netpen.solvers.ridge import ridge_solver, strong_ridge
from netpen.typing import Floats, Indices


class Training:
    """Imputation, scaling, the null fit, the cut network and ridge signs, from `rows` alone.

    Unpenalized columns that separate the outcome would drift without bound along a path. They are
    `held` at finite values instead, which `family` has in its offset.
    """

    def __init__(self, inputs: Inputs, rows: Indices | None = None) -> None:
        self.inputs = inputs
        self.rows = np.arange(len(inputs)) if rows is None else rows
        self.family = inputs.family if rows is None else inputs.family.take(rows)
        self.family.check_informative()
        self.design = design = self._make_design()
        self.factors = np.append(inputs.factors * design.varies, 0.0)
        is_free = np.append((inputs.factors == 0) & design.varies, self.family.has_intercept)
        genes, free = np.flatnonzero(self.factors), np.flatnonzero(is_free)
        # What one standard deviation of each column is.
        self.scale = design.deviation.copy()
        if inputs.cohorts is not None:
            # The zeros of a cohort that lacks a gene must not inflate its values in the others.
            self.scale[genes] = design.inverse_scale[genes] = 1.0
            design.variance[genes] = design.deviation[genes] ** 2
        elif inputs.standardize:
            silent, typical = near_silent_genes(design, genes, self.family.loss.weight)
            self.design = design = _rescaled(design, silent, 1 / typical)
        self.null = NullFit(design, self.family, genes, free)
        self.held, self.held_values = separating_columns(self.null), np.zeros(0)
        if len(self.held):
            self.held_values = finite_effects(self.null, self.held)
            self.family = self.family.shifted(self.held_values @ self.columns(self.held))
            others = _rescaled(design, self.held, 0.0)
            self.null = NullFit(others, self.family, genes, np.setdiff1d(free, self.held))
        self._ridge_signs: dict[float, Floats] = {}

    def columns(self, columns: Indices) -> Floats:
        """columns x rows, centred and scaled as the solver sees them."""
        values = np.empty((len(columns), len(self.rows)))
        self.design.gather(columns, values)
        return values

    def warn_of_held(self) -> None:
        # What holds for a resample's rows would mislead about the caller's.
        if len(self.held) and not is_in_task():
            warnings.warn(
                f"The unpenalized columns {self.inputs.names.describe(self.held)} predict "
                "the outcome of some samples perfectly, as a level with no event does. The data "
                "give no size for their coefficients, so a weak prior sets it. Merge rare levels.",
                stacklevel=4,
            )

    @cached_property
    def row_totals(self) -> Floats:
        """Each row's sum over the scaled genes: a key that does not depend on the rows' order."""
        design = self.design
        per_sd = np.zeros(design.n_columns)
        per_sd[self.null.penalized] = 1 / design.deviation[self.null.penalized]
        return design.columns.times(per_sd)[self.rows]

    @cached_property
    def twins(self) -> Indices:
        """For each row, the first with the same genes: itself, unless it repeats a patient."""
        return first_twins(self.design, self.factors[:-1] > 0, self.row_totals)

    def _make_design(self) -> Design:
        inputs, weight = self.inputs, self.family.loss.weight
        columns = inputs.columns
        if inputs.cohorts is not None and len(self.rows) < len(inputs):
            is_gene = inputs.factors > 0
            columns = as_columns(
                standardized_by_rows(columns.values, inputs.cohorts, self.rows, is_gene)
            )
        design = Design(columns, self.rows, weight, inputs.standardize)
        if not np.isfinite(design.deviation).all() and len(inputs.incomplete_columns):
            values, incomplete = columns.values, inputs.incomplete_columns
            fills = np.zeros(inputs.names.size)
            fills[incomplete] = column_medians(values, self.rows, weight, incomplete)
            columns = as_columns(fill_missing(values, fills))
            design = Design(columns, self.rows, weight, inputs.standardize)
        overflowing = np.flatnonzero(~np.isfinite(design.deviation))
        if len(overflowing):
            raise InputError(
                f"Columns {inputs.names.describe(overflowing)} of X are too large to square. "
                "Take logarithms, or rescale them."
            )
        return design

    @cached_property
    def network(self) -> Network | None:
        """The network among the penalized columns that vary in these rows."""
        network = self.inputs.network
        return None if network is None else network.among(self.factors[:-1] > 0)

    @property
    def setting(self) -> Setting:
        return Setting(self.inputs.names, self.factors, lambda: self.network, self.ridge_signs)

    def ridge_signs(self, alpha: float) -> Floats:
        if alpha not in self._ridge_signs:
            coef = strong_ridge(self.null, self.factors, alpha, self.inputs.tol)
            if coef is None:
                ridge = ridge_solver(self.null, self.factors)
                (solution,) = ridge.solve(np.array([alpha]), self.inputs.tol)
                negative = solution.genes[solution.values < 0]
            else:
                negative = np.flatnonzero(coef < 0)
            self._ridge_signs[alpha] = np.ones(len(self.factors))
            self._ridge_signs[alpha][negative] = -1.0
        return self._ridge_signs[alpha]


def _rescaled(design: Design, columns: Indices, inverse_scale: float) -> Design:
    """A design that no fit has used yet, with another scale for some columns."""
    other = copy(design)
    other.inverse_scale, other.variance = design.inverse_scale.copy(), design.variance.copy()
    other.inverse_scale[columns] = inverse_scale
    other.variance[columns] = (design.deviation[columns] * inverse_scale) ** 2
    return other
