"""The ways of holding the working set lead to the same fits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import netpen
from netpen.datasets import make_sun
from netpen.solvers import solver
from netpen.solvers.rounds import workspace
from tests.problems import NETWORK, draw

DATA = make_sun(4, 60, 40, random_state=0)
PENALTIES = [netpen.Lasso(), netpen.Laplacian(0.05), netpen.EdgeNorm(l1_ratio=0.2)]


def fit(X, penalty):
    network = netpen.Network.from_edges(DATA.network.edges)
    options = {"n_alphas": 8, "min_ratio": 0.03, "tol": 1e-7}
    return netpen.fit_path(X, DATA.y, family="cox", penalty=penalty, network=network, **options)


@pytest.mark.parametrize("penalty", PENALTIES, ids=str)
@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [
        (workspace, "MAX_GRAM_WIDTH", 20),
        (workspace, "_MAX_COPIED", 600),
        (workspace, "_FIRST_ENTRIES", 1),
        (solver, "_MAX_STORED", 1),
    ],
)
def test_small_limits_change_nothing(monkeypatch, penalty, module, limit, value):
    X = np.maximum(DATA.X.to_numpy(), 0)
    expected = fit(X, penalty)
    monkeypatch.setattr(module, limit, value)
    assert_allclose(fit(sparse.csc_array(X), penalty).coef, expected.coef, atol=1e-4)


@pytest.mark.parametrize("penalty", [netpen.Laplacian(), netpen.EdgeNorm()], ids=str)
def test_scarce_room_for_links_and_freed_columns_change_nothing(monkeypatch, penalty):
    X, y = draw("linear")
    model = netpen.NetworkLinearCV(penalty=penalty, network=NETWORK, n_alphas=8, cv=2, tol=1e-6)
    expected = model.fit(X, y).cv_results_["mean_score"]
    monkeypatch.setattr(workspace, "_SPARE_LINKS", 0)
    monkeypatch.setattr(solver, "_MAX_IDLE_ENTRIES", 0)
    assert_allclose(model.fit(X, y).cv_results_["mean_score"], expected, rtol=1e-4)
