import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import roc_auc_score
from sksurv import metrics as sksurv

from netpen import InputError, metrics, survival

TIMES = np.array([0.3, 0.7, 1.2])


def cohort(size, seed=0):
    rng = np.random.default_rng(seed)
    risk = rng.normal(size=size).round(1)
    failure, censoring = rng.exponential(np.exp(-risk)), rng.exponential(2, size)
    y = survival(np.minimum(failure, censoring), failure < censoring)
    return y, risk, np.exp(-np.outer(np.exp(risk), TIMES)), failure


@pytest.mark.parametrize("size", [50, 400])
def test_matches_scikit_survival(size):
    y, risk, curves, _ = cohort(size)
    y["event"][y["time"].argmax()] = False
    expected = sksurv.cumulative_dynamic_auc(y, y, risk, TIMES)[0]
    assert_allclose(metrics.time_dependent_auc(y, risk, TIMES), expected)
    assert_allclose(metrics.time_dependent_auc(y, 1 - curves, TIMES), expected)
    expected = sksurv.brier_score(y, y, curves, TIMES)[1]
    assert_allclose(metrics.brier_score(y, curves, TIMES), expected)
    assert_allclose(metrics.brier_score(y, curves[:, 1], TIMES[1]), expected[1])
    expected = sksurv.integrated_brier_score(y, y, curves, TIMES)
    assert_allclose(metrics.integrated_brier_score(y, curves, TIMES), expected)


def test_censoring_and_delayed_entry_are_undone():
    y, risk, curves, failure = cohort(60_000)
    start = np.random.default_rng(1).uniform(-0.4, 1, len(y)).clip(0)
    seen = start < y["time"]
    late = survival(y["time"][seen], y["event"][seen], start=start[seen])
    alive = failure[:, None] > TIMES
    auc = [roc_auc_score(~column, risk) for column in alive.T]
    assert_allclose(metrics.time_dependent_auc(late, risk[seen], TIMES), auc, atol=0.008)
    brier = np.mean((alive - curves) ** 2, axis=0)
    assert_allclose(metrics.brier_score(late, curves[seen], TIMES), brier, atol=0.004)
    complete = metrics.concordance_index(survival(failure.clip(max=1), failure < 1), risk)
    uno = metrics.uno_concordance_index(late, risk[seen], horizon=1)
    assert uno == pytest.approx(complete, abs=0.006)


def test_weights_repeat_rows_and_strata_are_kept_apart():
    y, risk, curves, _ = cohort(120)
    counts, site = np.arange(120) % 3, np.arange(120) % 2
    y = survival(y["time"].round(1), y["event"], strata=site)
    rows = np.repeat(np.arange(120), counts)
    assert_allclose(
        metrics.time_dependent_auc(y, risk + 50 * site, TIMES, counts),
        metrics.time_dependent_auc(y[rows], risk[rows], TIMES),
    )
    parts = [rows[site[rows] == label] for label in (0, 1)]
    apart = [metrics.brier_score(y[part], curves[part], TIMES) for part in parts]
    assert_allclose(metrics.brier_score(y, curves, TIMES, counts), np.mean(apart, axis=0))


def test_times_without_information_are_undefined():
    y = survival([1, 2, 3], [1, 0, 0])
    with pytest.warns(UndefinedMetricWarning, match=r"AUC at time 0\.5, 4\.0"):
        assert_allclose(metrics.time_dependent_auc(y, [3, 2, 1], [0.5, 1, 4]), [np.nan, 1, np.nan])
    with pytest.warns(UndefinedMetricWarning, match=r"Brier score at time 4\.0"):
        assert_allclose(metrics.brier_score(y, np.full((3, 2), 0.5), [1, 4]), [0.25, np.nan])


@pytest.mark.parametrize(
    ("curves", "times", "message"),
    [
        (np.full((3, 2), 1.5), [1, 2], "probabilities"),
        (np.full((3, 3), 0.5), [1, 2], "3 columns"),
        (np.full((3, 2), 0.5), [2, 1], "increasing"),
        (np.full((3, 2), 0.5), [1, np.nan], "missing"),
    ],
)
def test_bad_input_is_refused(curves, times, message):
    with pytest.raises(InputError, match=message):
        metrics.integrated_brier_score(survival([1, 2, 3], [1, 0, 0]), curves, times)
