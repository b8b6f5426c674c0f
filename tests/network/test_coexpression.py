import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from netpen import InputError, Network
from netpen.network import coexpression
from tests.problems import EDGES, GENES, NAMED_NETWORK, NETWORK, draw, frame

X = draw("linear")[0] * np.where(np.arange(12) % 3, 1, -1)
R = np.corrcoef(X.T) - np.eye(12)
KINDS = {
    "array": np.asarray,
    "sparse": sparse.csr_array,
    "pandas": frame,
    "nullable": lambda values: frame(values).astype("Float64"),
    "polars": lambda values: pl.DataFrame(values, GENES),
}
each_kind = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture(autouse=True)
def several_blocks(monkeypatch):
    monkeypatch.setattr(coexpression, "_BLOCK_ENTRIES", 60)


@each_kind
def test_edges_are_the_correlations_past_the_threshold(kind):
    network = Network.from_correlation(KINDS[kind](X), threshold=0.2, neighbors=None, power=2)
    assert_allclose(network.signed_adjacency.toarray(), R * np.abs(R) * (np.abs(R) >= 0.2))
    assert network.nodes.tolist() == (list(range(12)) if kind in ("array", "sparse") else GENES)


def test_each_gene_is_joined_to_its_nearest_neighbors():
    nearest = np.abs(R) >= np.sort(np.abs(R))[:, [-2]]
    network = Network.from_correlation(X, threshold=0, neighbors=2)
    assert_array_equal(network.adjacency.toarray() > 0, nearest | nearest.T)


@each_kind
@pytest.mark.parametrize("level", [0.0, 0.1, 7.7, 1e7 + 0.1, np.nan])
def test_constant_genes_correlate_with_nothing(kind, level):
    values = X.copy()
    values[:, :2] = level
    network = Network.from_correlation(KINDS[kind](values), threshold=0, neighbors=None)
    assert_array_equal(network.degrees > 0, np.arange(12) >= 2)


@each_kind
@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1, 1e6)])
def test_scale_and_shift_do_not_matter(kind, scale, shift):
    network = Network.from_correlation(KINDS[kind](X * scale + shift), threshold=0, neighbors=None)
    assert_allclose(network.signed_adjacency.toarray(), R, atol=1e-8)


@each_kind
def test_a_missing_value_counts_as_the_genes_mean(kind):
    values = X.copy()
    values[:5, 0] = np.nan
    network = Network.from_correlation(KINDS[kind](values), threshold=0, neighbors=None)
    values[:5, 0] = X[5:, 0].mean()
    assert_allclose(
        network.signed_adjacency.toarray(), np.corrcoef(values.T) - np.eye(12), atol=1e-12
    )


@each_kind
def test_correlation_weights_on_given_edges(kind):
    network = NETWORK if kind in ("array", "sparse") else NAMED_NETWORK
    weighted = network.with_correlation_weights(KINDS[kind](X))
    assert_allclose(weighted.signed_adjacency.toarray(), R * NETWORK.align(12).adjacency.toarray())


def test_correlation_weights_keep_given_signs():
    signed = Network.from_edges(EDGES, signs=-np.ones(len(EDGES)))
    assert (signed.with_correlation_weights(X).signs == -1).all()


def test_finding_no_edge_is_not_silent():
    with pytest.warns(UserWarning, match="no edges"):
        assert Network.from_correlation(X, threshold=0.99).n_edges == 0


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (X, {"threshold": 2}, "threshold"),
        (X, {"neighbors": 0}, "neighbors"),
        (X, {"neighbors": 2.5}, "neighbors"),
        (X, {"power": -1}, "power"),
        (X[:, 0], {}, "matrix"),
        (np.where(X > 3, np.inf, X), {}, "infinite"),
        (pd.DataFrame({"id": ["a", "b"], "G": [1, 2]}), {}, "do not hold numbers: id"),
    ],
)
def test_faults_are_refused(values, options, message):
    with pytest.raises(InputError, match=message):
        Network.from_correlation(values, **options)


def test_too_many_edges_are_refused(monkeypatch):
    monkeypatch.setattr(coexpression, "MAX_CORRELATION_EDGES", 20)
    with pytest.raises(InputError, match="More than 20"):
        Network.from_correlation(X, threshold=0)
