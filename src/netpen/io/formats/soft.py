"""GEO's SOFT files: a data set (GDS), or a series with one table a sample."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from netpen.errors import InputError
from netpen.io.formats.delimited import read_delimited
from netpen.io.formats.geo import Entry, between_markers, describe_samples
from netpen.io.measurements import Clues, Measurements, from_matrix, from_table
from netpen.io.source import Source


def is_soft(source: Source) -> bool:
    return (
        re.match(r"(?i)\^(database|dataset|series|platform|sample) *=", source.opening) is not None
    )


def read_soft(source: Source, clues: Clues) -> Measurements:
    clinical = read_soft_samples(source)
    body = between_markers(source, "dataset_table")
    if body is None:
        return _read_series(source, clues, clinical)
    table = read_delimited(body, may_be_numbers=lambda name: name.startswith("GSM"))
    # IDENTIFIER is the gene. A "full" file has many annotations after the samples.
    labels = [at for name in ("IDENTIFIER", "ID_REF") if (at := table.find(name)) is not None]
    samples = [at for at, name in enumerate(table.names) if name.startswith("GSM")]
    found = from_table(table.select(labels + samples), replace(clues, genes_in="rows"), len(labels))
    return replace(found, clinical=clinical.reindex(found.samples, fill_value=""))


def read_soft_samples(source: Source) -> pd.DataFrame:
    """One row a sample, from a series' characteristics or a data set's subsets."""
    entries: dict[str, list[Entry]] = defaultdict(list)
    for kind, name, attributes, _ in _entities(source):
        if kind == "sample":
            entries[name] += attributes
        elif kind == "subset":
            subset = dict(attributes)
            cell = f"{subset.get('!subset_type')}: {subset.get('!subset_description', '')}"
            for sample in subset.get("!subset_sample_id", "").split(","):
                entries[sample.strip()].append(("!sample_characteristics_ch1", cell))
    return describe_samples(entries)


def _entities(source: Source) -> Iterator[tuple[str, str, list[Entry], Source]]:
    """The kind, name, attributes and lines of each part that begins with a line such as ^SAMPLE."""
    marks = list(re.finditer(rb"\^(?<![^\r\n]\^)(\w+) *= *([^\s]+)", source.data))
    ends = [*(mark.start() for mark in marks[1:]), source.data.size]
    line = source.first_line
    for mark, end in zip(marks, ends, strict=False):
        part = Source(source.path, source.data[mark.start() : end], line)
        text = part.data.to_pybytes()
        line += text.count(b"\n")
        found = re.findall(rb"[\r\n](!\w+) *= *([^\r\n]*)", text.partition(b"_table_begin")[0])
        attributes = [(key.decode().lower(), value.decode().strip()) for key, value in found]
        yield bytes(mark[1]).decode().lower(), bytes(mark[2]).decode(), attributes, part


def _read_series(source: Source, clues: Clues, clinical: pd.DataFrame) -> Measurements:
    values, platforms, promised = {}, set(), 0
    for kind, name, attributes, part in _entities(source):
        promised += sum(key == "!series_sample_id" for key, _ in attributes)
        if kind == "sample" and (body := between_markers(part, "sample_table")):
            table = read_delimited(body, may_be_numbers=lambda name: name == "VALUE")
            probes = table.text(table.require("ID_REF"))
            values[name] = pd.Series(table.numbers(table.require("VALUE")), index=probes)
            platforms.add(dict(attributes).get("!sample_platform_id"))
    if not values:
        raise InputError(
            "Its samples have no tables, as is usual for sequencing studies. Give the series' "
            "supplementary file as `expression`, and this file as `clinical`."
        )
    if len(values) < promised:
        raise InputError(
            f"It has {len(values):,} of its {promised:,} samples' tables. Fetch it again."
        )
    if len(platforms) > 1:
        raise InputError("Its samples are on several platforms. Use the series matrix of each.")
    if not all(one.index.is_unique for one in values.values()):
        raise InputError("A sample's table repeats an ID_REF. Use the series matrix.")
    frame = pd.concat(values, axis=1, sort=False)
    samples, probes = np.array(list(values), dtype=object), frame.index.to_numpy(dtype=object)
    return from_matrix(
        frame.to_numpy().T, samples, {"ID_REF": probes}, clues, clinical.loc[samples]
    )
