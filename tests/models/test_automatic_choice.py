"""penalty="auto": the rule on made-up scores, then the choice on simulated studies."""

import numpy as np
import pytest
from sklearn.model_selection import PredefinedSplit

from netpen import EdgeNorm, ElasticNet, Laplacian, Lasso, NetworkCoxCV, NetworkLinearCV, survival
from netpen.datasets import make_pan, make_sun
from netpen.families.cox import Cox
from netpen.metrics import selection_scores
from netpen.network import rewire
from netpen.tuning.candidates import list_candidates
from netpen.tuning.choice import choose_automatically
from netpen.tuning.curve import Curve

FOLD_SIZE = 20
EVEN, LOPSIDED = np.full(5, 0.2), np.array([3, -1, 1, -1, -1])


def choose(gains, shares=EVEN, signal=30):
    """The penalty chosen when the Laplacian, edge norm and lasso lead the dense fit by `gains`."""
    curves = []
    for candidate, gain in zip(
        list_candidates("auto", None, False, True), [0, *gains], strict=True
    ):
        best = 3 - gain * shares / FOLD_SIZE
        loss = np.stack([np.full_like(best, 3 + signal / shares.size / FOLD_SIZE), best], axis=1)[
            :, :, None
        ]
        weights = np.full(len(shares), FOLD_SIZE)
        curves.append(
            Curve(candidate, np.array([1, 0.5]), loss, loss, loss, weights, weights.sum())
        )
    choice = choose_automatically(curves, Cox)
    assert (choice.step, choice.refit) == (1, 0)
    return type(curves[choice.candidate].candidate.penalty)


@pytest.mark.parametrize(
    ("gains", "expected"),
    [
        ((-20, -20, -20), ElasticNet),
        ((8, 5, 8), ElasticNet),
        ((10, 5, 8), Laplacian),
        ((10, 8, 8), EdgeNorm),
        ((0, 30, 32), EdgeNorm),
        ((0, 30, 34), Lasso),
    ],
)
def test_the_rival_furthest_past_its_margin_wins(gains, expected):
    assert choose(gains) is expected


def test_a_lead_that_rests_on_one_fold_is_not_clear():
    assert choose((0, 30, 0), LOPSIDED) is ElasticNet


def test_under_a_strong_signal_a_sparse_fit_need_only_tie():
    assert choose((0, -1, -30), LOPSIDED, signal=30) is ElasticNet
    assert choose((0, -1, -30), LOPSIDED, signal=100) is EdgeNorm
    assert choose((5, -1, -1), signal=100) is ElasticNet  # behind in every fold


def test_a_tuning_set_has_no_standard_error_and_can_still_decide():
    assert choose((0, 7, 0), np.ones(1)) is EdgeNorm
    assert choose((0, 5, 0), np.ones(1)) is ElasticNet


@pytest.fixture(scope="module")
def modules():
    return make_sun(3, n_samples=150, n_modules=20, random_state=1)


def test_strong_modules_are_found_by_the_refitted_edge_norm(modules):
    model = NetworkCoxCV(network=modules.network).fit(modules.X, modules.y)
    assert isinstance(model.penalty_, EdgeNorm)
    assert model.relax_ is not None
    lasso = NetworkCoxCV(penalty="lasso").fit(modules.X, modules.y)
    ours, theirs = (selection_scores(modules.coef, fit.coef_).mcc for fit in (model, lasso))
    assert ours > theirs + 0.15
    table = model.cv_results_
    (chosen,) = table[table["chosen"]].itertuples()
    assert (chosen.alpha, chosen.relax) == (model.alpha_, model.relax_)
    assert chosen.mean_score == table[table["candidate"] == chosen.candidate]["mean_score"].min()
    assert "clear lead" in model.choice_


@pytest.mark.parametrize("has_network", [True, False])
def test_a_few_lone_genes_are_found_with_a_wrong_network_or_none(modules, has_network):
    coef = np.zeros(len(modules.coef))
    coef[[1, 12, 23]] = 2
    y = modules.X @ coef + np.random.default_rng(0).normal(size=len(modules.X))
    network = rewire(modules.network) if has_network else None
    model = NetworkLinearCV(network=network).fit(modules.X, y)
    assert len(model.selected_) < 30
    assert np.linalg.norm(model.coef_ - coef) < 0.2 * np.linalg.norm(coef)


def test_many_weak_effects_keep_the_dense_fit(modules):
    random = np.random.default_rng(0)
    risk = modules.X @ random.normal(0, 0.08, len(modules.coef))
    y = survival(random.exponential(np.exp(-risk)), np.ones(len(risk)))
    model = NetworkCoxCV(network=modules.network).fit(modules.X, y)
    assert isinstance(model.penalty_, ElasticNet)
    assert model.relax_ is None
    assert len(model.selected_) > 100


@pytest.mark.parametrize("unit", [1e-4, 1e4])
def test_the_units_of_a_linear_outcome_do_not_matter(unit):
    data = make_pan(1, n_samples=100, random_state=2)
    options = {"cv": PredefinedSplit(np.repeat([-1, 0], 50)), "refit": False, "relax": False}
    y = data.X @ np.random.default_rng(0).normal(size=110)
    plain, scaled = (
        NetworkLinearCV(network=data.network, **options).fit(data.X, y * factor)
        for factor in (1, unit)
    )
    assert type(scaled.penalty_) is type(plain.penalty_) is ElasticNet
    assert np.linalg.norm(scaled.coef_ / unit - plain.coef_) < 0.05 * np.linalg.norm(plain.coef_)


def test_the_early_stop_saves_fits_and_keeps_the_choice(modules):
    stopped, whole = (
        NetworkCoxCV(penalty="lasso", min_ratio=ratio).fit(modules.X, modules.y)
        for ratio in (None, 0.01)
    )
    assert len(stopped.cv_results_) < len(whole.cv_results_)
    assert stopped.alpha_ == pytest.approx(whole.alpha_)


@pytest.mark.parametrize("penalty", ["edge", "lasso"])
def test_the_first_alpha_is_scored_as_the_empty_model_that_it_gives(modules, penalty):
    options = {"penalty": penalty, "network": modules.network, "relax": [0.1]}
    table = NetworkCoxCV(**options).fit(modules.X, modules.y).cv_results_
    first = table[table["alpha"] == table["alpha"].max()]
    given = NetworkCoxCV(**options, alphas=[first["alpha"].iloc[0], 1e3]).fit(modules.X, modules.y)
    empty, at_first = (part for _, part in given.cv_results_.groupby("alpha", sort=False))
    assert at_first["mean_selected"].min() > 0  # some fold has a larger alpha_max than all rows
    assert (first["mean_selected"] == 0).all()
    np.testing.assert_allclose(first["mean_score"], empty["mean_score"])


def test_the_default_grid_goes_on_while_the_score_improves(modules):
    y = modules.X @ modules.coef + np.random.default_rng(0).normal(size=len(modules.X))
    longer, plain = (
        NetworkLinearCV(penalty=ElasticNet(0.01), min_ratio=ratio).fit(modules.X, y)
        for ratio in (None, 0.01)
    )
    assert "smallest alpha tried" in plain.choice_
    assert longer.alpha_ < 0.5 * plain.alpha_
    assert longer.cv_results_["mean_score"].min() < 0.8 * plain.cv_results_["mean_score"].min()
