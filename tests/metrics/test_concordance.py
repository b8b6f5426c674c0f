from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines.utils import concordance_index as lifelines_concordance
from numpy.testing import assert_allclose
from scipy.stats import kendalltau
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import roc_auc_score
from sksurv import metrics as sksurv

from netpen import InputError, metrics, survival
from netpen.metrics import ranks


def cohort(size, seed=0, decimals=12):
    rng = np.random.default_rng(seed)
    risk = rng.normal(size=size)
    failure, censoring = rng.exponential(np.exp(-risk)), rng.exponential(2, size)
    y = survival(np.minimum(failure, censoring).round(decimals), failure < censoring)
    return y, risk.round(decimals)


def by_definition(y, risk, weights):
    right = total = 0.0
    for first, first_risk, first_weight in zip(y, risk, weights, strict=True):
        later = (y["time"] > first["time"]) | ((y["time"] == first["time"]) & ~y["event"])
        met = later & (y["start"] < first["time"]) & (y["strata"] == first["strata"])
        pair_weights = first["event"] * first_weight * weights * met
        right += pair_weights @ ((first_risk > risk) + 0.5 * (first_risk == risk))
        total += pair_weights.sum()
    return right / total if total else np.nan


def test_ties_in_time():
    y = survival([1, 2, 2, 2, 3], [1, 1, 1, 0, 0])
    assert metrics.concordance_index(y, [5, 4, 1, 3, 2]) == 0.75
    assert metrics.concordance_index(y, [1, 1, 1, 1, 1]) == 0.5
    assert metrics.concordance_index(survival([0, 0, 1], [1, 0, 1]), [2, 3, 1]) == 0.5


@pytest.mark.filterwarnings("ignore:The C-index is undefined")
@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(1, 12), st.sampled_from([0, 10**6]))
def test_matches_the_definition_and_its_derivative(seed, size, levels, direct_comparisons):
    rng = np.random.default_rng(seed)
    start, length, risk = rng.integers(0, levels, (3, size))
    event, strata = rng.integers(0, 2, (2, size))
    y = survival(start + length + 1, event, start=start, strata=strata)
    weights = rng.choice([0, 0.3, 1, 2.5], size)
    weights[0] = 1
    with mock.patch.object(ranks, "DIRECT_COMPARISONS", direct_comparisons):
        estimate = metrics.concordance_estimate(y, risk, weights)
    assert_allclose(estimate.value, by_definition(y, risk, weights), atol=1e-12)
    direction = rng.normal(size=size)
    up, down = (by_definition(y, risk, weights * np.exp(h * direction)) for h in (1e-5, -1e-5))
    assert_allclose(estimate.influence @ direction, (up - down) / 2e-5, atol=1e-7)


@pytest.mark.parametrize("size", [60, 700])
def test_matches_other_libraries(size):
    y, risk = cohort(size, decimals=1)
    found = metrics.concordance_index(y, risk)
    assert_allclose(found, lifelines_concordance(y["time"], -risk, y["event"]))
    assert_allclose(found, sksurv.concordance_index_censored(y["event"], y["time"], risk)[0])
    both = metrics.concordance_indices(y, np.column_stack([risk, -risk]))
    assert_allclose(both, [found, 1 - found])

    y, risk = cohort(size)
    expected = sksurv.concordance_index_ipcw(y, y, risk, tau=1.5)[0]
    assert_allclose(metrics.uno_concordance_index(y, risk, horizon=1.5), expected)


def test_a_cohort_too_large_to_list_its_pairs():
    y, risk = cohort(100_000, decimals=15)
    found = metrics.concordance_index(survival(y["time"], np.ones(len(y))), risk)
    assert_allclose(found, (1 - kendalltau(y["time"], risk).statistic) / 2)


def test_splitting_follow_up_into_rows_changes_nothing():
    y, risk = cohort(80)
    cut, zeros = y["time"] * np.random.default_rng(1).uniform(0.1, 0.9, 80), np.zeros(80)
    rows = survival([*cut, *y["time"]], [*zeros, *y["event"]], start=[*zeros, *cut])
    for uno in (False, True):
        whole = metrics.concordance_estimate(y, risk, uno=uno)
        split = metrics.concordance_estimate(rows, [*risk] * 2, groups=[*range(80)] * 2, uno=uno)
        assert_allclose([split.value, *split.influence], [whole.value, *whole.influence])


def test_paired_intervals_cover_a_true_difference_of_zero():
    covered = []
    for seed in range(400):
        y, risk = cohort(100, seed)
        noise = np.random.default_rng([1, seed]).normal(size=(2, 100))
        first, second = (metrics.concordance_estimate(y, risk + part) for part in noise)
        low, high = (first - second).interval()
        covered.append(low < 0 < high)
    assert 0.915 < np.mean(covered) < 0.98


def test_auc_matches_scikit_learn():
    y, risk = cohort(90, decimals=1)
    weights = np.linspace(0.5, 2, 90)
    expected = roc_auc_score(y["event"], risk, sample_weight=weights)
    assert_allclose(metrics.auc_estimate(y["event"], risk, weights).value, expected)


@pytest.mark.parametrize(
    "y",
    [
        survival([2, 2, 2], [1, 1, 1]),
        survival([1, 2, 3], [0, 0, 1]),
        survival([1, 2, 3], [0, 0, 0]),
        survival([1, 2, 3], [1, 1, 1], strata=["a", "b", "c"]),
        survival([1, 2, 3], [1, 1, 1], start=[0, 1, 2]),
    ],
)
def test_no_comparable_pair_is_undefined(y):
    with pytest.warns(UndefinedMetricWarning, match="undefined"):
        assert np.isnan(metrics.concordance_index(y, [1, 2, 3]))
    with pytest.warns(UndefinedMetricWarning):
        assert np.isnan(metrics.concordance_estimate(y, [1, 2, 3], uno=True).interval()).all()


@pytest.mark.parametrize(
    ("risk", "weights", "message"),
    [
        ([1, 2], None, "each of 3 samples"),
        ([1, np.nan, 2], None, "risk is missing"),
        ([1, 2, 3], [1, -1, 1], "negative"),
        ([1, 2, 3], [0, 0, 0], "zero"),
        (pd.Series([1, 2, 3], index=list("cba")), None, "different orders"),
    ],
)
def test_bad_input_is_refused(risk, weights, message):
    y = pd.DataFrame({"time": [1, 2, 3], "event": [1, 1, 0]}, index=list("abc"))
    with pytest.raises(InputError, match=message):
        metrics.concordance_index(y, risk, weights)
