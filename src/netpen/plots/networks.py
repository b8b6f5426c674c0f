"""The selected subnetworks."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.path import Path
from scipy import sparse

from netpen import analysis
from netpen.models.base import Fitted, fitted_model
from netpen.plots import layout, style
from netpen.typing import Indices

_ROW_HEIGHT = 0.17  # inches
_TITLE_ROWS, _KEY_ROWS = 2.4, 3.2
_RING = 0.24  # the half-width of a ring, in panels
_FONT = 7
_MOST_PARTS = 9
_LEAST_CORE = 6


def subnetworks(model: Fitted, *, most: int = 90, ax: Axes | None = None) -> Axes:
    """The largest subnetworks of a model's genes, in up to `most` genes, coloured by effect.

    A subnetwork of more than half that size is cut to the largest effects around its hub. The
    figure's height is set to fit, unless it has other axes.

    Parameters
    ----------
    model : a fitted estimator, or a `FittedModel`.
    most : how many genes are drawn.
    ax : the axes to draw on.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> ax = subnetworks(netpen.NetworkCox(network=data.network).fit(data.X, data.y))
    """
    found, ax = analysis.subnetworks(model), style.prepare(ax, (style.PAGE, 2.0))
    if found.table.empty:
        return style.say_nothing_to_show(ax, "No two selected genes are linked")
    genes = found.genes
    ends = [
        pd.Index(genes["feature"]).get_indexer(found.edges[end]) for end in ("source", "target")
    ]
    links = sparse.csr_array((np.ones(len(found.edges)), ends), shape=(len(genes),) * 2)
    links = links + links.T
    hubs = genes[genes["is_hub"]].sort_values("subnetwork").index[:_MOST_PARTS]
    parts: list[Indices] = []
    room = max(most, 2)
    for hub, size in zip(hubs, found.table["genes"], strict=False):
        if not parts or room >= min(size, _LEAST_CORE):
            parts.append(layout.core_of(links, hub, min(room, max(most // 2, 2))))
            room -= len(parts[-1])
    heights = [layout.rows_of(len(part)) + _TITLE_ROWS for part in parts]
    columns = 2 if sum(heights) > 1.4 * max(heights) else 1
    corners, height = layout.stack(heights, columns)
    largest = max(genes["per_sd"].abs().iloc[part].max() for part in parts)
    for part, corner in zip(parts, corners, strict=True):
        _draw_panel(ax, genes, part, links[part][:, part], corner, largest)

    ax.set(xlim=(0, columns), ylim=(height + _KEY_ROWS, -0.1))
    ax.set_axis_off()
    lower, higher = fitted_model(model).family.words.directions
    key = [
        Patch(fc=_tint(1), label=f"High expression, {higher}"),
        Patch(fc=_tint(-1), label=f"High expression, {lower}"),
        Patch(fc="white", ec=style.INK, label="Hub"),
    ]
    ax.legend(handles=key, frameon=False, fontsize=_FONT, ncols=2 * columns - 1, loc="lower center")
    if isinstance(ax.figure, Figure) and len(ax.figure.axes) == 1:
        width = style.PAGE if columns > 1 else style.COLUMN
        ax.figure.set_size_inches(width, _ROW_HEIGHT * (height + _KEY_ROWS))
        ax.figure.set_layout_engine("none")
        ax.set_position((0, 0, 1, 1))
    return ax


def _draw_panel(
    ax: Axes,
    genes: pd.DataFrame,
    part: Indices,
    links: sparse.csr_array,
    corner: tuple[int, float],
    largest: float,
) -> None:
    shown, (left, top), rows = genes.iloc[part], corner, layout.rows_of(len(part))
    number = shown["subnetwork"].iloc[0]
    size = np.count_nonzero(genes["subnetwork"] == number)
    count = f"{size:,}" if size == len(shown) else f"{len(shown)} of {size:,}"
    frame = (0.98, rows + _TITLE_ROWS - 0.3)
    ax.add_patch(Rectangle((left + 0.01, top), *frame, fc="none", ec="#e3e8ed", lw=0.8, zorder=0))
    title = f"No. {number}: {count} genes"
    ax.text(left + 0.5, top + 0.8, title, ha="center", va="center", c=style.GREY, size=_FONT)

    reach = _RING * min(1, 0.35 + rows / 14)
    places = layout.ring(links) * (reach, 1) + (left + 0.5, top + _TITLE_ROWS - 0.3)
    pairs = sparse.triu(links)
    starts, ends = places[pairs.row], places[pairs.col]
    # Edges bow towards the middle, clear of the genes that lie between their ends.
    middle, bends = left + 0.5, (starts + ends) / 2
    pull = np.minimum(0.25 + 2 * np.abs(ends - starts)[:, 1] / rows, 1.4)
    bends[:, 0] += pull * (middle - bends[:, 0])
    codes = [Path.MOVETO, Path.CURVE3, Path.CURVE3] * len(starts)
    curves = Path(np.stack([starts, bends, ends], axis=1).reshape(-1, 2), codes)
    width = 0.3 if len(starts) > 4 * len(shown) else 0.7
    ax.add_collection(PathCollection([curves], facecolors="none", ec="#8793a0", lw=width))
    effects = shown["per_sd"].to_numpy() / largest
    colors = np.where(effects > 0, style.RED, style.BLUE)
    ax.scatter(places[:, 0], places[:, 1], s=12, c=colors, lw=0, zorder=3)
    for (x, y), name, effect, is_hub in zip(
        places, shown["feature"], effects, shown["is_hub"] & (size > 2), strict=True
    ):
        box = {
            "boxstyle": "round,pad=0.2",
            "fc": _tint(effect),
            "ec": style.INK,
            "lw": 0.8 * is_hub,
        }
        side, text = np.sign(x - middle), style.literal(name, 15)
        align, font = "left" if side > 0 else "right", _FONT * min(1, 12 / len(text or " "))
        ax.text(x + 0.02 * side, y, text, ha=align, va="center", size=font, c=style.INK, bbox=box)


def _tint(effect: float) -> tuple[float, ...]:
    """From nearly white at 0 to a colour that dark text can still be read on, at 1 or -1."""
    strength = 0.16 + 0.5 * abs(effect)
    return tuple(
        1 - strength * (1 - part) for part in to_rgb(style.RED if effect > 0 else style.BLUE)
    )
