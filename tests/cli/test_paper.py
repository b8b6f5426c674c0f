"""From files to a paper's tables and figures."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pypdf import PdfReader

from netpen import analysis, load, survival
from tests.io.samples import StudyFiles
from tests.report.test_report import words

QUICK = ("--penalty", "lasso", "--folds", "3")


def table_of(path, **options):
    return pd.read_csv(path, sep="\t", **options)


def with_causes(folder, seed):
    study = StudyFiles(folder, samples=150, seed=seed)
    study.clinical["cause"] = np.where(np.arange(150) % 5 == 1, 2, study.clinical["event"])
    return study


def test_a_study_with_covariates_subgroups_and_competing_deaths(netpen, tmp_path):
    old, new, out = (
        with_causes(tmp_path / "oslo", 0),
        with_causes(tmp_path / "rome", 1),
        tmp_path / "fit",
    )
    outcome = ["--time", "time", "--event", "cause", "--event-values", "1", "--subgroups", "site"]
    more = "--competing-values 2 --time-unit days --horizon 365 --covariates age,stage --seed 7"
    command = ("fit", *old.flags(), *outcome, *more.split(), *QUICK, "--out", out)
    assert "--subgroups needs --evaluate" in netpen(*command, status=2).err
    netpen(*command, "--evaluate")

    for name in ("cumulative_incidence", "roc", "calibration", "decision_curve", "subgroups"):
        assert Image.open(out / f"figures/{name}.png").width == 1050
        assert PdfReader(out / f"figures/{name}.pdf").pages[0].mediabox.width == 3.5 * 72
    assert (out / "figures/nomogram.pdf").exists()
    page, held_out = out / "report.html", table_of(out / "out_of_fold.tsv")
    assert "<h1>oslo: Cox model of time to cause = 1</h1>" in page.read_text("utf-8")
    for fact in (
        f"150 samples, {held_out['event'].sum()} with the event",
        "A value of 2 was a competing event",
        "censored at 365 days",
        "with no transform",
        "from network.tsv",
        "seed was 7",
        "stage (against II)",
    ):
        assert fact in words(page, "methods")
    baseline = table_of(out / "tables/baseline.tsv", index_col="time")["survival"][365]
    assert f"{baseline:.4f}" in words(page, "equation")

    # The same values of the same event compete in a new cohort, without being named again.
    netpen(
        "validate", out, *new.flags("expression", "clinical"), *outcome, "--out", tmp_path / "new"
    )
    scores = table_of(tmp_path / "new/predictions.tsv", index_col="sample")
    clinical = new.clinical.set_index("sample").loc[scores.index]
    y = survival(clinical["time"], clinical["cause"] == 1)
    expected = analysis.ratios(y, scores["gene_score"], clinical[["age", "stage"]], family="cox")
    found = table_of(tmp_path / "new/tables/hazard_ratios.tsv")
    pd.testing.assert_frame_equal(found, expected)
    assert (tmp_path / "new/figures/cumulative_incidence.png").exists()

    netpen("predict", out, *new.flags("expression", "clinical"), "--out", tmp_path / "risks.tsv")
    risks = table_of(tmp_path / "risks.tsv", index_col="sample")
    levels = pd.get_dummies(clinical["stage"], prefix="stage", prefix_sep="=", dtype=float)
    X = new.X.join([clinical["age"], levels]).loc[risks.index]
    assert risks["incidence_365"].to_numpy() == pytest.approx(
        load(out).predict_cumulative_incidence(X, [365])[:, 0]
    )


def test_one_class_against_the_rest_is_validated_as_it_was_fitted(netpen, tmp_path):
    old, new = StudyFiles(tmp_path / "old", 90), StudyFiles(tmp_path / "new", 90, seed=1)
    for study in (old, new):
        study.clinical["type"] = pd.qcut(study.clinical["dose"], 3, ["LumA", "LumB", "Basal"])
    options = ("--outcome", "type", "--out")
    netpen("fit", *old.flags(), *QUICK, "--positive", "basal", *options, tmp_path / "fit")
    files, out = new.flags("expression", "clinical"), tmp_path / "out"
    netpen("validate", tmp_path / "fit", *files, "--title", "<b>Mine", *options, out)
    assert "<h1>&lt;b&gt;Mine</h1>" in (out / "report.html").read_text("utf-8")
    assert "Basal against LumA and LumB" in words(out / "report.html", "methods")
    assert table_of(out / "tables/odds_ratios.tsv")["low"].item() > 1
    assert table_of(out / "tables/cutoffs.tsv")["sensitivity"][0] > 0.7
