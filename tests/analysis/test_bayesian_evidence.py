import numpy as np
import pandas as pd
import pytest

import netpen
from netpen.datasets import make_sun
from netpen.datasets.outcomes import draw_outcome


@pytest.fixture(scope="module")
def sun():
    return make_sun(n_modules=15)


@pytest.fixture(scope="module")
def model(sun):
    return netpen.NetworkCoxBayes(network=sun.network, max_sweeps=600).fit(sun.X, sun.y)


def test_evaluation_sets_it_beside_ridge_and_a_rewired_network(sun, model):
    result = netpen.evaluate(model, sun.X, sun.y, cv=3)
    assert {"ridge", "rewired"} <= set(result.scores.index)
    assert result.scores.loc["ridge", "genes"] == sun.X.shape[1]
    assert result.network_helps


def test_stability_finds_true_genes_whatever_the_threads(sun, model):
    one, two = (
        netpen.stability_selection(model, sun.X, sun.y, n_subsamples=10, n_jobs=n_jobs)
        for n_jobs in (1, 2)
    )
    assert np.array_equal(one.counts, two.counts)
    assert set() < set(one.selected) <= set(sun.true_genes)
    assert (one.counts.sum(axis=1) == 10 * one.ranks).all()
    with pytest.raises(netpen.InputError, match="has no alphas"):
        netpen.stability_selection(model, sun.X, sun.y, alphas=[0.1])


def test_a_cohort_may_lack_genes_that_hardly_move_the_score(sun, model):
    new, spare = sun.draw(100), sun.X.columns[-8:]
    lacking, at_means = new.X.drop(columns=spare), new.X.assign(**sun.X[spare].mean())
    assert model.predict(lacking) == pytest.approx(model.predict(at_means))
    assert netpen.validate(model, lacking, new.y, n_random=0).verdict
    with pytest.raises(netpen.InputError, match=r"lacks 1 of .* TF1_G1\."):
        model.predict(new.X.drop(columns="TF1_G1"))


def test_a_diffuse_model_is_refused_a_cohort_without_much_of_its_weight():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(100, 1)) + rng.normal(size=(100, 400))).add_prefix("G")
    model = netpen.NetworkLinearBayes().fit(X, X.mean(axis=1) + rng.normal(size=100))
    assert np.corrcoef(model.predict(X.iloc[:, 4:]), model.predict(X))[0, 1] > 0.999
    with pytest.raises(netpen.InputError, match="lacks 100 of"):
        model.predict(X.iloc[:, 100:])


def test_the_report_names_a_group_that_the_data_cannot_resolve(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 300))).add_prefix("G")
    X.iloc[:, :4] = rng.normal(size=(200, 1)) + 0.005 * X.iloc[:, :4]
    model = netpen.NetworkCoxBayes().fit(X, draw_outcome("cox", X["G0"].to_numpy(), rng))
    ((chance, members),) = model.gene_groups().to_numpy()
    assert chance > 0.9
    assert sorted(members) == ["G0", "G1", "G2", "G3"]
    netpen.save(model, tmp_path / "model.json")
    netpen.report.write_report(tmp_path / "report.html", netpen.load(tmp_path), folder=tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "In 1 group of correlated genes one probably matters" in page
    assert ", ".join(members) in page
    assert (tmp_path / "figures/probabilities.pdf").exists()


def test_stability_favours_no_gene_for_its_spread():
    random = np.random.default_rng(0)
    spread = np.where(np.arange(1000) < 30, 4, 1)
    X, y = random.normal(size=(80, 1000)) * spread, random.normal(size=80)
    stable = netpen.stability_selection(netpen.NetworkLinearBayes(), X, y, n_subsamples=20)
    assert stable.probabilities[:30].mean() < 3 * stable.probabilities[30:].mean()
