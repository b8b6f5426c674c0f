"""Predictions for new samples, under truths that were not drawn from the prior."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import netpen
from netpen.datasets.outcomes import draw_outcome

TRAINING = 200


def studies(family, diffuse, own=0.0, count=12):
    """Each has 200 samples to fit, and 1,000 new ones."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        X, coef = rng.normal(size=(1200, 150)), rng.normal(0, diffuse / np.sqrt(150), 150)
        coef[:3] += own
        y = draw_outcome(family, X @ coef - 1, rng, censored=0.2)
        yield X[:TRAINING], y[:TRAINING], X[TRAINING:], y[TRAINING:]


@pytest.mark.parametrize(("diffuse", "own"), [(1, 0.8), (2, 0), (4, 0), (0, 1.2)])
def test_probabilities_of_a_class_are_calibrated(diffuse, own):
    """One study's slope has a standard deviation of up to 0.45, so many are pooled."""
    logits, classes = [], []
    for X, y, new_X, new_y in studies("logistic", diffuse, own, count=120):
        logits += [*netpen.NetworkLogisticBayes().fit(X, y).decision_function(new_X)]
        classes += [*new_y]
    line = LogisticRegression(C=np.inf).fit(np.array(logits)[:, None], classes)
    assert line.coef_.item() == pytest.approx(1, abs=0.12)
    assert line.intercept_.item() == pytest.approx(0, abs=0.15)


@pytest.mark.parametrize(("diffuse", "own"), [(1, 0.8), (1.2, 0), (2.5, 0)])
def test_hazard_ratios_and_risks_are_calibrated(diffuse, own):
    tables, ratios = [], []
    for study, (X, y, new_X, new_y) in enumerate(studies("cox", diffuse, own)):
        model = netpen.NetworkCoxBayes().fit(X, y)
        table = pd.DataFrame(new_y)[["time", "event"]]
        tables.append(table.assign(score=model.predict(new_X), study=study))
        times = np.quantile(y["time"][y["event"]], [0.5, 0.85])
        survival = KaplanMeierFitter().fit(y["time"], y["event"]).predict(times).to_numpy()
        risks = np.asarray(model.predict_cumulative_incidence(new_X, times=times))
        ratios.append(risks.mean(axis=0) / (1 - survival))
    slope = CoxPHFitter().fit(pd.concat(tables), "time", "event", strata="study").params_["score"]
    assert slope == pytest.approx(1, abs=0.12)
    assert np.mean(ratios, axis=0) == pytest.approx(1, abs=0.04)


def test_a_few_genes_or_a_background_is_decided_alike_by_every_seed():
    """The two explanations lie far apart, and an expansion at either favours the other."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 8)) @ rng.normal(size=(8, 1400)) / 4 + rng.normal(size=(200, 1400))
    y = draw_outcome("logistic", X[:, :3].sum(axis=1) - 1, rng)
    models = [netpen.NetworkLogisticBayes(random_state=seed).fit(X, y) for seed in range(6)]
    assert all(model.converged_ for model in models)
    assert np.ptp([model.probabilities_[:3] for model in models], axis=0).max() < 0.25


def test_a_signature_does_not_overstate_late_risks():
    ratios = []
    for X, y, new_X, _ in studies("cox", 1.2):
        panel = netpen.signature(netpen.NetworkCoxBayes().fit(X, y), X, y, 30)
        late = np.quantile(y["time"][y["event"]], 0.85)
        observed = 1 - KaplanMeierFitter().fit(y["time"], y["event"]).predict(late)
        ratios.append(np.mean(panel.predict_cumulative_incidence(new_X, times=[late])) / observed)
    assert np.mean(ratios) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("design", ["tumour and normal", "two biopsies"])
def test_two_rows_a_subject_predict_no_worse_than_one(design):
    rng, subjects, losses = np.random.default_rng(0), np.repeat(np.arange(1200), 2), []
    for _ in range(8):
        own, coef = rng.normal(size=(1200, 100)), rng.normal(0, 0.2, 100)
        X = 0.8 * own[subjects] + 0.6 * rng.normal(size=(2400, 100))
        y = draw_outcome("logistic", own @ coef, rng)[subjects]
        if design == "tumour and normal":
            y = np.arange(2400) % 2
            X += np.outer(y, 0.7 * coef)
        one_each = 2 * np.arange(150) + np.arange(150) % 2
        fits = [
            netpen.NetworkLogisticBayes().fit(X[rows], y[rows], groups=subjects[rows])
            for rows in (np.arange(300), one_each)
        ]
        losses.append([log_loss(y[300:], fit.predict_proba(X[300:])) for fit in fits])
    both, one = np.mean(losses, axis=0)
    assert both < one


def pairs(rng, count, shift):
    """A control and a case a subject, with a correlation of 0.8 in every other gene."""
    own = np.resize([0.8, 0], len(shift)) ** 0.5
    X = own * rng.normal(size=(count, len(shift))).repeat(2, axis=0)
    X += np.sqrt(1 - own**2) * rng.normal(size=X.shape)
    y = np.arange(2 * count) % 2
    return X + np.outer(y, shift), y, np.arange(2 * count) // 2


def test_a_paired_study_has_the_power_of_its_pairs():
    """The shift has a z of 2.7 between strangers, and of 6 within pairs."""
    rng, shift = np.random.default_rng(0), np.zeros(200)
    shift[0] = 0.3
    models = []
    for _ in range(10):
        X, y, subjects = pairs(rng, 160, shift)
        models.append(netpen.NetworkLogisticBayes().fit(X, y, groups=subjects))
    found = [model for model in models if model.selected_.tolist() == [0]]
    assert len(found) >= 7
    # For normal genes of variance 1, the log odds ratio is the shift.
    assert np.mean([model.coef_[0] for model in found]) == pytest.approx(0.3, abs=0.06)


@pytest.mark.parametrize("unpaired_cases", [0, 150])
def test_a_paired_study_gives_calibrated_probabilities(unpaired_cases):
    rng, logits, classes = np.random.default_rng(0), [], []
    for _ in range(20):
        X, y, subjects = pairs(rng, 2000, rng.normal(0, 0.08, 200))
        kept = np.flatnonzero((subjects < 80) | (y == 1) & (subjects < 80 + unpaired_cases))
        model = netpen.NetworkLogisticBayes().fit(X[kept], y[kept], groups=subjects[kept])
        logits += [*model.decision_function(X[500:]) - np.log(1 + unpaired_cases / 80)]
        classes += [*y[500:]]
    line = LogisticRegression(C=np.inf).fit(np.array(logits)[:, None], classes)
    assert line.coef_.item() == pytest.approx(1, abs=0.2)
    assert line.intercept_.item() == pytest.approx(0, abs=0.15)


@pytest.mark.parametrize("count", [3, 10, 60])
def test_pairs_alone_make_no_signal(count):
    rng = np.random.default_rng(0)
    for _ in range(10):
        X, y, subjects = pairs(rng, count, np.zeros(300))
        model = netpen.NetworkLogisticBayes().fit(X, y, groups=subjects)
        assert len(model.selected_) == 0
        assert "signal is real" not in model.findings_


@pytest.mark.parametrize("family", ["linear", "cox"])
def test_independent_outcomes_of_a_subject_count_in_full(family):
    X, y, new_X, _ = next(studies(family, 1.2))
    estimator = {"linear": netpen.NetworkLinearBayes, "cox": netpen.NetworkCoxBayes}[family]
    apart, together = (
        estimator().fit(X, y, groups=groups).predict(new_X)
        for groups in (None, np.arange(TRAINING) // 4)
    )
    assert np.std(together - apart) < 0.15 * np.std(apart)


@pytest.mark.parametrize("rows", [2, 5])
def test_traits_of_a_subject_are_not_taken_for_causes(rows):
    """The outcome and half of the genes are nearly the same in all of a subject's rows."""
    rng, subjects, found = np.random.default_rng(0), np.arange(200) // rows, []
    for _ in range(10):
        X = rng.normal(size=(200, 2000))
        X[:, ::2] = X[subjects * rows, ::2] + 0.1 * rng.normal(size=(200, 1000))
        y = rng.normal(size=200)[subjects] + 0.2 * rng.normal(size=200)
        found += [*netpen.NetworkLinearBayes().fit(X, y, groups=subjects).selected_]
    assert len(found) <= 1
