"""The forms that X, y and the options may take, and the faults that are refused."""

import math
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import netpen
from netpen import EdgeNorm, ElasticNet, InputError, Laplacian, Lasso, Network
from tests.problems import (
    FIXED,
    GENES,
    NAMED_NETWORK,
    NETWORK,
    TUNED,
    draw,
    each_family,
    frame,
)


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def with_repeated_entries(X):
    half = sparse.csc_array(X / 2)
    parts = np.repeat(half.data, 2), np.repeat(half.indices, 2), 2 * half.indptr
    return sparse.csc_array(parts, X.shape)


KINDS = {
    "float64": np.array,
    "fortran": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "fortran float32": lambda X: np.asfortranarray(X, np.float32),
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "big-endian": lambda X: X.astype(">f8"),
    "read-only": read_only,
    "masked": lambda X: np.ma.array(np.nan_to_num(X, nan=-999), mask=np.isnan(X)),
    "matrix": lambda X: sparse.csr_matrix(X).todense(),
    "object pandas": lambda X: frame(X).astype("Float64").astype(object),
    "lists": np.ndarray.tolist,
    "pandas": frame,
    "nullable pandas": lambda X: frame(X).astype("Float64"),
    "arrow pandas": lambda X: frame(X).astype("float64[pyarrow]"),
    "mixed pandas": lambda X: frame(X).astype({"G0": np.float32, "G1": object}),
    "sparse pandas": lambda X: frame(X).astype(pd.SparseDtype(float, 0)),
    "polars": lambda X: pl.DataFrame(X, GENES, nan_to_null=True),
    "csr": sparse.csr_matrix,
    "csc": sparse.csc_array,
    "coo float32": lambda X: sparse.coo_array(X.astype(np.float32)),
    "repeated entries": with_repeated_entries,
}


def as_bytes(X):
    if isinstance(X, pd.DataFrame):  # its pickle also holds what pandas has cached
        return X.to_csv().encode() + str(X.dtypes).encode()
    return pickle.dumps((X.data, X.shape) if sparse.issparse(X) else X)


@each_family
@pytest.mark.parametrize("impute", [None, "median"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_matrix_gives_one_model_and_is_left_unchanged(family, kind, impute):
    X, y = draw(family, signal=3)
    X = np.round(np.maximum(X - X.mean(axis=0), 0) * 64) / 64  # many zeros, and exact in float32
    if impute:
        X[::7, 0] = X[3, 4] = np.nan
    options = {"penalty": Laplacian(), "impute": impute, "tol": 1e-8, "n_alphas": 4, "cv": 3}
    rows = {"sample_weight": np.linspace(0.5, 2, 60), "offset": np.linspace(-0.2, 0.2, 60)}
    expected = TUNED[family](network=NETWORK, n_jobs=1, **options).fit(X, y, **rows)
    given, factors = KINDS[kind](X), np.ones(12)
    before = as_bytes(given), pickle.dumps((y, rows, factors))
    network = NAMED_NETWORK if hasattr(given, "columns") else NETWORK
    model = TUNED[family](network=network, penalty_factor=factors, n_jobs=1, **options)
    model.fit(given, y, **rows)
    assert model.coef_[0] != 0
    assert_allclose(model.coef_, expected.coef_, atol=1e-7)
    assert_allclose(model.cv_results_["mean_score"], expected.cv_results_["mean_score"], rtol=1e-6)
    assert_allclose(model.linear_predictor(given), expected.linear_predictor(X), atol=1e-6)
    assert (as_bytes(given), pickle.dumps((y, rows, factors))) == before


@each_family
@pytest.mark.parametrize("penalty", ["lasso", "ridge", "adalnet", "edge"])
def test_sparse_and_dense_paths_agree(family, penalty):
    X, y = draw(family, n=80, p=200)
    X[X < 1.5] = 0
    options = {"family": family, "penalty": penalty, "network": NETWORK, "n_alphas": 8, "tol": 1e-8}
    dense, thin = (netpen.fit_path(each, y, **options) for each in (X, sparse.csr_array(X)))
    assert_allclose(thin.alphas, dense.alphas)
    assert_allclose(thin.coef, dense.coef, atol=1e-5)


@pytest.mark.parametrize("family", ["linear", "cox"])
def test_a_sparse_matrix_stays_sparse(family):
    rng = np.random.default_rng(0)
    X = sparse.random_array((6000, 8000), density=0.002, format="csr", random_state=rng)
    X = sparse.hstack([sparse.csr_array(rng.normal(size=(6000, 3))), X], format="csr")
    eta = X[:, :3].sum(axis=1)
    y = netpen.survival(rng.exponential(np.exp(-eta)), np.ones(6000)) if family == "cox" else eta
    X.data[::1000] = np.nan
    model = TUNED[family](
        penalty=Laplacian(), network=NETWORK, impute="median", n_alphas=3, min_ratio=0.4, cv=2
    )
    model.fit(X[:300], y[:300])  # so that compilation is not counted
    tracemalloc.start()
    try:
        model.fit(X, y).predict(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(model.selected_)
    assert peak < 0.25 * 8 * 6000 * 8000


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int64, bool, np.float16])
def test_counts_and_indicators_are_numbers(dtype):
    X, y = draw("linear")
    X = (X > 0).astype(float)
    model = netpen.NetworkLinear(tol=1e-9)
    expected = model.fit(X, y).coef_
    kinds = [np.asarray, frame] + ([] if dtype is np.float16 else [sparse.csr_array])
    for kind in kinds:
        assert_allclose(model.fit(kind(X.astype(dtype)), y).coef_, expected, atol=1e-8)


@pytest.mark.parametrize(
    "labels", [("no", "yes"), (-1, 1), (1, 2), (False, True), (0.5, 1.5)], ids=str
)
@pytest.mark.parametrize("kind", [np.array, list, pd.Series, pd.Categorical, pd.array, pl.Series])
def test_any_two_class_labels(labels, kind):
    X, y = draw("logistic")
    expected = netpen.NetworkLogistic().fit(X, y)
    model = netpen.NetworkLogistic().fit(X, kind([labels[k] for k in y]))
    assert model.classes_.tolist() == list(labels)
    assert model.predict(X).tolist() == [labels[k] for k in expected.predict(X)]
    assert_array_equal(model.predict_proba(X), expected.predict_proba(X))


@pytest.mark.parametrize(
    "options",
    [
        {"unpenalized": ["G3", "G10"]},
        {"unpenalized": [3, 10]},
        {"unpenalized": pd.Index(["G10", "G3"])},
        {"unpenalized": np.isin(np.arange(12), [3, 10])},
        {"unpenalized": pd.Series(np.isin(GENES, ["G3", "G10"]), GENES).sort_index()},
        {"unpenalized": "G3", "penalty_factor": {"G10": 0}},
        {"penalty_factor": pd.Series([0, 0], ["G10", "G3"])},
    ],
)
def test_ways_to_name_unpenalized_columns(options):
    X, y = draw("cox")
    model = netpen.NetworkCox(network=NAMED_NETWORK, alpha=100, **options).fit(frame(X), y)
    alone = netpen.NetworkCox(alpha=0, tol=1e-9).fit(X[:, [3, 10]], y)
    assert_array_equal(np.flatnonzero(model.coef_), [3, 10])
    assert_allclose(model.coef_[[3, 10]], alone.coef_, atol=1e-7)
    assert len(model.selected_) == 0
    assert model.network_.degrees[3] == 0


def test_penalty_options_by_name():
    X, y = draw("linear")
    sizes = np.linspace(1, 3, 12)
    by_position = EdgeNorm(2, sizes, 1, np.eye(12)[2], gene_sets=[[0, 10]])
    linked = dict(zip(GENES[:10], sizes[:10], strict=True))
    by_name = EdgeNorm(2, linked, 1, {"G2": 1}, gene_sets={"set": ["G10", "G0", "other"]})
    expected = netpen.NetworkLinear(penalty=by_position, network=NETWORK, tol=1e-8).fit(X, y)
    model = netpen.NetworkLinear(penalty=by_name, network=NAMED_NETWORK, tol=1e-8)
    assert_allclose(model.fit(frame(X).iloc[:, ::-1], y).coef_[::-1], expected.coef_, atol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": -1}, "alpha"),
        ({"alpha": math.nan}, "alpha"),
        ({"alpha": [0.1, 0.2]}, "alpha"),
        ({"tol": 0}, "tol"),
        ({"relax": 0}, "relax"),
        ({"ties": "exact"}, "ties"),
        ({"ties": ["efron"]}, "ties"),
        ({"impute": "mean"}, "impute"),
        ({"standardize": "no"}, "standardize"),
        ({"network": [("G0", "G1")]}, "Network.from_edges"),
        ({"penalty": "auto"}, "CV estimators"),
        ({"penalty": Lasso}, "penalty must be"),
        ({"penalty": Laplacian(), "network": None}, "needs network="),
        ({"penalty": EdgeNorm(), "network": None}, "needs network="),
        ({"penalty": ElasticNet(1.5)}, "l1_ratio"),
        ({"penalty": Lasso(concave="log")}, "concave"),
        ({"penalty": Lasso(concave="scad", concavity=2)}, "concavity"),
        ({"penalty": Laplacian(0)}, "singular"),
        ({"penalty": Laplacian(signs="edges")}, "network with signs"),
        ({"penalty": Laplacian(signs="ridge")}, "signs"),
        ({"penalty": Laplacian(signs=np.full(12, 0.5))}, "signs"),
        ({"penalty": Laplacian(normalized="no")}, "normalized"),
        ({"penalty": Laplacian(isolated="drop")}, "isolated"),
        ({"penalty": EdgeNorm(0.5)}, "gamma"),
        ({"penalty": EdgeNorm(weights="unit")}, "weights"),
        ({"penalty": EdgeNorm(weights=np.arange(12))}, "positive.*G0"),
        ({"penalty": EdgeNorm(weights={"G0": 1})}, "weights.*G1"),
        ({"penalty": EdgeNorm(gene_sets=iter([["G0"]]))}, "more than once"),
        ({"penalty": EdgeNorm(extra_l1=-1)}, "extra_l1"),
        ({"penalty": EdgeNorm(gene_sets=[["ENSG1", "ENSG2"]])}, "ENSG1.*G0"),
        ({"penalty": EdgeNorm(gene_sets=[[1, 2, 7157]])}, "overlap.*7157.*G0"),
        ({"penalty": EdgeNorm(gene_sets="sets.gmt")}, "lists of genes"),
        ({"penalty": EdgeNorm(gene_sets=3)}, "lists of genes"),
        ({"penalty": EdgeNorm(gene_sets={}), "network": None}, "gene_sets"),
        ({"penalty_factor": np.ones(5)}, "12 columns"),
        ({"penalty_factor": {"G2": -1}}, "negative.*G2"),
        ({"penalty_factor": {"G2": math.inf}}, "infinite.*G2"),
        ({"unpenalized": ["G22"]}, "G22.*Did you mean G2"),
        ({"unpenalized": [12]}, "lacks: 12"),
        ({"network": Network.from_edges([("ENSG1", "ENSG2")])}, "ENSG1.*G0"),
        ({"network": Network.from_edges([("ENSG1", "ENSG2")]), "penalty": "lasso"}, "overlap"),
    ],
)
def test_bad_options_are_refused(options, message):
    X, y = draw("cox")
    with pytest.raises(InputError, match=message):
        netpen.NetworkCox(**{"network": NAMED_NETWORK} | options).fit(frame(X), y)


def test_gene_sets_that_barely_overlap_are_refused():
    X, y = draw("linear", p=100)
    genes = pd.DataFrame(X).add_prefix("G")
    sets = [["G1", *(f"ENSG{j}" for j in range(100))]]
    with pytest.raises(InputError, match=r"barely overlap.*ENSG0.*G0"):
        netpen.NetworkLinear(penalty=EdgeNorm(gene_sets=sets)).fit(genes, y)
    with pytest.raises(InputError, match="positions from 0 to 99, not 7157"):
        netpen.NetworkLinear(penalty=EdgeNorm(gene_sets=[[1, 2, 7157]])).fit(X, y)


@each_family
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X: X.assign(G4=X["G4"].shift()), "missing.*G4.*impute='median'"),
        (lambda X: X.assign(G4=-np.inf), "infinite.*G4"),
        (lambda X: X.assign(G4=X["G4"] * 1e200), "G4.*too large"),
        (lambda X: X.assign(sex="F"), "do not hold numbers: sex"),
        (lambda X: X.assign(G4=1j), "do not hold numbers: G4"),
        (lambda X: X.assign(day=pd.Timestamp(0)), "do not hold numbers: day"),
        (lambda X: pl.from_pandas(X.assign(sex="F")), "do not hold numbers: sex"),
        (lambda X: pl.from_pandas(X.assign(day=pd.Timestamp(0))), "do not hold numbers: day"),
        (lambda X: X.rename(columns={"G4": "G5"}), "'G5' is repeated"),
        (lambda X: pa.Table.from_pandas(X), "pandas or Polars"),
        (lambda X: X.T, "samples x genes"),
        (lambda X: X["G0"], "matrix"),
        (lambda X: X.iloc[:, :0], "matrix"),
        (lambda X: sparse.coo_array((60, 10**8)), "past the limit"),
    ],
)
def test_a_bad_matrix_is_refused(family, change, message):
    X, y = draw(family)
    with pytest.raises(InputError, match=message):
        FIXED[family]().fit(change(frame(X)), y)


@pytest.mark.parametrize(
    ("family", "y", "message"),
    [
        ("linear", [1, np.nan, 2, 3], "missing.*rows 1"),
        ("linear", list("abab"), "numbers"),
        ("linear", np.ones((4, 2)), "one value a sample"),
        ("linear", [1e200, -1e200, 0, 0], "too large"),
        ("linear", netpen.survival([1, 2, 3, 4], [1, 1, 0, 0]), "Cox"),
        ("logistic", [0, 1, np.nan, 1], "missing.*rows 2"),
        ("logistic", ["a", "b", np.nan, "a"], "missing.*rows 2"),
        ("logistic", ["a", np.nan, np.nan, "a"], "missing.*rows 1"),
        ("logistic", pd.Series(["a", "b", None, "a"], list("pqrs"), "string"), "missing.*: r"),
        ("logistic", pd.Series([True, False, None, True], dtype="boolean"), "missing.*: 2"),
        ("logistic", [1, 1, 1, 1], "one class"),
        ("logistic", [0, 1, 2, 1], "binary"),
        ("cox", netpen.survival([1, 2, 3, 4], [0, 0, 0, 0]), "no events"),
        ("cox", [1, 2, 3, 4], "netpen.survival"),
    ],
)
def test_a_bad_outcome_is_refused(family, y, message):
    for kind in (FIXED, TUNED):
        with pytest.raises(InputError, match=message):
            kind[family]().fit(np.eye(4), y)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"sample_weight": np.arange(60) - 1}, "negative: rows 0"),
        ({"sample_weight": np.zeros(60)}, "zero"),
        ({"sample_weight": np.ones(59)}, "60 samples"),
        ({"offset": np.full(60, np.nan)}, "offset is missing"),
        ({"offset": np.ones((60, 2))}, "60 samples"),
    ],
)
def test_bad_weights_and_offsets_are_refused(rows, message):
    with pytest.raises(InputError, match=message):
        netpen.NetworkLinear().fit(*draw("linear"), **rows)


@pytest.mark.parametrize("name", ["y", "sample_weight", "offset", "groups"])
@pytest.mark.parametrize("labels", [range(59, -1, -1), range(1, 61)], ids=["reversed", "shifted"])
def test_samples_listed_in_another_order_are_refused(name, labels):
    X, y = draw("linear")
    given = {"y": y, name: pd.Series(np.arange(1.0, 61), [f"S{i}" for i in labels])}
    with pytest.raises(InputError, match=f"X and {name}.*different orders"):
        netpen.NetworkLinearCV().fit(frame(X), **given)


def test_row_numbers_left_by_a_filter_are_no_sample_ids():
    X, y = draw("linear")
    model = netpen.NetworkLinear().fit(pd.DataFrame(X).iloc[::2], pd.Series(y[::2]))
    assert_allclose(model.coef_, netpen.NetworkLinear().fit(X[::2], y[::2]).coef_, atol=1e-4)


def test_given_alphas_are_all_solved_in_the_order_given():
    X, y = draw("logistic", n=30, p=80)
    alphas = [0.05, 1e-5, 10, 0.05]
    fits = netpen.fit_path(X, y, family="logistic", penalty="lasso", alphas=alphas, tol=1e-7)
    assert fits.alphas.tolist() == alphas
    for alpha, coef in zip(alphas, fits.coef, strict=True):
        alone = netpen.NetworkLogistic(penalty="lasso", alpha=alpha, tol=1e-7).fit(X, y)
        assert_allclose(coef, alone.coef_, atol=1e-4)


@pytest.mark.parametrize(
    "options",
    [{"alphas": []}, {"alphas": [-1]}, {"n_alphas": 0}, {"min_ratio": 2}, {"family": "poisson"}],
    ids=str,
)
def test_a_bad_path_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options)).rstrip("s")):
        netpen.fit_path(*draw("linear"), **{"family": "linear", "penalty": "lasso"} | options)
