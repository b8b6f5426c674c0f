import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from sklearn.linear_model import LinearRegression, LogisticRegression

import netpen
from netpen import InputError, Network, smoothness_test
from netpen.analysis import one_gene_fits
from netpen.datasets import make_sun
from tests.analysis.cohorts import FAMILIES, cohort, in_two_periods


def reference_effect(family, columns, y):
    if family == "cox":
        rows = columns.assign(time=y["time"], event=y["event"])
        return (
            CoxPHFitter()
            .fit(rows, "time", "event", fit_options={"precision": 1e-12})
            .params_.iloc[0]
        )
    model = (
        LinearRegression()
        if family == "linear"
        else LogisticRegression(C=1e12, tol=1e-12, solver="newton-cholesky")
    )
    return model.fit(columns, y).coef_.ravel()[0]


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("family", FAMILIES)
def test_one_gene_fits_agree_with_separate_fits(family, standardize):
    data = cohort(family, age=0.5)
    X = data.X.assign(flat=1.0)
    effects = one_gene_fits(X, data.y, family=family, unpenalized=["age"], standardize=standardize)
    for column in (0, 7):
        expected = reference_effect(family, X.iloc[:, [column, -2]], data.y)
        assert effects[column] == pytest.approx(expected * X.iloc[:, column].std(ddof=0), abs=1e-4)
    assert list(effects[-2:]) == [0, 0]


def test_a_gene_that_separates_the_classes_gets_the_stated_limit():
    x = np.linspace(-1, 1, 40)
    assert one_gene_fits(np.c_[x, -x], x > 0, family="logistic") == pytest.approx([10, -10])


def test_suns_statistic_and_null_are_those_of_all_possible_edge_sets():
    data = cohort(modules=2)
    X, graph = data.X.iloc[:, :6], nx.relabel_nodes(nx.lollipop_graph(3, 3), "G{}".format)
    result = smoothness_test(
        X, data.y, family="cox", network=Network.from_networkx(graph), null="pairs"
    )
    effects = pd.Series(np.abs(one_gene_fits(X, data.y, family="cox")), X.columns)
    scaled = effects / np.sqrt(pd.Series(dict(graph.degree)))
    assert result.statistic == pytest.approx(
        sum(abs(scaled[a] - scaled[b]) for a, b in graph.edges)
    )
    distances = [abs(a - b) for a, b in itertools.combinations(scaled, 2)]
    exact = [sum(chosen) for chosen in itertools.combinations(distances, 6)]
    assert len(result.null) == 50_000
    assert result.null.mean() == pytest.approx(np.mean(exact), rel=0.005)
    assert result.null.std() == pytest.approx(np.std(exact), rel=0.02)


def test_the_default_statistic_is_the_roughness_of_partial_correlations():
    data = cohort("linear", age=1)
    result = smoothness_test(data.X, data.y, family="linear", n_permutations=9, **data.options)
    age = data.X[["age"]]
    left = np.c_[data.X.iloc[:, :-1], data.y]
    left = left - LinearRegression().fit(age, left).predict(age)
    sizes = np.abs(np.corrcoef(left.T)[-1, :-1])
    sizes -= sizes.mean()
    graph = nx.from_pandas_edgelist(data.network.to_frame())
    laplacian = nx.normalized_laplacian_matrix(graph, list(data.X.columns[:-1]))
    assert result.statistic == pytest.approx(sizes @ laplacian @ sizes / (sizes @ sizes))


@pytest.mark.parametrize("family", FAMILIES)
def test_the_default_null_is_calibrated_despite_hubs_coexpression_and_a_covariate(family):
    p_values = []
    for seed in range(100):
        data = cohort(family, n=60, signal=0, age=1, seed=seed)
        data.X.iloc[:, :10] += data.X[["age"]].to_numpy() / 5
        options = {"n_permutations": 39, "random_state": seed, "n_jobs": 1, **data.options}
        p_values.append(smoothness_test(data.X, data.y, family=family, **options).p_value)
    assert np.mean(np.array(p_values) <= 0.05) <= 0.11
    assert 0.42 < np.mean(p_values) < 0.6


def test_suns_null_rejects_noise_and_the_default_finds_a_real_signal():
    data = make_sun(3)
    options = {"family": "cox", "network": data.network, "n_permutations": 199}
    noise = np.random.default_rng(0).permutation(data.y)
    assert smoothness_test(data.X, data.y, **options).p_value <= 0.01
    assert smoothness_test(data.X, noise, **options).p_value > 0.05
    graph = Network.from_networkx(nx.relaxed_caveman_graph(4, 60, 0.0))
    chain = [(j, j + 1) for j in range(240, 1099)]
    hubs = Network.from_edges([*graph.edges.tolist(), *chain])
    options |= {"network": hubs, "null": "pairs"}
    assert smoothness_test(data.X.to_numpy(), noise, **options).p_value <= 0.01


def test_a_subjects_periods_are_shuffled_together():
    data = cohort()
    X, y, subjects = in_two_periods(data.X, data.y)
    options = {"family": "cox", "n_permutations": 50, **data.options}
    whole, split = (
        smoothness_test(data.X, data.y, **options),
        smoothness_test(X, y, groups=subjects, **options),
    )
    assert split.statistic == pytest.approx(whole.statistic)
    assert split.null == pytest.approx(whole.null)


def test_outcomes_are_shuffled_within_strata():
    data = cohort(n=40)
    y = netpen.survival(data.y["time"], np.ones(40), strata=np.arange(40) // 2)
    X = data.X.copy()
    X.iloc[3::2] = X.iloc[2::2].to_numpy()
    # Only the first pair differs in expression, and swapping it changes no effect's size.
    result = smoothness_test(X, y, family="cox", network=data.network, n_permutations=30)
    assert result.null == pytest.approx(result.statistic)
    assert result.p_value == 1


def test_a_network_without_edges_is_refused():
    data = cohort()
    with pytest.raises(InputError, match="needs a network with edges"):
        smoothness_test(data.X, data.y, family="cox", network=Network.from_edges([]))
