"""A figure drawn once at a journal's width, and saved for the page, for print and as pixels."""

import io
import re
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from netpen.plots.style import COLUMN, INK

DOTS_AN_INCH = 300
_STYLE: Any = {
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # TrueType, which journals ask for and editors can change
    "font.size": 8,
    "lines.linewidth": 1.3,
    "text.color": INK,
    "axes.labelcolor": INK,
    "xtick.labelsize": "small",
    "ytick.labelsize": "small",
}


class Drawing(NamedTuple):
    svg: Markup
    files: dict[str, bytes]  # by extension
    is_wide: bool


def draw(name: str, plot: Callable[[Axes], object], size: tuple[float, float]) -> Drawing:
    """Run `plot` on fresh axes, whatever the user's Matplotlib settings. `size` is in inches."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE | {"svg.hashsalt": name})
        figure = Figure(size, layout="constrained")
        plot(figure.add_subplot())
        # Otherwise each format would lay the figure out, and draw it, once more.
        if (engine := figure.get_layout_engine()) is not None:
            engine.execute(figure)
        figure.set_layout_engine(None)
        svg = _saved(figure, "svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
        files = {
            "pdf": _saved(figure, "pdf", metadata={"CreationDate": None}),
            "png": _png(figure),
        }
    # Groups are numbered alike in every figure, and a page's ids must be distinct.
    text = re.sub(r'<g id="[\w.]+"', "<g", svg[svg.index(b"<svg") :].decode())
    return Drawing(Markup(text), files, figure.get_figwidth() > COLUMN)


def _saved(figure: Figure, kind: str, **options: Any) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=kind, **options)
    return content.getvalue()


def _png(figure: Figure) -> bytes:
    """In 256 colours, which line art does not miss, for a third of the bytes and of the time."""
    figure.set_dpi(DOTS_AN_INCH)
    canvas, content = FigureCanvasAgg(figure), io.BytesIO()
    canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image = image.quantize(method=Image.Quantize.FASTOCTREE)
    # Averaging leaves the paper a shade off white.
    image.putpalette([255 if value > 252 else value for value in image.getpalette() or ()])
    image.save(content, "png", dpi=(DOTS_AN_INCH, DOTS_AN_INCH))
    return content.getvalue()
