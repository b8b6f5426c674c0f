"""How results show in a notebook."""

from html import escape

import pandas as pd


def as_html(*parts: str | pd.DataFrame | None) -> str:
    """Paragraphs and tables, one below the other. Users' text stays text."""
    return "\n".join(
        f"<p>{escape(part)}</p>"
        if isinstance(part, str)
        else part.to_html(float_format="{:.3g}".format, max_rows=20)
        for part in parts
        if part is not None
    )
