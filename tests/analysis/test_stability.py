import numpy as np
import pytest
from sklearn.linear_model import Lasso as ReferenceLasso

import netpen
from netpen import InputError, stability_selection
from netpen.analysis.selection.error_bounds import ErrorBound
from netpen.analysis.selection.half_samples import draw_halves
from netpen.analysis.study import Study, task_seeds
from netpen.datasets import make_sun
from netpen.fitting.inputs import PerSample
from tests.analysis.cohorts import FAMILIES, FIXED, cohort, in_two_periods


def test_probabilities_are_the_most_frequent_selection_over_the_grid():
    data, alphas = cohort("linear"), [0.4, 0.2, 0.05]
    X, model = data.X.to_numpy(), netpen.NetworkLinear(penalty="lasso", standardize=False, tol=1e-9)
    result = stability_selection(model, X, data.y, alphas=alphas, n_subsamples=10, threshold=0.8)
    halves = draw_halves(Study(model, X, data.y), task_seeds(0, 10), True)
    chosen = np.array(
        [
            [
                ReferenceLasso(alpha, tol=1e-12).fit(X[rows], data.y[rows]).coef_ != 0
                for alpha in alphas
            ]
            for rows in halves
        ]
    )
    assert result.probabilities == pytest.approx(chosen.mean(axis=0).max(axis=0))
    assert result.mean_size == pytest.approx(chosen.any(axis=1).sum(axis=1).mean())
    assert list(result.selected) == list(np.flatnonzero(result.probabilities >= 0.8))


def test_pairs_are_disjoint_balanced_and_keep_subjects_whole():
    data = cohort(n=61)
    X, y, subjects = in_two_periods(data.X, data.y)
    halves = draw_halves(
        Study(netpen.NetworkCox(), X, y, PerSample(groups=subjects)), task_seeds(0, 10), True
    )
    events = data.y["event"].sum()
    for one, other in zip(halves[::2], halves[1::2], strict=True):
        assert not set(subjects[one]) & set(subjects[other])
        assert y["event"][one].sum() == y["event"][other].sum() == events // 2
        assert len(one) == 2 * len(set(subjects[one])) == 2 * (events // 2 + (61 - events) // 2)
    with pytest.raises(InputError, match="groups="):
        stability_selection(netpen.NetworkCox(), X, y)


def test_the_bounds_are_those_of_the_papers():
    assert ErrorBound(1000, 100, False).expected_false(np.sqrt(800), 0.9) == pytest.approx(1)
    paired = ErrorBound(1000, 100, True)
    assert paired.expected_false(30, 0.7) == pytest.approx(0.9 / (2 * (0.4 - 1 / 100)))
    assert paired.expected_false(30, 0.9) == pytest.approx(0.9 * 4 * (0.1 + 1 / 100) / (1 + 1 / 50))
    # Past the range of the unimodal bound, the general one holds.
    assert paired.expected_false(700, 0.9) == pytest.approx(490 / 0.8)
    assert paired.expected_false(paired.largest_size(0.75, 2), 0.75) == pytest.approx(2, rel=0.01)


def test_true_modules_of_suns_model_3_are_found():
    data = make_sun(3)
    result = stability_selection(netpen.NetworkCoxCV(network=data.network), data.X, data.y)
    assert result.expected_false <= 1
    assert set(result.selected) <= set(data.true_genes)
    assert len(result.selected) >= 20
    assert result.summary().loc["linked", "max"] == 1
    assert "TF3" in result.describe()


@pytest.mark.parametrize("family", FAMILIES)
def test_noise_gives_at_most_one_gene_on_average(family):
    sizes = []
    for seed in range(6):
        data = cohort(family, modules=40, signal=0, seed=seed)
        model = FIXED[family](**data.options)
        result = stability_selection(model, data.X, data.y, n_subsamples=20)
        assert result.probabilities[-1] == 1
        assert "age" not in result.selected
        sizes.append(len(result.selected))
    assert np.mean(sizes) <= 1


def test_suns_method_takes_the_maximum_over_the_whole_tuning_grid():
    data = cohort()
    model = netpen.NetworkCoxCV(
        penalty="adalnet", l1_ratios=[0.2, 0.9], n_alphas=6, min_ratio=0.1, **data.options
    )
    result = stability_selection(
        model, data.X, data.y, sampling="halves", alphas="tuning", n_subsamples=10
    )
    assert list(result.l1_ratios) == [0.2] * 6 + [0.9] * 6
    genes = result.model.summary().query("penalized")
    shares = result.table().set_index("feature")["probability"]
    linked = shares[genes["feature"][genes["selected_neighbors"] > 0]]
    assert result.summary().loc["all", "genes"] == len(result.model.selected)
    assert result.summary().loc["linked", "q1"] == pytest.approx(np.quantile(linked, 0.25))
    assert result.expected_false > 1


def test_the_seed_decides_and_the_number_of_threads_does_not():
    data = cohort()
    model = netpen.NetworkCox(**data.options)
    one, two, other = (
        stability_selection(model, data.X, data.y, n_subsamples=20, **options).probabilities
        for options in ({"n_jobs": 1}, {"n_jobs": 2}, {"random_state": 1})
    )
    assert np.array_equal(one, two)
    assert not np.array_equal(one, other)


@pytest.mark.parametrize(
    ("penalty", "options", "message"),
    [
        ("ridge", {}, "Ridge selects every gene"),
        ("lasso", {"threshold": 0.5}, "above 0.5"),
        ("lasso", {"n_subsamples": 11}, "odd"),
        ("lasso", {"sampling": "bootstrap"}, "pairs"),
        ("lasso", {"alphas": "all"}, "tuning"),
        ("lasso", {"sample_weight": np.arange(120) < 3}, "at least 4 subjects with an event"),
    ],
)
def test_bad_options_are_refused(penalty, options, message):
    data = cohort()
    with pytest.raises(InputError, match=message):
        stability_selection(netpen.NetworkCox(penalty=penalty), data.X, data.y, **options)


def test_a_model_fitted_to_other_columns_is_refused():
    data = cohort()
    model = netpen.NetworkCox().fit(data.X, data.y)
    with pytest.raises(InputError, match="same order"):
        stability_selection(model, data.X.iloc[:, ::-1], data.y)
