"""Models saved by a released netpen open whole, and predict what it predicted."""

import json
from pathlib import Path

import pandas as pd
import pytest

import netpen
from netpen.io import Columns, predict_cohort, prepare_cohort, read_cohort
from tests.io.samples import StudyFiles

FILES = sorted(Path(__file__).with_name("released").glob("*.json"))


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_predictions_and_records_survive_loading_and_saving_again(file, tmp_path):
    saved, new = json.loads(file.read_text())["model"], StudyFiles(tmp_path, 8, seed=1).write()
    netpen.save(netpen.load(file), tmp_path / "again.json")
    for model in (netpen.load(file), netpen.load(tmp_path / "again.json")):
        table = predict_cohort(model, prepare_cohort(model, new["expression"], new["clinical"]))
        expected = pd.read_csv(file.with_suffix(".tsv"), sep="\t")
        pd.testing.assert_frame_equal(table, expected, check_dtype=False, rtol=1e-12)
        assert (model.alpha_, model.kkt_) == (saved["alpha"], saved["kkt"])
        assert model.choice_ == saved["tuning"]["choice"]
        assert model.cv_results_["mean_score"].tolist() == saved["tuning"]["results"]["mean_score"]
        assert model.network_.n_edges == len(saved["network"]["source"])
    netpen.report.write_report(tmp_path / "report.html", model)


def test_the_first_manuals_way_to_fit_a_cohort(tmp_path):
    columns = Columns(time="time", event="event", covariates=["age", "stage"])
    cohort = read_cohort(**StudyFiles(tmp_path).write(), columns=columns)
    model = netpen.NetworkCoxCV(**cohort.model_options).fit(
        cohort.X, cohort.y, **cohort.fit_options
    )
    model.preparation_ = cohort.preparation
    in_one_call = netpen.cohorts.fit_cohort(cohort, penalty="auto")
    assert (in_one_call.coef_ == model.coef_).all()
    assert in_one_call.preparation_ == model.preparation_
