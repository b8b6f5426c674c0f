"""How well predictions part cases from controls, and what acting on them would gain."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from netpen.metrics import RocCurve
from netpen.plots import style

_MOST_CORNERS = 2000


def roc(curves: RocCurve | Mapping[str, RocCurve], *, ax: Axes | None = None) -> Axes:
    """ROC curves, with each one's AUC and its 95% interval in the legend.

    Parameters
    ----------
    curves : a result of `metrics.roc_curve`, or several by name.
    ax : the axes to draw on.

    Examples
    --------
    >>> from netpen.metrics import roc_curve
    >>> roc(roc_curve([0, 0, 1, 1], [1, 3, 2, 4])).get_ylabel()
    'Sensitivity'
    """
    named = curves if isinstance(curves, Mapping) else {"Model": curves}
    ax = style.prepare(ax, (4.6, 4.8))
    for (name, curve), color, dash in zip(named.items(), cycle(style.COLORS), cycle(style.DASHES)):
        points, (low, high) = curve.points, curve.auc.interval()
        points = pd.concat([points[:: 1 + len(points) // _MOST_CORNERS], points[-1:]])
        area = f"AUC {curve.auc.value:.2f} ({low:.2f}\N{EN DASH}{high:.2f})"
        label = f"{style.literal(name)}: {area}"
        ax.plot(1 - points["specificity"], points["sensitivity"], dash, c=color, label=label)
    ax.plot([0, 1], [0, 1], ":", color=style.GREY, lw=0.8)
    ax.set(xlim=(-0.01, 1), ylim=(0, 1.01))
    ax.set(xlabel="1 \N{MINUS SIGN} specificity", ylabel="Sensitivity")
    for axis in (ax.xaxis, ax.yaxis):
        style.percent_axis(axis)
    style.legend_above(ax, columns=1)
    return ax


def decision_curve(
    curves: pd.DataFrame | Mapping[str, pd.DataFrame], *, ax: Axes | None = None
) -> Axes:
    """Net benefit against the threshold, beside treating all and treating none.

    Parameters
    ----------
    curves : a result of `metrics.decision_curve`, or several for the same samples by name.
    ax : the axes to draw on.

    Examples
    --------
    >>> from netpen import metrics
    >>> decision_curve(metrics.decision_curve([0, 1, 1], [0.2, 0.5, 0.7])).get_ylabel()
    'Net benefit'
    """
    named = {"Model": curves} if isinstance(curves, pd.DataFrame) else curves
    ax, first = style.prepare(ax), next(iter(named.values()))
    for (name, curve), color, dash in zip(named.items(), cycle(style.COLORS), cycle(style.DASHES)):
        ax.plot(curve["net_benefit"], dash, color=color, label=style.literal(name), zorder=3)
    ax.plot(first["treat_all"], color=style.GREY, lw=0.9, label="Treat all")
    ax.axhline(0, color=style.INK, lw=0.9, ls=":", label="Treat none")
    benefits = pd.concat([first["treat_all"], *(each["net_benefit"] for each in named.values())])
    top = 1.08 * np.fmax(benefits.max(), 0.01)
    # Past the last threshold with any benefit there is nothing to choose between.
    useful = benefits.index[benefits > 0.01 * top].to_numpy().max(initial=0.0)
    right = min(1.15 * useful + 0.03, first.index.max())
    ax.set(xlim=(0, right), ylim=(-0.2 * top, top))
    ax.set(xlabel="Risk at which one would treat", ylabel="Net benefit")
    style.percent_axis(ax.xaxis, right)
    style.legend_above(ax)
    return ax
