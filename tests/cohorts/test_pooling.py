import numpy as np
import pandas as pd
import pytest

import netpen
from netpen import InputError
from netpen.analysis.study import Study
from netpen.fitting.inputs import Inputs, PerSample
from netpen.fitting.training import Training

GENES = [f"G{n}" for n in range(60)]


def draw(seed, size=50, level=0.0):
    """G0 to G2 drive all three outcomes, and `level` is the cohort's own."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(size, 60)), [f"P{n}" for n in range(size)], GENES)
    risk = X[GENES[:3]].sum(axis=1).to_numpy() + level
    return X, {
        "cox": netpen.survival(random.exponential(np.exp(-risk)), random.random(size) < 0.8),
        "linear": risk + random.normal(size=size),
        "logistic": np.where(risk + random.logistic(size=size) > 0, "yes", "no"),
    }


def on_platform(X, seed):
    random = np.random.default_rng(seed)
    return X * random.uniform(0.2, 5, X.shape[1]) + random.normal(8, 3, X.shape[1])


def z(X):
    return (X - X.mean()) / X.std(ddof=0)


@pytest.fixture
def cohorts():
    (A, a), (B, b) = draw(0), draw(1, level=2)
    return {"A": (A[GENES[:50]], a["cox"]), "B": (on_platform(B[GENES[::-1]], 0), b["cox"])}


def test_genes_are_standardized_within_each_cohort_and_none_is_lost(cohorts):
    study = netpen.pool(cohorts)
    expected = pd.concat([z(X) for X, _ in cohorts.values()]).fillna(0)
    np.testing.assert_allclose(study.X, expected[study.X.columns], atol=1e-12)
    assert set(study.X.columns) == set(GENES)
    assert list(study.cohort) == list(study.y["strata"]) == ["A"] * 50 + ["B"] * 50


def test_a_platform_or_a_unit_of_time_changes_no_fit(cohorts):
    def fit():
        study = netpen.pool(cohorts)
        return netpen.NetworkCoxCV(penalty="lasso", n_alphas=10).fit(study.X, study.y)

    expected = fit()
    assert set(GENES[:3]) <= set(expected.selected_)
    X, y = cohorts["A"]
    cohorts["A"] = on_platform(X, 5), netpen.survival(365 * y["time"], y["event"])
    np.testing.assert_allclose(fit().coef_, expected.coef_, atol=1e-6)


def test_no_figure_mixes_units_of_time(cohorts, tmp_path):
    X, y = cohorts["A"]
    cohorts["A"] = X, netpen.survival(365 * y["time"], y["event"])
    study = netpen.pool(cohorts)
    model = netpen.NetworkCox(penalty="lasso", alpha=0.1).fit(study.X, study.y)
    result = netpen.evaluate(model, study.X, study.y, baselines=[])
    assert result.beats_chance and result.calibration is None
    netpen.report.write_report(tmp_path / "page.html", model, evaluation=result, folder=tmp_path)
    figures = {file.stem for file in (tmp_path / "figures").iterdir()}
    assert "cohort_scores" in figures and not {"kaplan_meier", "roc"} & figures
    assert netpen.evaluate(model, study.X, study.y, baselines=[], horizon=0.1).calibration


def test_folds_are_standardized_by_their_training_rows_alone(cohorts):
    study, rows = netpen.pool(cohorts), np.r_[0:30, 50:90]
    raw = cohorts["B"][0][study.X.columns]
    expected = (raw - raw[:40].mean()) / raw[:40].std(ddof=0)
    training = Training(Inputs(study.X, study.y, family="cox"), rows)
    np.testing.assert_allclose(training.columns(np.arange(60)).T[30:], expected[:40], atol=1e-9)
    outer = Study.of(netpen.NetworkCox(), study.X, study.y, PerSample()).learnt_from(rows)
    np.testing.assert_allclose(outer.X[50:], expected, atol=1e-9)


def test_each_cohort_has_its_own_intercept_and_covariates_stay_as_they_are():
    (A, a), (B, b) = draw(0), draw(1, level=30)
    age = np.arange(50.0)
    given = {"A": (A.assign(age=age), a["linear"]), "B": (B.assign(age=age), b["linear"])}
    study = netpen.pool(given, covariates=["age"])
    np.testing.assert_array_equal(study.X["age"], np.tile(age, 2))
    model = netpen.NetworkLinear(alpha=1e4, unpenalized=study.covariates).fit(study.X, study.y)
    assert model.coef_[-1] == pytest.approx(b["linear"].mean() - a["linear"].mean())


def test_a_new_cohort_or_one_patient_beside_a_reference_is_scored(cohorts):
    study = netpen.pool(cohorts)
    model = netpen.NetworkCox(penalty="lasso", alpha=0.05).fit(study.X, study.y)
    X, y = draw(2)
    new = on_platform(X[GENES[:40]], 1)
    scores = model.predict(study.transform(new))
    coef = pd.Series(model.coef_, study.X.columns)[new.columns]
    np.testing.assert_allclose(scores, z(new) @ coef, atol=1e-9)
    assert model.predict(study.transform(new[:1], reference=new)) == pytest.approx(scores[:1])
    with pytest.raises(InputError, match="at least 20 samples"):
        study.transform(new[:1])
    result = netpen.validate(model, study.transform(new), y["cox"], n_random=0)
    assert result.beats_chance and result.calibration is None
    X, y = cohorts["A"]
    assert netpen.validate(model, study.transform(X[1:]), y[1:], n_random=0).is_training


def test_patients_in_two_cohorts_are_found_under_any_id_and_platform(cohorts):
    (A, _), (B, b) = cohorts.values()
    noise = np.random.default_rng(9).normal(0, 0.2, (6, 50))
    B = draw(1)[0][A.columns]
    B.iloc[10:16] = A.iloc[:6].to_numpy() + noise
    cohorts["B"] = on_platform(B, 0), b
    with pytest.warns(UserWarning, match=r"6 samples of B are patients of A \(P10 is P0\)"):
        study = netpen.pool(cohorts)
    assert list(study.repeats["sample"]) == list(B.index[10:16])
    assert len(study.X) == len(study.y) == 94
    with pytest.raises(InputError, match="Cohort again has 0 samples of its own"):
        netpen.pool({"A": cohorts["A"], "again": cohorts["A"]})


def test_tcga_barcodes_name_one_patient_in_every_cohort(cohorts):
    for start, (X, _) in zip((1000, 1048), cohorts.values(), strict=True):
        X.index = [f"TCGA-AA-{start + n}-01" for n in range(50)]
    with pytest.warns(UserWarning, match="2 samples of B"):
        netpen.pool(cohorts)


def test_the_real_nki_cohorts_overlap(shared_data):
    def read(name):
        X = netpen.read_expression(shared_data / "cohorts" / name / "expression.tsv.gz")
        return X, np.arange(len(X))

    given = {name: read(name) for name in ("breast_nki295", "breast_nki_sub150")}
    with pytest.warns(UserWarning, match="129 samples"):
        repeats = netpen.pool(given).repeats
    # In one file, three ids are swapped between patients with the same follow-up.
    assert (repeats["sample"] == repeats["earlier_sample"]).sum() == 126


def test_genes_match_across_kinds_of_id():
    (A, a), (B, b) = draw(0), draw(1)
    A = A.iloc[:, :2].set_axis(["TP53", "KMT2A"], axis=1)
    B = B.iloc[:, :2].set_axis(["ENSG00000118058", "ENSG00000141510"], axis=1)
    study = netpen.pool({"A": (A, a["cox"]), "B": (B, b["cox"])})
    np.testing.assert_allclose(study.X[["KMT2A", "TP53"]][50:], z(B))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y: (X.add_suffix("_at"), y), "shares only 0 genes"),
        (lambda X, y: (X, y["time"]), "survival in A, numbers in B"),
        (lambda X, y: (X[:5], y[:5]), "B has 5 samples"),
        (lambda X, y: (X, y[:5]), "Cohort B: X has 50 samples but y has 5"),
        (lambda X, y: (X.to_numpy(), y), "DataFrame"),
    ],
)
def test_cohorts_that_cannot_be_pooled(cohorts, change, message):
    with pytest.raises(InputError, match=message):
        netpen.pool(cohorts | {"B": change(*cohorts["B"])})


@pytest.mark.parametrize("family", ["cox", "linear", "logistic"])
def test_each_cohort_is_left_out_in_turn(family):
    drawn = {name: draw(seed, level=seed - 1) for seed, name in enumerate("ABC")}
    given = {name: (on_platform(X, 3), y[family]) for name, (X, y) in drawn.items()}
    estimator = getattr(netpen, f"Network{family.capitalize()}")(penalty="lasso", alpha=0.05)
    study = netpen.pool(given)
    result = netpen.evaluate(estimator, study.X, study.y, baselines=[])
    assert result.genes_help and result.cohorts_left_out.beats_chance and not result.has_covariates

    (X, y), others = given.pop("A"), netpen.pool(given)
    model = estimator.fit(others.X, others.y)
    alone = netpen.validate(model, others.transform(X), y, absolute=False, n_random=0)
    for measure, expected in (
        ("score", alone.scores.loc["model", "score"]),
        ("gene_score", alone.associations.loc["gene_score", "value"]),
    ):
        found = result.cohorts_left_out.table(measure).set_index("cohort")
        assert found.loc["A", "estimate"] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("family", ["cox", "linear", "logistic"])
def test_differences_between_cohorts_earn_no_credit(family):
    given = {
        name: (on_platform(draw(10 + seed, 100)[0], seed), draw(seed, 100, 4 * seed - 2)[1][family])
        for seed, name in enumerate("AB")
    }
    estimator = getattr(netpen, f"Network{family.capitalize()}")(penalty="ridge", alpha=10)
    study = netpen.pool(given)
    horizon = 0.5 if family == "cox" else None
    result = netpen.evaluate(estimator, study.X, study.y, baselines=[], horizon=horizon)
    assert not (result.genes_help or result.beats_chance or result.cohorts_left_out.beats_chance)
    if family != "linear":
        assert result.clinical.accuracy.discrimination["model_low"].max() < 0.5
    assert result.estimates["covariates"].value == pytest.approx(result.outcome.chance, abs=1e-6)
