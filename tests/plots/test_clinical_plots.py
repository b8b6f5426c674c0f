import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from netpen import InputError, metrics, plots
from tests.references.clinical import PATIENTS, TIMES, R, outcome


@pytest.fixture
def ax():
    return Figure().add_subplot()


def texts(ax):
    ax.figure.draw_without_rendering()
    return [text.get_text() for text in ax.texts]


def test_a_forest_plot_writes_its_numbers_and_survives_wild_ones(ax):
    table = pd.DataFrame(
        [
            ("$a$", 1.5, 1.1, 2.0),
            ("b", np.nan, np.nan, np.nan),
            ("c", 9, 1e-9, 9e9),
            ("All", 2, 1, 4),
        ],
        columns=["term", "estimate", "low", "high"],
    )
    plots.forest(table, summaries=["All"], ax=ax)
    assert texts(ax)[:2] == ["1.50 (1.10\N{EN DASH}2.00)", "no estimate"]
    assert ax.get_xlim()[1] < 100
    assert ax.lines[1].get_xydata().tolist() == [[1.5, 0], [9, 2]]
    assert ax.patches[0].get_xy()[:4, 0].tolist() == [1, 2, 4, 2]
    with pytest.raises(InputError, match="estimate, low and high"):
        plots.forest(table.drop(columns="low"))


def test_cumulative_incidence_draws_both_kinds_of_event(ax):
    plots.cumulative_incidence(outcome("tied", competing=True), ax=ax)
    for line, kind in zip(ax.lines, ("incidence", "competing"), strict=False):
        steps = np.searchsorted(line.get_xdata(), TIMES) - 1
        assert line.get_ydata()[steps] == pytest.approx(R["incidence"][kind])
    assert texts(ax)[2] == "150"


def test_roc_and_decision_curves_draw_their_tables(ax):
    y, risk = PATIENTS["response"], PATIENTS["risk"]
    line = plots.roc(metrics.roc_curve(y, risk), ax=ax).lines[0]
    assert np.trapezoid(line.get_ydata(), line.get_xdata()) == pytest.approx(R["roc"]["auc"])
    assert f"AUC {R['roc']['auc']:.2f}" in line.get_label()
    ax.clear()
    curve = metrics.decision_curve(y, risk)
    lines = plots.decision_curve(curve, ax=ax).lines
    assert np.array([line.get_ydata() for line in lines[:2]]) == pytest.approx(curve.to_numpy().T)


def test_a_nomogram_loses_no_level_for_want_of_room(ax):
    ticks = [
        ("Points", "0", 0),
        ("Points", "100", 100),
        *(("grade", f"G{k}", k / 9) for k in range(3)),
    ]
    scales = pd.DataFrame(ticks, columns=["scale", "label", "points"]).assign(ruler="Points")
    assert texts(plots.nomogram(scales, ax=ax)) == ["0", "100", "G0", "G1, G2"]
