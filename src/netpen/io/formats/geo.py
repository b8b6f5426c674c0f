"""GEO series matrices."""

from collections import defaultdict
from dataclasses import replace

import pandas as pd

from netpen.errors import InputError
from netpen.io.formats.delimited import read_delimited
from netpen.io.measurements import Clues, Measurements, from_table
from netpen.io.source import Source
from netpen.io.table import name_key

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
            "supplementary file as --expression, and this file as --clinical."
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
    rows = [(number, name_key(row[0]), row[1:]) for number, row in parts[0].records("\t")]
    accessions = [cells for _, key, cells in rows if key == "!sample_geo_accession"]
    samples = [sample.strip() for cells in accessions[:1] for sample in cells if sample.strip()]
    if not samples or len(set(samples)) < len(samples):
        raise InputError("It needs a !Sample_geo_accession line of distinct ids, between tabs.")
    fields: dict[str, list[str]] = defaultdict(lambda: [""] * len(samples))
    for number, key, cells in rows:
        if key not in _SAMPLE_FIELDS and not key.startswith("!sample_characteristics"):
            continue
        if len(cells) < len(samples) or any(map(str.strip, cells[len(samples) :])):
            raise InputError(
                f"Line {number} has {len(cells):,} values for {len(samples):,} samples."
            )
        for sample, cell in enumerate(cells):
            if key in _SAMPLE_FIELDS:
                name, value = _SAMPLE_FIELDS[key], cell
            elif ":" in cell:
                name, value = cell.split(":", 1)
            else:
                name, value = key.removeprefix("!sample_"), cell
            if value := value.strip():
                # A field that a sample has twice, as on two channels, keeps both values.
                column = fields[name.strip() + (" (ch2)" if key.endswith("ch2") else "")]
                earlier = column[sample]
                column[sample] = value if earlier in ("", value) else f"{earlier}; {value}"
    return pd.DataFrame(fields, index=pd.Index(samples, name="geo_accession"), dtype=object)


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
