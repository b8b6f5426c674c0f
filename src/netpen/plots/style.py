"""What the figures share. The colours are Okabe and Ito's, safe for colour-blind readers."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties
from matplotlib.ticker import (
    LogLocator,
    MaxNLocator,
    NullLocator,
    PercentFormatter,
    StrMethodFormatter,
)
from scipy.optimize import isotonic_regression

BLUE, RED, GREEN, PINK, ORANGE, SKY = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
)
COLORS = (BLUE, RED, GREEN, PINK, ORANGE, SKY)
DASHES = ("-", "--", "-.", ":")
# A journal's one and two columns, 89 and 183 mm, in inches.
COLUMN, PAGE = 3.5, 7.2
INK, GREY, PALE = "#1c2733", "#66727f", "#c9d1d9"


def prepare(ax: Axes | None, size: tuple[float, float] = (6.0, 4.0)) -> Axes:
    """The axes to draw on, with light frames."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(color=GREY, labelcolor=INK)
    return ax


def legend_above(ax: Axes, columns: int = 2, *, centered: bool = False) -> None:
    """A legend where it can hide no data, in as many of `columns` as fit the figure."""
    handles = ax.get_legend_handles_labels()[0]
    size = FontProperties(size="small").get_size_in_points()
    lines = [line for handle in handles for line in str(handle.get_label()).splitlines()]
    longest = max(map(len, lines), default=1)
    room = 72 * ax.bbox.width / ax.figure.dpi
    columns = max(min(columns, int(room / (size * (0.56 * longest + 3.2)))), 1)
    ax.legend(
        handles=handles,
        frameon=False,
        fontsize="small",
        ncols=columns,
        # From the right, a long legend grows over the axis labels and not off the figure.
        loc="lower center" if centered else "lower right",
        bbox_to_anchor=(0.5 if centered else 1, 1),
        borderaxespad=0.2,
        borderpad=0,
        handlelength=1.7,
        handletextpad=0.5,
        columnspacing=1.0,
    )


def percent_axis(axis: Axis, top: float = 1.0) -> None:
    """Shares from 0 to about `top`, as round percentages."""
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(PercentFormatter(1, decimals=int(top < 0.05)))


def literal(name: Any, most: int = 24) -> str:
    """A user's text, shortened, in a form that Matplotlib does not read as mathematics."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    return (text if len(text) <= most else text[: most - 1] + "…").replace("$", r"\$")


def wrapped(name: object, width: int) -> str:
    """A user's text in at most two lines."""
    first, *rest = textwrap.wrap(str(name), width, break_long_words=False) or [""]
    lines = [first, " ".join(rest)] if rest else [first]
    return "\n".join(literal(line, width + 4) for line in lines)


def falling_log_axis(ax: Axes, label: str) -> None:
    """A logarithmic x axis that falls to the right, with plain numbers."""
    ax.set_xscale("log")
    low, high = sorted(ax.get_xlim())
    steps: Any = (1.0,) if high > 300 * low else (1.0, 2.0, 5.0) if high > 5 * low else "all"
    ax.xaxis.set_major_locator(LogLocator(subs=steps))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    ax.set(xlim=(high, low), xlabel=label)


def label_line_ends(ax: Axes, names: list[Any], heights: list[float], colors: list[str]) -> None:
    """Names in the right margin, each tied to the end of its line by a stroke of its colour."""
    low, high = ax.get_ylim()
    ends = (np.array(heights) - low) / (high - low)
    order = np.argsort(ends, kind="stable")
    # The nearest places that keep their order and a gap.
    steps = min(0.06, 1 / max(len(names), 1)) * np.arange(len(names))
    places = np.clip(isotonic_regression(ends[order] - steps).x, 0, 1 - steps.max(initial=0))
    for k, place in zip(order, places + steps, strict=True):
        stroke = {"color": colors[k], "lw": 0.7, "relpos": (0, 0.5), "shrinkA": 2, "shrinkB": 0}
        ax.annotate(
            literal(names[k], 15),
            (1, ends[k]),
            (1.1, place),
            xycoords="axes fraction",
            color=colors[k],
            fontsize="small",
            va="center",
            arrowprops={"arrowstyle": "-", "patchA": None, **stroke},
        )


def say_nothing_to_show(ax: Axes, reason: str) -> Axes:
    ax.set_axis_off()
    ax.text(0.5, 0.5, reason, ha="center", va="center", color=GREY, transform=ax.transAxes)
    return ax
