"""Each loss against the oracle's, and its derivatives against finite differences."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import netpen
from netpen.families.cox import Cox
from netpen.families.likelihood import derivatives, information, mean_loss
from netpen.families.linear import Linear
from netpen.families.logistic import Logistic
from tests.oracle import Problem

each_loss = pytest.mark.parametrize("kind", ["linear", "logistic", "efron", "breslow"])


@st.composite
def outcomes(choose, kind):
    """A family, the oracle's account of it, and a linear predictor."""
    rng = np.random.default_rng(choose(st.integers(0, 2**32 - 1)))
    n = choose(st.integers(2, 25))
    weight = rng.uniform(0.1, 5, n) if choose(st.booleans()) else np.ones(n)
    if kind == "linear":
        family = Linear(rng.normal(size=n), weight, np.zeros(n))
    elif kind == "logistic":
        family = Logistic(rng.integers(0, 2, n).astype(float), weight, np.zeros(n))
    else:
        time = 1 + rng.integers(0, choose(st.sampled_from([1, 4, 1000])), n)
        y = netpen.survival(
            time,
            np.append(True, rng.random(n - 1) < 0.7),
            start=rng.integers(0, time) if choose(st.booleans()) else None,
            strata=rng.integers(0, 3, n) if choose(st.booleans()) else None,
        )
        family = Cox(y, weight, np.zeros(n), kind)
    oracle = Problem(family.name, np.zeros((n, 1)), family.y, sample_weight=weight, ties=kind)
    return family, oracle, rng.normal(size=n)


@each_loss
@given(data=st.data(), scale=st.sampled_from([1, 30, 800, 1e5]))
def test_value_and_gradient_hold_for_extreme_linear_predictors(kind, data, scale):
    family, oracle, eta = data.draw(outcomes(kind))
    eta *= scale
    assert mean_loss(family, eta[None])[0] == pytest.approx(
        oracle.loss(eta), abs=1e-13 * scale, rel=1e-11
    )
    assert_allclose(derivatives(family, eta).gradient, oracle.residual(eta), atol=1e-10)
    hessian = information(family, eta, np.eye(len(eta)))
    assert_allclose(hessian, hessian.T, atol=1e-14, equal_nan=False)
    assert np.linalg.eigvalsh(hessian).min() > -1e-14


@each_loss
@given(data=st.data())
def test_derivatives_match_finite_differences(kind, data):
    family, _, eta = data.draw(outcomes(kind))
    step = 1e-5
    above, below = eta + step * np.eye(len(eta)), eta - step * np.eye(len(eta))
    slopes = (mean_loss(family, above) - mean_loss(family, below)) / (2 * step)
    assert_allclose(derivatives(family, eta).gradient, slopes, atol=1e-9)
    bends = [
        (derivatives(family, high).gradient - derivatives(family, low).gradient) / (2 * step)
        for high, low in zip(above, below, strict=True)
    ]
    assert_allclose(information(family, eta, np.eye(len(eta))), bends, atol=1e-9)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_a_late_risk_set_does_not_underflow_and_a_perfect_fit_is_saturated(ties):
    time = np.repeat(np.arange(1.0, 11), 3)
    family = Cox(netpen.survival(time, np.ones(30)), np.ones(30), np.zeros(30), ties)
    eta = -500 * time
    # Each tie of three dwarfs all later rows, so it adds log(3 * 2 * 1), or 3 log 3.
    expected = np.log(6) / 3 if ties == "efron" else np.log(3)
    assert mean_loss(family, eta[None])[0] == pytest.approx(expected)
    assert family.saturated_loss == pytest.approx(expected)
    assert_allclose(derivatives(family, eta).gradient, 0, atol=1e-14)


def test_a_subject_censored_at_an_event_time_is_at_risk_and_one_entering_then_is_not():
    y = netpen.survival([2, 2, 5], [1, 0, 0], start=[0, 0, 2])
    loss = mean_loss(Cox(y, np.ones(3), np.zeros(3)), np.zeros((1, 3)))[0]
    assert loss == pytest.approx(np.log(2) / 3)
