import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from netpen.solvers.newton.cholesky import solve_backward, solve_forward
from netpen.solvers.newton.hessian import add_symmetric


def correlations(size, seed):
    return np.corrcoef(np.random.default_rng(seed).normal(size=(size, 40)))


@given(size=st.integers(2, 14), seed=st.integers(0, 99))
def test_the_triangular_solves(size, seed):
    matrix, x = correlations(size, seed), np.arange(1.0, size + 1)
    lower, expected = np.linalg.cholesky(matrix).astype(np.float32), np.linalg.solve(matrix, x)
    solve_forward(lower, x)
    solve_backward(lower, x)
    assert_allclose(x, expected, atol=1e-4 * np.abs(expected).max())


@given(size=st.integers(1, 14), density=st.floats(0, 1), seed=st.integers(0, 99))
def test_the_symmetric_product(size, density, seed):
    rng, matrix = np.random.default_rng(seed), correlations(15, seed)
    vector, out = rng.normal(size=size) * (rng.random(size) < density), np.ones(size)
    add_symmetric(matrix, vector, out)
    assert_allclose(out, 1 + matrix[:size, :size] @ vector, atol=1e-12)
