import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sksurv.util import Surv

import netpen
from netpen import InputError, survival
from netpen.outcomes import as_survival

SAMPLES = ["P1", "P2", "P3"]


@pytest.mark.parametrize(
    "event", [[1, 0, 1], [True, False, True], [1.0, 0.0, 1.0], pd.Series([1, 0, 1], dtype="Int64")]
)
def test_statuses_and_time_0_are_read(event):
    y = survival([0, 2, 3.5], event)
    assert y.tolist() == [(True, 0.0), (False, 2.0), (True, 3.5)]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"event": [1, 2, 2]}, "status == 2"),
        ({"event": [0, 1, 2]}, "status == 2"),
        ({"event": ["dead", "alive", "dead"]}, "event must hold numbers"),
        ({"event": [1, None, 0]}, "event is missing.*P2"),
        ({"event": pd.Series([True, None, False], SAMPLES, "boolean")}, "event is missing.*P2"),
        ({"event": pd.array([True, None, False])}, "event is missing.*P2"),
        ({"event": None}, "both time and event"),
        ({"time": None}, "both time and event"),
        ({"time": pd.Series([1, -2, 3], SAMPLES)}, "time is negative: P2"),
        ({"time": pd.Series([1, 2, None], SAMPLES, "Int64")}, "time is missing.*P3"),
        ({"time": [1, np.inf, 3]}, "infinite: rows 1"),
        ({"time": np.ma.array([1, 2, 3], mask=[0, 1, 0])}, "time is missing.*rows 1"),
        ({"time": pd.to_timedelta([1, 2, 3], "D")}, "real numbers"),
        ({"time": [1, 2]}, "one value a sample"),
        ({"start": [0, 2, 1]}, "start is not before time: P2"),
        ({"start": [-1, 0, 0]}, "start is negative: P1"),
        ({"strata": ["a", None, "b"]}, "stratum is missing: P2"),
        ({"strata": ["a", np.nan, "b"]}, "stratum is missing: P2"),
        ({"event": pd.Series([1, 0, 1], SAMPLES[::-1])}, "different orders"),
        ({"event": pd.Series([1, 0, 1], ["P2", "P3", "P4"])}, "different orders"),
    ],
)
def test_faults_name_the_cause_and_the_samples(changes, message):
    with pytest.raises(InputError, match=message):
        survival(**{"time": pd.Series([1, 2, 3], SAMPLES), "event": [1, 0, 1]} | changes)


@pytest.mark.parametrize(
    "strata", [[1, 2], [1.0, 2.0], ["1", "2"], np.array([1.0, 2], object), pd.Categorical([1, 2])]
)
def test_a_stratum_has_one_label_however_it_is_stored(strata):
    assert survival([1, 2], [1, 1], strata=strata)["strata"].tolist() == ["1", "2"]


def test_a_stratums_label_does_not_depend_on_the_others():
    assert survival([1, 2], [1, 1], strata=[1.0, 1.5])["strata"].tolist() == ["1", "1.5"]


def test_scikit_survivals_array_and_data_frames_are_outcomes():
    columns = {"time": [1.0, 2.0], "event": [True, False]}
    for y in (
        Surv.from_arrays(columns["event"], columns["time"], "Status", "Days"),
        pd.DataFrame(columns),
        pl.DataFrame(columns),
    ):
        assert_array_equal(as_survival(y), survival(**columns))


@pytest.mark.parametrize("y", [np.ones((4, 2)), [1, 2], pd.DataFrame({"a": [1], "b": [0]})])
def test_columns_are_never_guessed_to_be_time_and_event(y):
    with pytest.raises(InputError, match=r"netpen\.survival"):
        as_survival(y)


def test_an_outcome_from_series_in_another_order_is_refused():
    data = netpen.datasets.make_sun(n_samples=30, n_modules=4)
    clinical = pd.DataFrame(data.y, index=data.X.index).iloc[::-1]
    y = netpen.survival(clinical["time"], clinical["event"])
    for given in (y, y.copy(), pickle.loads(pickle.dumps(y)), y[np.arange(30), ...]):
        with pytest.raises(InputError, match=r"different orders.*clinical\.loc"):
            netpen.NetworkCox().fit(data.X, given)
    with pytest.raises(InputError, match="different orders"):
        netpen.metrics.concordance_index(y, data.X.iloc[:, 0])
    model = netpen.NetworkCox().fit(data.X, y[::-1])
    assert (model.coef_ == netpen.NetworkCox().fit(data.X, data.y).coef_).all()
    netpen.NetworkCox().fit(data.X, y[np.random.default_rng(0).permutation(30)])
    assert y.dtype.names == ("event", "time")
    assert type(y["time"]) is np.ndarray


def test_a_competing_event_is_not_the_event():
    y = netpen.survival([1, 2, 3], [1, 0, 0], competing=[0, 1, 0])
    assert y["competing"].tolist() == [False, True, False]
    with pytest.raises(InputError, match="both event and competing"):
        netpen.survival([1, 2], [1, 0], competing=[1, 0])
