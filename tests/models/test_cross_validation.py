import math
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss, mean_squared_error, roc_auc_score
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    PredefinedSplit,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    StratifiedKFold,
)

import netpen
from netpen import EdgeNorm, InputError, Laplacian, Lasso
from netpen.fitting.inputs import PerSample
from netpen.fitting.training import Training
from netpen.metrics import concordance_index
from netpen.tuning.folds import make_splits
from tests.oracle import Problem
from tests.problems import FIXED, NETWORK, TUNED, draw, each_family

ALPHAS = [0.2, 0.05]
THIRDS = list(KFold(3, shuffle=True, random_state=0).split(range(60)))


def rows_of(family):
    """X with gaps and a gene that varies in one fold only, y, weights and offsets."""
    X, y = draw(family, strata=True, start=True)
    rng = np.random.default_rng(1)
    X[rng.random(X.shape) < 0.1] = np.nan
    X[THIRDS[0][0], 1] = 2.0
    weights = rng.uniform(0.5, 3, 60)
    return X, y, weights / weights.mean(), rng.normal(0, 0.3, 60)


def cox_loss(y, weights, eta):
    return weights.sum() * Problem("cox", eta[:, None], y, sample_weight=weights).loss(eta)


def held_out_score(scoring, y, weights, eta, train, test):
    if scoring == "likelihood":
        added = cox_loss(y, weights, eta) - cox_loss(y[train], weights[train], eta[train])
        return added / weights[test].sum()
    score = {
        "c_index": concordance_index,
        "squared_error": mean_squared_error,
        "auc": roc_auc_score,
        "deviance": lambda y, eta, **rest: 2 * log_loss(y, 1 / (1 + np.exp(-eta)), **rest),
    }[scoring]
    return score(y[test], eta[test], sample_weight=weights[test])


def folds_of(model, X, y, groups=None):
    return make_splits(
        Training(model.inputs(X, y, PerSample(groups=groups))), model.cv, model.random_state
    )


@pytest.mark.parametrize("penalty", [Laplacian(), EdgeNorm(), Lasso(concave="scad")], ids=str)
@pytest.mark.parametrize(
    ("family", "scoring"),
    [
        ("cox", "likelihood"),
        ("cox", "pooled_likelihood"),
        ("cox", "c_index"),
        ("linear", "squared_error"),
        ("logistic", "deviance"),
        ("logistic", "auc"),
    ],
)
def test_scores_are_those_of_separate_fits_to_each_training_fold(family, scoring, penalty):
    """So scaling, medians, signs, degrees and refits never see a test row."""
    X, y, weights, offset = rows = rows_of(family)
    shared = {"penalty": penalty, "network": NETWORK, "impute": "median", "tol": 1e-8}
    shared["unpenalized"] = [10]
    tuned = TUNED[family](alphas=ALPHAS, relax=[0.1], cv=THIRDS, scoring=scoring, **shared)
    table = tuned.fit(*rows, groups=np.arange(60)).cv_results_
    assert len(table) == 4
    for row in table.itertuples():
        relax = None if math.isnan(row.relax) else row.relax
        model = FIXED[family](alpha=row.alpha, relax=relax, **shared)
        pooled, scores = np.empty(60), []
        for train, test in THIRDS:
            eta = model.fit(*(part[train] for part in rows)).linear_predictor(X, offset)
            pooled[test] = eta[test]
            if scoring != "pooled_likelihood":
                scores.append(held_out_score(scoring, y, weights, eta, train, test))
        if scoring == "pooled_likelihood":
            expected = cox_loss(y, weights, pooled) / weights.sum()
        else:
            assert_allclose([row.split0_score, row.split1_score, row.split2_score], scores, 1e-5)
            expected = np.average(scores, weights=[weights[test].sum() for _, test in THIRDS])
        assert row.mean_score == pytest.approx(expected, rel=1e-5)
        if row.chosen:
            best = table["mean_score"].agg("max" if scoring in ("c_index", "auc") else "min")
            assert row.mean_score == best
            assert (tuned.alpha_, tuned.relax_, tuned.penalty_) == (row.alpha, relax, penalty)
            assert_allclose(tuned.coef_, model.fit(*rows).coef_, atol=1e-6)
    assert table["chosen"].sum() == 1


@each_family
def test_one_standard_error_rule_stays_within_the_winning_penalty(family):
    X, y = draw(family, n=100)
    options = {"penalty": ["lasso", Laplacian()], "network": NETWORK, "n_alphas": 20}
    least = TUNED[family](**options).fit(X, y)
    model = TUNED[family](rule="1se", **options).fit(X, y)
    table = least.cv_results_
    best = table[table["chosen"]].iloc[0]
    fold_scores = table[table["chosen"]].filter(like="split").to_numpy()
    assert best["std_error"] == pytest.approx(fold_scores.std(ddof=1) / math.sqrt(5))
    near = table[table["mean_score"] <= best["mean_score"] + best["std_error"]]
    assert model.penalty_ == least.penalty_
    assert model.alpha_ == near["alpha"][near["candidate"] == best["candidate"]].max()
    assert model.alpha_ > least.alpha_


@pytest.mark.parametrize("scoring", ["likelihood", "pooled_likelihood", "c_index"])
def test_repeats_average_the_score_but_do_not_shrink_its_error(scoring):
    X, y = draw("cox")

    def results(cv):
        model = netpen.NetworkCoxCV(penalty="lasso", alphas=ALPHAS, cv=cv, scoring=scoring)
        return model.fit(X, y).cv_results_

    splitter = RepeatedStratifiedKFold(n_splits=3, n_repeats=4, random_state=0)
    splits = list(splitter.split(X, y["event"]))
    singles = [results(splits[k : k + 3])["mean_score"] for k in range(0, 12, 3)]
    assert_allclose(results(splitter)["mean_score"], np.mean(singles, axis=0))
    ratio = results(THIRDS * 4)["std_error"] / results(THIRDS)["std_error"]
    assert_allclose(ratio, math.sqrt((12 / 11) / (3 / 2)))  # only the degrees of freedom change


@each_family
def test_a_tuning_set_keeps_the_training_fit(family):
    rows = rows_of(family)
    is_tuning = np.arange(60) >= 40
    shared = {"penalty": EdgeNorm(), "network": NETWORK, "impute": "median", "tol": 1e-8}
    tuned = TUNED[family](cv=PredefinedSplit(is_tuning - 1), refit=False, n_alphas=10, **shared)
    tuned.fit(*rows, groups=np.arange(60))
    trained = FIXED[family](alpha=tuned.alpha_, **shared).fit(*(part[:40] for part in rows))
    assert len(tuned.selected_)
    assert_allclose(tuned.linear_predictor(rows[0]), trained.linear_predictor(rows[0]), atol=1e-6)
    if family == "cox":
        curves = (each.predict_survival_function(rows[0], [4], "a", 0) for each in (tuned, trained))
        assert_allclose(*curves, atol=1e-6)


def test_gamma_and_weights_are_tuned_from_a_list():
    X, y = draw("linear")
    penalties = [EdgeNorm(g, w) for g in (2, math.inf) for w in ("degree", "equal")]
    options = {"network": NETWORK, "n_alphas": 8}
    alone = [netpen.NetworkLinearCV(penalty=each, **options).fit(X, y) for each in penalties]
    winner = min(alone, key=lambda model: model.cv_results_["mean_score"].min())
    together = netpen.NetworkLinearCV(penalty=penalties, **options).fit(X, y)
    assert (together.penalty_, together.alpha_) == (winner.penalty_, winner.alpha_)


def test_l1_ratio_is_tuned():
    model = netpen.NetworkCoxCV(
        penalty="adalnet", network=NETWORK, l1_ratios=[0.1, 0.9], n_alphas=5
    )
    table = model.fit(*draw("cox")).cv_results_
    assert set(table["l1_ratio"]) == {0.1, 0.9}
    best = table["l1_ratio"][table["mean_score"].idxmin()]
    assert model.penalty_ == Laplacian(best, island_size=5)


@each_family
def test_the_seed_alone_decides_the_result(family):
    data = netpen.datasets.make_sun(n_samples=80, n_modules=10)
    y = {"cox": data.y, "linear": np.log(data.y["time"]), "logistic": data.y["time"] > 2}[family]
    model = TUNED[family](network=data.network, n_alphas=12)
    one, three, reseeded = (
        replace(model, **options).fit(data.X, y)
        for options in ({"n_jobs": 1}, {"n_jobs": 3}, {"random_state": 1})
    )
    assert_array_equal(one.coef_, three.coef_)
    pd.testing.assert_frame_equal(one.cv_results_, three.cv_results_, check_exact=True)
    assert one.cv_results_["split0_score"][5] != reseeded.cv_results_["split0_score"][5]


@pytest.mark.parametrize("family", ["cox", "logistic"])
@pytest.mark.parametrize("cv", [5, None])
def test_folds_are_balanced_on_events(family, cv):
    X, events = draw("linear")[0], np.arange(60) < 10
    y = netpen.survival(np.arange(60), events) if family == "cox" else events
    splits = folds_of(TUNED[family](cv=cv), X, y)
    assert [(len(test), events[test].sum()) for _, test in splits] == [(12, 2)] * 5


@pytest.mark.parametrize("cv", [4, GroupKFold(4)], ids=str)
def test_a_subjects_rows_stay_in_one_fold(cv):
    X, y = draw("cox", start=True)
    subjects = np.array([f"P{row % 23}" for row in range(60)])
    model = netpen.NetworkCoxCV(penalty="lasso", alphas=ALPHAS, cv=cv)
    splits = folds_of(model, X, y, subjects)
    assert sorted(row for _, test in splits for row in test) == list(range(60))
    assert not any(set(subjects[train]) & set(subjects[test]) for train, test in splits)
    by_groups = model.fit(X, y, groups=subjects).cv_results_
    by_splits = replace(model, cv=splits).fit(X, y, groups=subjects).cv_results_
    pd.testing.assert_frame_equal(by_groups, by_splits)
    with pytest.raises(InputError, match="pass groups="):
        model.fit(X, y)
    with pytest.raises(InputError, match="subject in both"):
        replace(model, cv=THIRDS).fit(X, y, groups=subjects)


def test_few_groups_give_fewer_folds_or_a_refusal():
    X, y = draw("linear")
    with pytest.warns(UserWarning, match="Only 2 subjects"):
        netpen.NetworkLinearCV(n_alphas=3).fit(X, y, groups=np.arange(60) % 2)
    with pytest.raises(InputError, match="too few subjects"):
        netpen.NetworkLinearCV().fit(X, y, groups=np.zeros(60))


@pytest.mark.parametrize("cv", [3, PredefinedSplit(np.arange(60) % 3)], ids=["number", "splitter"])
def test_rows_of_weight_0_take_no_part(cv):
    X, y = draw("cox")
    kept = np.arange(60) % 4 > 0
    model = netpen.NetworkCoxCV(penalty="lasso", alphas=ALPHAS, cv=cv)
    weighted = model.fit(X, y, sample_weight=kept).cv_results_
    model.cv = cv if cv == 3 else PredefinedSplit(cv.test_fold[kept])
    pd.testing.assert_frame_equal(weighted, model.fit(X[kept], y[kept]).cv_results_)


@pytest.mark.parametrize("family", ["cox", "logistic"])
def test_few_events_give_fewer_folds_or_a_refusal(family):
    def outcome(count):
        events = np.arange(60) < count
        return netpen.survival(np.arange(60), events) if family == "cox" else events

    X, model = draw("linear")[0], TUNED[family](n_alphas=5)
    with pytest.warns(UserWarning, match="using 3 folds, not 5"):
        assert model.fit(X, outcome(3)).cv_results_.filter(like="split").shape[1] == 3
    with pytest.raises(InputError, match="too few"):
        model.fit(X, outcome(1))
    with pytest.raises(InputError, match="In a training fold"):
        replace(model, cv=KFold(3)).fit(X, outcome(5))


@pytest.mark.parametrize(
    "cv", [LeaveOneOut(), ShuffleSplit(3, random_state=0)], ids=["one", "shuffle"]
)
@pytest.mark.parametrize(
    ("family", "scoring"),
    [("cox", None), ("cox", "pooled_likelihood"), ("linear", None), ("logistic", None)],
)
def test_other_splitters(family, scoring, cv):
    model = TUNED[family](penalty="lasso", n_alphas=5, cv=cv, scoring=scoring, rule="1se")
    table = model.fit(*draw(family, n=24)).cv_results_
    assert np.isfinite(table[["mean_score", "std_error"]]).all(axis=None)


@pytest.mark.parametrize(("family", "scoring"), [("cox", "c_index"), ("logistic", "auc")])
def test_a_fold_with_no_comparable_pair_is_left_out(family, scoring):
    X, y = draw(family)
    folds = np.arange(60) % 2
    folds[np.flatnonzero((y["event"] if family == "cox" else y) == 0)[:4]] = 2
    model = TUNED[family](
        penalty="lasso", alphas=ALPHAS, cv=PredefinedSplit(folds), scoring=scoring
    )
    with warnings.catch_warnings(action="error"):
        table = model.fit(X, y).cv_results_
    assert table["split2_score"].isna().all()
    expected = np.average(table[["split0_score", "split1_score"]], 1, np.bincount(folds)[:2])
    assert_allclose(table["mean_score"], expected)


def test_threads_leave_the_callers_warning_filters_alone():
    X, y = draw("cox", n=300)
    model = netpen.NetworkCoxCV(penalty="enet", scoring="c_index", cv=10, n_jobs=4, n_alphas=20)
    before = list(warnings.filters)
    model.fit(X, y)
    assert warnings.filters == before


@each_family
def test_an_empty_model_is_valid_and_explained(family):
    X, y = draw(family)
    model = TUNED[family](network=NETWORK, alphas=[500, 1000]).fit(X, y)
    assert len(model.selected_) == len(model.summary()) == 0
    assert "No gene is selected" in model.choice_
    assert np.ptp(model.linear_predictor(X)) == 0


@pytest.mark.parametrize(("progress", "shown"), [(False, False), (True, True)])
def test_progress_goes_to_standard_error(capsys, progress, shown):
    netpen.NetworkLinearCV(n_alphas=3, progress=progress).fit(*draw("linear"))
    printed = capsys.readouterr()
    assert (printed.out, "Cross-validating" in printed.err) == ("", shown)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": 1}, "at least 2"),
        ({"cv": 2.5}, "cv must be"),
        ({"cv": "loo"}, "cv must be"),
        ({"cv": []}, "no split"),
        ({"cv": KFold(100)}, "cv cannot split"),
        ({"cv": StratifiedKFold()}, "cv cannot split"),
        ({"cv": GroupKFold()}, "cv cannot split"),
        ({"cv": PredefinedSplit(np.arange(50) % 2)}, "50 samples, but X has 60"),
        ({"cv": [(range(50), range(50, 70))]}, "cv cannot split"),
        ({"cv": np.arange(60) % 3}, "PredefinedSplit"),
        ({"cv": [(range(50), range(40, 60))]}, "both"),
        ({"cv": THIRDS[:1], "rule": "1se"}, "two folds"),
        ({"refit": False}, "one split"),
        ({"refit": "no"}, "refit"),
        ({"scoring": "auc"}, "squared_error"),
        ({"alphas": 20}, "n_alphas"),
        ({"rule": "best"}, "rule"),
        ({"relax": [-1]}, "relax"),
        ({"penalty": []}, "no penalty"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"n_jobs": 1.5}, "n_jobs"),
        ({"random_state": "a"}, "random_state"),
        ({"random_state": -1}, "random_state"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        netpen.NetworkLinearCV(n_alphas=3, **options).fit(*draw("linear"))
