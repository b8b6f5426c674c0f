"""The conversions in docs/converting.md hold."""

from pathlib import Path

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import linear_model
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis

import netpen
from netpen import EdgeNorm, ElasticNet, Laplacian
from tests.oracle import Problem
from tests.problems import EDGES, FIXED, NETWORK, draw

HERE = Path(__file__).parent
DEGREES = np.bincount(np.ravel(EDGES))


def from_strengths(l1, l2):
    """alpha and l1_ratio for the penalty l1 * S(b) + l2 / 2 * b'Qb."""
    return l1 + l2, l1 / (l1 + l2)


@pytest.mark.parametrize(
    "case", list(pd.read_csv(HERE / "conversion-glmnet.csv").itertuples(index=False))
)
def test_glmnet(case):
    """The fits come from make_conversions.R."""
    rows = pd.read_csv(HERE / "conversion-data.csv")
    y = rows[["time", "event"]] if case.family == "cox" else rows[case.family]
    spread = 1
    if case.family == "linear":
        spread = np.sqrt(np.cov(y - rows["offset"], aweights=rows["weight"], ddof=0))
    alpha, l1_ratio = from_strengths(0.05 * case.mix, 0.05 * (1 - case.mix) / spread)
    factors = np.array([1, 3, 0, 2, 2])
    model = FIXED[case.family](
        penalty=ElasticNet(l1_ratio),
        alpha=alpha,
        standardize=case.standardize,
        penalty_factor=factors / factors.mean(),
        tol=1e-9,
        **({"ties": "breslow"} if case.family == "cox" else {}),
    )
    model.fit(rows.filter(like="x."), y, rows["weight"], rows["offset"])
    assert_allclose(model.coef_, case[3:], rtol=0, atol=1e-6)


@pytest.mark.parametrize("normalize", [False, True])
def test_scikit_survivals_coxnet(normalize):
    X, y = draw("cox")
    factors, strength = np.linspace(0, 4, 12), 0.003 if normalize else 0.05
    peer = CoxnetSurvivalAnalysis(
        l1_ratio=0.4, alphas=[strength], penalty_factor=factors, normalize=normalize, tol=1e-18
    ).fit(X, y)
    n = len(X) if normalize else 1
    alpha, l1_ratio = from_strengths(strength * 0.4 * np.sqrt(n), strength * 0.6 * n)
    model = netpen.NetworkCox(
        penalty=ElasticNet(l1_ratio),
        alpha=alpha,
        penalty_factor=factors / factors.mean(),
        standardize=normalize,
        ties="breslow",
        tol=1e-9,
    ).fit(X, y)
    assert_allclose(model.coef_, peer.coef_[:, 0], atol=1e-6)
    assert_allclose(model.predict(X), peer.predict(X), atol=1e-5)


@pytest.mark.parametrize("ties", ["breslow", "efron"])
def test_scikit_survivals_ridge(ties):
    X, y = draw("cox")
    peer = CoxPHSurvivalAnalysis(alpha=5, ties=ties, tol=1e-14).fit(X, y)
    model = netpen.NetworkCox(penalty="ridge", alpha=5 / 60, standardize=False, ties=ties, tol=1e-9)
    assert_allclose(model.fit(X, y).coef_, peer.coef_, atol=1e-6)


def test_scikit_learn():
    X, y = draw("linear")
    exact = {"standardize": False, "tol": 1e-9}
    peer = linear_model.ElasticNet(0.1, l1_ratio=0.3, tol=1e-14).fit(X, y)
    model = netpen.NetworkLinear(penalty=ElasticNet(0.3), alpha=0.1, **exact).fit(X, y)
    assert_allclose(model.predict(X), peer.predict(X), atol=1e-6)
    model = netpen.NetworkLinear(penalty="ridge", alpha=5 / 60, **exact).fit(X, y)
    assert_allclose(model.predict(X), linear_model.Ridge(5).fit(X, y).predict(X), atol=1e-6)
    X, y = draw("logistic")
    peer = linear_model.LogisticRegression(C=0.2, solver="newton-cholesky", tol=1e-12).fit(X, y)
    model = netpen.NetworkLogistic(penalty="ridge", alpha=1 / (0.2 * 60), **exact).fit(X, y)
    assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=1e-6)


def smoothness(b):
    return sum(cp.square(b[i] / DEGREES[i] ** 0.5 - b[j] / DEGREES[j] ** 0.5) for i, j in EDGES)


def edge_norms(b, gamma, w):
    pairs = (cp.hstack([b[i] / w[i] ** (1 / gamma), b[j] / w[j] ** (1 / gamma)]) for i, j in EDGES)
    return 2 ** (1 - 1 / gamma) * sum(cp.pnorm(pair, gamma) for pair in pairs) + cp.norm1(b[10:])


PAN = {
    "elastic net": (
        lambda b: 6 * cp.norm1(b) + 9 / 2 * cp.sum_squares(b),
        (ElasticNet(6 / 15), 15 / 60),
    ),
    "Li and Li": (
        lambda b: 6 * cp.norm1(b) + 9 * smoothness(b),
        (Laplacian(6 / 24, "same", isolated="lasso"), 24 / 60),
    ),
    "d^((gamma+1)/2)": (
        lambda b: 6 * edge_norms(b, 8, DEGREES**4.5),
        (EdgeNorm(8, "sqrt_degree"), 6 / 60),
    ),
    "any w": (
        lambda b: 6 * edge_norms(b, 2, np.arange(1, 13)),
        (EdgeNorm(2, np.arange(1, 13) ** (1 / 2)), 6 / 60),
    ),
    "d": (lambda b: 6 * edge_norms(b, 8, DEGREES), (EdgeNorm(8, "equal"), 6 / 60)),
    "d^gamma and L1-A": (
        lambda b: 6 * (edge_norms(b, 2, DEGREES**2) + cp.norm1(b)),
        (EdgeNorm(2, "degree", extra_l1=1), 6 / 60),
    ),
}


@pytest.mark.parametrize("name", PAN)
def test_pan(name):
    as_printed, (penalty, alpha) = PAN[name]
    X, y = draw("linear")
    X, y, b = (X - X.mean(axis=0)) / X.std(axis=0), y - y.mean(), cp.Variable(12)
    cp.Problem(cp.Minimize(cp.sum_squares(y - X @ b) / 2 + as_printed(b))).solve(cp.CLARABEL)
    model = netpen.NetworkLinear(penalty=penalty, alpha=alpha, network=NETWORK, tol=1e-8)
    assert_allclose(model.fit(X, y).coef_, b.value, atol=2e-4)


@pytest.mark.parametrize("signs", ["same", "adaptive"])
def test_sun(signs):
    X, y = draw("cox", n=40)
    problem, b = Problem("cox", X, y, ties="breslow"), cp.Variable(12)
    loss, constraints = problem.cvxpy_loss(problem.Z @ b)
    sign = np.ones(12)
    if signs == "adaptive":
        cp.Problem(cp.Minimize(loss + 0.2 * cp.sum_squares(b)), constraints).solve(cp.CLARABEL)
        sign = np.sign(b.value)
    printed = 0.03 * cp.norm1(b) + 0.07 / 2 * smoothness(cp.multiply(sign, b))
    cp.Problem(cp.Minimize(loss + printed), constraints).solve(cp.CLARABEL)
    penalty = Laplacian(0.3, signs, isolated="lasso", sign_alpha=2 * 0.2)
    model = netpen.NetworkCox(penalty=penalty, alpha=0.1, network=NETWORK, ties="breslow", tol=1e-8)
    assert_allclose(model.fit(X, y).coef_ * model.scale_, b.value, atol=2e-4)
