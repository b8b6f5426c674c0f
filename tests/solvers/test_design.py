"""Every way of reading X against plain NumPy, and the bounds on the screen's error."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from netpen.fitting.inputs import as_columns
from netpen.solvers.design import Design
from netpen.solvers.design.block import Block, times, transpose_times
from netpen.solvers.rounds.screen import estimate_gradient, make_screen

LAYOUTS = {
    "C": np.ascontiguousarray,
    "F": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "sparse": sparse.csc_array,
}
ROWS, COLUMNS = 70, 30


@pytest.fixture(params=LAYOUTS)
def case(request):
    """A design on some rows, its weights, and its matrix written out."""
    rng = np.random.default_rng(0)
    X = (rng.standard_t(2, (ROWS, COLUMNS)) * (rng.random((ROWS, COLUMNS)) < 0.6)).astype("f4")
    X[:, 0], X[:, 1] = 3, X[:, 1] + 1e3
    rows, weight = np.sort(rng.permutation(ROWS)[:45]), rng.dirichlet(np.full(45, 3))
    design = Design(as_columns(LAYOUTS[request.param](X.astype("f8"))), rows, weight, True)
    centered = X[rows] - weight @ X[rows]
    centered[:, 0] = 0
    deviation = np.sqrt(weight @ centered**2)
    return design, weight, centered / np.where(deviation > 0, deviation, 1)


def test_columns_and_products(case):
    design, weight, Z = case
    picked, out = np.array([5, COLUMNS, 0, 1]), np.empty((4, len(Z)))
    expected = np.column_stack([Z, np.ones(len(Z))])[:, picked]
    design.gather(picked, out)
    assert_allclose(out.T, expected, atol=1e-10)
    assert_allclose(design.transpose_times(weight**2), weight**2 @ Z, atol=1e-10)

    block = Block(picked, out[: 0 if design.columns.is_sparse else 4], design.scaled())
    coef, eta, products = np.array([1.0, 2, 3, -4]), np.empty(len(Z)), np.empty(4)
    times(block, coef, eta)
    transpose_times(block, eta, products)
    assert_allclose(eta, expected @ coef, atol=1e-9)
    assert_allclose(products, eta @ expected, atol=1e-8)


def test_the_screen_errs_within_its_bound_and_reads_what_may_pass(case):
    design, weight, Z = case
    rng, screen = np.random.default_rng(1), make_screen(design.sketch, Z.any(axis=0) * 1.0, len(Z))
    residual, skipped = weight * rng.normal(size=len(Z)), 0
    for step in range(60):
        residual = residual + weight * rng.normal(size=len(Z)) * (0.5 if step % 4 == 0 else 0.01)
        exact = residual @ Z
        threshold = np.quantile(np.abs(exact), 0.95)
        (gradient, error), screen.thresholds[:] = np.empty((2, COLUMNS)), threshold
        estimate_gradient(screen, design.scaled(), weight, residual, gradient, error)
        assert (np.abs(gradient - exact) <= error + 1e-11).all()
        is_rough = error > 0.02 * threshold
        assert (np.abs(gradient) + error <= threshold)[is_rough].all()
        skipped += is_rough.sum()
    assert skipped > 60
