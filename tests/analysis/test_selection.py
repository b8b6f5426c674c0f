"""Subnetworks, enrichment and the theory's diagnostics."""

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import netpen
from netpen import InputError
from netpen.analysis import enrichment, selection_diagnostics, subnetworks
from tests.analysis.cohorts import cohort


def test_subnetworks_are_the_components_among_the_selected_genes(tmp_path):
    data = cohort(modules=12)
    model = netpen.NetworkCox(alpha=0.08, **data.options).fit(data.X, data.y)
    found = subnetworks(model)
    graph = nx.from_pandas_edgelist(data.network.to_frame()).subgraph(model.selected_)
    parts = [part for part in nx.connected_components(graph) if len(part) > 1]
    assert len(parts) > 1
    assert {frozenset(members) for members in found.table["members"]} == set(map(frozenset, parts))
    assert found.table["genes"].is_monotonic_decreasing
    for row in found.table.itertuples():
        assert graph.degree[row.hub] == max(graph.degree[gene] for gene in row.members)
        assert row.edges == graph.subgraph(row.members).number_of_edges()

    found.write_graphml(tmp_path / "genes.graphml")
    written = nx.read_graphml(tmp_path / "genes.graphml")
    assert set(written) == set(model.selected_)
    assert set(map(frozenset, written.edges)) == set(map(frozenset, graph.edges))
    assert written.nodes["G0"]["coefficient"] == model.coef_[0]
    assert written.nodes["G0"]["is_hub"] is True


@pytest.mark.parametrize("alpha", [0.05, 50])
def test_odd_names_and_models_without_edges_or_genes_give_valid_graphml(tmp_path, alpha):
    data = cohort()
    X = data.X.rename(columns={"G0": '<script>"&', "G1": "bell\x07"})
    model = netpen.NetworkCox(alpha=alpha).fit(X, data.y)
    found = subnetworks(model)
    found.write_graphml(tmp_path / "genes.graphml")
    names = {name for _, name in nx.read_graphml(tmp_path / "genes.graphml").nodes(data="name")}
    assert names == {gene.replace("\x07", "\\x07") for gene in model.selected_}
    assert found.table.empty


def test_enrichment_is_fishers_test_against_the_measured_genes_in_any_set():
    measured = [f"G{j}" for j in range(100)]
    sets = {"a": measured[:10] + ["unmeasured"] * 3, "b": measured[5:60], "tiny": measured[58:62]}
    table = enrichment([*measured[:6], "G30", "G99"], sets, measured).set_index("gene_set")
    assert list(table.index) == ["a", "b"]
    p_values = [
        stats.fisher_exact(cells, "greater").pvalue
        for cells in ([[6, 1], [4, 51]], [[2, 5], [53, 2]])
    ]
    assert list(table["p_value"]) == pytest.approx(p_values)
    assert table.loc["a", "fdr"] == pytest.approx(2 * p_values[0])
    assert table.loc["b", "genes"] == ["G5", "G30"]
    assert (enrichment([], sets, measured)["fdr"] == 1).all()
    assert enrichment(["G1"], sets, measured, min_size=90).empty
    with pytest.raises(InputError, match="same kind of id"):
        enrichment(["G1"], {"a": ["7157"]}, measured)
    with pytest.raises(InputError, match="not measured: TP53"):
        enrichment(["TP53"], sets, measured)


def test_enrichment_of_a_model_leaves_covariates_out():
    data = cohort()
    model = netpen.NetworkCox(alpha=0.3, **data.options).fit(data.X, data.y)
    sets = {k: ["age", *(f"G{5 * k + j}" for j in range(5))] for k in range(8)}
    best = enrichment(model, sets).iloc[0]
    assert (best["gene_set"], best["size"], best["overlap"]) == (0, 5, 5)


def cox_information(Z, y, eta):
    total = 0
    for time in y["time"][y["event"]]:
        at_risk = y["time"] >= time
        total = total + np.cov(Z[at_risk].T, aweights=np.exp(eta[at_risk]), ddof=0)
    return total / len(y)


def test_diagnostics_follow_suns_formulas():
    data = cohort(age=0.5)
    model = netpen.NetworkCox(penalty="lnet", alpha=0.15, **data.options).fit(data.X, data.y)
    full = cox_information(stats.zscore(data.X.to_numpy()), data.y, model.predict(data.X))
    information = full[:-1, :-1] - np.outer(full[-1, :-1], full[-1, :-1]) / full[-1, -1]
    graph = nx.from_pandas_edgelist(data.network.to_frame())
    laplacian = nx.normalized_laplacian_matrix(graph, list(data.X.columns[:-1])).toarray()
    table, chosen = selection_diagnostics(model, data.X, data.y), model.coef_[:-1] != 0
    for name, added in (("data alone", 0), ("with ridge", np.eye(40)), ("with network", laplacian)):
        matrix = information + 0.075 * added
        inner, outer = matrix[chosen][:, chosen], matrix[~chosen][:, chosen]
        expected = (
            np.linalg.eigvalsh(inner)[0],
            np.linalg.norm(outer @ np.linalg.inv(inner), np.inf),
        )
        assert list(table.loc[name]) == pytest.approx(expected)


def test_more_genes_than_samples_need_the_quadratic_term():
    data = cohort("linear", n=20)
    model = netpen.NetworkLinear(penalty=netpen.ElasticNet(0.02)).fit(data.X, data.y)
    table = selection_diagnostics(model, data.X, data.y)
    assert list(table.loc["data alone"]) == [0, np.inf]
    assert table.loc["with ridge", "min_eigenvalue"] == pytest.approx(0.098)
