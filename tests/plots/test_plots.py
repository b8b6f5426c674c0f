import io
from itertools import combinations

import numpy as np
import pytest
from lifelines import KaplanMeierFitter
from matplotlib import pyplot

import netpen
from netpen import InputError, plots
from netpen.datasets import make_sun
from tests.analysis.cohorts import FAMILIES, FIXED, TUNED, cohort


def texts(ax):
    ax.figure.savefig(io.BytesIO(), format="svg")
    return [text.get_text() for text in ax.texts]


def test_kaplan_meier_curves_and_numbers_at_risk():
    y, groups = cohort().y, np.tile(["high", "low"], 60)
    ax = plots.kaplan_meier(y, groups, time_unit="years")
    low, curve = y[groups == "low"], ax.lines[0]
    assert curve.get_label() == "low"
    expected = KaplanMeierFitter().fit(low["time"], low["event"]).predict(curve.get_xdata())
    assert curve.get_ydata() == pytest.approx(expected.to_numpy())
    at_risk = [str((low["time"] >= time).sum()) for time in ax.get_xticks()]
    assert texts(ax)[1 : 2 + len(at_risk)] == ["low", *at_risk]
    with pytest.raises(InputError, match="not scores"):
        plots.kaplan_meier(y, np.arange(120))


def test_paths_name_the_largest_genes_and_dollar_signs_are_not_mathematics():
    data = cohort()
    X = data.X.rename(columns={"G0": r"$\nosuch$"})
    path = netpen.fit_path(X, data.y, family="cox", penalty="enet", n_alphas=10, min_ratio=0.3)
    ax = plots.coefficient_path(path, labelled=5)
    assert set(texts(ax)) == {r"\$\nosuch\$", "G1", "G2", "G3", "G4"}
    assert ax.lines[0].get_ydata() == pytest.approx(path.coef[:, np.abs(path.coef[-1]).argmax()])


@pytest.mark.parametrize("family", FAMILIES)
def test_the_cv_curve_shows_the_chosen_point(family):
    data = cohort(family)
    model = TUNED[family](n_alphas=10, **data.options).fit(data.X, data.y)
    ax, chosen = plots.cv_curve(model), model.cv_results_.query("chosen").iloc[0]
    assert list(ax.lines[-1].get_xydata()[0]) == [chosen["mean_selected"], chosen["mean_score"]]
    assert ax.get_ylim()[0] < chosen["mean_score"] < ax.get_ylim()[1]
    with pytest.raises(InputError, match="CV estimator"):
        plots.cv_curve(FIXED[family]().fit(data.X, data.y))


@pytest.mark.parametrize("neighbors", [1, 8])
def test_subnetworks_are_cut_to_size_and_names_never_overlap(neighbors):
    data = make_sun(3, n_modules=30)
    network = netpen.Network.from_correlation(data.X, threshold=0.1, neighbors=neighbors)
    model = netpen.NetworkCox(penalty="ridge", network=network).fit(data.X, data.y)
    ax = plots.subnetworks(model)
    ax.figure.draw_without_rendering()
    boxes = [
        text.get_bbox_patch().get_window_extent() for text in ax.texts if text.get_bbox_patch()
    ]
    assert 30 <= len(boxes) <= 90
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert netpen.analysis.subnetworks(model).table["hub"][0] in texts(ax)


def test_an_empty_model_says_so():
    data = cohort()
    model = netpen.NetworkCox(alpha=50, **data.options).fit(data.X, data.y)
    result = netpen.stability_selection(model, data.X, data.y, alphas=[50], n_subsamples=10)
    for ax in (plots.coefficients(model), plots.subnetworks(model), plots.stability(result)):
        assert texts(ax)[0].startswith("No ")


def test_the_evidence_figures_draw_their_results():
    data, new = cohort(), cohort(seed=1)
    model = netpen.NetworkCox(**data.options).fit(data.X, data.y)
    stability = netpen.stability_selection(model, data.X, data.y, n_subsamples=20)
    assert set(stability.selected) <= set(texts(plots.stability(stability)))
    test = netpen.smoothness_test(data.X, data.y, family="cox", n_permutations=50, **data.options)
    ax = plots.smoothness(test)
    assert (ax.lines[0].get_xdata()[0], ax.patches[0].get_data().values.sum()) == (
        test.statistic,
        50,
    )
    validation = netpen.validate(model, new.X, new.y, n_random=20)
    points = plots.calibration(validation.calibration).lines[0].get_xydata()
    assert points == pytest.approx(
        validation.calibration.groups[["predicted", "observed"]].to_numpy()
    )
    evaluation = netpen.evaluate(model, data.X, data.y, baselines=())
    assert texts(plots.performance(evaluation)) == [f"{x:.3f}" for x in evaluation.scores["score"]]


@pytest.mark.parametrize("size", [3, 6, 13, 24, 45])
def test_no_edge_comes_near_a_gene_that_it_does_not_join(size):
    data = cohort(modules=9)
    network = netpen.Network.from_edges(list(combinations(data.X.columns[:size], 2)))
    model = netpen.NetworkCox(penalty="ridge", network=network).fit(data.X, data.y)
    ax = plots.subnetworks(model)
    edges, dots = ax.collections[:2]
    inches = ax.transData + ax.figure.dpi_scale_trans.inverted()
    curves = inches.transform(edges.get_paths()[0].vertices).reshape(-1, 3, 2)
    genes, t = inches.transform(dots.get_offsets()), np.linspace(0, 1, 200)[:, None]
    assert len(curves) == size * (size - 1) / 2
    for start, bend, end in curves:
        line = (1 - t) ** 2 * start + 2 * t * (1 - t) * bend + t**2 * end
        nearest = np.sort(np.linalg.norm(line[:, None] - genes, axis=2).min(axis=0))
        assert nearest[2] > 0.035  # a dot's radius is 0.024


def test_the_tuning_legend_fits_a_journals_column():
    data = cohort()
    model = netpen.NetworkCoxCV(n_alphas=4, cv=3, **data.options).fit(data.X, data.y)
    with pyplot.rc_context({"font.size": 8}):
        figure, ax = pyplot.subplots(figsize=(3.5, 3.5), layout="constrained")
        plots.cv_curve(model, ax=ax)
        figure.draw_without_rendering()
    assert all(
        figure.bbox.contains(*corner) for corner in ax.get_legend().get_window_extent().corners()
    )
    assert not any("=" in text.get_text() for text in ax.get_legend().get_texts())
