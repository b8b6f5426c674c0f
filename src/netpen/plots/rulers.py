"""A model as rulers, from which a reader adds up points and reads off a prediction."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.font_manager import FontProperties

from netpen.plots import style
from netpen.typing import Floats

_TICK = 0.13  # rows
_ANCHORS = {-1: "bottom", 1: "top"}


def nomogram(scales: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the scales of `analysis.nomogram`, top down.

    Parameters
    ----------
    scales : one row a tick: its `scale`, its `label`, its `points`, and the `ruler` that those
        are read on, which is itself a scale.
    ax : the axes to draw on.

    Examples
    --------
    >>> ticks = {"scale": "Points", "label": ["0", "100"], "points": [0, 100], "ruler": "Points"}
    >>> len(nomogram(pd.DataFrame(ticks)).texts)
    2
    """
    rows = list(scales.groupby(["ruler", "scale"], sort=False))
    ax = style.prepare(ax, (9.0, 0.4 + 0.5 * len(rows)))
    spans = scales.groupby("ruler")["points"].agg(["min", "max"])
    # The share of the axis that one letter takes.
    letter = 0.68 * FontProperties(size="small").get_size_in_points() * ax.figure.dpi / 72
    letter /= ax.bbox.width
    lines, colors, heights, free = [], list[str](), list[float](), 0.0
    for (ruler, scale), ticks in rows:
        heights.append(height := free + 0.3 * (scale == ruler))
        low, high = spans.loc[ruler]
        ticks = ticks.sort_values("points", kind="stable")
        places = ((ticks["points"] - low) / ((high - low) or 1)).to_numpy()
        lines.append([(places[0], height), (places[-1], height)])
        placed = _placed(places, [style.literal(label, 18) for label in ticks["label"]], letter)
        for place, (label, side) in zip(places, placed, strict=True):
            lines.append([(place, height), (place, height + _TICK * (side or -0.6))])
            if side:
                where = (place, height + 1.3 * _TICK * side)
                ax.text(*where, label, ha="center", va=_ANCHORS[side], fontsize="small")
        colors += [style.GREY if scale == ruler else style.BLUE] * (len(lines) - len(colors))
        free = height + 1 + 0.4 * any(side == 1 for _, side in placed)
    ax.add_collection(LineCollection(lines, colors=colors, linewidths=0.9))
    ax.set_yticks(heights, [style.wrapped(scale, 30) for (_, scale), _ in rows])
    ax.set(xlim=(-0.06, 1.04), ylim=(free - 0.6, -0.4), xticks=[])
    ax.spines[:].set_visible(False)
    ax.tick_params(axis="y", length=0)
    return ax


def _placed(places: Floats, labels: list[str], letter: float) -> list[tuple[str, int]]:
    """Each tick's text, and where it has room: -1 above its line, 1 below it, 0 nowhere.

    A number can be read off its neighbours, but a level cannot, so it joins the last one.
    """
    free, placed = {-1: -np.inf, 1: -np.inf}, list[tuple[str, int]]()
    are_levels = len(labels) <= 4 or any(label[:1].isalpha() for label in labels)
    for place, label in zip(places, labels, strict=True):
        half = letter * (len(label) + 0.8) / 2
        side = next((side for side in free if free[side] <= place - half), 0)
        if side:
            free[side], last = place + half, len(placed)
        elif are_levels:
            text, its_side = placed[last]
            placed[last] = f"{text}, {label}", its_side
            free[its_side] += half
        placed.append((label, side))
    return placed
