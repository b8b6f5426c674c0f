"""Estimates with their intervals, one a row."""

from collections.abc import Collection
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from netpen.errors import InputError
from netpen.plots import style

# Ratios are drawn up to this far from 1, so that one wild interval does not flatten the others.
_WIDEST_RATIO = 30.0


def forest(
    table: pd.DataFrame,
    *,
    xlabel: str = "Estimate",
    ratios: bool = True,
    null: float | None = None,
    summaries: Collection[str] = (),
    ax: Axes | None = None,
) -> Axes:
    """A forest plot, with each estimate and interval written beside it.

    Parameters
    ----------
    table : `estimate`, `low` and `high`, with the rows' labels as the first column, as from
        `analysis.ratios` or `analysis.subgroup_effects`. A `model` column gives the colours.
    xlabel : what the estimates are.
    ratios : whether they are ratios, which get a logarithmic axis.
    null : where to draw the line of no effect; by default 1 for ratios, and otherwise 0.
    summaries : the labels of the rows that are drawn as diamonds.
    ax : the axes to draw on.

    Examples
    --------
    >>> table = pd.DataFrame({"term": ["age"], "estimate": 1.5, "low": 1.1, "high": 2.0})
    >>> forest(table, xlabel="Hazard ratio").get_xscale()
    'log'
    """
    if not {"estimate", "low", "high"} <= set(table.columns[1:]):
        raise InputError("A forest plot needs a column of labels, then estimate, low and high.")
    ax = style.prepare(ax, (6.0, 1.2 + 0.25 * len(table)))
    if table.empty:
        return style.say_nothing_to_show(ax, "There are no estimates")
    codes, labels = pd.factorize(table.iloc[:, 0].astype(str))
    order = np.argsort(codes, kind="stable")
    table, codes = table.iloc[order], codes[order]
    models = table["model"].to_numpy() if "model" in table else np.full(len(table), "")
    heights = np.arange(len(table)) + 0.5 * codes * (len(labels) < len(table))
    numbers = table[["estimate", "low", "high"]].to_numpy(dtype=np.float64)
    null = float(ratios) if null is None else null
    left, right = _set_scale(ax, numbers, null, ratios)
    ax.axvline(null, color=style.GREY, lw=0.7, ls="--")

    estimate, low, high = np.clip(numbers, left, right).T
    is_summary = np.isin(labels, list(summaries))[codes]
    for model, color, marker in zip(pd.unique(models), cycle(style.COLORS), cycle("so^v")):
        rows = (models == model) & ~is_summary
        ax.hlines(heights[rows], low[rows], high[rows], color=color, lw=1.1)
        inside = rows & (estimate == numbers[:, 0])
        name = style.literal(model).capitalize()
        ax.plot(estimate[inside], heights[inside], marker, color=color, ms=3.5, label=name)
        for edge, arrow, cut in (
            (left, "<", numbers[:, 1] < left),
            (right, ">", numbers[:, 2] > right),
        ):
            if (ends := heights[rows & cut]).size:
                ax.plot(np.full(len(ends), edge), ends, arrow, color=color, ms=3, clip_on=False)
    for row in np.flatnonzero(is_summary):
        corners = [low[row], estimate[row], high[row], estimate[row]]
        ax.fill(corners, heights[row] + np.array([0, 0.35, 0, -0.35]), color=style.INK, lw=0)
    beside = ax.get_yaxis_transform()
    for height, row in zip(heights, numbers, strict=True):
        ax.text(1.04, height, _written(*row), transform=beside, va="center", fontsize="small")

    middles = np.bincount(codes, heights) / np.bincount(codes)
    ax.set_yticks(
        middles, [style.wrapped(label.replace("=", ": "), 16) for label in labels], fontsize="small"
    )
    ax.set(ylim=(heights[-1] + 0.7, -0.7), xlabel=style.literal(xlabel, 60))
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)
    if len(set(models)) > 1:
        style.legend_above(ax, centered=True)
    return ax


def _set_scale(ax: Axes, numbers: np.ndarray, null: float, ratios: bool) -> tuple[float, float]:
    shown = np.append(numbers[np.isfinite(numbers)], null)
    if not ratios:
        margin = 0.06 * np.ptp(shown) or 1.0
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        return ax.set_xlim(shown.min() - margin, shown.max() + margin)
    shown = np.clip(shown, 1 / _WIDEST_RATIO, _WIDEST_RATIO)
    left, right = shown.min() / 1.1, shown.max() * 1.1
    ax.set_xscale("log")
    ax.xaxis.set_minor_locator(NullLocator())
    if right < 3 * left:
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    else:
        base = 2 if right < 24 * left else 4 if right < 150 * left else 10
        ax.xaxis.set_major_locator(LogLocator(base, numticks=99))
    ax.xaxis.set_major_formatter("{x:g}")
    return ax.set_xlim(left, right)


def _written(estimate: float, low: float, high: float) -> str:
    if not np.isfinite(estimate):
        return "no estimate"
    sizes = np.abs([estimate, low, high])
    form = ".3g" if np.nanmax(sizes) >= 100 else ".2f"
    if np.nanmax(sizes) < 0.1 or high - low < 0.05:
        form = "#.3g" if np.nanmax(sizes) < 0.1 else ".3f"
    joint = " to " if low < 0 else "\N{EN DASH}"
    text = f"{estimate:{form}}" + f" ({low:{form}}{joint}{high:{form}})" * bool(low < high)
    return text.replace("-", "\N{MINUS SIGN}")
