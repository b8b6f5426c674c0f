"""A family's loss and its derivatives, for callers in Python. Each eta includes the offset."""

import numpy as np

from netpen.families.arrays import Derivatives, empty_derivatives
from netpen.families.base import Family
from netpen.families.kernels import curve_each, evaluate_each
from netpen.typing import Floats


def mean_loss(family: Family, etas: Floats) -> Floats:
    """The loss over the sum of weights, for each row of etas (fits x n)."""
    values, loss = np.empty(len(etas)), family.loss
    evaluate_each(loss, np.ascontiguousarray(etas), empty_derivatives(loss), values)
    return values + family.loss_shift


def derivatives(family: Family, eta: Floats) -> Derivatives:
    """The derivatives of the mean loss at eta."""
    found = empty_derivatives(family.loss)
    evaluate_each(family.loss, np.ascontiguousarray(eta[None]), found, np.empty(1))
    return found


def information(family: Family, eta: Floats, columns: Floats) -> Floats:
    """The Hessian of the mean loss in eta, times `columns` (n x k)."""
    vectors = np.array(columns.T, dtype=np.float64, order="C")
    product = np.empty_like(vectors)
    curve_each(family.loss, derivatives(family, eta), vectors, product)
    return product.T
