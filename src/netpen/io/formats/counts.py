"""One sample's counts from STAR, RSEM, Salmon or kallisto, and a folder of such files from GDC."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from netpen.errors import InputError, list_some
from netpen.io.formats.delimited import Body, find_body
from netpen.io.formats.tables import read_table
from netpen.io.layout import split_line
from netpen.io.measurements import Clues, Measurements, from_table, may_be_values
from netpen.io.sample_names import file_stems
from netpen.io.source import Source, naming, reading
from netpen.io.table import name_key

_COUNT_COLUMNS = {"unstranded", "expected_count", "numreads", "est_counts"}
_STAR_COLUMNS = ["gene_id", "unstranded", "stranded_first", "stranded_second"]
_FILE_NAME = re.compile(
    r"[^.].*(star_gene_counts\.tsv|ReadsPerGene\.out\.tab|genes\.results)(\.gz)?"
    r"|(quant\.sf|abundance\.tsv)(\.gz)?"
)


def is_counts(source: Source) -> bool:
    return _lacks_header(source) or any(
        _COUNT_COLUMNS & set(map(name_key, cells))
        for line in source.head[:8]
        if len(cells := re.split(r'[\t,;"]+', line[:1000])) <= 12
        and len(set(cells)) > len(cells) - 2
    )


def read_counts(source: Source, clues: Clues) -> Measurements:
    """The column of counts, or the one that `clues.layer` names. The file names the sample."""
    body = Body(source, "\t", _STAR_COLUMNS) if _lacks_header(source) else find_body(source)[0]
    keys = [name_key(name) for name in body.names]
    labels = [0, *(at for at, name in enumerate(body.names) if at and not may_be_values(name))]
    wanted = {name_key(clues.layer)} if clues.layer else _COUNT_COLUMNS
    column = next((at for at, key in enumerate(keys) if at and key in wanted), None)
    if column is None:
        layers = [name for at, name in enumerate(body.names) if at not in labels]
        raise InputError(f"It lacks that column. `layer` may be {list_some(layers, 10)}.")
    used = [*labels, column]
    if any("," in line for line in source.head[:50]):
        table = body.read()
        table.numbers(column)  # refuses 1.234 if other columns have decimal commas
        table = table.select(used)
    else:
        table = body.read([column], only=used)
    found = from_table(table, replace(clues, genes_in="rows"), len(labels))
    sample = np.array(file_stems([str(source.path.absolute())]), dtype=object)
    return replace(found, samples=sample, notes=found.notes | {"layer": body.names[column]})


def read_counts_folder(folder: Path, clues: Clues) -> Measurements:
    """Every file of counts below a folder. GDC's sample sheet, in or beside it, names them."""
    files = sorted(file for file in folder.rglob("*") if _FILE_NAME.fullmatch(file.name))
    if not files:
        raise InputError(
            "It is a folder, and holds no files of counts such as GDC's *star_gene_counts.tsv."
        )
    sheet = _sample_sheet(folder, files)
    samples = np.array(file_stems(list(map(str, files))) if sheet is None else sheet.index, object)
    repeats = pd.Index(samples).duplicated() if sheet is not None else np.zeros(len(files), bool)
    used = [file for file, is_repeat in zip(files, repeats, strict=True) if not is_repeat]
    with reading(used[0]) as source:
        first = read_counts(source, clues)
    same_column = Clues(gene_column=str(first.notes["id_column"]), layer=clues.layer)
    values = np.empty((len(used), len(first.ids)))
    for row, file in enumerate(used):
        with reading(file) as source:
            found = read_counts(source, same_column)
            if not np.array_equal(found.ids, first.ids):
                raise InputError(
                    f"Its {len(found.ids):,} rows are not the {len(first.ids):,} of {used[0]}. One "
                    "of them is cut short, or was counted with another annotation."
                )
        values[row] = found.values[0]
    notes = first.notes | {"further_files_of_a_sample_dropped": list(samples[repeats])}
    clinical = None if sheet is None else sheet[~repeats]
    return Measurements(values, samples[~repeats], first.ids, notes, clinical)


def _lacks_header(source: Source) -> bool:
    cells = split_line(source.opening[:200], "\t")
    return cells[0] == "N_unmapped" and len(cells) == len(_STAR_COLUMNS)


def _sample_sheet(folder: Path, files: list[Path]) -> pd.DataFrame | None:
    """The sheets' row for each file, by sample id."""
    places = (folder, folder.absolute().parent)
    paths = [path for place in places for path in sorted(place.glob("[!.]*sample_sheet*"))]
    sheets = []
    for path in paths + sorted(folder.glob("sample_sheet*")):
        with reading(path) as source:
            table = read_table(source)
        if table.find("File Name") is not None and table.find("Sample ID") is not None:
            sheets.append(
                pd.DataFrame({name_key(x): table.text(table.require(x)) for x in table.names})
            )
    names = [file.name for file in files]
    sheets = [sheet for sheet in sheets if sheet["file_name"].isin(names).any()]
    if not sheets:
        if any("star_gene_counts" in name for name in names):
            raise InputError(
                "GDC names its files at random, and no sample sheet lists these. Put the cart's "
                "gdc_sample_sheet.tsv into the folder or beside it."
            )
        return None
    rows = pd.concat(sheets).fillna("").drop_duplicates("file_name").set_index("file_name")
    with naming(*paths):
        if unlisted := [name for name in names if name not in rows.index]:
            raise InputError(f"The sample sheet does not list {list_some(unlisted, 2)}.")
    # Where samples were pooled, GDC lists the ids of all in one cell.
    return rows.loc[names].map(lambda cell: min(cell.split(", "))).set_index("sample_id")
