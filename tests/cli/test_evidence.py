import json
import os
import signal
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netpen as library
from tests.cli.test_fit import SURVIVAL, contents_of, summary_of
from tests.io.samples import StudyFiles
from tests.report.test_report import words

EVERYTHING = ("--stability", "--evaluate", "--folds", 3, "--penalty", "lnet")
ALWAYS = {
    "coefficients.tsv",
    "summary.json",
    "model.json",
    "signature.json",
    "signature.tsv",
    "report.html",
}
ALWAYS |= {"subnetworks.tsv", "subnetwork.graphml"}


def table_of(path):
    return pd.read_csv(path, sep="\t")


def test_one_command_writes_the_evidence_that_python_gives(netpen, study, tmp_path):
    sets, out = tmp_path / "sets.gmt", tmp_path / "out"
    sets.write_text("W1\tDrivers\tG0\tG1\tG2\tG3\tG4\nW2\thttp://x\tG5\tG6\tG7\tG8\tG9\tG10\n")
    options = ("--covariates", "age", "--horizon", 400, "--gene-sets", sets, "--seed", 4)
    run = netpen("fit", *study.flags(), *SURVIVAL, *EVERYTHING, *options, "--out", out)
    cohort, model = study.read(covariates=["age"], horizon=400), library.load(out)
    evaluation = library.evaluate(model, cohort.X, cohort.y, random_state=4)
    stability = library.stability_selection(model, cohort.X, cohort.y, random_state=4)

    written = table_of(out / "out_of_fold.tsv")
    pd.testing.assert_frame_equal(written, evaluation.predictions, check_dtype=False)
    pd.testing.assert_frame_equal(
        table_of(out / "stability.tsv"), stability.table(), check_dtype=False
    )
    summary = summary_of(out)
    assert summary["evaluation"]["verdict"] == evaluation.verdict
    assert summary["evaluation"]["calibration"]["horizon"] == 400
    assert 0 < summary["evaluation"]["calibration"]["error"] < 0.25
    assert summary["stability"]["selected"] == list(stability.selected)
    assert summary["smoothness"]["edges"] == 9 and "with network" in summary["diagnostics"]
    assert evaluation.verdict in " ".join(run.out.split())

    genes = table_of(out / "coefficients.tsv").set_index("feature")
    assert genes.loc["G1", "stability"] == stability.probabilities[1]
    assert pd.isna(genes.loc["age", "stability"])
    pathways = table_of(out / "enrichment.tsv").set_index("gene_set")["description"]
    assert pathways["W1"] == "Drivers" and pd.isna(pathways["W2"])
    assert evaluation.genes_finding in words(out / "report.html", "findings")
    assert "Drivers (W1)" in words(out / "report.html", "pathways")


def test_a_plain_fit_claims_nothing_and_leaves_no_stale_evidence(netpen, study, tmp_path):
    outcome = ("--outcome", "response", "--penalty", "auto")
    arguments = ("fit", *study.flags(), *outcome, "--out", tmp_path / "out")
    netpen(*arguments, *EVERYTHING)
    evidence = {"stability.tsv", "out_of_fold.tsv", "figures/roc.pdf", "tables/odds_ratios.tsv"}
    assert set(contents_of(tmp_path / "out")) >= ALWAYS | evidence
    (tmp_path / "out/figures/mine.pdf").touch()
    assert "Not evaluated" in netpen(*arguments, "--overwrite").out
    netpen(*arguments[:-1], tmp_path / "fresh")
    fresh = set(contents_of(tmp_path / "fresh"))
    assert {name for name in fresh if "/" not in name} == ALWAYS
    assert set(contents_of(tmp_path / "out")) == fresh | {"figures/mine.pdf"}
    assert "not evaluated" in words(tmp_path / "out/report.html")
    assert summary_of(tmp_path / "out")["evaluation"] is None

    graph = nx.read_graphml(tmp_path / "out/subnetwork.graphml")
    assert set(graph) == set(library.load(tmp_path / "out").selected_)
    assert graph.has_edge("G0", "G1")
    members = table_of(tmp_path / "out/subnetworks.tsv")["members"].str.split("; ")
    linked = [part for part in nx.connected_components(graph) if len(part) > 1]
    assert sorted(map(sorted, members)) == sorted(map(sorted, linked))


def test_evidence_with_periods_strata_weights_and_gaps(netpen, study, tmp_path):
    late = study.clinical.assign(entry=0.5, weight=np.resize([1, 2], 60))
    study.clinical = pd.concat([late.assign(entry=0.0, time=0.5, event=0), late])
    study.X.iloc[0, 0] = np.nan
    options = ("--start", "entry", "--strata", "site", "--weights", "weight", "--repeats", 2)
    netpen("fit", *study.flags(), *SURVIVAL, *EVERYTHING, *options, "--out", tmp_path)
    folds = table_of(tmp_path / "out_of_fold.tsv").groupby(["repeat", "sample"])["fold"]
    assert folds.ngroups == 120 and (folds.nunique() == 1).all()
    assert summary_of(tmp_path)["evaluation"]["calibration"] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [(("--repeats", 2), "goes with --evaluate"), (("--scheduler", "x"), "nothing to run")],
)
def test_an_option_that_would_do_nothing_is_refused(netpen, study, tmp_path, options, message):
    run = netpen("fit", *study.flags(), *SURVIVAL, *options, "--out", tmp_path, status=2)
    assert message in run.err


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_stop_signal_during_resampling_leaves_nothing(study, tmp_path):
    # The child signals itself from its first outer fold, with a thousand repeats still to do.
    script = """if True:
        import os, signal
        from netpen.analysis.evaluation import nested as evaluation
        from netpen.cli import main

        def score_fold(*arguments, original=evaluation.score_fold, first=iter([True])):
            if next(first, False):
                os.kill(os.getpid(), signal.SIGTERM)
            return original(*arguments)

        evaluation.score_fold = score_fold
        main()
    """
    options = ("--evaluate", "--repeats", "1000", "--jobs", "2", "--out", tmp_path / "out")
    command = [sys.executable, "-c", script, "fit", *study.flags(), *SURVIVAL, *options]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 128 + signal.SIGINT and "Traceback" not in done.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["study"]


@pytest.fixture
def validate(netpen, study, tmp_path):
    """Fit with some options, then validate on `validate.new`: the summary, or the refusal."""

    def run(training, *options, refused=False):
        model, out = tmp_path / "model", tmp_path / "validation"
        if not model.exists():
            netpen("fit", *study.flags(), *training, "--penalty", "lnet", "--out", model)
        files = run.new.flags("expression", "clinical")
        arguments = (*files, *options, "--random-signatures", 20, "--out", out, "--overwrite")
        result = netpen("validate", model, *arguments, status=2 * refused)
        return result.err if refused else json.loads((out / "summary.json").read_text())

    run.new = StudyFiles(tmp_path / "new", samples=80, seed=1)
    return run


@pytest.mark.parametrize("outcome", [SURVIVAL, ("--outcome", "dose"), ("--outcome", "response")])
def test_validate_gives_the_numbers_of_python(validate, tmp_path, outcome):
    summary, new = validate((*outcome, "--covariates", "age"), *outcome), validate.new
    clinical, model = new.clinical.set_index("sample"), library.load(tmp_path / "model")
    y = {
        "event": library.survival(clinical["time"], clinical["event"]),
        "dose": clinical["dose"],
        "response": (clinical["response"] == "yes").astype(int),
    }[outcome[-1]]
    expected = library.validate(model, new.X.join(clinical["age"]), y, n_random=20)
    assert summary["verdict"] == expected.verdict and summary["samples"] == 80
    assert summary["scores"]["model"]["score"] == pytest.approx(expected.estimates["model"].value)
    assert summary["calibration"] and not summary["is_training"]
    written = table_of(tmp_path / "validation/predictions.tsv")
    pd.testing.assert_frame_equal(written, expected.predictions, check_dtype=False)
    assert expected.performance_finding in words(tmp_path / "validation/report.html")


def test_validate_adjusts_for_covariates_that_the_model_lacks(validate, tmp_path):
    lifelines = pytest.importorskip("lifelines")
    training = (*SURVIVAL, "--covariates", "age")
    summary = validate(training, *SURVIVAL, "--covariates", "stage,AGE")
    assert summary["adjusted_for"] == ["age", "stage=I", "stage=III"]
    score = table_of(tmp_path / "validation/predictions.tsv")["gene_score"]
    rows = validate.new.clinical.assign(genes=score / score.std(ddof=0))
    fit = lifelines.CoxPHFitter().fit(rows, "time", "event", formula="genes + age + stage")
    adjusted = summary["associations"]["gene_score_adjusted"]["value"]
    assert adjusted == pytest.approx(fit.hazard_ratios_["genes"], rel=1e-4)

    validate.new.clinical.loc[0, "stage"] = None
    options = (*SURVIVAL, "--covariates", "stage")
    assert "--missing-covariates" in validate(training, *options, refused=True)
    filled = validate(training, *options, "--missing-covariates", "impute")
    assert filled["account"]["covariates"]["missing_values_imputed"] == 1


def test_validate_converts_stated_units_and_doubts_unstated_ones(validate):
    training = (*SURVIVAL, "--time-unit", "days", "--horizon", 350)
    in_days = validate(training, *SURVIVAL, "--time-unit", "days")["calibration"]
    assert in_days["horizon"] == 350
    validate.new.clinical["time"] /= 7
    in_weeks = validate(training, *SURVIVAL, "--time-unit", "weeks", "--horizon", 50)
    for key in ("horizon", "predicted", "observed", "error"):
        assert in_weeks["calibration"][key] == pytest.approx(in_days[key])
    validate.new.clinical["time"] *= 100
    unstated = validate(training, *SURVIVAL)
    assert unstated["calibration"] is None and unstated["time_unit"] is None
    assert "different units" in unstated["verdict"]


def test_validate_on_another_platform(validate):
    validate.new.X = (validate.new.X * 5).drop(columns="G0")
    message = validate(SURVIVAL, *SURVIVAL, refused=True)
    assert "--fill-missing-genes" in message and "--rescale" in message
    summary = validate(SURVIVAL, *SURVIVAL, "--fill-missing-genes", "--rescale")
    assert summary["calibration"] is None and 0 < summary["coverage"] < 1
    assert summary["scores"]["model"]["low"] > 0.5


def test_validate_sees_through_the_training_cohort(validate, study, tmp_path):
    validate.new = study
    for options in ((), ("--rescale",)):
        assert validate(SURVIVAL, *SURVIVAL, *options)["is_training"]
        assert "no validation" in words(tmp_path / "validation/report.html", "findings")


def test_validate_needs_an_outcome_and_spares_the_fits_results(validate, netpen, tmp_path):
    assert "Name the new cohort's outcome" in validate(SURVIVAL, refused=True)
    assert "--time and --event" in validate(SURVIVAL, "--outcome", "dose", refused=True)
    model, files = tmp_path / "model", validate.new.flags("expression", "clinical")
    before = contents_of(model)
    for named in (model, model / "model.json"):
        netpen("validate", named, *files, *SURVIVAL, "--out", model, "--overwrite", status=2)
    assert contents_of(model) == before


def test_a_breast_cancer_model_is_validated_on_two_other_cohorts(netpen, shared_data, tmp_path):
    def files(name):
        folder = shared_data / "cohorts" / name
        return "--expression", folder / "expression.tsv.gz", "--clinical", folder / "clinical.tsv"

    network = ("--network", shared_data / "networks/string_v12_800.tsv")
    training = (*files("breast_desmedt_hatzis614"), *SURVIVAL, "--time-unit", "years", *network)
    netpen("fit", *training, "--out", tmp_path)
    options = ("--time-unit", "days", "--rescale", "--fill-missing-genes")
    for name, samples in (("breast_nki_sub150", 146), ("breast_scanb400", 400)):
        out = ("--random-signatures", 50, "--out", tmp_path / name)
        netpen("validate", tmp_path, *files(name), *SURVIVAL, *options, *out)
        summary = summary_of(tmp_path / name)
        assert summary["samples"] == samples and summary["scores"]["model"]["score"] > 0.55
