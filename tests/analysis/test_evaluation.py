import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict
from sksurv.metrics import concordance_index_censored

import netpen
from netpen import InputError, evaluate
from netpen.analysis.evaluation.baselines import BASELINES, contender
from netpen.analysis.study import Study
from netpen.datasets import make_sun
from tests.analysis.cohorts import FAMILIES, FIXED, TUNED, cohort, in_two_periods

QUICK = {"n_alphas": 8, "cv": 3}


def test_scores_are_those_of_models_tuned_without_the_fold():
    data, folds = cohort("linear", age=1), KFold(3)
    estimator = netpen.NetworkLinearCV(**data.options, **QUICK)
    result = evaluate(estimator, data.X, data.y, cv=folds, baselines=["lasso"])
    lasso = netpen.NetworkLinearCV(penalty="lasso", unpenalized=["age"], **QUICK)
    table = result.predictions
    for name, model, X in (
        ("model", estimator, data.X),
        ("lasso", lasso, data.X),
        ("covariates", LinearRegression(), data.X[["age"]]),
    ):
        assert table[name].to_numpy() == pytest.approx(
            cross_val_predict(model, X, data.y, cv=folds), abs=1e-6
        )
    means = np.concatenate(
        [np.full(len(test), data.y[train].mean()) for train, test in folds.split(data.X)]
    )
    expected = 1 - ((data.y - table["model"]) ** 2).sum() / ((data.y - means) ** 2).sum()
    assert result.scores.loc["model", "score"] == pytest.approx(expected)
    assert list(table["sample"]) == list(data.X.index)
    assert result.genes_help
    assert not result.network_helps
    assert "not tested" in result.verdict


def test_a_folds_outcomes_never_reach_its_own_scores():
    data = cohort()
    X = data.X.mask(np.random.default_rng(0).random(data.X.shape) < 0.03)
    changed = data.y.copy()
    changed[:40] = data.y[:40][::-1]
    estimator = netpen.NetworkCoxCV(impute="median", **data.options, **QUICK)
    before, after = (evaluate(estimator, X, y, cv=KFold(3)).predictions for y in (data.y, changed))
    methods = ["model", "covariates", "lasso", "enet", "rewired", "gene_score"]
    assert before[methods][:40].equals(after[methods][:40])
    assert not np.allclose(before["model"][40:], after["model"][40:])


@pytest.mark.parametrize("family", ["cox", "logistic"])
def test_pairs_are_compared_within_folds(family):
    data = cohort(family)
    y = data.y if family == "cox" else np.where(data.y, "relapse", "cure")
    result = evaluate(FIXED[family](network=data.network), data.X, y, baselines=(), n_repeats=2)
    right, pairs = 0, 0
    for _, fold in result.predictions.groupby(["repeat", "fold"]):
        if family == "cox":
            score, *counts, _ = concordance_index_censored(
                fold["event"] == 1, fold["time"], fold["model"]
            )
        else:
            is_case = fold["outcome"] == "relapse"
            score, counts = (
                roc_auc_score(is_case, fold["model"]),
                [is_case.sum() * (~is_case).sum()],
            )
        right, pairs = right + score * sum(counts), pairs + sum(counts)
    assert result.scores.loc["model", "score"] == pytest.approx(right / pairs)
    assert result.scores.loc["covariates", "score"] == 0.5
    assert (result.predictions["sample"].value_counts() == 2).all()
    assert len(result.estimates["model"].influence) == len(y)
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize("family", FAMILIES)
def test_noise_is_seldom_claimed_even_beside_a_strong_covariate(family):
    claims = []
    for seed in range(25):
        data = cohort(family, n=80, signal=0, age=1, seed=seed)
        result = evaluate(FIXED[family](**data.options), data.X, data.y, baselines=(), n_jobs=1)
        claims.append(result.genes_help)
    assert sum(claims) <= 1


def test_the_interval_covers_chance_for_noise():
    scores = []
    for seed in range(80):
        data = cohort(n=80, signal=0, seed=seed)
        model = netpen.NetworkCox(penalty="ridge", alpha=5)
        scores.append(evaluate(model, data.X, data.y, baselines=(), n_jobs=1).scores.loc["model"])
    score, low, high, _ = np.array(scores).T
    assert score.mean() == pytest.approx(0.5, abs=0.02)
    assert np.mean((low < 0.5) & (high > 0.5)) >= 0.9


def test_the_network_helps_on_suns_model_3():
    data = make_sun(3, n_modules=40)
    result = evaluate(
        netpen.NetworkCoxCV(network=data.network, n_alphas=20, cv=3), data.X, data.y, cv=3
    )
    assert result.network_helps
    assert "The network helps" in result.verdict


def test_a_method_without_a_network_has_no_rewired_baseline():
    data = cohort("logistic")
    result = evaluate(
        TUNED["logistic"](penalty="lasso", **data.options, **QUICK), data.X, data.y, cv=3
    )
    assert list(result.scores.index) == ["model", "covariates", "lasso", "enet", "ridge"]
    assert not result.differences.loc["lasso"].any()
    assert "uses no network" in result.verdict


def test_gene_sets_are_shuffled_for_the_rewired_baseline():
    data = cohort()
    sets = {k: [f"G{5 * k + j}" for j in range(5)] for k in range(8)}
    estimator = netpen.NetworkCox(penalty=netpen.EdgeNorm(gene_sets=sets))
    shuffled = contender(Study(estimator, data.X, data.y), "rewired", 0).penalty.gene_sets
    assert [len(members) for members in shuffled] == [5] * 8
    assert sorted(np.ravel(shuffled)) == sorted(data.X.columns[:-1])
    assert shuffled != list(sets.values())
    assert estimator.penalty.gene_sets is sets


def test_periods_weights_and_offsets_follow_their_subjects():
    data = cohort()
    X, y, subjects = in_two_periods(data.X, data.y)
    weight, offset = np.tile(np.arange(120) % 4, 2), np.tile(data.X["age"] / 50, 2)
    options = {"groups": subjects, "sample_weight": weight, "offset": offset, "baselines": ()}
    table = evaluate(netpen.NetworkCoxCV(**QUICK), X, y, **options).predictions
    assert (table.groupby("sample")["fold"].nunique() == 1).all()
    assert set(table["sample"]) == set(X.index[weight > 0])
    assert table["covariates"].to_numpy() == pytest.approx(
        data.X["age"][table["sample"]].to_numpy() / 50
    )


def test_sparse_input_and_threads_change_nothing():
    data = cohort("linear")
    X, model = data.X.to_numpy().clip(0), netpen.NetworkLinear(tol=1e-9)
    dense = evaluate(model, X, data.y, baselines=(), n_jobs=1)
    other = evaluate(model, sparse.csr_array(X), data.y, baselines=(), n_jobs=2)
    assert other.scores.to_numpy() == pytest.approx(dense.scores.to_numpy(), abs=1e-6)


def test_bad_input_is_refused():
    data = cohort(n=12)
    with pytest.raises(InputError, match="needs a netpen estimator"):
        evaluate(LinearRegression(), data.X, data.y)
    with pytest.raises(InputError, match="Each baseline"):
        evaluate(netpen.NetworkCox(), data.X, data.y, baselines=["forest"])
    with pytest.raises(InputError, match="Use fewer folds"):
        evaluate(netpen.NetworkCox(), data.X, data.y, cv=KFold(12), baselines=())


def test_held_out_risks_are_those_of_each_folds_survival_curves():
    data = cohort()
    strata = np.resize(["a", "b"], len(data.y))
    y, horizon = netpen.survival(data.y["time"], data.y["event"], strata=strata), 1.0
    model = netpen.NetworkCox(alpha=0.05, **data.options)
    result = netpen.evaluate(model, data.X, y, cv=3, baselines=(), horizon=horizon)
    held_out = result.predictions.query("fold == 2")
    test = data.X.index.isin(held_out["sample"])
    curves = model.fit(data.X[~test], y[~test]).predict_survival_function(
        data.X[test], [horizon], strata=strata[test]
    )
    assert held_out["risk"].to_numpy() == pytest.approx(1 - curves[:, 0])
    assert result.calibration.error < result.calibration.reference_error
    with pytest.raises(netpen.InputError, match="past the longest follow-up"):
        netpen.evaluate(model, data.X, y, horizon=1e9)


def test_a_gain_too_small_to_print_is_not_claimed():
    data = cohort("linear")
    result = netpen.evaluate(netpen.NetworkLinear(**data.options), data.X, data.y, cv=3)
    ours = result.estimates["model"]
    for gain, is_claimed in ((1e-6, False), (0.01, True)):
        rivals = dict.fromkeys(BASELINES, replace(ours, value=ours.value - gain))
        assert replace(result, estimates=result.estimates | rivals).network_helps == is_claimed


def test_a_network_that_tuning_never_chose_gets_no_credit():
    data = cohort()
    # At this alpha the Laplacian selects nothing, and the nearly-ridge fit selects the signal.
    penalties = [netpen.Laplacian(0.99), netpen.ElasticNet(0.001)]
    estimator = netpen.NetworkCoxCV(penalty=penalties, alphas=[5.0], cv=3, **data.options)
    result = netpen.evaluate(estimator, data.X, data.y, cv=3)
    assert result.genes_help and not result.network_helps
    assert not result.fits["uses_network"].any()
    assert "tuning chose a penalty that does not use it" in result.verdict
