"""GCT 1.2 and 1.3."""

from dataclasses import replace
from itertools import islice

import pandas as pd

from netpen.errors import InputError
from netpen.io.formats.delimited import Body
from netpen.io.measurements import Clues, Measurements, from_table
from netpen.io.source import Source


def is_gct(source: Source) -> bool:
    return source.opening.strip('"').split("\t")[0].strip('" ,;') in ("#1.2", "#1.3")


def read_gct(source: Source, clues: Clues) -> Measurements:
    """The matrix, checked against the counts line. Metadata rows become the clinical table."""
    records = source.records("\t")
    top = list(islice(records, 3))
    counts = " ".join(top[1][1]).split() if len(top) == 3 else []
    if len(counts) not in (2, 4) or not all(c.isdecimal() and len(c) < 10 for c in counts):
        raise InputError(
            "A GCT file has its numbers of rows and columns on line 2 and a header on line 3, "
            "separated by tabs. This one is cut short or laid out otherwise."
        )
    row_count, sample_count, annotation_count, metadata_count = [*map(int, counts), 1, 0][:4]
    number, header = top[2][0], [name.strip() for name in top[2][1]]
    label_count = 1 + annotation_count
    named = len(header) - next(at for at, name in enumerate(reversed(header)) if name)
    if named != label_count + sample_count:
        raise InputError(
            f"Line {top[1][0]} promises {sample_count:,} samples, but the header on line {number} "
            f"names {named - label_count:,}. Correct the counts, or fetch the file again."
        )
    metadata = {}
    for number, cells in islice(records, metadata_count):
        if len(cells) != len(header):
            raise InputError(f"Line {number} has {len(cells):,} fields, not {len(header):,}.")
        # cmap writes -666 for a missing value.
        values = [cell.strip() for cell in cells[label_count:named]]
        metadata[cells[0].strip()] = ["" if value == "-666" else value for value in values]

    table = Body(source.after_lines(number), "\t", header).read(range(label_count, named))
    if len(table) != row_count:
        raise InputError(
            f"Line {top[1][0]} promises {row_count:,} rows, but there are {len(table):,}, up to "
            f"{table.place(len(table) - 1)}. The file may be cut short; if not, correct the count."
        )
    measurements = from_table(table, replace(clues, genes_in="rows"), label_count)
    clinical = pd.DataFrame(metadata, index=measurements.samples, dtype=object)
    return replace(measurements, clinical=clinical if metadata else None)
