import numpy as np
import pytest
from scipy.special import logsumexp

import netpen
from netpen.families.cox import Cox
from netpen.families.likelihood import derivatives, information, mean_loss
from netpen.families.linear import Linear
from netpen.families.logistic import Logistic
from netpen.fitting import bayesian
from netpen.sampling import expansion, posterior
from netpen.sampling.arrays import Grid
from netpen.sampling.expansion import Expansion
from netpen.sampling.groups import find_groups
from netpen.sampling.prior import default_prior


def families(rng, rows=40):
    weight, offset = rng.uniform(0.5, 2, rows), rng.normal(size=rows)
    time, event = rng.exponential(size=rows), rng.random(rows) < 0.7
    return {
        "linear": Linear(rng.normal(size=rows), weight, offset),
        "logistic": Logistic(1.0 * event, weight, offset),
        "cox": Cox(netpen.survival(time, event), weight, offset),
        "strata": Cox(netpen.survival(time, event, strata=np.arange(rows) % 7), weight, offset),
        "ties": Cox(netpen.survival(time.round(1), event), weight, offset, "breslow"),
    }


@pytest.mark.parametrize("name", ["linear", "logistic", "cox", "strata", "ties"])
def test_the_least_squares_problem_has_the_gradient_and_hessian_of_the_family(name, monkeypatch):
    rng = np.random.default_rng(0)
    family, score = families(rng)[name], rng.normal(size=40)
    eta, eye = score + family.offset, np.eye(40)
    gradient, hessian = derivatives(family, eta).gradient, information(family, eta, eye)

    found = Expansion(family, score, 30.0)
    root = found.whiten(eye)
    assert found.residual @ root == pytest.approx(-30 * gradient, abs=1e-9)
    move = rng.normal(size=40)
    assert found.slope(score + move) == pytest.approx((found.residual - root @ move) @ root)
    assert np.linalg.eigvalsh(root.T @ root - 30 * hessian).min() > -1e-9

    monkeypatch.setattr(expansion, "_LARGEST_RESIDUAL", np.inf)
    root = Expansion(family, score, 30.0).whiten(eye)
    assert root.T @ root == pytest.approx(30 * hessian, abs=1e-9)


@pytest.mark.parametrize("effect", [0.0, 0.2, 0.3, 1.0])
def test_one_gene_has_nearly_the_posterior_of_the_exact_partial_likelihood(effect, monkeypatch):
    rng = np.random.default_rng(1)
    x = rng.normal(size=200)
    x = (x - x.mean()) / x.std()
    failure, censoring = rng.exponential(np.exp(-effect * x)), rng.exponential(2, 200)
    y = netpen.survival(np.minimum(failure, censoring), failure < censoring)

    def only(value):
        return Grid(np.array([value]), np.zeros(1))

    prior = default_prior(1, False)._replace(
        background=Grid(np.array([0, 1e-9]), np.log([0.5, 0.5])),
        small_size=only(0.4),
        large_size=only(0.4),
        small_rate=only(-np.log(0.8)),
        large_odds=np.array([-20.0]),
        small_spread=0.5,
    )
    monkeypatch.setattr(posterior, "default_prior", lambda *_: prior)
    monkeypatch.setattr(bayesian, "_SLOPE_SPREAD", 1e-6)  # The mean itself, uncalibrated.
    model = netpen.NetworkCoxBayes(max_error=0.002).fit(x[:, None], y)

    values = np.linspace(-2, 2, 801)
    family = Cox(y, np.ones(200), np.zeros(200))
    log_likelihood = -200 * mean_loss(family, np.outer(values, x))
    slab = np.logaddexp(*(-0.5 * ((values - side) / 0.2) ** 2 for side in (-0.4, 0.4)))
    joint = 0.2 * np.exp(slab - logsumexp(slab) + log_likelihood - log_likelihood[400])
    total = joint.sum() + 0.8
    assert model.probabilities_[0] == pytest.approx(joint.sum() / total, abs=0.04)
    assert model.coef_[0] == pytest.approx(joint @ values / total, abs=0.03)


def test_a_group_needs_correlation_and_an_effect_in_most_draws():
    rng = np.random.default_rng(0)
    values = np.repeat(rng.normal(size=(100, 2)), 3, axis=1) + 0.2 * rng.normal(size=(100, 6))
    values = np.column_stack([values, rng.normal(size=(100, 3))])
    # Genes 0 to 2 take turns; 3 to 5 come and go together; 6 to 8 take turns but are unrelated.
    draws = [np.array([0, 3, 4, 5, 6]), np.array([1, 7]), np.array([2, 8])]
    (group,) = find_groups(values, np.full(9, 1 / 3), draws)
    assert group.members.tolist() == [0, 1, 2]
    assert group.probability == pytest.approx(1)
