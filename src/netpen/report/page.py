"""A report as it is put together. Jinja escapes all that it is given."""

import base64
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from jinja2.runtime import Macro
from markupsafe import Markup

from netpen.files import replacing
from netpen.plots.style import COLUMN, PAGE
from netpen.report import cells, exports
from netpen.report.drawing import Drawing, draw
from netpen.report.methods import Methods
from netpen.report.output import table_text
from netpen.version import __version__


class Finding(NamedTuple):
    """`tone` is "yes", "no", "open" (not looked into) or "plain"."""

    question: str
    answer: str
    tone: str
    detail: str
    option: str = ""  # the command-line option that would answer an open question

    @classmethod
    def of(cls, question: str, is_shown: bool, detail: str, is_refuted: bool = False) -> Finding:
        if is_shown:
            return cls(question, "Yes", "yes", detail)
        return cls(question, "No" if is_refuted else "No clear evidence", "no", detail)


class Section(NamedTuple):
    name: str
    title: str
    link: str
    content: dict[str, object]


class ShownTable(NamedTuple):
    shown: pd.DataFrame | None
    files: dict[str, bytes]


class Page:
    """Findings, methods and sections, each in the order in which they are added.

    `shared` is what every template can read.
    """

    def __init__(self, kind: str, title: str, counts: list[str], **shared: object) -> None:
        self.findings: list[Finding] = []
        self.cautions: list[str] = []
        self.methods = Methods()
        self._sections: list[Section] = []
        self._figures: dict[str, Drawing] = {}
        self._tables: dict[str, ShownTable] = {}
        self._shared = {"kind": kind, "title": title, "counts": counts, **shared}

    def section(self, name: str, title: str, link: str, /, **content: object) -> None:
        """Add templates/sections/NAME.html under a heading, with a `link` in the page's head."""
        self._sections.append(Section(name, title, link, content))

    def figure(
        self,
        name: str,
        plot: Callable[..., object],
        /,
        *data: object,
        height: float = 3.0,
        wide: bool = False,
        **options: object,
    ) -> None:
        """Draw ``plot(*data, ax=..., **options)``, for a template's ``figure(name, title)``.

        It is one journal column wide, or two, and `height` inches high.
        """
        assert name in exports.FIGURES
        size = (PAGE if wide else COLUMN, height)
        self._figures[name] = draw(name, lambda ax: plot(*data, ax=ax, **options), size)

    def table(self, name: str, data: pd.DataFrame, shown: pd.DataFrame | None = None) -> None:
        """Keep a table for a template's ``table(name, title)``.

        The file holds `data` in full. The page shows `shown`, whose cells are text.
        """
        assert name in exports.TABLES
        text = table_text(data).encode(errors="backslashreplace")
        self._tables[name] = ShownTable(shown, {"tsv": text})

    def write(self, path: str | os.PathLike[str], folder: str | os.PathLike[str] | None) -> None:
        """Write the page, and into `folder` its figures and tables as files."""
        html = self._render()
        with replacing(path) as draft:
            draft.write_text(html, encoding="utf-8", errors="backslashreplace")
        if folder is None:
            return
        for kind, items in (("figures", self._figures), ("tables", self._tables)):
            for name, item in items.items():
                Path(folder, kind).mkdir(parents=True, exist_ok=True)
                for extension, content in item.files.items():
                    with replacing(Path(folder, kind, f"{name}.{extension}")) as draft:
                        draft.write_bytes(content)

    def _render(self) -> str:
        loader = PackageLoader("netpen.report")
        pages = Environment(
            loader=loader,
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        pages.filters |= {"number": cells.number, "is_prose": cells.is_prose}
        pages.globals |= {"figures": self._figures, "tables": self._tables, **self._shared}
        parts = vars(pages.get_template("parts.html").module)
        pages.globals |= {name: macro for name, macro in parts.items() if isinstance(macro, Macro)}
        bodies = [
            Markup(pages.get_template(f"sections/{section.name}.html").render(section.content))
            for section in self._sections
        ]
        styles, script = (loader.get_source(pages, name)[0] for name in ("report.css", "report.js"))
        return pages.get_template("base.html").render(
            styles=Markup(styles),
            script=Markup(script),
            script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            version=__version__,
            findings=self.findings,
            cautions=self.cautions,
            sections=list(zip(self._sections, bodies, strict=True)),
            methods=self.methods,
        )
