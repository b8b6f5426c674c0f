"""The public interface against values stored from R; see tests/references."""

import pytest
from numpy.testing import assert_allclose, assert_array_equal

import netpen
from tests.references.stored import GLMNET_CASES, SURVIVAL_CASES

ESTIMATORS = {
    "cox": netpen.NetworkCox,
    "linear": netpen.NetworkLinear,
    "logistic": netpen.NetworkLogistic,
}
CHAIN = netpen.Network.from_edges([(0, 1), (1, 2)])
AGREEMENT = {"rtol": 0, "atol": 1e-6}


def assert_matches_coxph(case, ties, **options):
    model = netpen.NetworkCox(ties=ties, **options)
    model.fit(case.X, case.y, sample_weight=case.weights, offset=case.offset)
    assert_allclose(model.coef_, case.expected[ties]["coef"], **AGREEMENT)
    curves = model.predict_survival_function(case.new_X, case.times, **case.new_options)
    assert_allclose(curves, case.expected[ties]["survival"], **AGREEMENT)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("name", SURVIVAL_CASES)
def test_no_penalty_gives_coxph_and_survfit(name, ties):
    assert_matches_coxph(SURVIVAL_CASES[name], ties, penalty=netpen.Lasso(), alpha=0, tol=1e-9)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("name", ["ties", "ties+weights+offset+strata+start"])
@pytest.mark.parametrize(
    "penalty", [netpen.Lasso(), netpen.ElasticNet(), netpen.Laplacian(), netpen.EdgeNorm()], ids=str
)
def test_a_vanishing_penalty_gives_coxph_and_survfit(penalty, name, ties):
    assert_matches_coxph(SURVIVAL_CASES[name], ties, penalty=penalty, network=CHAIN, alpha=1e-9)


@pytest.mark.parametrize("name", GLMNET_CASES)
def test_lasso_paths_match_glmnet(name):
    case = GLMNET_CASES[name]
    path = netpen.fit_path(
        case.X,
        case.y,
        family=case.family,
        penalty=netpen.Lasso(),
        alphas=case.alphas,
        tol=1e-9,
        ties=case.ties,
        sample_weight=case.weights,
        offset=case.offset,
    )
    assert_allclose(path.coef, case.coef, **AGREEMENT)
    assert_allclose(path.intercept, case.intercept, **AGREEMENT)
    assert_array_equal(path.coef != 0, case.coef != 0)


@pytest.mark.parametrize("name", GLMNET_CASES)
def test_a_cold_start_matches_the_end_of_glmnets_path(name):
    case = GLMNET_CASES[name]
    options = {"ties": case.ties} if case.family == "cox" else {}
    model = ESTIMATORS[case.family](
        penalty=netpen.Lasso(), alpha=case.alphas[-1], tol=1e-9, **options
    )
    model.fit(case.X, case.y, sample_weight=case.weights, offset=case.offset)
    assert_allclose(model.coef_, case.coef[-1], **AGREEMENT)
    assert_allclose(model.intercept_, case.intercept[-1], **AGREEMENT)
