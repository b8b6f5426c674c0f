"""From findings, tables and figures to the finished page. Jinja escapes all that it is given."""

from __future__ import annotations

import base64
import hashlib
import io
import math
import os
import re
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from netpen.files import replacing
from netpen.plots.style import INK
from netpen.version import __version__

_FIGURE_STYLE: Any = {
    "svg.fonttype": "none",
    "font.size": 9,
    "text.color": INK,
    "axes.labelcolor": INK,
}


class Finding(NamedTuple):
    """`tone` is "yes", "no", "open" (not looked into) or "plain"."""

    question: str
    answer: str
    tone: str
    detail: str
    option: str = ""  # the command-line option that would answer an open question

    @classmethod
    def of(cls, question: str, is_shown: bool, detail: str) -> Finding:
        return cls(question, *(("Yes", "yes") if is_shown else ("No clear evidence", "no")), detail)


def svg(
    draw: Callable[..., Any], *data: Any, size: tuple[float, float] = (4.7, 3.5), **options: Any
) -> Markup:
    """A function of `netpen.plots`, drawn for the page whatever the user's Matplotlib settings."""
    text = io.StringIO()
    with matplotlib.rc_context(), warnings.catch_warnings():
        # The browser sets the text, in its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_FIGURE_STYLE | {"svg.hashsalt": draw.__name__})
        figure = Figure(size, layout="constrained")
        draw(*data, ax=figure.add_subplot(), **options)
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    drawing = text.getvalue()
    # Groups are numbered alike in every figure, and a page's ids must be distinct.
    return Markup(re.sub(r'<g id="[\w.]+"', "<g", drawing[drawing.index("<svg") :]))


def number(value: Any, style: str = ".3g") -> str:
    if math.isnan(value):
        return "\N{EN DASH}"
    return format(value, style).replace("inf", "∞").replace("-", "\N{MINUS SIGN}")


def write_page(path: str | os.PathLike[str], template: str, **content: Any) -> None:
    loader = PackageLoader("netpen.report")
    pages = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["number"] = number
    styles, script = (loader.get_source(pages, name)[0] for name in ("report.css", "report.js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    html = pages.get_template(template).render(
        styles=Markup(styles),
        script=Markup(script),
        script_digest=digest,
        version=__version__,
        **content,
    )
    with replacing(path) as draft:
        draft.write_text(html, encoding="utf-8", errors="backslashreplace")
