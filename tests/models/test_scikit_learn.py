import pickle
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import netpen
from netpen import EdgeNorm, ElasticNet, InputError, Laplacian, Lasso
from tests.problems import FIXED, NAMED_NETWORK, NETWORK, TUNED, draw, each_family, frame


def as_events(y):
    """The checks make up plain targets, which stand here for event times."""
    if y is None:
        return None
    time = np.asarray(y).ravel()
    return netpen.survival(np.abs(time.astype(float)), np.ones(len(time)))


class PlainTargets:
    def score(self, X, y, sample_weight=None):
        return super().score(X, as_events(y), sample_weight)

    def inputs(self, X, y, given):
        return super().inputs(X, as_events(y), given)


@dataclass(kw_only=True, repr=False, eq=False)
class Cox(PlainTargets, netpen.NetworkCox):
    pass


@dataclass(kw_only=True, repr=False, eq=False)
class CoxCV(PlainTargets, netpen.NetworkCoxCV):
    pass


# A weight repeats a row only under Breslow's rule, and the checks compare to seven digits.
EXACT = {"tol": 1e-10}
QUICK = {"penalty": ElasticNet(), "n_alphas": 4, "min_ratio": 0.05, "cv": 3, "n_jobs": 1}


@pytest.mark.filterwarnings("ignore:Only .* folds")
@parametrize_with_checks(
    [
        netpen.NetworkLinear(**EXACT),
        netpen.NetworkLinear(impute="median", **EXACT),
        netpen.NetworkLogistic(**EXACT),
        Cox(ties="breslow", **EXACT),
        netpen.NetworkLinearCV(**QUICK, **EXACT),
        netpen.NetworkLogisticCV(**QUICK, **EXACT),
        CoxCV(ties="breslow", **QUICK, **EXACT),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [*FIXED.values(), *TUNED.values()])
def test_options_are_keywords_with_plain_defaults(kind):
    assert all(
        isinstance(value, str | int | float | None) for value in kind().get_params().values()
    )
    with pytest.raises(TypeError):
        kind(Lasso())


@each_family
@pytest.mark.parametrize("kinds", [FIXED, TUNED], ids=["fixed", "tuned"])
def test_clone_and_pickle(family, kinds):
    X, y = draw(family)
    penalty = EdgeNorm(extra_l1=np.full(12, 0.1), gene_sets={"a": ["G0", "G10"], "b": ["G4"]})
    model = kinds[family](penalty=penalty, network=NAMED_NETWORK).fit(frame(X), y)
    copy = clone(model)
    assert copy.network is NAMED_NETWORK
    assert copy.penalty == penalty
    assert not hasattr(copy, "coef_")
    assert_array_equal(copy.fit(frame(X), y).coef_, model.coef_)
    restored = pickle.loads(pickle.dumps(model))
    assert_array_equal(restored.predict(frame(X)), model.predict(frame(X)))
    pd.testing.assert_frame_equal(restored.summary(), model.summary())


@each_family
@pytest.mark.parametrize("penalty", [None, "adalnet", Laplacian()], ids=str)
def test_grid_search_reaches_the_penaltys_options(family, penalty):
    X, y = draw(family)
    grid = {"alpha": [0.02, 0.3], "penalty__l1_ratio": [0.1, 0.9]}
    model = FIXED[family](penalty=penalty, network=NETWORK)
    search = GridSearchCV(model, grid, cv=KFold(3), error_score="raise").fit(X, y)
    results = search.cv_results_
    for options, score in zip(results["params"], results["mean_test_score"], strict=True):
        alone = FIXED[family](
            penalty=Laplacian(options["penalty__l1_ratio"]), alpha=options["alpha"], network=NETWORK
        )
        assert score == pytest.approx(cross_val_score(alone, X, y, cv=KFold(3)).mean())
    assert model.penalty in (None, "adalnet", Laplacian())


def test_the_automatic_choice_has_no_options_to_set():
    with pytest.raises(InputError, match="penalty__l1_ratio needs one penalty"):
        netpen.NetworkCoxCV().set_params(penalty__l1_ratio=0.1)


@each_family
def test_a_pipeline_passes_names_weights_and_groups(family):
    X, y = draw(family)
    model = TUNED[family](network=NAMED_NETWORK, n_alphas=8, tol=1e-7)
    rows = {"sample_weight": np.linspace(1, 2, 60), "groups": np.arange(60) // 2}
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), clone(model))
    step = pipeline.steps[-1][0]
    pipeline.fit(frame(X), y, **{f"{step}__{name}": value for name, value in rows.items()})
    assert_allclose(
        pipeline.predict(frame(X)), model.fit(frame(X), y, **rows).predict(frame(X)), atol=1e-5
    )


def test_select_from_model():
    X, y = draw("cox")
    selector = SelectFromModel(netpen.NetworkCox(penalty="lasso"), threshold=1e-12).fit(frame(X), y)
    assert_array_equal(selector.get_feature_names_out(), selector.estimator_.selected_)


def test_a_new_fit_forgets_the_last_one():
    X, y = draw("linear")
    model = netpen.NetworkLinear().fit(frame(X), y).fit(X[:, :3], y)
    assert not hasattr(model, "feature_names_in_")
    assert model.selected_.tolist() == [0, 1, 2]


def test_penalties_are_equal_when_their_options_are():
    assert EdgeNorm(2) == EdgeNorm(2.0) != EdgeNorm(8)
    assert Lasso() != ElasticNet(1.0)
    for sets in (lambda: [[0, 1], [2]], lambda: {"a": np.array([0, 1])}):
        assert EdgeNorm(gene_sets=sets()) == EdgeNorm(gene_sets=sets())
    first, second = (pd.Series([1, 2], names) for names in (["A", "B"], ["B", "A"]))
    assert EdgeNorm(extra_l1=first) != EdgeNorm(extra_l1=second)
