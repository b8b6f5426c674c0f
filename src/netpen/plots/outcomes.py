"""Observed outcomes against a model's predictions."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from netpen import metrics
from netpen.analysis import Calibration
from netpen.errors import InputError
from netpen.metrics.inputs import outcome_and_weights
from netpen.plots import style

_MOST_GROUPS = 12
_MOST_STEPS = 1000
_RISK_ORDER = ("lowest", "low", "intermediate", "high", "highest")


def kaplan_meier(
    y: Any,
    groups: Any = None,
    *,
    sample_weight: Any = None,
    time_unit: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One curve a group, with 95% bands, censoring marks and the numbers at risk.

    Groups must come from a model that never saw these samples: in-sample groups differ widely
    even for pure noise. Use `Validation.predictions` or `Evaluation.predictions`.
    """
    y, weights = outcome_and_weights(y, sample_weight, groups)
    labels = np.full(len(y), "all") if groups is None else np.asarray(groups)
    if labels.shape != y.shape or pd.isna(labels).any():
        raise InputError(f"groups needs one label for each of the {len(y):,} samples.")
    names = sorted(set(labels[weights > 0].tolist()))
    if len(names) > _MOST_GROUPS:
        raise InputError(f"There are {len(names):,} groups. Give group labels, not scores.")
    if set(names) <= set(_RISK_ORDER):
        names.sort(key=_RISK_ORDER.index)
    ax, last = style.prepare(ax, (6.0, 4.6)), float(y["time"].max()) or 1.0
    ticks = MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]).tick_values(0, last)
    times = np.array([time for time in ticks if 0 <= time <= last])
    _below(ax, 0, 0, "Number at risk", color=style.GREY, ha="left")
    for row, (name, color, dash) in enumerate(
        zip(names, cycle(style.COLORS), cycle(style.DASHES)), 1
    ):
        curve = metrics.kaplan_meier(y[labels == name], weights[labels == name])
        _draw_curve(ax, curve, color, dash, style.literal(name))
        _below(ax, 0, row, style.literal(name, 12), color=color, ha="right", shift=-18)
        for time, count in zip(times, curve.at_risk_at(times), strict=True):
            _below(ax, time, row, f"{count:,.0f}", color=color, ha="center")
    ax.set(xlim=(0, 1.02 * last), ylim=(0, 1.02), xticks=times, ylabel="Free of the event")
    ax.set_xlabel(f"Time ({style.literal(time_unit)})" if time_unit else "Time")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    if groups is not None:
        style.legend_above(ax, columns=4)
    return ax


def _draw_curve(ax: Axes, curve: metrics.SurvivalCurve, color: str, dash: str, name: str) -> None:
    steps = np.union1d(_thinned(np.flatnonzero(curve.events)), [len(curve.times) - 1])
    times = np.append(0, curve.times[steps])
    survival, low, high = (
        np.append(1, part[steps]) for part in (curve.survival, *curve.interval())
    )
    ax.step(times, survival, where="post", color=color, ls=dash, lw=1.6, label=name)
    ax.fill_between(times, low, high, step="post", color=color, alpha=0.12, lw=0)
    marks = _thinned(np.flatnonzero(curve.censored))
    ax.plot(curve.times[marks], curve.survival[marks], "|", color=color, ms=4.5, mew=0.7)


def _thinned(positions: Any) -> Any:
    return positions[:: 1 + len(positions) // _MOST_STEPS]


def _below(ax: Axes, time: float, row: int, text: str, shift: float = 0, **options: Any) -> None:
    place: dict[str, Any] = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points"}
    ax.annotate(
        text,
        (time, 0),
        (shift, -44 - 12 * row),
        fontsize="small",
        annotation_clip=False,
        **place,
        **options,
    )


def calibration(
    result: Calibration, *, time_unit: str | None = None, ax: Axes | None = None
) -> Axes:
    """Observed against predicted values in groups, from `Validation.calibration`."""
    ax, groups = style.prepare(ax, (4.6, 4.4)), result.groups
    ax.vlines(groups["predicted"], groups["low"], groups["high"], color=style.BLUE, lw=1, alpha=0.6)
    ax.plot(
        groups["predicted"],
        groups["observed"],
        "o",
        color=style.BLUE,
        clip_on=False,
        label="Group, with 95% interval",
    )
    low, high = np.nanmin(groups.iloc[:, 1:]), np.nanmax(groups.iloc[:, 1:])
    low, high = low - 0.05 * (high - low) - 1e-9, high + 0.05 * (high - low) + 1e-9
    if result.family != "linear":
        low, high = 0, min(high, 1)
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(PercentFormatter(1, decimals=int(high < 0.05)))
    ax.plot([low, high], [low, high], "--", color=style.GREY, lw=1, label="Perfect")
    quantity = style.literal(result.quantity(time_unit), 60)
    ax.set(
        xlim=(low, high),
        ylim=(low, high),
        xlabel=f"Predicted {quantity}",
        ylabel=f"Observed {quantity}",
    )
    style.legend_above(ax)
    return ax
