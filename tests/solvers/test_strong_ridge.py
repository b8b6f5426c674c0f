import numpy as np
import pytest
from scipy import sparse

import netpen
from netpen.datasets.outcomes import draw_outcome
from netpen.fitting.inputs import PerSample
from netpen.fitting.training import Training
from netpen.solvers.ridge import strong_ridge

ESTIMATORS = {
    "cox": netpen.NetworkCox,
    "linear": netpen.NetworkLinear,
    "logistic": netpen.NetworkLogistic,
}


def problem(family, shape, convert):
    random = np.random.default_rng(0)
    X = random.normal(3, 2, shape) * (random.random(shape) < 0.7)
    y = draw_outcome(family, (X[:, 1] - X[:, 2]) / 3, random)
    factors = np.append(0, random.uniform(0.5, 2, shape[1] - 1))
    model = ESTIMATORS[family](penalty="ridge", alpha=1, penalty_factor=factors, tol=1e-10)
    rows = convert(X), y, random.uniform(0.5, 2, len(X)), random.normal(0, 0.2, len(X))
    return Training(model.inputs(*rows[:2], PerSample(*rows[2:]))), model.fit(*rows)


@pytest.mark.parametrize("family", ESTIMATORS)
@pytest.mark.parametrize("shape", [(40, 150), (300, 20)])
@pytest.mark.parametrize("convert", [np.asarray, np.float32, sparse.csc_array])
def test_it_agrees_with_the_exact_ridge(family, shape, convert):
    training, exact = problem(family, shape, convert)
    coef = strong_ridge(training.null, training.factors, 1.0, 1e-4)
    expected = (exact.coef_ * exact.scale_)[1:]
    np.testing.assert_allclose(coef[1:], expected, atol=1e-3 * np.abs(expected).max())


def test_a_sketch_that_an_outlier_has_blurred_is_not_trusted():
    random = np.random.default_rng(0)
    X = random.normal(size=(60, 100))
    y = X[:, 0] + random.normal(size=60)
    X[-1] = 1e5  # a held-out row sets the sketch's step
    dataset = netpen.NetworkLinear().inputs(X, y)
    training = Training(dataset, np.arange(59))
    assert strong_ridge(training.null, training.factors, 1.0, 1e-4) is None
    exact = netpen.NetworkLinear(penalty="ridge", alpha=1, tol=1e-10).fit(X[:59], y[:59])
    np.testing.assert_array_equal(training.ridge_signs(1.0)[:-1], np.sign(exact.coef_))
