"""The command line on samples, files and gene lists that would give a confident wrong answer."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import netpen as library
from netpen.cli.flags import in_flags
from netpen.cohorts import Columns, predict_cohort, prepare_cohort
from tests.io.samples import StudyFiles

SURVIVAL = ("--time", "time", "--event", "event")


@pytest.fixture
def model(netpen, study, tmp_path):
    options = ("--outcome", "response", "--covariates", "age", "--penalty", "enet")
    netpen("fit", *study.flags(), *options, "--out", tmp_path / "model")
    return tmp_path / "model"


@pytest.fixture
def new(tmp_path):
    return StudyFiles(tmp_path / "new", samples=40, seed=1)


@pytest.mark.parametrize("options", [(), ("--rescale",), ("--same-scale",)])
def test_each_stray_gets_a_reason_and_the_others_their_numbers(netpen, model, new, options):
    def predict():
        out = new.folder / "scores.tsv"
        files = new.flags("expression", "clinical")
        netpen("predict", model, *files, *options, "--out", out, "--overwrite")
        return pd.read_csv(out, sep="\t", index_col="sample")

    clean = predict()
    new.X.loc["P1"] = 2 ** new.X.loc["P1"]
    new.X.loc["P2", new.X.columns[:-1]] = np.nan
    new.clinical.loc[2, "age"] = -99
    table, strays = predict(), ["P1", "P2", "P3"]
    reasons = table.pop("reason").dropna()
    assert list(reasons.index) == strays
    assert all(
        x in reasons[sample] for sample, x in zip(strays, ("scale", "lacks", "-99"), strict=True)
    )
    assert table.loc[strays].isna().all(axis=None)
    tolerance = 0.35 if "--rescale" in options else 1e-12
    assert np.allclose(table["score"].dropna(), clean["score"].drop(strays), atol=tolerance)


def test_a_file_with_ages_in_days_is_refused(netpen, model, new):
    new.clinical["age"] *= 365
    files = new.flags("expression", "clinical")
    error = netpen("predict", model, *files, "--out", new.folder / "out.tsv", status=2).err
    assert "where training had 40 to 79" in error
    assert "--gene-score-only" in error


def test_a_model_fitted_in_python_keeps_its_need_for_an_offset(study, new):
    model = library.NetworkLinear().fit(study.X, study.clinical["dose"].to_numpy(), offset=5.0)
    files = new.write()
    with pytest.raises(library.InputError, match="trained with an offset"):
        prepare_cohort(model, files["expression"], files["clinical"])
    cohort = prepare_cohort(
        model, files["expression"], files["clinical"], columns=Columns(offset="age")
    )
    expected = model.predict(new.X, offset=new.clinical["age"].to_numpy())
    assert np.allclose(predict_cohort(model, cohort)["score"], expected)


def test_the_training_file_less_one_patient_is_no_validation(netpen, model, study, tmp_path):
    study.X = study.X.iloc[1:]
    files = study.flags("expression", "clinical")
    for options in ((), ("--rescale", "--overwrite")):
        netpen(
            "validate", model, *files, "--outcome", "response", *options, "--out", tmp_path / "v"
        )
        assert json.loads((tmp_path / "v" / "summary.json").read_text())["is_training"]


def test_genes_picked_on_the_same_patients_are_not_evaluated(netpen, study, new, tmp_path):
    def fit(files, genes, status=0):
        options = ("--penalty", "lasso", "--evaluate", "--restrict-genes", genes, "--overwrite")
        return netpen(
            "fit", *files.flags(), *SURVIVAL, *options, "--out", tmp_path / "b", status=status
        )

    netpen("fit", *study.flags(), *SURVIVAL, "--penalty", "lnet", "--out", tmp_path / "a")
    genes = tmp_path / "a" / "coefficients.tsv"
    study.X = study.X.iloc[1:]
    assert "59 of these same samples" in fit(study, genes, status=2).err
    assert "no model beside them" in fit(study, shutil.copy(genes, tmp_path), status=2).err
    assert "chosen without these patients' outcomes" in " ".join(fit(new, genes).out.split())


def test_options_in_messages_become_flags():
    message = 'Use `rescale=True`, `transform="log2"` or `groups`, not `colour`.'
    flags = {"--rescale", "--transform", "--subject"}
    assert in_flags(message, flags) == "Use --rescale, --transform log2 or --subject, not `colour`."
