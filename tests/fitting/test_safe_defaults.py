"""Data that once gave a wrong model under the default settings."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.model_selection import KFold

import netpen
from netpen import ConvergenceError, EdgeNorm, Laplacian, Lasso, Network
from netpen.fitting.fitter import Fitter
from netpen.fitting.training import Training
from netpen.tuning.folds import make_splits
from tests.analysis.cohorts import FIXED, TUNED, cohort
from tests.problems import NETWORK, draw, each_family

each_likelihood = pytest.mark.parametrize("family", ["cox", "logistic"])


def real_cohort(shared_data, name):
    X = netpen.read_expression(shared_data / "cohorts" / name / "expression.tsv.gz")
    return X, netpen.read_clinical(shared_data / "cohorts" / name / "clinical.tsv").loc[X.index]


def with_rare_level(data, family, event_count):
    events = data.y["event"] if family == "cox" else data.y == 1
    rows = np.append(np.flatnonzero(events)[:event_count], np.flatnonzero(~events)[:4])
    return data.X.assign(rare=np.isin(np.arange(len(events)), rows))


@each_likelihood
@pytest.mark.parametrize("is_reference", [False, True])
def test_a_level_with_one_event_leaves_the_tuning_as_it_was(family, is_reference):
    data = cohort(family, signal=0.7)
    X = with_rare_level(data, family, 1)
    X["rare"] ^= is_reference
    plain = TUNED[family](penalty="lasso", unpenalized=["age"]).fit(data.X, data.y)
    model = TUNED[family](penalty="lasso", unpenalized=["age", "rare"]).fit(X, data.y)
    assert len(set(model.selected_) & set(X.columns[:5])) >= 3
    best = [each.cv_results_["mean_score"].min() for each in (model, plain)]
    assert best[0] == pytest.approx(best[1], abs=0.06)


@each_likelihood
def test_a_level_with_no_event_gets_a_finite_effect(family):
    data = cohort(family)
    model = FIXED[family](unpenalized=["rare"])
    with pytest.warns(UserWarning, match="weak prior"):
        model.fit(with_rare_level(data, family, 0), data.y)
    assert -4 < model.coef_[-1] < -0.5


def test_grade_does_not_empty_the_breast_cancer_model(shared_data):
    X, clinical = real_cohort(shared_data, "breast_scanb400")
    X = X.join(pd.get_dummies(clinical["nhg"], prefix="nhg").iloc[:, 1:])[clinical["nhg"].notna()]
    y = netpen.survival(clinical.loc[X.index, "time"], clinical.loc[X.index, "event"])
    model = netpen.NetworkCoxCV(penalty="lasso", unpenalized=list(X.filter(like="nhg_")))
    assert len(model.fit(X, y).selected_) > 0


def with_traces(X, count=400, seed=1):
    random = np.random.default_rng(seed)
    traces = (random.random((len(X), count)) < 0.02) * random.uniform(0.1, 1, (len(X), count))
    return X.join(pd.DataFrame(traces, X.index).add_prefix("silent"))


@each_family
def test_near_silent_genes_are_not_selected_and_decide_nothing(family):
    data = cohort(family, n=150)
    X = with_traces(data.X)
    model = TUNED[family](penalty=netpen.ElasticNet(0.05), unpenalized=["age"]).fit(X, data.y)
    weight = pd.Series(np.abs(model.coef_ * model.scale_), X.columns)
    assert weight.filter(like="silent").sum() < 0.01 * weight.sum()
    stray = X.iloc[[0]].copy()
    stray[weight.filter(like="silent").idxmax()] = 5.0
    assert_allclose(model.linear_predictor(stray), model.linear_predictor(X.iloc[[0]]), atol=0.25)


def test_a_rare_gene_with_a_real_range_keeps_its_effect_and_sparse_agrees():
    data = cohort("linear", n=150)
    X = with_traces(data.X.assign(fusion=8.0 * (np.arange(150) < 5)), 20)
    y = data.y + X["fusion"] / 2
    dense, packed = (
        netpen.NetworkLinear(penalty="enet", alpha=0.03, tol=1e-9).fit(values, y.to_numpy())
        for values in (X, sparse.csc_array(X.to_numpy()))
    )
    assert dense.coef_[X.columns.get_loc("fusion")] == pytest.approx(0.5, abs=0.15)
    assert_allclose(packed.coef_, dense.coef_, atol=1e-7)


@pytest.mark.parametrize("penalty", ["auto", "ridge", "enet", "lnet", "adalnet", "edge"])
@pytest.mark.parametrize("unit", [1e-6, 3.7, 1e6])
def test_a_linear_outcomes_unit_changes_nothing(penalty, unit):
    X, y = draw("linear")
    plain, scaled = (
        netpen.NetworkLinearCV(penalty=penalty, network=NETWORK, n_alphas=15).fit(X, y * factor)
        for factor in (1, unit)
    )
    assert_allclose(scaled.coef_ / unit, plain.coef_, atol=1e-3)


@pytest.mark.parametrize("step", ["default_alphas", "fit_each", "final_fit"])
def test_a_failing_candidate_does_not_end_the_choice(monkeypatch, step):
    original = getattr(Fitter, step)

    def fail_for_the_lasso(fitter, *arguments):
        if isinstance(fitter.penalty, Lasso):
            raise ConvergenceError("planted")
        return original(fitter, *arguments)

    X, y = draw("cox", signal=2)
    model = netpen.NetworkCoxCV(
        penalty=[Lasso(), netpen.ElasticNet(1e-3)], n_alphas=10, min_ratio=0.1
    )
    assert model.fit(X, y).penalty_ == Lasso()
    monkeypatch.setattr(Fitter, step, fail_for_the_lasso)
    with pytest.warns(UserWarning, match="left out.*planted"):
        assert model.fit(X, y).penalty_ == netpen.ElasticNet(1e-3)
    assert "no fit could be certified: the lasso" in model.choice_
    with pytest.raises(ConvergenceError, match="planted"):
        model.set_params(penalty=Lasso()).fit(X, y)


@pytest.mark.parametrize("gene_sets", [None, [range(9), range(4, 13)]])
def test_a_lone_gene_enters_as_readily_with_or_without_links(gene_sets):
    """Orthogonal columns, and an outcome that only one of them explains."""
    X = np.random.default_rng(0).normal(size=(60, 15))
    X = np.linalg.qr(X - X.mean(axis=0))[0]
    options = {"network": NETWORK} if gene_sets is None else {}
    fair, pan = (EdgeNorm(gene_sets=gene_sets, isolated_weight=weight) for weight in ("fair", 1))

    def entry(penalty, gene):
        path = netpen.fit_path(
            X, X[:, gene], family="linear", penalty=penalty, n_alphas=1, **options
        )
        return path.alphas[0]

    assert entry(fair, 14) == pytest.approx(entry(fair, 1), rel=1e-3)
    assert entry(pan, 14) > 1.4 * entry(pan, 1)


def test_the_named_edge_norm_stays_on_a_real_network(shared_data):
    X, clinical = real_cohort(shared_data, "breast_scanb400")
    network = netpen.read_network(shared_data / "networks" / "string_v12_800.tsv")
    model = netpen.NetworkLogisticCV(penalty="edge", network=network).fit(X, clinical["er_status"])
    assert (model.summary()["degree"] == 0).mean() < 0.4


def test_small_components_are_shrunk_like_lone_genes():
    X, y = draw("linear", p=6)
    network = Network.from_edges([(0, 1), (2, 3), (3, 4)])
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    links = network.align(6).adjacency.toarray()
    roots = np.sqrt(np.maximum(links.sum(axis=0), 1))
    quadratic = np.eye(6) - links / np.outer(roots, roots) + np.diag([1, 1, 0, 0, 0, 0])
    penalty = Laplacian(1e-9, "same", island_size=2)
    model = netpen.NetworkLinear(penalty=penalty, network=network, alpha=2, tol=1e-2).fit(X, y)
    assert_allclose(model.coef_, np.linalg.solve(X.T @ X / 60 + 2 * quadratic, X.T @ y / 60), 1e-6)
    assert (
        netpen.NetworkLinearCV(penalty="lnet", network=network).fit(X, y).penalty_.island_size > 2
    )


def test_a_nested_option_keeps_what_the_name_is_tuned_over():
    X, y = draw("linear")
    options = {"network": NETWORK, "n_alphas": 5}
    named = netpen.NetworkLinearCV(penalty="adalnet", **options).fit(X, y)
    model = netpen.NetworkLinearCV(penalty="adalnet", **options).set_params(
        penalty__normalized=True
    )
    pd.testing.assert_frame_equal(model.fit(X, y).cv_results_, named.cv_results_)
    assert set(model.set_params(penalty__l1_ratio=0.3).fit(X, y).cv_results_["l1_ratio"]) == {0.3}
    edge = netpen.NetworkLinearCV(penalty="edge", **options).set_params(penalty__gamma=8)
    assert edge.fit(X, y).cv_results_["relax"].nunique() > 1


@pytest.mark.parametrize("cv", [5, KFold(4)])
@pytest.mark.parametrize("form", [np.array, sparse.csc_array])
def test_identical_rows_are_never_on_both_sides_of_a_split(cv, form):
    X, y = draw("cox")
    rows = np.append(np.arange(60), np.arange(0, 60, 2))
    whole = Training(netpen.NetworkCox().inputs(form(X[rows]), y[rows]))
    assert_array_equal(whole.twins, rows)
    splits = make_splits(whole, cv, 0)
    assert sum(len(test) for _, test in splits) == 90
    assert not any(set(rows[train]) & set(rows[test]) for train, test in splits)


def test_rows_of_a_few_genotypes_are_not_taken_for_one_patient():
    X = np.random.default_rng(0).binomial(1, 0.05, (80, 10))
    assert_array_equal(Training(netpen.NetworkLinear().inputs(X, np.arange(80))).twins, range(80))
