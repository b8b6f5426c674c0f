import hashlib
import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import PredefinedSplit

import netpen
from netpen import EdgeNorm, InputError, Laplacian, Lasso, Network
from tests.problems import FIXED, GENES, NAMED_NETWORK, NETWORK, TUNED, draw, each_family, frame

VERSION_1 = Path(__file__).with_name("model-version-1.json")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "model.json"


def reopened(model, file):
    netpen.save(model, file)
    return netpen.load(file)


@each_family
@pytest.mark.parametrize("kinds", [FIXED, TUNED], ids=["fixed", "tuned"])
@pytest.mark.parametrize("named", [True, False])
def test_every_fitted_step_comes_back_exactly(file, family, kinds, named):
    X, y = draw(family, strata=True)
    X[::6, 0] = np.nan
    X, network = (frame(X), NAMED_NETWORK) if named else (X, NETWORK)
    model = kinds[family](network=network, impute="median", unpenalized=[3], relax=0.1).fit(X, y)
    loaded = reopened(model, file)
    assert type(loaded) is type(model)
    assert vars(loaded).keys() == vars(model).keys()
    assert_array_equal(loaded.predict(X), model.predict(X))
    assert_array_equal(loaded.selected_, model.selected_)
    pd.testing.assert_frame_equal(loaded.summary(), model.summary(), check_exact=True)
    for name in ("penalty_", "alpha_", "relax_", "kkt_", "intercept_"):
        assert getattr(loaded, name) == getattr(model, name)
    if kinds is TUNED:
        pd.testing.assert_frame_equal(loaded.cv_results_, model.cv_results_, check_exact=True)
    if family == "cox":
        curves = (
            each.predict_survival_function(X, [2, 8], y["strata"]) for each in (loaded, model)
        )
        assert_array_equal(*curves)
        assert_array_equal(*(each.predict_risk_group(X, n_groups=3) for each in (loaded, model)))
    written = file.read_bytes()
    netpen.save(loaded, file)
    assert file.read_bytes() == written


@pytest.mark.parametrize(
    "options",
    [
        {"penalty": EdgeNorm(math.inf, np.linspace(1, 2, 12), extra_l1={"G0": np.float32(0.5)})},
        {"penalty": EdgeNorm(gene_sets={"a": {"G0", "G10"}, "b": ("G1", "G4")}), "network": None},
        {"penalty": [Laplacian(signs="edges"), Lasso(concave="mcp"), "ridge"]},
        {"penalty_factor": pd.Series([3.0], ["G0"])},
        {"penalty_factor": pl.Series(np.linspace(3, 1, 12))},
        {"unpenalized": {"G7": "age"}.keys()},
        {"unpenalized": pd.Series(["G7", "G8"], [3, 5])},
        {"unpenalized": pd.Series(np.arange(12) == 7, GENES)},
        {"cv": [(np.arange(40), np.arange(40, 60))], "refit": False},
        {"alphas": np.array([100.0])},
    ],
)
def test_a_loaded_model_can_be_fitted_again(file, options):
    X, y = draw("linear")
    edges = [("G0", "G1"), ("G1", "G2"), ("G2", "unmeasured")]
    network = Network.from_edges(edges, [0.5, 2, 1], [-1, 1, 1])
    model = netpen.NetworkLinearCV(**{"network": network, "n_alphas": 5} | options).fit(frame(X), y)
    assert_array_equal(clone(reopened(model, file)).fit(frame(X), y).coef_, model.coef_)


def test_a_splitter_is_not_saved_but_its_scores_are(file):
    model = netpen.NetworkLinearCV(cv=PredefinedSplit(np.arange(60) // 40 - 1), n_alphas=3)
    loaded = reopened(model.fit(*draw("linear")), file)
    assert loaded.cv == 5
    pd.testing.assert_frame_equal(loaded.cv_results_, model.cv_results_)


@pytest.mark.parametrize("labels", [("no", "yes"), (False, True), (0, 1), (0.0, 1.0)], ids=str)
def test_class_labels_keep_their_type(file, labels):
    X, y = draw("logistic")
    loaded = reopened(netpen.NetworkLogistic().fit(X, np.array(labels)[y]), file)
    assert repr(loaded.classes_.tolist()) == repr(list(labels))


def test_a_file_of_version_1_still_predicts():
    model = netpen.load(VERSION_1)
    record = json.loads(VERSION_1.read_text())["model"]
    assert json.loads(VERSION_1.read_text())["format_version"] == 1
    # The prediction as docs/model-file.md defines it, from the file's own numbers.
    used, X = record["coefficients"], frame(draw("cox", seed=5)[0])
    X.iloc[0] = np.nan
    values = np.where(X.isna(), 0, X)[:, used["columns"]]
    values[0] = used["medians"]
    eta = (values - np.take(record["features"]["means"], used["columns"])) @ used["values"]
    baseline = record["survival"]["baselines"]["b"]
    curves = np.exp(-np.exp(np.add.outer(eta, baseline["log_cumulative_hazard"])))
    assert len(used["columns"]) > 2
    assert_allclose(model.predict(X), eta, atol=1e-12)
    assert_allclose(model.predict_survival_function(X, baseline["times"], "b"), curves)
    assert model.penalty_ == EdgeNorm(math.inf)
    assert model.preparation_.outcome.time_unit == "months"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: "", "damaged"),
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: "[1, 2]", "not a netpen model"),
        (lambda text: text.replace('"G1"', '"G99"'), "checksum"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 99'), "Upgrade"),
        (lambda text: text.replace('"format_version": 1,', ""), "damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(file, change, message):
    file.write_text(change(VERSION_1.read_text()))
    with pytest.raises(InputError, match=rf"model\.json.*{message}"):
        netpen.load(file)


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.pop("coefficients"),
        lambda model: model.update(estimator="os.system"),
        lambda model: model.update(estimator="NetworkLogisticCV", options={}),
        lambda model: model.update(survival=None),
        lambda model: model.update(tuning=None),
        lambda model: model.update(penalty=3),
        lambda model: model.update(penalty={"type": "Lasso", "options": []}),
        lambda model: model.update(alpha=math.nan),
        lambda model: model["options"].update(colour=1),
        lambda model: model["features"]["means"].pop(),
        lambda model: model["features"].update(names=["G0"] * 12),
        lambda model: model["coefficients"]["columns"].__setitem__(0, 12),
        lambda model: model["coefficients"]["columns"].__setitem__(1, 0),
        lambda model: model["network"]["source"].__setitem__(0, 99),
        lambda model: model["network"]["nodes"].pop(),
        lambda model: model["survival"].update(baselines={}),
        lambda model: model["survival"]["baselines"]["a"]["times"].reverse(),
        lambda model: model["survival"]["risk_cutoffs"].pop("2"),
        lambda model: model["survival"]["risk_cutoffs"]["3"].append(9.0),
    ],
)
def test_contents_that_make_no_model_are_refused_whatever_the_checksum(file, change):
    document = json.loads(VERSION_1.read_text())
    change(document["model"])
    canonical = json.dumps(document["model"], sort_keys=True, separators=(",", ":"))
    document["sha256"] = hashlib.sha256(canonical.encode()).hexdigest()
    file.write_text(json.dumps(document))
    with pytest.raises(InputError, match="damaged") as refusal:
        netpen.load(file)
    assert "fails its checksum" not in str(refusal.value)


def test_reformatting_does_no_harm_and_a_folder_stands_for_its_model(file):
    file.write_text(json.dumps(json.loads(VERSION_1.read_text()), indent=2), encoding="utf-8-sig")
    assert_array_equal(netpen.load(file.parent).coef_, netpen.load(VERSION_1).coef_)


def test_a_failed_save_leaves_the_earlier_file_whole(file, monkeypatch):
    def fill_the_disk(path, text, **options):
        path.write_bytes(text[:10].encode())
        raise OSError("No space left on device")

    file.write_text("earlier")
    monkeypatch.setattr(Path, "write_text", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        netpen.save(netpen.load(VERSION_1), file)
    assert file.read_text() == "earlier"
    assert list(file.parent.iterdir()) == [file]


def test_what_cannot_be_saved_or_found_is_named(file):
    with pytest.raises(InputError, match="cannot read"):
        netpen.load(file)
    with pytest.raises(NotFittedError):
        netpen.save(netpen.NetworkCox(), file)
    with pytest.raises(InputError, match="netpen estimator"):
        netpen.save(Lasso(), file)
    for path in (file.parent, file / "model.json"):
        with pytest.raises(InputError, match="folder"):
            netpen.save(netpen.load(VERSION_1), path)
    X, y = draw("logistic")
    with pytest.raises(InputError, match="classes"):
        netpen.save(netpen.NetworkLogistic().fit(X, np.array([b"a", b"b"])[y]), file)
    assert not file.exists()
