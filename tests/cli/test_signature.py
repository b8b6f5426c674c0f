import json

import numpy as np
import pandas as pd

from netpen import load
from tests.io.samples import StudyFiles

SURVIVAL = ("--time", "time", "--event", "event", "--covariates", "age")


def test_from_a_fit_to_a_panel_that_scores_a_file_of_its_own_genes(netpen, study, tmp_path):
    out, new = tmp_path / "out", StudyFiles(tmp_path / "new", seed=1)
    (assay := tmp_path / "assay.txt").write_text("\n".join(f"G{n}" for n in range(1, 12)))
    options = ("--genes", 2, "--assay-genes", assay, "--evaluate", "--penalty", "enet")
    said = netpen("fit", *study.flags(), *SURVIVAL, *options, "--out", out).out
    table = pd.read_csv(out / "signature.tsv", sep="\t", index_col="feature")
    assert set(table.index) == {"age", "G1", "G2"}
    assert "signature of up to 2 genes with the covariates" in " ".join(said.split())
    assert ", and the covariates alone 0." in " ".join(said.split())
    summary = json.loads((out / "summary.json").read_text())
    assert summary["signature"]["genes"] == ["G1", "G2"]
    assert summary["evaluation"]["signature"]["score"] > 0.65
    page = (out / "report.html").read_text(encoding="utf-8")
    assert page.index('id="signature"') < page.index('id="performance"')
    assert "no evidence of biology" in page
    assert (out / "figures" / "signature_sizes.pdf").is_file()

    new.X = new.X[["G1", "G2"]]
    files, scores = new.flags("expression", "clinical"), tmp_path / "scores.tsv"
    assert "G0" in netpen("predict", out, *files, "--out", scores, status=2).err
    netpen("predict", out, "--signature", *files, "--out", scores)
    X = new.X.assign(age=new.clinical["age"].to_numpy())
    by_hand = X @ table["coefficient"]
    predicted = pd.read_csv(scores, sep="\t", index_col="sample")["score"][X.index]
    assert np.ptp(predicted - by_hand) < 1e-12
    assert np.allclose(predicted, load(out / "signature.json").predict(X))
    netpen("validate", out, "--signature", *files, *SURVIVAL[:4], "--out", tmp_path / "v")
    assert "a signature of 2 genes" in (tmp_path / "v" / "report.html").read_text(encoding="utf-8")


def test_a_signature_of_noise_is_called_so_without_an_evaluation(netpen, study, tmp_path):
    def is_doubted(name):
        said = netpen("fit", *study.flags(), *SURVIVAL, "--out", tmp_path / name).out
        page = (tmp_path / name / "report.html").read_text(encoding="utf-8")
        return ["this list may be noise" in " ".join(text.split()) for text in (said, page)]

    assert is_doubted("signal") == [False, False]
    study.X.iloc[:] = np.random.default_rng(0).permutation(study.X.to_numpy())
    assert is_doubted("noise") == [True, True]


def test_results_without_a_signature_say_so(netpen, study, tmp_path):
    arguments = ("--signature", *study.flags("expression"), "--out", tmp_path / "scores.tsv")
    assert "signature.json" in netpen("predict", tmp_path, *arguments, status=2).err
