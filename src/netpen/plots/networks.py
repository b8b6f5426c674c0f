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

_WIDTH, _ROW_HEIGHT = 9.4, 0.36  # inches
_MOST_PARTS = 9
_LEAST_CORE = 6


def subnetworks(model: Fitted, *, most: int = 90, ax: Axes | None = None) -> Axes:
    """The largest subnetworks of a model's genes, in up to `most` genes, coloured by effect.

    A subnetwork of more than half that size is cut to the largest effects around its hub. The
    figure's height is set to fit, unless it has other axes.
    """
    found, ax = analysis.subnetworks(model), style.prepare(ax, (_WIDTH, 2.0))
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
    panels = layout.arrange(links, parts)
    largest = max(genes["per_sd"].abs().iloc[panel.genes].max() for panel in panels)
    for panel in panels:
        _draw_panel(ax, panel, genes, links, largest)

    height = max(panel.corner[1] + panel.size[1] for panel in panels) + 1
    ax.set(xlim=(0, layout.COLUMNS), ylim=(height + 0.05, -0.05))
    ax.set_axis_off()
    lower, higher = fitted_model(model).family.words.directions
    key = [
        Patch(fc=_tint(1), label=f"High expression, {higher}"),
        Patch(fc=_tint(-1), label=f"High expression, {lower}"),
        Patch(fc="white", ec=style.INK, lw=1.4, label="Hub"),
    ]
    ax.legend(
        handles=key,
        frameon=False,
        fontsize="small",
        ncols=3,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
    )
    if isinstance(ax.figure, Figure) and len(ax.figure.axes) == 1:
        ax.figure.set_size_inches(_WIDTH, 0.45 + _ROW_HEIGHT * height)
        ax.figure.set_layout_engine("none")
        below = 0.45 / ax.figure.get_figheight()
        ax.set_position((0.01, below, 0.98, 1 - below))
    return ax


def _draw_panel(
    ax: Axes, panel: layout.Panel, genes: pd.DataFrame, links: sparse.csr_array, largest: float
) -> None:
    shown, places = genes.iloc[panel.genes], panel.places + panel.corner
    number = shown["subnetwork"].iloc[0]
    size = np.count_nonzero(genes["subnetwork"] == number)
    count = f"{size:,}" if size == len(shown) else f"{len(shown)} of {size:,}"
    left, top = panel.corner
    frame = (panel.size[0] - 0.08, panel.size[1] + 1.0)
    ax.add_patch(Rectangle((left + 0.04, top), *frame, fc="none", ec="#e3e8ed", lw=0.8, zorder=0))
    ax.text(
        left + panel.size[0] / 2,
        top + 0.45,
        f"No. {number}: {count} genes",
        ha="center",
        va="center",
        color=style.GREY,
        fontsize=8.5,
    )

    # Edges are bent, so that one that passes behind a gene is not taken for two that end there.
    pairs = sparse.triu(links[panel.genes][:, panel.genes])
    starts, ends = places[pairs.row], places[pairs.col]
    bends = (starts + ends) / 2 + (ends - starts)[:, ::-1] * (0.04, -0.22)
    codes = [Path.MOVETO, Path.CURVE3, Path.CURVE3] * len(starts)
    curves = Path(np.stack([starts, bends, ends], axis=1).reshape(-1, 2), codes)
    is_dense = len(starts) > 4 * len(shown)
    color = style.PALE if is_dense else "#98a3ae"
    ax.add_collection(
        PathCollection(
            [curves], facecolors="none", edgecolors=color, linewidths=0.5 if is_dense else 0.9
        )
    )
    for (x, y), name, effect, is_hub in zip(
        places, shown["feature"], shown["per_sd"], shown["is_hub"] & (size > 2), strict=True
    ):
        box = {
            "boxstyle": "round,pad=0.28,rounding_size=0.6",
            "fc": _tint(effect / largest),
            "ec": style.INK if is_hub else "white",
            "lw": 1.4 if is_hub else 0.6,
        }
        fontsize = 8 * min(1, 8 / len(style.literal(name, 15)))
        ax.text(
            x,
            y,
            style.literal(name, 15),
            ha="center",
            va="center",
            fontsize=max(fontsize, 5),
            color=style.INK,
            bbox=box,
        )


def _tint(effect: float) -> tuple[float, ...]:
    """From nearly white at 0 to a colour that dark text can still be read on, at 1 or -1."""
    strength = 0.16 + 0.5 * abs(effect)
    return tuple(
        1 - strength * (1 - part) for part in to_rgb(style.RED if effect > 0 else style.BLUE)
    )
