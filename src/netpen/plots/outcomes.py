"""Observed outcomes against a model's predictions."""

from collections.abc import Callable
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from netpen import metrics
from netpen.analysis import Calibration
from netpen.errors import InputError
from netpen.metrics.inputs import outcome_and_weights
from netpen.plots import style
from netpen.typing import Array, Floats, Indices

_MOST_GROUPS = 12
_MOST_STEPS = 1000
_RISK_ORDER = ("lowest", "low", "intermediate", "high", "highest")


def kaplan_meier(
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    time_unit: str | None = None,
    note: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One survival curve a group, with 95% bands, censoring marks and the numbers at risk.

    Parameters
    ----------
    y : from `netpen.survival`. With competing events, draw `cumulative_incidence` instead.
    groups : each sample's label, from a model that never saw these samples: in-sample groups
        differ widely even for pure noise. Use `Validation.predictions` or `Evaluation.predictions`.
    sample_weight : frequencies.
    time_unit : for the axis.
    note : written in a corner, such as the result of `metrics.log_rank_test`.
    ax : the axes to draw on.

    Examples
    --------
    >>> from netpen import survival
    >>> kaplan_meier(survival([1, 2, 3], [1, 0, 1]), time_unit="years").get_xlabel()
    'Time (years)'
    """
    ax = _by_group(_draw_survival, y, groups, sample_weight, time_unit, ax)
    ax.set(ylim=(0, 1.02), ylabel="Free of the event")
    style.percent_axis(ax.yaxis)
    if note:
        ax.text(0.03, 0.03, style.literal(note, 60), transform=ax.transAxes, fontsize="small")
    return ax


def cumulative_incidence(
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    time_unit: str | None = None,
    note: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Aalen and Johansen's curve for each group, with 95% bands and the numbers at risk.

    The competing events are drawn as thin dotted lines.

    Parameters
    ----------
    y, groups, sample_weight, time_unit, note, ax : as for `kaplan_meier`.

    Examples
    --------
    >>> from netpen import survival
    >>> cumulative_incidence(survival([1, 2, 3], [1, 0, 1], competing=[0, 1, 0])).get_ylabel()
    'Cumulative incidence'
    """
    ax = _by_group(_draw_incidence, y, groups, sample_weight, time_unit, ax)
    top = min(1.12 * ax.dataLim.ymax, 1.02) or 1.0
    ax.set(ylim=(0, top), ylabel="Cumulative incidence")
    style.percent_axis(ax.yaxis, top)
    if any(line.get_gid() == "competing" for line in ax.lines):
        ax.plot([], [], ":", color=style.GREY, lw=1, label="competing event")
        style.legend_above(ax, columns=4)
    if note:
        ax.text(0.03, 0.94, style.literal(note, 60), transform=ax.transAxes, fontsize="small")
    return ax


def _by_group(
    draw: Callable[[Axes, Array, Floats, dict[str, Any]], metrics.SurvivalCurve],
    y: ArrayLike,
    groups: ArrayLike | None,
    sample_weight: ArrayLike | None,
    time_unit: str | None,
    ax: Axes | None,
) -> Axes:
    outcome, weights = outcome_and_weights(y, sample_weight, groups)
    labels = np.full(len(outcome), "all") if groups is None else np.asarray(groups)
    if labels.shape != outcome.shape or pd.isna(labels).any():
        raise InputError(f"groups needs one label for each of the {len(outcome):,} samples.")
    names = sorted(set(labels[weights > 0].tolist()))
    if len(names) > _MOST_GROUPS:
        raise InputError(f"There are {len(names):,} groups. Give group labels, not scores.")
    if set(names) <= set(_RISK_ORDER):
        names.sort(key=_RISK_ORDER.index)
    ax, last = style.prepare(ax, (6.0, 4.6)), float(outcome["time"].max()) or 1.0
    steps = [1, 1.2, 2.4, 3.6, 6, 10] if time_unit == "months" and last > 48 else [1, 2, 2.5, 5, 10]
    ticks = MaxNLocator(6, steps=steps).tick_values(0, last)
    times = np.array([time for time in ticks if 0 <= time <= last])
    _below(ax, 0, 0, "Number at risk", color=style.GREY, ha="left")
    for row, (name, color, dash) in enumerate(
        zip(names, cycle(style.COLORS), cycle(style.DASHES[:3])), 1
    ):
        members = (labels == name) & (weights > 0)
        line = {"color": color, "ls": dash, "label": style.literal(name)}
        curve = draw(ax, outcome[members], weights[members], line)
        _below(ax, 0, row, style.literal(name, 12), color=color, ha="right", shift=-1.8)
        for time, count in zip(times, curve.at_risk_at(times), strict=True):
            _below(ax, time, row, f"{count:,.0f}", color=color, ha="center")
    ax.set(xlim=(0, 1.02 * last), xticks=times)
    ax.set_xlabel(f"Time ({style.literal(time_unit)})" if time_unit else "Time")
    if groups is not None:
        style.legend_above(ax, columns=4)
    return ax


def _draw_survival(
    ax: Axes, y: Array, weights: Floats, line: dict[str, Any]
) -> metrics.SurvivalCurve:
    curve = metrics.kaplan_meier(y, weights)
    _draw_steps(ax, curve, 1.0, (curve.survival, *curve.interval()), line)
    marks = _thinned(np.flatnonzero(curve.censored))
    ax.plot(curve.times[marks], curve.survival[marks], "|", color=line["color"], ms=3.5, mew=0.5)
    return curve


def _draw_incidence(
    ax: Axes, y: Array, weights: Floats, line: dict[str, Any]
) -> metrics.SurvivalCurve:
    curve = metrics.aalen_johansen(y, weights)
    _draw_steps(ax, curve.event_free, 0.0, (curve.incidence, *curve.interval()), line)
    if curve.competing.any():
        thin = {"color": line["color"], "ls": ":", "lw": 1, "gid": "competing"}
        _draw_steps(ax, curve.event_free, 0.0, (curve.competing,), thin)
    return curve.event_free


def _draw_steps(
    ax: Axes,
    curve: metrics.SurvivalCurve,
    first: float,
    heights: tuple[Floats, ...],
    line: dict[str, Any],
) -> None:
    """`heights` are those of the line at the curve's times, and maybe of a band's two edges."""
    steps = np.union1d(_thinned(np.flatnonzero(curve.events)), [len(curve.times) - 1])
    times = np.append(0, curve.times[steps])
    middle, *band = (np.append(first, part[steps]) for part in heights)
    ax.step(times, middle, where="post", **line)
    if band:
        low, high = band
        ax.fill_between(times, low, high, step="post", color=line["color"], alpha=0.12, lw=0)


def _thinned(positions: Indices) -> Indices:
    return positions[:: 1 + len(positions) // _MOST_STEPS]


def _below(ax: Axes, time: float, row: int, text: str, shift: float = 0, **options: Any) -> None:
    """Write in a row of the table under the axis. `shift` is in heights of a letter."""
    place: dict[str, Any] = {"xycoords": ("data", "axes fraction"), "textcoords": "offset fontsize"}
    ax.annotate(
        text,
        (time, 0),
        (1.2 * shift, -5.4 - 1.4 * row),
        fontsize="small",
        annotation_clip=False,
        **place,
        **options,
    )


def calibration(
    result: Calibration, *, time_unit: str | None = None, ax: Axes | None = None
) -> Axes:
    """Observed against predicted values in groups, with 95% intervals.

    Parameters
    ----------
    result : the `calibration` of an `Evaluation` or a `Validation`.
    time_unit : that of its horizon.
    ax : the axes to draw on.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> model, new = netpen.NetworkCox().fit(data.X, data.y), data.draw(100)
    >>> ax = calibration(netpen.validate(model, new.X, new.y, n_random=0).calibration)
    """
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
    if result.family.predicts_probability:
        low, high = 0, min(high, 1)
        for axis in (ax.xaxis, ax.yaxis):
            style.percent_axis(axis, high)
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
