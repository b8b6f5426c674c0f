"""Everything that is learnt from one set of training rows before any penalty is chosen."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from netpen.errors import InputError
from netpen.fitting.inputs import Inputs, as_columns
from netpen.fitting.matrix import column_medians, fill_missing
from netpen.network import Network
from netpen.penalties.base import Setting
from netpen.solvers.design import Design
from netpen.solvers.null_fit import NullFit
from netpen.solvers.ridge import ridge_solver
from netpen.solvers.strong_ridge import strong_ridge
from netpen.typing import Floats, Indices


class Training:
    """Imputation, scaling, the null fit, the cut network and ridge signs, from `rows` alone."""

    def __init__(self, inputs: Inputs, rows: Indices | None = None) -> None:
        self.inputs = inputs
        self.rows = np.arange(len(inputs)) if rows is None else rows
        self.family = inputs.family if rows is None else inputs.family.take(rows)
        self.family.check_informative()
        self.design = self._make_design()
        self.factors = np.append(inputs.factors * self.design.varies, 0.0)
        is_free = np.append((inputs.factors == 0) & self.design.varies, self.family.has_intercept)
        penalized, free = np.flatnonzero(self.factors), np.flatnonzero(is_free)
        self.null = NullFit(self.design, self.family, penalized, free)
        self._ridge_signs: dict[float, Floats] = {}

    def _make_design(self) -> Design:
        inputs, weight = self.inputs, self.family.loss.weight
        design = Design(inputs.columns, self.rows, weight, inputs.standardize)
        if not np.isfinite(design.deviation).all() and len(inputs.incomplete_columns):
            values, incomplete = inputs.columns.values, inputs.incomplete_columns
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
