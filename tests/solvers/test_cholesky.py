import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from netpen.solvers.cholesky import append_row, delete_row, solve_backward, solve_forward
from netpen.solvers.hessian import add_symmetric


def correlations(size, seed):
    return np.corrcoef(np.random.default_rng(seed).normal(size=(size, 40)))


@given(size=st.integers(2, 14), seed=st.integers(0, 99))
def test_a_factor_built_by_rows_and_cut_solves_the_smaller_system(size, seed):
    matrix, lower = correlations(size, seed), np.zeros((size, size), np.float32)
    for row in range(size):
        assert append_row(lower, matrix[row, :row].copy())
    gone = seed % size
    delete_row(lower, size, gone, *np.empty((2, size)))
    smaller = np.delete(np.delete(matrix, gone, 0), gone, 1)
    x = np.arange(1.0, size)
    expected = np.linalg.solve(smaller, x)
    solve_forward(lower, x)
    solve_backward(lower, x)
    assert_allclose(x, expected, atol=1e-4 * np.abs(expected).max())


def test_a_repeated_column_is_reported():
    lower = np.zeros((2, 2), np.float32)
    assert append_row(lower, np.zeros(0))
    assert not append_row(lower, np.ones(1))


@given(size=st.integers(1, 14), density=st.floats(0, 1), seed=st.integers(0, 99))
def test_the_symmetric_product(size, density, seed):
    rng, matrix = np.random.default_rng(seed), correlations(15, seed)
    vector, out = rng.normal(size=size) * (rng.random(size) < density), np.ones(size)
    add_symmetric(matrix, vector, out)
    assert_allclose(out, 1 + matrix[:size, :size] @ vector, atol=1e-12)
