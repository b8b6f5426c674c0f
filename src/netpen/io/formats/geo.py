"""GEO series matrices."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from netpen.errors import InputError
from netpen.io.formats.delimited import read_delimited
from netpen.io.measurements import Clues, Measurements, from_table
from netpen.io.source import Source
from netpen.io.table import name_key

# An attribute's key in lower case, such as "!sample_title", and one sample's cell.
type Entry = tuple[str, str]

_SAMPLE_FIELDS = {"!sample_title": "title", "!sample_source_name_ch1": "source_name"}


def is_series_matrix(source: Source) -> bool:
    markers = ("!series_", "!sample_")
    return any(line.lstrip('"').lower().startswith(markers) for line in source.head[:20])


def read_series_matrix(source: Source, clues: Clues) -> Measurements:
    """The table of probes, with the samples' characteristics as its clinical table."""
    body = between_markers(source, "series_matrix_table")
    if body is None:
        raise InputError(
            f"It ends on line {source.last_line} with no !series_matrix_table_begin, so it is "
            "cut short. Fetch it again."
        )
    if sum(1 for _ in zip(range(2), body.records("\t"), strict=False)) < 2:
        raise InputError(
            "Its table is empty, as GEO leaves it for most sequencing studies. Give the series' "
            "supplementary file as `expression`, and this file as `clinical`."
        )
    table = read_delimited(body, may_be_numbers=bool)
    measurements = from_table(table, replace(clues, genes_in="rows"), label_count=1)
    characteristics = read_characteristics(source)
    if set(characteristics.index) != set(measurements.samples):
        raise InputError(
            f"The header on line {body.first_line} and !Sample_geo_accession name different "
            "samples. Fetch the file again."
        )
    return replace(measurements, clinical=characteristics.loc[measurements.samples])


def read_characteristics(source: Source) -> pd.DataFrame:
    """One row a sample. GEO moves cells up where one is absent, so each names its own field."""
    parts = source.split_at(b"!series_matrix_table_begin")
    if parts is None:
        raise InputError(f"It is cut short on line {source.last_line}. Fetch it again.")
    # The series' own lines are free text, and one of them lists every sample in a single cell.
    header = parts[0].replaced(rb'(?i)(?<![^\r\n])"?!Series_[^\r\n]*', b"")
    rows = [(number, name_key(row[0]), row[1:]) for number, row in header.records("\t")]
    accessions = [cells for _, key, cells in rows if key == "!sample_geo_accession"]
    samples = [sample.strip() for cells in accessions[:1] for sample in cells if sample.strip()]
    if not samples or len(set(samples)) < len(samples):
        raise InputError("It needs a !Sample_geo_accession line of distinct ids, between tabs.")
    rows = [row for row in rows if _describes_sample(row[1])]
    for number, _, cells in rows:
        if len(cells) < len(samples) or any(map(str.strip, cells[len(samples) :])):
            raise InputError(
                f"Line {number} has {len(cells):,} values for {len(samples):,} samples."
            )
    return describe_samples(
        {sample: [(key, cells[at]) for _, key, cells in rows] for at, sample in enumerate(samples)}
    )


def describe_samples(entries: Mapping[str, Sequence[Entry]]) -> pd.DataFrame:
    """A table of text from each sample's attributes.

    A name that a sample has twice before a further name is a mere prefix, as "Clinical info" is in
    "Clinical info: Stage: 2".
    """
    fields = {
        sample: [_split(*entry) for entry in own if _describes_sample(entry[0])]
        for sample, own in entries.items()
    }
    prefixes = {
        name
        for own in fields.values()
        for (name, _), count in Counter((n, c) for n, value, c in own if ": " in value).items()
        if count > 1
    }
    columns: dict[str, dict[str, str]] = defaultdict(dict)
    for sample, own in fields.items():
        for name, value, channel in own:
            if name in prefixes and ":" in value:
                name, value = map(str.strip, value.split(":", 1))
            if value:
                # A field that a sample has twice keeps both values.
                earlier = columns[name + channel].get(sample, value)
                columns[name + channel][sample] = (
                    value if earlier == value else f"{earlier}; {value}"
                )
    index = pd.Index(list(entries), name="geo_accession", dtype=object)
    text = {name: [cells.get(sample, "") for sample in index] for name, cells in columns.items()}
    return pd.DataFrame(text, index=index, dtype=object)


def _describes_sample(key: str) -> bool:
    return key in _SAMPLE_FIELDS or key.startswith("!sample_characteristics")


def _split(key: str, cell: str) -> tuple[str, str, str]:
    """The field's name, its value, and the mark of the second channel."""
    if key in _SAMPLE_FIELDS:
        name, value = _SAMPLE_FIELDS[key], cell
    else:
        name, value = cell.split(":", 1) if ":" in cell else (key.removeprefix("!sample_"), cell)
    return name.strip(), value.strip(), " (ch2)" * key.endswith("ch2")


def between_markers(source: Source, name: str) -> Source | None:
    """The lines between !NAME_begin and !NAME_end, or None if there is no beginning."""
    opened = source.split_at(f"!{name}_begin".encode())
    if opened is None:
        return None
    closed = opened[1].after_lines(1).split_at(f"!{name}_end".encode())
    if closed is None:
        raise InputError(
            f"It ends on line {source.last_line} with no !{name}_end, so it is cut short. "
            "Fetch it again."
        )
    return closed[0]
