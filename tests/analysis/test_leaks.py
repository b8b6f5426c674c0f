"""Ways in which held-out figures could flatter a model, and pipelines, which must not."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import netpen
from netpen import InputError
from tests.analysis.cohorts import cohort


def test_patients_entered_twice_are_counted_and_prove_nothing():
    data = cohort(signal=0, modules=40)
    rows = np.append(np.arange(120), np.arange(60))
    X = data.X.iloc[rows].reset_index(drop=True)
    result = netpen.evaluate(netpen.NetworkCox(penalty="ridge"), X, data.y[rows], baselines=[])
    assert result.repeated_samples == 60
    assert "60 samples had the very same genes" in result.verdict
    assert result.estimates["model"].value < 0.58
    assert (
        result.predictions.groupby(rows[result.predictions["sample"]])["fold"].nunique().max() == 1
    )


def test_two_scales_stop_the_evaluation_unless_each_is_a_stratum():
    data = cohort(signal=0, modules=40)
    batch = np.arange(120) < 50
    X = data.X.drop(columns="age").add(6.0 * batch, axis=0)
    time = data.y["time"] * np.where(batch, 0.6, 1)
    with pytest.raises(InputError, match="two scales"):
        netpen.evaluate(netpen.NetworkCox(), X, netpen.survival(time, data.y["event"]))
    y = netpen.survival(time, data.y["event"], strata=batch)
    assert not netpen.evaluate(netpen.NetworkCox(), X, y, baselines=[]).genes_help


def test_shared_patients_never_pass_as_a_validation():
    data, new = cohort(signal=0, modules=20), cohort(signal=0, modules=20, seed=1)
    model = netpen.NetworkCox(alpha=0.05).fit(data.X, data.y)
    assert netpen.validate(model, data.X.iloc[1:], data.y[1:], n_random=0).is_training
    X, y = pd.concat([new.X, data.X], ignore_index=True), np.append(new.y, data.y)
    mixed, clean = (netpen.validate(model, *each, n_random=0) for each in ((X, y), (new.X, new.y)))
    assert not mixed.is_training
    assert "120 samples of 240" in mixed.verdict
    pd.testing.assert_frame_equal(mixed.scores, clean.scores)


def test_validation_needs_the_offset_and_sound_covariates():
    data, new = cohort(age=0.5), cohort(age=0.5, seed=1)
    model = netpen.NetworkCox(unpenalized=["age"]).fit(
        data.X, data.y, offset=np.linspace(0, 1, 120)
    )
    with pytest.raises(InputError, match="trained with an offset"):
        netpen.validate(model, new.X, new.y)
    with pytest.raises(InputError, match="unlike the training data"):
        netpen.validate(model, new.X.assign(age=new.X["age"] * 365), new.y, offset=0)
    new.X.loc["P5", "age"] = -99
    result = netpen.validate(model, new.X, new.y, offset=0, n_random=0)
    assert (result.subjects, "P5, age is -99" in result.verdict) == (119, True)


def screening(final):
    steps = StandardScaler(), SelectKBest(f_regression, k=10), final
    return make_pipeline(*steps).set_output(transform="pandas")


def test_a_pipelines_screening_is_redone_in_each_fold():
    data = cohort("linear", n=60, signal=0, modules=200)
    pipeline = screening(netpen.NetworkLinear(penalty="ridge"))
    screened = pipeline[:-1].fit_transform(data.X, data.y)
    assert (
        netpen.evaluate(pipeline[-1], screened, data.y, baselines=[]).estimates["model"].value > 0.2
    )
    assert (
        netpen.evaluate(pipeline, data.X, data.y, baselines=["lasso"]).scores["score"].max() < 0.05
    )
    lasso = screening(netpen.NetworkLinear(penalty="lasso"))
    assert (
        netpen.stability_selection(lasso, data.X, data.y, alphas=[0.05]).probabilities.mean() < 0.4
    )


def test_a_pipeline_is_evaluated_resampled_and_validated():
    data, new = (cohort("linear", signal=1.5, seed=seed) for seed in (0, 1))
    pipeline = screening(netpen.NetworkLinearCV(penalty="edge", network=data.network, n_alphas=8))
    assert netpen.evaluate(pipeline, data.X, data.y, cv=3, baselines=["rewired"]).genes_help
    stable = netpen.stability_selection(pipeline, data.X, data.y, alphas=[0.5], threshold=0.9)
    assert set(stable.selected) == set(data.X.columns[:5])
    result = netpen.validate(pipeline.fit(data.X, data.y), new.X, new.y, n_random=0)
    assert result.estimates["model"].value == pytest.approx(pipeline.score(new.X, new.y))


@pytest.mark.filterwarnings("error")
def test_a_fold_that_lacks_a_levels_only_event_draws_no_warning():
    data = cohort()
    rare = np.isin(
        np.arange(120), [np.argmax(data.y["event"]), *np.flatnonzero(~data.y["event"])[:9]]
    )
    estimator = netpen.NetworkCox(unpenalized=["rare"])
    assert netpen.evaluate(estimator, data.X.assign(rare=rare), data.y, baselines=[]).genes_help
