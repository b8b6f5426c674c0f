"""Several cohorts, and genes under other names, from files to predictions."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest

import netpen
from netpen.cli import main
from netpen.cohorts import reading
from tests.cohorts.test_gene_names import NAMES
from tests.io.samples import StudyFiles

SURVIVAL = "--time time --event event"
QUICK = "--penalty lasso --overwrite --out fit"
COHORTS = """
event = "event"
covariates = "age,stage"

[A]
expression = "A/expression.tsv"
clinical = "A/clinical.tsv"
time = "time"
time-unit = "days"

[B]
expression = "B/expression.tsv"
clinical = ["B/clinical.tsv"]
transform = "log2"
time = "os_months"
event_values = 2
covariates = ["years", "stage"]
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in the test's folder. Returns all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        with pytest.raises(SystemExit) as stopped:
            main(command.split())
        printed = "".join(capsys.readouterr())
        assert stopped.value.code == status, printed
        return printed

    return run


@pytest.fixture
def studies(tmp_path):
    """Three cohorts with their own ids and platforms. B lacks G11."""
    studies = {name: StudyFiles(tmp_path / name, seed=seed) for seed, name in enumerate("ABC")}
    for number, (name, study) in enumerate(studies.items()):
        study.X = study.X.set_axis(name + study.X.index) / (1 + number) + 8 * number
        study.clinical["sample"] = study.X.index
    studies["B"].X = studies["B"].X.drop(columns="G11")
    for study in studies.values():
        study.write()
    return studies


def files(*names):
    return " ".join(f"--expression {x}/expression.tsv --clinical {x}/clinical.tsv" for x in names)


def table(path):
    return pd.read_csv(path, sep="\t", index_col=0)


def summary(folder):
    with open(f"{folder}/summary.json") as file:  # noqa: PTH123
        return json.load(file)


def test_repeated_files_and_a_batch_column_fit_as_the_python_pool_does(run, studies):
    given = {
        name: (one.X, netpen.survival(one.clinical["time"].values, one.clinical["event"].values))
        for name, one in studies.items()
    }
    study = netpen.pool(given)
    expected = netpen.NetworkCoxCV(penalty="lasso").fit(study.X, study.y).coef_
    assert "A (60 samples, 12 genes); B (60 samples, 11" in run(
        f"fit {files(*'ABC')} {SURVIVAL} {QUICK}"
    )
    np.testing.assert_allclose(netpen.load("fit").coef_, expected, atol=1e-6)
    assert (summary("fit")["samples"], summary("fit")["events"]) == (180, study.y["event"].sum())

    whole = studies["A"]
    whole.X = pd.concat([one.X for one in studies.values()])
    whole.clinical = pd.concat([one.clinical.assign(lab=name) for name, one in studies.items()])
    whole.write()
    assert "name its column with --batch" in run(f"check {files('A')} {SURVIVAL}", 2)
    assert "own level" in run(f"check {files('A')} {SURVIVAL} --batch lab --covariates lab", 2)
    run(f"fit {files('A')} {SURVIVAL} --batch lab {QUICK}")
    np.testing.assert_allclose(netpen.load("fit").coef_, expected, atol=1e-6)
    assert "two scales" in run(f"predict fit {files('A')} --out p.tsv", 2)
    run(f"predict fit {files('A')} --batch lab --out p.tsv")
    np.testing.assert_allclose(table("p.tsv")["score"], study.X @ expected, atol=1e-5)


def test_a_cohorts_file_gives_each_its_own_columns_units_and_transform(run, studies, tmp_path):
    run(f"fit {files(*'AB')} {SURVIVAL} --covariates age,stage {QUICK}")
    expected, B = netpen.load("fit"), studies["B"]
    run(f"predict fit {files('B')} --like B --times 100 --out days.tsv")
    B.X = 2**B.X - 1
    B.clinical = B.clinical.assign(
        os_months=B.clinical["time"] / 30.4375, event=B.clinical["event"] + 1
    )
    B.clinical = B.clinical.drop(columns="time").rename(columns={"age": "years"})
    B.write()
    (tmp_path / "cohorts.toml").write_text(COHORTS)
    run(f"fit --cohorts cohorts.toml {QUICK}")
    np.testing.assert_allclose(netpen.load("fit").coef_, expected.coef_, atol=1e-6)
    B.clinical["age"] = B.clinical["years"]
    B.write()
    run(f"predict fit {files('B')} --like B --times 100.5 --out again.tsv")
    survival = table("again.tsv")["survival_100.5"]
    np.testing.assert_allclose(survival, table("days.tsv")["survival_100"], atol=1e-5)

    for old, new, message in [
        ("transform =", "transfrom =", "In cohort B, 'transfrom' is no option"),
        ('"log2"', '"ln"', "In cohort B, transform is 'ln'"),
        ('"years", "stage"', '"years"', "differ in the number of their --covariates"),
        ('"years", "stage"', '"site", "stage"', "numbers in A, words in B"),
        ('"days"', "days", "not valid TOML"),
    ]:
        (tmp_path / "cohorts.toml").write_text(COHORTS.replace(old, new))
        assert message in run("check --cohorts cohorts.toml", 2)


@pytest.mark.parametrize("outcome", [SURVIVAL, "--outcome response"])
def test_a_pooled_model_gives_probabilities_only_like_a_training_cohort(run, studies, outcome):
    run(f"fit {files(*'AB')} {outcome} {QUICK}")
    model, is_cox = netpen.load("fit"), outcome == SURVIVAL
    run("predict fit --expression C/expression.tsv --out new.tsv")
    new, X = table("new.tsv"), studies["C"].X
    np.testing.assert_allclose(
        new["gene_score"], (X - X.mean()) / X.std(ddof=0) @ model.coef_[:12], atol=1e-6
    )
    assert "rank" in new and "probability" not in new

    X[:1].T.to_csv("one.csv")
    assert "--reference" in run("predict fit --expression one.csv --out one.tsv", 2)
    run("predict fit --expression one.csv --reference C/expression.tsv --out one.tsv")
    assert table("one.tsv")["score"].iloc[0] == pytest.approx(new["score"].iloc[0])
    assert "another scale than cohort A" in run(f"predict fit {files('C')} --like A --out x.tsv", 2)

    given = {name: (studies[name].X, np.arange(60)) for name in "AB"}
    row = netpen.pool(given).X[60:61]
    studies["B"].X[:1].T.to_csv("one.csv")
    run(f"predict fit --expression one.csv --like b --out like.tsv {'--times 90' * is_cox}")
    if is_cox:
        assert "--like" in run(f"predict fit {files('C')} --times 90 --out x.tsv", 2)
        expected = model.predict_survival_function(row, [90], strata=["B"]).item()
        assert table("like.tsv")["survival_90"].item() == pytest.approx(expected, abs=1e-5)
    else:
        expected = model.predict_proba(row)[0, 1]
        assert table("like.tsv")["probability"].item() == pytest.approx(expected, abs=1e-5)


def test_covariates_in_other_units_and_unlike_classes_are_refused(run, studies):
    B = studies["B"]
    B.clinical["age"] *= 365
    B.clinical["site"] = B.clinical["site"].map({"north": "town", "south": "country"})
    B.write()
    assert "different units" in run(f"check {files(*'AB')} {SURVIVAL} --covariates age", 2)
    assert "Spell the levels" in run(f"check {files(*'AB')} {SURVIVAL} --covariates site", 2)
    assert "--positive" in run(f"check {files(*'AB')} --outcome site", 2)


def test_a_second_file_is_refused_where_only_one_is_read(run, studies):
    for command in (f"predict fit {files(*'AB')} --out p.tsv", "check --network a --network=b"):
        assert "takes one file here, but is given 2 times" in run(command, 2)


def test_symbols_and_ensembl_ids_give_one_result_with_the_shipped_network(run, tmp_path):
    study, results = StudyFiles(tmp_path / "A"), []
    for kind in ("outdated", "Ensembl"):
        study.X = study.X.iloc[:, :5].set_axis(NAMES[kind], axis=1)
        study.write()
        assert "STRING v12.0" in run(f"fit {files('A')} {SURVIVAL} --penalty lnet --out {kind}")
        run(f"predict outdated --expression A/expression.tsv --out {kind}.tsv")
        results.append((table(f"{kind}/coefficients.tsv"), table(f"{kind}.tsv")))
    assert {"TP53", "MDM2", "EGFR"} <= set(results[0][0].index)
    for first, second in zip(*results, strict=True):
        pd.testing.assert_frame_equal(first, second)
    assert "needs a --network" in run(
        f"check {files('A')} {SURVIVAL} --network none --penalty lnet", 2
    )


def test_a_model_of_log_values_asks_nothing_of_a_new_files_library(run, tmp_path):
    study = StudyFiles(tmp_path / "A")
    study.write()
    run(f"fit {files('A')} {SURVIVAL} {QUICK}")
    (2**study.X).round().iloc[:, :-2].T.to_csv("counts.csv")
    assert "scale" in run("predict fit --expression counts.csv --transform log2cpm --out x.tsv", 2)


def test_counts_per_million_do_not_depend_on_a_files_other_genes(run, tmp_path):
    study = StudyFiles(tmp_path / "A")
    study.X = (2**study.X).round()
    study.write()
    run(f"fit {files('A')} {SURVIVAL} --transform log2cpm {QUICK}")
    run("predict fit --expression A/expression.tsv --out same.tsv")
    study.X.assign(OTHER=5000).T.to_csv("more.csv")
    run("predict fit --expression more.csv --transform log2cpm --out more.tsv")
    pd.testing.assert_frame_equal(table("more.tsv"), table("same.tsv"))
    study.X.iloc[:, :-2].T.to_csv("fewer.csv")
    assert "would not compare" in run("predict fit --expression fewer.csv --out fewer.tsv", 2)

    model = netpen.load("fit")  # as version 0.1 saved it
    model.preparation_ = model.preparation_.model_copy(update={"library": {}})
    netpen.save(model, "old.json")
    assert "would not compare" in run("predict old.json --expression fewer.csv --out fewer.tsv", 2)


def test_a_warning_is_one_line_in_the_commands_own_terms(run, studies, monkeypatch):
    def warn(*arguments):
        warnings.warn("Try `rescale=True`.", stacklevel=1)
        return None, {}

    monkeypatch.setattr(reading, "match_default_network", warn)
    printed = run(f"check {files('A')} {SURVIVAL}")
    assert "Warning: Try --rescale.\n" in printed and ".py" not in printed


def test_validation_in_several_cohorts_is_each_alone_and_their_summary(run, studies, tmp_path):
    run(f"fit {files('A')} {SURVIVAL} {QUICK}")
    options = f"{SURVIVAL} --rescale --fill-missing-genes --random-signatures 0"
    printed = run(f"validate fit {files(*'ABC')} {options} --out all")
    assert "fitted to the patients of A, so it is left out" in printed
    run(f"validate fit {files('C')} {options} --out alone")
    found = summary("all")
    assert found["cohorts"]["C"]["scores"] == summary("alone")["scores"]
    ratios = [found["cohorts"][name]["associations"]["gene_score"] for name in "BC"]
    logs = np.log([[one["value"], one["high"]] for one in ratios])
    expected = netpen.metrics.random_effects(logs[:, 0], np.diff(logs)[:, 0] / 1.959964)
    assert found["gene_score"]["summary"]["estimate"] == pytest.approx(np.exp(expected.value))
    assert found["gene_score"]["q"] == pytest.approx(expected.q)
    assert list(table("all/tables/cohorts.tsv").loc["score", "cohort"]) == [*"BC", "Random effects"]
    assert table("all/predictions.tsv").index.value_counts().to_dict() == dict.fromkeys("ABC", 60)
    assert 'href="cohorts/3-C.report.html"' in (tmp_path / "all/report.html").read_text()
    for name in (
        "cohorts/3-C.report.html",
        "figures/cohort_scores.pdf",
        "figures/cohort_effects.png",
    ):
        assert (tmp_path / "all" / name).is_file()


def test_batches_are_validated_apart_and_a_repeated_patient_counts_once(run, studies):
    run(f"fit {files('A')} {SURVIVAL} {QUICK}")
    C = studies["C"]
    C.X = 3 * (C.X - 16)
    again = C.X[:5].set_axis("again" + C.X.index[:5])
    C.X = pd.concat([C.X, again])
    C.clinical = pd.concat([C.clinical, C.clinical[:5].assign(sample=again.index)])
    C.clinical["lab"] = ["x"] * 30 + ["y"] * 35
    C.write()
    run(f"validate fit {files('C')} {SURVIVAL} --batch lab --random-signatures 0 --out v")
    found = summary("v")
    assert [one["samples"] for one in found["score"]["cohorts"].values()] == [30, 30]
    assert found["cohorts"]["y"]["events"] == C.clinical["event"][30:60].sum()
