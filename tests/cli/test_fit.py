import hashlib
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from netpen import (
    NetworkCoxBayes,
    NetworkCoxCV,
    load,
    read_clinical,
    read_expression,
    read_network,
    survival,
)
from netpen.cohorts import model_genes
from netpen.report import results
from tests.io.samples import import_anndata

SURVIVAL = ("--time", "time", "--event", "event")


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


def coefficients_of(folder):
    return pd.read_csv(folder / "coefficients.tsv", sep="\t", index_col=0)["coefficient"]


def contents_of(folder):
    return {
        file.relative_to(folder).as_posix(): file.read_bytes()
        for file in folder.rglob("*")
        if file.is_file()
    }


@pytest.mark.parametrize(
    ("flags", "estimator"),
    [((), NetworkCoxBayes), (("--penalty", "auto"), NetworkCoxCV), (("--folds", 5), NetworkCoxCV)],
)
def test_fit_gives_the_model_that_python_gives(netpen, study, tmp_path, flags, estimator):
    run = netpen(
        "fit",
        *flags,
        *study.flags(),
        *SURVIVAL,
        "--covariates",
        "age",
        "--seed",
        3,
        "--out",
        tmp_path / "a/b",
    )
    paths = study.write()
    clinical = read_clinical(paths["clinical"])
    X = read_expression(paths["expression"]).join(clinical["age"])
    model = estimator(network=read_network(paths["network"]), unpenalized=["age"], random_state=3)
    expected = model.fit(X, survival(clinical["time"], clinical["event"])).summary()

    written = coefficients_of(tmp_path / "a/b")
    assert list(written.index) == list(expected["feature"]) and {"G0", "G1", "G2"} <= set(
        written.index
    )
    np.testing.assert_allclose(written, expected["coefficient"])
    summary = summary_of(tmp_path / "a/b")
    counts = [summary[key] for key in ("samples", "events", "genes", "genes_in_network", "edges")]
    assert counts == [60, clinical["event"].sum(), 12, 10, 9]
    assert summary["selected"] == len(model.selected_)
    if flags:
        assert summary["kkt"] <= 1e-4 and summary["options"]["penalty"] == "auto"
    else:
        assert summary["kkt"] is summary["penalty"] is None
        assert summary["posterior"]["network_probability"] == model.network_probability_
        table = pd.read_csv(tmp_path / "a/b/coefficients.tsv", sep="\t")
        np.testing.assert_allclose(table["probability"], expected["probability"])
    assert summary["options"]["seed"] == 3
    digests = {hashlib.sha256(path.read_bytes()).hexdigest() for path in paths.values()}
    assert {entry["sha256"] for entry in summary["inputs"]} == digests
    assert "60 samples" in run.err and "G0" in run.out


@pytest.mark.parametrize(
    ("outcome", "family", "penalty"),
    [("dose", "linear", "lnet"), ("dose", "linear", "edge"), ("response", "logistic", "adalnet")],
)
def test_linear_and_logistic_models(netpen, study, tmp_path, outcome, family, penalty):
    netpen("fit", *study.flags(), "--outcome", outcome, "--penalty", penalty, "--out", tmp_path)
    assert summary_of(tmp_path)["family"] == family
    assert (coefficients_of(tmp_path)[["G0", "G1", "G2"]] > 0).all()


def test_the_signed_penalty_uses_the_networks_signs(netpen, study, tmp_path):
    arguments = ("--outcome", "dose", "--penalty", "signed", "--out", tmp_path)
    assert "signs" in netpen("fit", *study.flags(), *arguments, status=2).err
    study.edges["sign"] = -1
    netpen("fit", *study.flags(), *arguments)
    assert summary_of(tmp_path)["penalty"]["signs"] == "edges"
    assert (load(tmp_path).network_.signs == -1).all()


def test_the_order_of_the_files_and_the_threads_do_not_matter(netpen, study, tmp_path):
    netpen("fit", *study.flags(), *SURVIVAL, "--jobs", 1, "--out", tmp_path / "a")
    study.X, study.clinical = study.X[::-1], study.clinical.sample(frac=1, random_state=0)
    netpen("fit", *study.flags(), *SURVIVAL, "--jobs", 2, "--out", tmp_path / "b")
    pd.testing.assert_series_equal(coefficients_of(tmp_path / "a"), coefficients_of(tmp_path / "b"))


def test_periods_strata_weights_and_imputation_together(netpen, study, tmp_path):
    late = study.clinical.assign(entry=0.5, weight=np.resize([1, 2], 60))
    study.clinical = pd.concat([late.assign(entry=0.0, time=0.5, event=0), late])
    study.X.iloc[0, 0] = np.nan
    options = ("--start", "entry", "--strata", "site", "--weights", "weight", "--out", tmp_path)
    run = netpen("fit", *study.flags(), *SURVIVAL, *options)
    assert "60 samples, 120 rows" in run.err and "missing values imputed" in run.err
    assert set(load(tmp_path).baseline_hazard_) == {"north", "south"}
    assert "does not take start times. Using --penalty auto instead." in " ".join(run.err.split())


def test_options_of_two_methods_are_refused(netpen, study, tmp_path):
    options = ("--penalty", "lasso", "--max-sweeps", 200, "--out", tmp_path)
    run = netpen("fit", *study.flags(), *SURVIVAL, *options, status=2)
    assert "--max-sweeps is for the Bayesian model, and --penalty for" in " ".join(run.err.split())


def test_gene_sets_are_groups_without_a_network(netpen, study, tmp_path):
    (sets := tmp_path / "sets.gmt").write_text("drivers\t\tG0\tG1\tG2\tG11\nrest\t\tG5\tG6\tG7\n")
    netpen(
        "fit",
        *study.flags("expression", "clinical"),
        *SURVIVAL,
        "--gene-sets",
        sets,
        "--out",
        tmp_path,
    )
    table = pd.read_csv(tmp_path / "coefficients.tsv", sep="\t", index_col=0)
    assert table.loc["G11", "gene_sets"] == "drivers"


def test_a_sparse_h5ad_gives_the_fit_of_a_dense_table(netpen, study, tmp_path, monkeypatch):
    anndata = import_anndata()
    study.X = (study.X - 8).clip(lower=0)
    obs, var = study.clinical.set_index("sample"), pd.DataFrame(index=study.X.columns)
    anndata.AnnData(sparse.csr_matrix(study.X), obs, var).write_h5ad(
        cells := tmp_path / "cells.h5ad"
    )
    options = (*SURVIVAL, "--covariates", "stage", "--penalty", "lnet")
    netpen("fit", *study.flags(), *options, "--out", tmp_path / "dense")
    netpen(
        "fit",
        "--expression",
        cells,
        *study.flags("network"),
        *options,
        "--out",
        tmp_path / "sparse",
    )
    dense, found = coefficients_of(tmp_path / "dense"), coefficients_of(tmp_path / "sparse")
    pd.testing.assert_series_equal(found, dense, atol=1e-3)
    netpen("predict", tmp_path / "sparse", "--expression", cells, "--out", tmp_path / "scores.tsv")
    assert len(pd.read_csv(tmp_path / "scores.tsv", sep="\t")) == 60
    monkeypatch.setattr(model_genes, "_MOST_DENSE_CELLS", 0)
    netpen("predict", tmp_path / "sparse", "--expression", cells, "--out", tmp_path / "large.tsv")
    assert (tmp_path / "large.tsv").read_text() == (tmp_path / "scores.tsv").read_text()


def test_an_empty_model_is_valid_and_explained(netpen, study, tmp_path):
    study.X[:] = np.resize([[7.0], [9.0]], 60)[:, None]
    study.clinical["time"], study.clinical["event"] = np.repeat(np.arange(1, 31), 2), 1
    run = netpen("fit", *study.flags(), *SURVIVAL, "--penalty", "auto", "--out", tmp_path)
    assert "No gene is selected" in " ".join(run.out.split()) and coefficients_of(tmp_path).empty
    netpen(
        "predict", tmp_path, *study.flags("expression"), "--times", 10, "--out", tmp_path / "p.tsv"
    )
    assert (pd.read_csv(tmp_path / "p.tsv", sep="\t")["score"] == 0).all()


def test_names_stay_text_in_tables(netpen, study, tmp_path):
    names = {"G0": "=1+1", "G1": "<script>alert(1)</script>"}
    study.X, study.edges = study.X.rename(columns=names), study.edges.replace(names)
    netpen("fit", *study.flags(), *SURVIVAL, "--out", tmp_path)
    assert {"'=1+1", names["G1"]} <= set(coefficients_of(tmp_path).index)
    assert "=1+1" in load(tmp_path).selected_


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "Name the outcome"),
        (("--time", "time"), "both --time and --event"),
        ((*SURVIVAL, "--outcome", "dose"), "not both"),
        (("--outcome", "dose", "--strata", "site"), "--strata goes with --time"),
        (("--time", "tiem", "--event", "event"), "Did you mean 'time'"),
        (("--time", "stage", "--event", "event"), "must hold numbers"),
        ((*SURVIVAL, "--restrict-genes", "absent.txt"), "absent.txt: It cannot be opened"),
    ],
)
def test_a_fault_gives_status_2_one_message_and_no_output(
    netpen, study, tmp_path, options, message
):
    run = netpen("fit", *study.flags(), *options, "--out", tmp_path / "out", status=2)
    assert message in run.err and run.err.count("\n") == 1
    assert [file.name for file in tmp_path.iterdir()] == ["study"]


def test_a_network_is_never_left_out_silently(netpen, study, tmp_path):
    arguments = ("fit", *study.flags("expression", "clinical"), *SURVIVAL, "--out", tmp_path)
    assert "needs a --network" in netpen(*arguments, "--penalty", "lnet", status=2).err
    netpen(*arguments, "--penalty", "lasso")
    assert summary_of(tmp_path)["edges"] == 0


def test_earlier_results_and_other_files_are_safe(netpen, study, tmp_path, monkeypatch):
    out = tmp_path / "out"
    arguments = ("fit", *study.flags(), "--penalty", "lasso", "--out", out)
    netpen(*arguments, *SURVIVAL)
    (out / "notes.txt").write_text("mine")
    before = contents_of(out)
    assert "--overwrite" in netpen(*arguments, "--outcome", "dose", status=2).err

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(results, "write_json", interrupt)
        netpen(*arguments, "--outcome", "dose", "--overwrite", status=130)
    assert contents_of(out) == before
    netpen(*arguments, "--outcome", "dose", "--overwrite")
    assert summary_of(out)["family"] == "linear" and (out / "notes.txt").read_text() == "mine"
    assert "is a file" in netpen(*arguments[:-1], out / "notes.txt", *SURVIVAL, status=2).err


def test_check_takes_the_options_of_fit_and_writes_nothing(netpen, study, tmp_path):
    study.clinical = study.clinical[1:]
    run = netpen("check", *study.flags(), *SURVIVAL, "--penalty", "edge", "--out", tmp_path / "out")
    assert "without clinical data dropped: 1 (P1)" in run.out and "edges used: 9" in run.out
    assert not (tmp_path / "out").exists()


def test_simulate_writes_files_that_fit_reads(netpen, tmp_path):
    from netpen.datasets import make_pan

    run = netpen("simulate", "pan", "--setup", 2, "--modules", 3, "--seed", 5, "--out", tmp_path)
    data = make_pan(2, 3, random_state=5)
    np.testing.assert_array_equal(read_expression(tmp_path / "expression.tsv"), data.X)
    np.testing.assert_array_equal(read_clinical(tmp_path / "clinical.tsv")["outcome"], data.y)
    suggested = run.out.splitlines()[-1].split()
    assert "50 samples; 33 genes" in netpen("check", *suggested[2:]).out
    assert "model" in netpen("simulate", "--model", 9, "--out", tmp_path / "x", status=2).err


def test_demo_counts_the_true_genes_that_it_found(netpen, tmp_path):
    run = netpen("demo", "--out", tmp_path)
    truth = pd.read_csv(tmp_path / "truth.tsv", sep="\t").query("coefficient != 0")["feature"]
    found = truth.isin(coefficients_of(tmp_path).index).sum()
    assert found > 0 and f"Found {found} of the {len(truth)} true genes" in run.out


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "netpen", "fit", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "--expression" in done.stdout and "typer" in imported
    assert not imported & {"numpy", "pandas", "scipy", "numba"}


def test_a_series_matrix_alone_gives_a_cox_fit(netpen, shared_data, tmp_path):
    series = shared_data / "formats/GSE19161_series_matrix.txt.gz"
    outcome = ("--time", "survival in months", "--event", "event indicator")
    netpen("fit", "--expression", series, "--network", "coexpression", *outcome, "--out", tmp_path)
    summary = summary_of(tmp_path)
    assert (summary["samples"], summary["events"], summary["genes"]) == (61, 32, 658)
    assert summary["edges"] > 0 and summary["posterior"]["converged"]
