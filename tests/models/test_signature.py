import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

import netpen
from netpen import InputError, signature
from tests.analysis.cohorts import FIXED, TUNED, cohort
from tests.problems import each_family


def dense(family, data):
    return TUNED[family](penalty="ridge", n_alphas=12, **data.options).fit(data.X, data.y)


@each_family
def test_a_signature_is_a_model_of_its_genes_on_the_scale_of_the_whole(family, tmp_path):
    data, new = (cohort(family, n, 30, age=0.6, seed=n) for n in (300, 3000))
    model = dense(family, data)
    panel = signature(model, data.X, data.y, 5)
    assert len(set(panel.selected_) & set(data.X.columns[:5])) >= 4
    assert np.count_nonzero(panel.coef_) == 6
    assert panel.coef_[-1] == pytest.approx(0.06, abs=0.025)
    assayed = new.X[[*panel.selected_, "age"]]
    assert panel.score(assayed, new.y) > model.score(new.X, new.y) - 0.01
    slope = np.polyfit(panel.gene_score(assayed), model.gene_score(new.X), 1)[0]
    assert slope == pytest.approx(1, abs=0.2)
    assert netpen.validate(panel, assayed, new.y).beats_chance
    netpen.save(panel, tmp_path / "signature.json")
    loaded = netpen.load(tmp_path / "signature.json")
    assert_array_equal(loaded.predict(assayed), panel.predict(assayed))
    assert loaded.stand_ins_ == panel.stand_ins_
    assert_allclose(clone(loaded).fit(data.X, data.y).coef_, panel.coef_)


def test_what_is_left_out_of_a_strong_signal_flattens_the_hazard():
    data = netpen.datasets.make_sun(model=3, n_modules=10)
    model = netpen.NetworkCoxCV(network=data.network).fit(data.X, data.y)
    new = data.draw(2000)
    result = netpen.validate(signature(model, data.X, data.y, 4), new.X, new.y, n_random=0)
    assert result.effects["calibration_slope"].value == pytest.approx(1, abs=0.2)


def test_a_signature_of_a_sparse_model_keeps_to_the_genes_that_carry_it():
    data = netpen.datasets.make_sun(model=4)
    model = netpen.NetworkCoxBayes(network=data.network).fit(data.X, data.y)
    panel, new = signature(model, data.X, data.y, 30), data.draw(1000)
    assert set(panel.selected_) <= set(model.selected_)
    # Genes that follow the score by chance would make a longer list no better.
    shorter = signature(model, data.X, data.y, 20)
    assert panel.score(new.X, new.y) > shorter.score(new.X, new.y) + 0.02


def test_a_short_model_is_kept_whole_and_an_empty_one_stays_empty():
    data = cohort()
    for alpha, has_genes in ((0.1, True), (10, False)):
        model = netpen.NetworkCox(penalty="lasso", alpha=alpha).fit(data.X, data.y)
        assert_array_equal(signature(model, data.X, data.y).coef_, model.coef_)
        assert bool(len(model.selected_)) == has_genes


def test_only_the_assays_genes_are_used_even_as_stand_ins():
    data = cohort(signal=1)
    model = netpen.NetworkCox(penalty="lasso", alpha=0.2, **data.options).fit(data.X, data.y)
    offered = ["g3", "G4", "G7", "age", "unmeasured"]
    assert set(signature(model, data.X, data.y, among=offered).selected_) == {"G3", "G4", "G7"}
    ((gene, others),) = signature(model, data.X, data.y, 1, among=offered).stand_ins_.items()
    assert {gene, *others} <= {"G3", "G4"}
    with pytest.raises(InputError, match="None of the genes"):
        signature(model, data.X, data.y, among=["age", "unmeasured"])


@pytest.mark.parametrize("merit", ["linked", "spread", "level"])
def test_of_two_equal_genes_the_easier_is_taken_and_the_other_stands_in(merit):
    data = cohort("linear", signal=0)
    X = data.X.drop(columns="age") + np.linspace(6, 12, 40)
    X.insert(0, "twin", X["G39"])
    X["twin"] = {"linked": X["twin"], "spread": X["twin"] / 2 + 6, "level": X["twin"] - 9}[merit]
    y, network = data.y + 2 * X["G39"], data.network if merit == "linked" else None
    model = netpen.NetworkLinear(penalty="ridge", network=network).fit(X, y)
    assert signature(model, X, y, 1).stand_ins_["G39"][0] == "twin"


@each_family
def test_the_order_of_rows_the_storage_and_weightless_rows_change_nothing(family):
    data = cohort(family, age=0.5)
    X, order = data.X.to_numpy(), np.random.default_rng(0).permutation(120)
    model = FIXED[family](penalty="ridge", alpha=1, unpenalized=[40]).fit(X, data.y)
    expected = signature(model, X, data.y, 6).coef_
    assert_allclose(signature(model, X[order], data.y[order], 6).coef_, expected, atol=1e-9)
    assert_allclose(signature(model, sparse.csc_array(X), data.y, 6).coef_, expected, atol=1e-9)
    padded, weight = np.vstack([X, 100 * X]), np.repeat([2, 0], 120)
    panel = signature(model, padded, np.tile(data.y, 2), 6, sample_weight=weight)
    assert_allclose(panel.coef_, expected, atol=1e-9)


def test_evaluating_a_signature_picks_its_genes_again_in_each_fold():
    data = cohort(signal=0, modules=60)
    model = netpen.NetworkCox(penalty="ridge", alpha=1).fit(data.X, data.y)
    panel = signature(model, data.X, data.y, 10)
    assert panel.score(data.X, data.y) > 0.68
    assert netpen.evaluate(panel, data.X, data.y, baselines=[]).estimates["model"].value < 0.57


def test_bad_requests_are_refused():
    data = cohort()
    model = netpen.NetworkCox().fit(data.X, data.y, offset=np.linspace(0, 1, 120))
    with pytest.raises(InputError, match="offset"):
        signature(model, data.X, data.y)
    with pytest.raises(InputError, match="n_genes"):
        signature(model, data.X, data.y, 0, offset=0)
    with pytest.raises(InputError, match="same order"):
        signature(model, data.X.iloc[:, ::-1], data.y, offset=0)


@each_family
def test_the_size_curve_scores_what_a_refit_in_each_fold_would(family):
    data = cohort(family, age=0.5)
    model = FIXED[family](penalty="ridge", alpha=1, **data.options).fit(data.X, data.y)
    sizes = netpen.evaluate(model, data.X, data.y, baselines=[], n_genes=7).sizes
    rebuilt = netpen.evaluate(signature(model, data.X, data.y, 7), data.X, data.y, baselines=[])
    assert sizes.chosen.value == pytest.approx(rebuilt.estimates["model"].value)
    assert sizes.table.groupby("method")["genes"].agg(list).to_dict() == {
        method: [1, 2, 5, 7, 10, 20, 30] for method in ("signature", "lasso")
    }
    assert sizes.overlap > 0.5
