"""New samples that are unlike the training ones get no confident number."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import netpen
from netpen import InputError
from tests.analysis.cohorts import FIXED, cohort
from tests.problems import each_family

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def logged(X):
    return X.add(8.0 * (X.columns != "age"))


def trained(family, offset=None, modules=30, **options):
    data, new = (cohort(family, age=0.5, modules=modules, seed=seed) for seed in (0, 1))
    model = FIXED[family](alpha=0.08, **data.options | options)
    return model.fit(logged(data.X), data.y, offset=offset), logged(new.X)


def absolute(model, X, **options):
    if model.family == "cox":
        return model.predict_survival_function(X, [1.5], **options)[:, 0]
    if model.family == "logistic":
        return model.predict_proba(X, **options)[:, 1]
    return model.predict(X, **options)


@each_family
@pytest.mark.parametrize("change", [lambda x: x + 5, lambda x: x * np.log(2) - 2, lambda x: 2**x])
def test_a_cohort_on_another_scale_is_refused(family, change):
    model, X = trained(family)
    X = change(X).assign(age=X["age"])
    with pytest.raises(InputError, match="another scale"):
        absolute(model, X)
    assert np.isfinite(absolute(model, X, check=False)).all()


@each_family
def test_an_offset_that_was_trained_on_is_needed(family, tmp_path):
    netpen.save(trained(family, offset=np.linspace(2, 3, 120))[0], tmp_path / "model.json")
    model, X = netpen.load(tmp_path), trained(family)[1]
    with pytest.raises(InputError, match="trained with an offset"):
        absolute(model, X)
    assert np.isfinite(absolute(model, X, offset=2.5)).all()


@each_family
@pytest.mark.parametrize("age", [-99, -1, 999, 60 * 365.25, 0.6])
def test_a_wild_covariate_costs_that_sample_its_number(family, age):
    model, X = trained(family)
    expected = absolute(model, X)
    expected[3], X.loc["P3", "age"] = np.nan, age
    with pytest.warns(UserWarning, match=f"P3, age is {age:g}, where training had 40 to 79"):
        assert_array_equal(absolute(model, X), expected)
    with pytest.raises(InputError, match="120 of the 120 samples are unlike"):
        absolute(model, X.assign(age=age))


@pytest.mark.parametrize("fault", ["unlogged", "zeros", "one value"])
def test_a_stray_sample_gets_no_number(fault):
    model, X = trained("logistic")
    genes = X.columns[:1] if fault == "one value" else X.columns[:-1]
    X.loc["P7", genes] = 0.0 if fault == "zeros" else 2 ** X.loc["P7", genes]
    with pytest.warns(UserWarning, match="No prediction for P7"):
        assert list(np.flatnonzero(np.isnan(absolute(model, X)))) == [7]
    with pytest.warns(UserWarning), pytest.raises(InputError, match=r"no class.*P7"):
        model.predict(X)


@each_family
def test_ordinary_samples_raise_no_alarm(family):
    model, X = trained(family)
    score = model.gene_score(X)
    extreme = X[score > np.quantile(score, 0.85)]
    for part in (
        X,
        extreme,
        extreme[[*model.selected_, "age"]],
        X.assign(age=95),
        X.assign(age=25),
    ):
        assert np.isfinite(absolute(model, part)).all()
    assert all(np.isfinite(absolute(model, X.iloc[[row]])) for row in range(0, 120, 6))


def test_a_prediction_from_medians_alone_says_so():
    model, X = trained("cox", impute="median")
    X.iloc[2, :-1] = np.nan
    with pytest.warns(UserWarning, match="training medians for P2"):
        absolute(model, X)


@pytest.mark.parametrize("modules", [2, 30])
def test_training_patients_are_known_under_any_name(modules):
    model, new = trained("cox", modules=modules)
    old = logged(cohort("cox", age=0.5, modules=modules).X)
    mixed = new.copy()
    mixed.iloc[:40] = old.iloc[:39:-2].round(3).to_numpy()
    assert_array_equal(model.model_.trained_on(mixed), np.arange(120) < 40)
    assert model.model_.trained_on(3 * old - 7).all()
    assert not model.model_.trained_on(new).any()


def test_a_fitted_model_cannot_be_changed():
    model = trained("cox")[0]
    with pytest.raises(ValueError, match="read-only"):
        model.coef_[0] = 1
    with pytest.raises(AttributeError):
        model.model_.intercept = 1
