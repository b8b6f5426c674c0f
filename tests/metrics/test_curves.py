import numpy as np
import pytest
from lifelines import KaplanMeierFitter
from numpy.testing import assert_allclose, assert_array_equal

from netpen import survival
from netpen.metrics import kaplan_meier


def test_a_worked_example():
    curve = kaplan_meier(survival([0, 2, 2, 2, 3], [1, 1, 1, 0, 0]))
    assert_allclose(curve.at([0, 1, 2, 3, 4]), [0.8, 0.8, 0.4, 0.4, np.nan])
    assert_array_equal(curve.at_risk_at([0, 1, 2, 2.5, 4]), [5, 4, 4, 1, 0])
    assert_array_equal([curve.events, curve.censored], [[1, 2, 0], [0, 1, 1]])
    assert curve.median == 2


def test_curves_that_stay_at_one_or_reach_zero():
    flat = kaplan_meier(survival([1, 2], [0, 0]))
    assert flat.median == np.inf
    assert_array_equal(flat.interval(), 1)
    y = survival([1, 2, 3, 6, 7], [1, 1, 1, 1, 0], start=[0, 0, 0, 5, 5])
    assert_array_equal(kaplan_meier(y, [0.1, 0.2, 0.7, 0.3, 0.6]).at([3, 9]), 0)


@pytest.mark.parametrize("delayed", [False, True])
def test_matches_lifelines(delayed):
    rng = np.random.default_rng(0)
    start = rng.integers(0, 5, 200) * delayed
    time, event, weights = (
        start + rng.integers(1, 20, 200),
        *rng.integers([[0], [1]], [[2], [4]], (2, 200)),
    )
    curve = kaplan_meier(survival(time, event, start=start), weights)
    reference = KaplanMeierFitter().fit(time, event, curve.times, entry=start, weights=weights)
    assert_allclose(curve.survival, reference.survival_function_.iloc[:, 0])
    assert_allclose(np.transpose(curve.interval()), reference.confidence_interval_)
    assert curve.median == reference.median_survival_time_
