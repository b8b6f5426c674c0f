from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import netpen
from netpen.analysis.regression import Regression
from netpen.families.cox import Cox
from netpen.families.linear import Linear
from netpen.families.logistic import Logistic

ROWS, RESULTS = (
    pd.read_csv(Path(__file__).with_name(f"regression_{name}.csv")) for name in ("rows", "results")
)
ONES, ZEROS, EACH = np.ones(len(ROWS)), np.zeros(len(ROWS)), np.arange(len(ROWS))


@pytest.mark.parametrize("case", list(RESULTS.itertuples()), ids=lambda case: str(case[1:5]))
def test_cox_effects_and_the_hazards_check_agree_with_r(case):
    y = netpen.survival(
        ROWS["time"],
        ROWS["event"],
        start=ROWS["start"] if case.start else None,
        strata=ROWS["site"] if case.strata else None,
    )
    family = Cox(y, ROWS["weight"].to_numpy() if case.robust else ONES, ZEROS, case.ties)
    subjects = pd.factorize(ROWS["subject"])[0] if case.robust else EACH
    effect = Regression(family, ROWS[["x", "z"]].to_numpy()).effect(subjects)
    assert effect.value == pytest.approx(case.coef, rel=1e-6)
    assert (effect.high - effect.value) / 1.959964 == pytest.approx(case.error, rel=1e-5)
    drift = Regression(family, ROWS[["x"]].to_numpy()).proportional_hazards()
    assert drift == pytest.approx(case.zph, rel=1e-5)


def test_a_linear_effect_is_that_of_least_squares():
    y = np.log(ROWS["time"].to_numpy())
    effect = Regression(Linear(y, ONES, ZEROS), ROWS[["x"]].to_numpy()).effect(EACH)
    expected = stats.linregress(ROWS["x"], y)
    assert (effect.value, effect.p_value) == pytest.approx((expected.slope, expected.pvalue))


def test_a_logistic_effect_is_the_odds_ratio_of_the_table():
    exposed, y = (
        np.repeat([1.0, 1, 0, 0], [20, 10, 12, 18]),
        np.repeat([1.0, 0, 1, 0], [20, 10, 12, 18]),
    )
    effect = Regression(Logistic(y, ONES, ZEROS), exposed[:, None]).effect(EACH)
    assert effect.value == pytest.approx(np.log(20 * 18 / (10 * 12)))
    assert effect.high - effect.value == pytest.approx(
        1.959964 * np.sqrt(1 / 20 + 1 / 10 + 1 / 12 + 1 / 18)
    )


def test_effects_that_the_data_cannot_give_are_nan():
    x, z = ROWS["x"].to_numpy(), ROWS["z"].to_numpy()
    family = Logistic(1.0 * (x > 0), ONES, ZEROS)
    for columns in ([x], [ONES], [z, 2 * z + 1]):
        assert np.isnan(Regression(family, np.array(columns).T).effect(EACH)).all()
    repeated, once = (
        Regression(family, np.array(c).T).effect(EACH) for c in ([z, z**2, z**2], [z, z**2])
    )
    assert repeated == pytest.approx(once)
