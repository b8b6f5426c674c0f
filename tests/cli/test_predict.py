import numpy as np
import pandas as pd
import pytest

from netpen import NetworkCoxBayes, load, read_expression
from netpen.cli import main
from netpen.cohorts import Columns, prepare_cohort, read_cohort
from tests.io.samples import StudyFiles


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A Cox model with covariates and strata, whose times are in days."""
    folder = tmp_path_factory.mktemp("trained")
    outcome = "--time time --event event --time-unit days --covariates age,stage --strata site"
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["fit", *StudyFiles(folder).flags(), *outcome.split(), "--out", str(folder)])
    return folder


@pytest.fixture
def new(tmp_path):
    return StudyFiles(tmp_path / "new", samples=30, seed=1)


@pytest.fixture
def predict(netpen, trained, new, tmp_path):
    """The table for the `new` cohort as it now stands, or the message if it is `refused`."""

    def run(*options, refused=False, files=("expression", "clinical"), model=trained):
        out = tmp_path / "scores.tsv"
        out.unlink(missing_ok=True)
        result = netpen(
            "predict", model, *new.flags(*files), *options, "--out", out, status=2 * refused
        )
        assert out.exists() != refused
        return result.err if refused else pd.read_csv(out, sep="\t", index_col="sample")

    return run


def test_scores_are_the_models_own(predict, trained, new):
    table, model = predict("--times", "100,365.25"), load(trained)
    X = new.X.assign(age=new.clinical["age"].to_numpy())
    for level in ("I", "III"):
        X[f"stage={level}"] = (new.clinical["stage"] == level).to_numpy(float)
    np.testing.assert_allclose(table["score"], (X.to_numpy() - model.mean_) @ model.coef_)
    np.testing.assert_allclose(table["gene_score"], (new.X - model.mean_[:12]) @ model.coef_[:12])
    assert (table["risk_group"] == "high").equals(table["score"] > model.risk_cutoffs_[0])
    curves = model.predict_survival_function(
        X, [100, 365.25], strata=new.clinical["site"].to_numpy()
    )
    np.testing.assert_allclose(table[["survival_100", "survival_365.25"]], curves)


def test_order_extra_genes_and_other_patients_do_not_matter(predict, new):
    expected = predict()
    new.X, new.clinical = new.X.assign(EXTRA=1.0).iloc[::-1, ::-1], new.clinical[::-1]
    pd.testing.assert_frame_equal(predict(), expected[::-1])
    new.X = new.X.loc[["P7"]]
    pd.testing.assert_frame_equal(predict(), expected.loc[["P7"]])


def test_missing_genes_are_refused_unless_filled_in(predict, trained, new):
    whole, model = predict(), load(trained)
    dropped = new.X.pop("G1")
    weight = np.abs(model.coef_ * model.scale_)[:12]
    assert f"{weight[1] / weight.sum():.1%} of the coefficient weight: G1" in predict(refused=True)
    lost = model.coef_[1] * (dropped - model.mean_[1])
    np.testing.assert_allclose(predict("--fill-missing-genes")["score"], whole["score"] - lost)
    new.X = new.X.add_prefix("probe_")
    assert "--id-map" in predict("--fill-missing-genes", refused=True)


def test_a_missing_value_takes_the_training_mean(predict, trained, new):
    new.X.iloc[0, 0] = load(trained).mean_[0]
    expected = predict()
    new.X.iloc[0, 0] = np.nan
    pd.testing.assert_frame_equal(predict(), expected)


def test_missing_covariates_and_new_levels_leave_only_the_gene_score(predict, new):
    expected = predict()["gene_score"]
    assert "'age', 'stage'" in predict(files=["expression"], refused=True)
    alone = predict("--gene-score-only", files=["expression"])
    assert list(alone.columns) == ["gene_score", "rank"] and alone["gene_score"].equals(expected)

    new.clinical.loc[2, "stage"] = "IV"
    assert "never saw: IV (for P3)" in predict(refused=True)
    assert predict("--gene-score-only")["gene_score"].equals(expected)
    new.clinical = new.clinical.drop(index=2)
    assert "--gene-score-only" in predict(refused=True)
    assert "P3" not in predict("--missing-covariates", "drop").index
    assert np.isfinite(predict("--missing-covariates", "impute").loc["P3", "score"])


def test_probabilities_need_a_known_stratum(predict, new):
    new.clinical.loc[0, "site"] = "east"
    assert "'east' was not in the training data" in predict("--times", 100, refused=True)
    del new.clinical["site"]
    assert "column 'site'" in predict("--times", 100, refused=True)
    assert len(predict()) == 30


def test_strata_match_in_any_letter_case(predict, new):
    expected = predict("--times", 100)
    new.clinical["site"] = new.clinical["site"].str.upper()
    pd.testing.assert_frame_equal(predict("--times", 100), expected)


def test_times_are_converted_or_refused(predict):
    in_years = predict("--times", 1, "--time-unit", "years")["survival_1"]
    np.testing.assert_allclose(in_years, predict("--times", 365.25)["survival_365.25"])
    assert "follow-up" in predict("--times", 365, "--time-unit", "years", refused=True)
    assert "must be numbers" in predict("--times", "5y", refused=True)


def test_a_unit_needs_the_models_unit_and_the_horizon_is_the_default_time(
    netpen, predict, study, tmp_path
):
    netpen(
        "fit",
        *study.flags(),
        "--time",
        "time",
        "--event",
        "event",
        "--horizon",
        200,
        "--out",
        tmp_path,
    )
    assert predict(model=tmp_path).columns[-1] == "survival_200"
    message = predict("--times", 1, "--time-unit", "months", model=tmp_path, refused=True)
    assert "does not record its unit" in message


@pytest.mark.parametrize(("factor", "shift"), [(1, -8), (5, -32), (0.2, 6.4)])
def test_another_scale_needs_rescale(predict, new, factor, shift):
    expected = predict("--rescale")
    assert list(expected.columns) == ["score", "gene_score", "rank", "risk_group"]
    new.X = factor * new.X + shift
    assert "--rescale" in predict(refused=True)
    pd.testing.assert_frame_equal(predict("--rescale"), expected)
    assert "no absolute probabilities" in predict("--rescale", "--times", 100, refused=True)
    assert len(predict("--same-scale")) == 30


def test_rescaling_leaves_covariates_alone_and_needs_a_cohort(predict, new, tmp_path):
    plain, rescaled = predict(), predict("--rescale")
    np.testing.assert_allclose(
        rescaled["score"] - rescaled["gene_score"], plain["score"] - plain["gene_score"]
    )
    assert rescaled["gene_score"].mean() == pytest.approx(0, abs=1e-12)
    reference = new.write()["expression"].rename(tmp_path / "reference.tsv")
    new.X = new.X[:3]
    assert "at least 20 samples" in predict("--rescale", refused=True)
    np.testing.assert_allclose(predict("--reference", reference)["score"], rescaled["score"][:3])


def test_the_id_map_transform_and_merging_of_rows_are_stored(netpen, predict, study, new, tmp_path):
    def as_probes(X):
        return 2 ** pd.concat([X.add_suffix("_a"), X.add_suffix("_b") + 1], axis=1) - 1

    (id_map := tmp_path / "map.csv").write_text("".join(f"{g}_a,{g}\n{g}_b,{g}\n" for g in study.X))
    study.X, genes, new.X = as_probes(study.X), new.X + 0.5, as_probes(new.X)
    options = (
        "--outcome",
        "response",
        "--id-map",
        id_map,
        "--transform",
        "log2",
        "--out",
        tmp_path,
    )
    netpen("fit", *study.flags(), *options)
    id_map.unlink()
    table = predict(model=tmp_path)
    np.testing.assert_allclose(table["probability"], load(tmp_path).predict_proba(genes)[:, 1])
    assert (table["predicted_class"] == "yes").equals(table["probability"] > 0.5)
    new.X = genes
    pd.testing.assert_frame_equal(predict("--transform", "none", model=tmp_path), table)


def test_predictions_never_replace_a_file_unasked(netpen, trained, new, tmp_path):
    arguments = ("predict", trained, *new.flags("expression", "clinical"), "--out")
    (tmp_path / "mine.tsv").write_text("mine")
    assert "--overwrite" in netpen(*arguments, tmp_path / "mine.tsv", status=2).err
    assert "inputs" in netpen(*arguments, trained / "model.json", "--overwrite", status=2).err
    assert (tmp_path / "mine.tsv").read_text() == "mine"


def test_a_new_cohorts_outcome_comes_in_the_models_unit(trained, new):
    days = new.clinical["time"]
    new.clinical["os_weeks"] = days / 7
    paths = new.write()
    columns = Columns(time="os_weeks", event="event")
    cohort = prepare_cohort(load(trained), paths["expression"], paths["clinical"], columns=columns)
    np.testing.assert_allclose(cohort.y["time"], days)
    np.testing.assert_array_equal(cohort.y["strata"], new.clinical["site"])


def test_a_model_of_one_lymphoma_cohort_scores_the_other_as_in_python(
    netpen, shared_data, tmp_path
):
    chop, rchop = (shared_data / f"cohorts/dlbcl_lenz_{arm}" for arm in ("chop", "rchop"))
    files = {"expression": chop / "expression.tsv.gz", "clinical": chop / "clinical.tsv"}
    files["network"] = shared_data / "networks/kegg_2024.tsv"
    flags = [part for name, path in files.items() for part in (f"--{name}", path)]
    netpen("fit", *flags, "--time", "time", "--event", "event", "--out", tmp_path)
    netpen(
        "predict",
        tmp_path,
        "--expression",
        rchop / "expression.tsv.gz",
        "--times",
        3,
        "--out",
        tmp_path / "p.tsv",
    )

    cohort = read_cohort(**files, columns=Columns(time="time", event="event"))
    model = NetworkCoxBayes(**cohort.model_options).fit(cohort.X, cohort.y)
    X, table = (
        read_expression(rchop / "expression.tsv.gz"),
        pd.read_csv(tmp_path / "p.tsv", sep="\t"),
    )
    assert table["score"].std() > 0.1
    np.testing.assert_allclose(table["score"], model.predict(X), atol=1e-12)
    np.testing.assert_allclose(table[["survival_3"]], model.predict_survival_function(X, [3]))
