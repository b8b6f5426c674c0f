import copy
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from netpen import InputError, Network

MATRIX = np.array([[0, 2, 0], [2, 0, 0.5], [0, 0.5, 0]])
NAMES = ["A", "B", "C"]
CHAIN = {("A", "B"): 2, ("B", "C"): 0.5}


def links(network, column="weight"):
    table = network.to_frame()
    pairs = zip(table["source"], table["target"], table[column], strict=True)
    return {tuple(sorted((source, target))): value for source, target, value in pairs}


def test_repeats_are_one_edge_and_loops_are_dropped():
    pairs = [("A", "B"), ("B", "A"), ("A", "B"), ("C", "C"), ("B", "C"), ("A", "C")]
    network = Network.from_edges(pairs, [1, 2, 1, 9, 0.5, 0])
    assert links(network) == CHAIN
    assert_array_equal(network.degrees, [2, 2.5, 0.5])
    assert_array_equal(network.adjacency.toarray(), MATRIX)
    assert network.notes == {
        "self_loops_dropped": 1,
        "zero_weight_edges_dropped": 1,
        "repeated_edges_merged": 2,
    }


def test_an_edge_inhibits_only_if_no_copy_activates():
    network = Network.from_edges([(0, 1), (1, 0), (1, 2), (2, 1)], signs=[-1, 0, -1, 1])
    assert links(network, "sign") == {(0, 1): -1, (1, 2): 1}
    assert network.notes["edges_with_conflicting_signs"] == 1


@pytest.mark.parametrize(
    "build",
    [
        lambda: Network.from_edges(iter(CHAIN), [2, 0.5]),
        lambda: Network.from_edges(pd.DataFrame(list(CHAIN)), pd.Series([2, 0.5])),
        lambda: Network.from_edges(pl.DataFrame(list(CHAIN), orient="row"), [2, 0.5]),
        lambda: Network.from_adjacency(MATRIX, NAMES),
        lambda: Network.from_adjacency(sparse.csr_matrix(np.triu(MATRIX)), NAMES),
        lambda: Network.from_adjacency(
            sparse.coo_array(([1, 1, 0.5], ([0, 0, 1], [1, 1, 2])), (3, 3)), NAMES
        ),
        lambda: Network.from_adjacency(pd.DataFrame(MATRIX, NAMES, NAMES).iloc[[1, 0, 2]]),
        lambda: Network.from_adjacency(pd.DataFrame(MATRIX, columns=NAMES)),
        lambda: Network.from_adjacency(pl.DataFrame(MATRIX, NAMES)),
        lambda: Network.from_networkx(nx.DiGraph([(*e, {"weight": w}) for e, w in CHAIN.items()])),
    ],
)
def test_every_source_gives_the_same_network(build):
    assert links(build()) == CHAIN


def test_adjacency_rows_are_matched_to_columns_as_text():
    # read_csv makes Entrez ids numbers in the index and text in the header.
    table = pd.DataFrame(MATRIX, [10, 20, 30], ["10", "20", "30"]).iloc[[1, 0, 2]]
    assert links(Network.from_adjacency(table)) == {("10", "20"): 2, ("20", "30"): 0.5}


def test_networkx_keeps_signs_and_lone_nodes():
    graph = nx.Graph([("A", "B", {"sign": -1}), ("B", "C")])
    graph.add_node("D")
    network = Network.from_networkx(graph)
    assert links(network, "sign") == {("A", "B"): -1, ("B", "C"): 1}
    assert network.n_nodes == 4


def test_gene_sets_become_cliques():
    network = Network.from_gene_sets({"x": ["A", "B", "C", "A"], "y": {"B", "C"}, "z": ["D"]})
    assert links(network) == {("A", "B"): 1, ("A", "C"): 1, ("B", "C"): 1}
    assert network.n_nodes == 4


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Network.from_edges(CHAIN, [1, -1]), r"B-C \(-1.0\).*signs"),
        (lambda: Network.from_edges(CHAIN, [np.nan, 1]), "not finite: A-B"),
        (lambda: Network.from_edges(CHAIN, [np.inf, 1]), "not finite: A-B"),
        (lambda: Network.from_edges(CHAIN, [1]), "2 edges"),
        (lambda: Network.from_edges(CHAIN, ["high", "low"]), "weights must hold numbers"),
        (lambda: Network.from_edges(CHAIN, signs=["+", "-"]), "signs must hold numbers"),
        (lambda: Network.from_edges(CHAIN, signs=[2, 1]), "signs must be"),
        (lambda: Network.from_edges([("A", "B", 1.0)]), "pairs"),
        (lambda: Network.from_edges([("A", None)]), "missing"),
        (lambda: Network.from_adjacency(-MATRIX), "negative"),
        (lambda: Network.from_adjacency(np.ones((2, 3))), "a row and column a node"),
        (lambda: Network.from_adjacency(MATRIX, ["A", "A", "B"]), "distinct"),
        (lambda: Network.from_adjacency(pd.DataFrame(MATRIX, list("XYZ"), NAMES)), "same genes"),
        (lambda: Network.from_adjacency(pd.DataFrame({"id": ["A"]})), "numbers"),
        (lambda: Network.from_gene_sets(["A", "B"]), "lists of genes"),
        (lambda: Network.from_gene_sets([range(20_000)]), "past the limit"),
    ],
)
def test_faults_are_refused(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_a_network_is_immutable_and_apart_from_the_callers_arrays():
    pairs, weights = np.array([[0, 1], [1, 2]]), np.array([2, 0.5])
    network = Network.from_edges(pairs, weights)
    pairs[0, 0], weights[0] = 2, 7
    assert copy.deepcopy(network) is network
    for each in (network, pickle.loads(pickle.dumps(network))):
        assert links(each) == {(0, 1): 2, (1, 2): 0.5}
        for array in (each.nodes, each.edges, each.weights, each.degrees):
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 1
        with pytest.raises(AttributeError):
            each.weights = weights


def test_alignment_is_by_name_and_degrees_count_only_the_columns():
    network = Network.from_edges([*CHAIN, ("A", "Z")], [2, 0.5, 9])
    aligned = network.align(["c", "age", "B", "A"])
    assert_array_equal(aligned.edges, [[0, 2], [2, 3]])
    assert_array_equal(aligned.degrees, [0.5, 0, 2.5, 2])


@pytest.mark.parametrize("columns", [[2, 0, 1], ["2", "0", "1"], [2.0, 0.0, 1.0]])
def test_numeric_labels_are_not_positions(columns):
    assert_array_equal(Network.from_edges([(0, 1)]).align(columns).edges, [[1, 2]])


def test_names_that_look_missing_or_numeric_stay_text():
    network = Network.from_edges([("NA", "nan"), ("01005", "1E5")])
    assert_array_equal(network.align(["1005", "nan", "NA", "01005", "1E5"]).edges, [[1, 2], [3, 4]])


def test_genes_that_differ_only_in_case_are_not_merged():
    network = Network.from_edges([("Abc", "X"), ("ABC", "Y"), ("X", "Y")])
    assert_array_equal(network.align(["abc", "X", "Y"]).edges, [[1, 2]])
    assert_array_equal(network.align(["ABC", "X", "Y"]).edges, [[0, 2], [1, 2]])


def test_little_overlap_is_refused_with_ids_from_each_side():
    network = Network.from_edges([(f"G{j}", f"G{j + 1}") for j in range(100)])
    for columns in ([f"ENSG{j}" for j in range(100)] + ["G1", "G2"], ["ENSG0", "G1", "G5"]):
        with pytest.raises(InputError, match=r"barely overlap.*G0.*ENSG0"):
            network.align(columns)


@pytest.mark.parametrize("pairs", [CHAIN, [(0, 7157)], [(-1, 1)]])
def test_an_array_needs_nodes_that_are_positions(pairs):
    with pytest.raises(InputError, match="data frame"):
        Network.from_edges(pairs).align(3)
