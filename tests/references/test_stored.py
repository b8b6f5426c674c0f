"""The references are checked against the definitions, so that a fault of R's is not copied."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from tests.references.stored import GLMNET_CASES, SURVIVAL_CASES


def cox_log_likelihood(y, eta, weights, ties):
    """The log partial likelihood term by term. It accepts complex eta, for differentiation."""
    start = y["start"] if "start" in y.dtype.names else np.full(len(y), -1)
    strata = y["strata"] if "strata" in y.dtype.names else np.zeros(len(y))
    total, hazards = 0, weights * np.exp(eta)
    for stratum, time in set(zip(strata[y["event"]], y["time"][y["event"]], strict=True)):
        at_risk = (strata == stratum) & (start < time) & (time <= y["time"])
        dead = at_risk & y["event"] & (y["time"] == time)
        removed = np.arange(dead.sum()) / dead.sum() * (ties == "efron")
        denominators = hazards[at_risk].sum() - removed * hazards[dead].sum()
        total += weights[dead] @ eta[dead] - weights[dead].mean() * np.log(denominators).sum()
    return total


def cox_score(y, eta, weights, ties):
    steps = 1e-30j * np.eye(len(y))
    return (
        np.array([cox_log_likelihood(y, eta + step, weights, ties).imag for step in steps]) * 1e30
    )


def weights_and_offset(case):
    weights = np.ones(len(case.y)) if case.weights is None else case.weights
    return weights, 0 if case.offset is None else case.offset


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_coxph_likelihoods_follow_the_definition(ties):
    for case in SURVIVAL_CASES.values():
        weights, offset = weights_and_offset(case)
        eta = case.X @ case.expected[ties]["coef"] + offset
        found = cox_log_likelihood(case.y, eta, weights, ties)
        assert_allclose(found, case.expected[ties]["log_likelihood"], rtol=1e-10)


@pytest.mark.parametrize("name", GLMNET_CASES)
def test_glmnet_paths_are_optimal(name):
    case = GLMNET_CASES[name]
    weights, offset = weights_and_offset(case)
    scale = np.sqrt(np.diag(np.cov(case.X.T, aweights=weights, ddof=0)))
    for alpha, coef, intercept in zip(case.alphas, case.coef, case.intercept, strict=True):
        eta = case.X @ coef + intercept + offset
        if case.family == "cox":
            score = cox_score(case.y, eta, weights, case.ties)
        else:
            score = weights * (case.y - (eta if case.family == "linear" else expit(eta)))
        pull = score @ case.X / (weights.sum() * scale * alpha)
        assert_allclose(pull[coef != 0], np.sign(coef[coef != 0]), rtol=1e-7)
        assert np.abs(pull[coef == 0]).max() < 1
        assert abs(score.sum()) < 1e-7
