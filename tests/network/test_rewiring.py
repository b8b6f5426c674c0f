from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netpen import InputError, Network
from netpen.network import rewire


def edge_set(network):
    return set(map(tuple, network.edges.tolist()))


@given(st.integers(2, 25), st.floats(0, 1), st.floats(0, 1), st.integers(0, 1000))
def test_every_gene_keeps_its_number_of_edges(size, density, share, seed):
    network = Network.from_networkx(nx.gnp_random_graph(size, density, seed=seed))
    rewired = rewire(network, share, seed)
    assert np.array_equal(rewired.nodes, network.nodes)
    assert np.array_equal(rewired.degrees, network.degrees)
    assert len(edge_set(network) - edge_set(rewired)) <= round(share * network.n_edges)


@pytest.mark.parametrize("share", [0, 0.25, 0.5, 1])
def test_the_share_of_edges_that_move(share):
    network = Network.from_networkx(nx.barabasi_albert_graph(3000, 4, seed=0))
    moved = len(edge_set(network) - edge_set(rewire(network, share))) / network.n_edges
    assert moved == pytest.approx(share, abs=0.02)


def test_weights_and_signs_stay_together_and_the_seed_decides():
    pairs = list(nx.gnm_random_graph(40, 100, seed=1).edges)
    network = Network.from_edges(pairs, np.arange(1, 101), np.where(np.arange(100) < 30, -1, 1))
    rewired = rewire(network, random_state=3)
    assert sorted(rewired.weights * rewired.signs) == sorted(network.weights * network.signs)
    assert edge_set(rewired) == edge_set(rewire(network, random_state=3))
    assert edge_set(rewired) != edge_set(rewire(network, random_state=4))


def test_the_three_matchings_of_four_genes_are_equally_likely():
    network = Network.from_edges([(0, 1), (2, 3)])
    partners = Counter(int(rewire(network, random_state=seed).edges[0, 1]) for seed in range(450))
    assert all(120 < partners[gene] < 180 for gene in (1, 2, 3))


def test_a_share_out_of_range_is_refused():
    with pytest.raises(InputError, match="from 0 to 1"):
        rewire(Network.from_edges([(0, 1)]), share=25)
