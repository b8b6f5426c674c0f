"""What the commands print. Results go to standard output, and all else to standard error."""

import re
import sys
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any, TextIO

from netpen.errors import list_some

# In brief, only what changed the data or decides how it is read.
_NOTABLE = re.compile(
    "dropped|merged|imputed|averaged|raised|censored|filled|dates|lacking|read_as|positive|coded"
    "|rescaled|without_expression|^names$|clinical_columns|not_used|network_used|renamed|pooled"
    "|seem_to_differ|first_id_kept|named_by_file|standardized_like"
)


def show(text: str, stream: TextIO | None = None) -> None:
    """Print users' text without letting it steer the terminal, in any locale."""
    stream = stream or sys.stdout
    plain = "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)
    encoding = stream.encoding or "utf-8"
    print(plain.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def tell(text: str) -> None:
    show(text, sys.stderr)


def paragraphs(texts: Iterable[str]) -> str:
    """Each text wrapped, with an empty line after it."""
    return "\n".join(f"{textwrap.fill(text, 100, break_on_hyphens=False)}\n" for text in texts)


def tell_in_brief(headline: str, account: Mapping[str, Mapping[str, Any]]) -> None:
    tell(f"{headline}\n{describe_account(account, brief=True)}".rstrip())


def describe_account(account: Mapping[str, Mapping[str, Any]], *, brief: bool) -> str:
    """A cohort's account, with nothing said of steps that did nothing."""
    lines = []
    for heading, notes in account.items():
        entries = [
            f"{key.replace('_', ' ')}: {_describe(value, 3 if brief else 10)}"
            for key, value in notes.items()
            if value and (not brief or _NOTABLE.search(key))
        ]
        if brief:
            lines += [f"  {heading}, {entry}" for entry in entries]
        elif entries:
            lines += [heading.capitalize(), *(f"  {entry}" for entry in entries)]
    return "\n".join(lines)


def describe_counts(counts: Mapping[str, int]) -> str:
    parts = [f"{counts['samples']:,} samples"]
    parts += [f"{counts['rows']:,} rows"] * (counts["rows"] != counts["samples"])
    parts += [f"{counts['events']:,} events"] if "events" in counts else []
    network = f", of which {counts['genes_in_network']:,} are joined by {counts['edges']:,} edges"
    return f"{', '.join(parts)}; {counts['genes']:,} genes{network * bool(counts['edges'])}"


def _describe(value: Any, most: int) -> str:
    if isinstance(value, list):
        return f"{len(value):,} ({list_some(value, most)})"
    if isinstance(value, str):
        return value
    return f"{value:,}" if isinstance(value, int) else f"{value:,g}"
