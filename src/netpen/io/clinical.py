"""Reading clinical tables."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from netpen.errors import InputError, list_some
from netpen.io.formats import gct, geo, soft
from netpen.io.formats.h5ad import read_obs
from netpen.io.formats.tables import read_table
from netpen.io.measurements import Clues
from netpen.io.source import FilePath, naming, reading
from netpen.io.table import Table, name_key
from netpen.io.unpacking import HDF5
from netpen.preprocessing.cells import is_missing, is_number, parse_numbers
from netpen.preprocessing.sample_ids import SAMPLE_NAME, share_of_portal_ids
from netpen.typing import Array


@dataclass(frozen=True)
class ClinicalTable:
    """`in_expression` marks the table that an expression file holds: one row a sample, in order."""

    path: FilePath
    table: Table
    in_expression: bool = False

    def cells(self, position: int) -> Array:
        """A column as text, with decimal commas turned into points."""
        cells = self.table.text(position)
        given = [cell for cell in cells if not is_missing(cell)]
        if not self.table.decimal_comma or not any(map(is_number, given)):
            return cells
        if all(re.fullmatch(r"[\d.,eE+-]+", cell) for cell in given):
            with naming(self.path):
                self.table.numbers(position)  # refuses 1.234, which may be thousands
        return np.array([c.replace(",", ".") if is_number(c) else c for c in cells], dtype=object)

    def id_columns(self, values: Collection[str] = ()) -> list[int]:
        """The columns that could hold ids: not the named `values`, nor other measurements."""
        used = set(map(name_key, values))

        def could_be_ids(position: int) -> bool:
            key = name_key(self.table.names[position])
            if SAMPLE_NAME.fullmatch(key):
                return True
            head = self.table.columns[position][:5].cast(pa.string()).to_pylist()
            if any(re.fullmatch(r"-?\d+[.,]\d*[1-9]\d*", cell or "") for cell in head):
                return False
            cells = [cell for cell in self.table.text(position) if cell]
            are_numbers = all(is_number(cell) or is_missing(cell) for cell in cells)
            if key in used:
                return not are_numbers
            return position == 0 or not are_numbers or len(set(cells)) == len(cells)

        return list(filter(could_be_ids, range(len(self.table.names))))


def read_clinical(path: FilePath, *more: FilePath, id_column: str | None = None) -> pd.DataFrame:
    """Read a table with one row a sample or patient.

    Parameters
    ----------
    path : str or path
        A table (Xena's, GDC's and cBioPortal's too), or a file that describes its samples: a GEO
        series matrix or SOFT file, GCT 1.3, h5ad, or R's ExpressionSet or SummarizedExperiment.
    more : str or path
        Tables to join on the id column that they share, such as cBioPortal's table of samples.
    id_column : str, optional
        The column of ids. By default the one named like a sample's id, or else the first.

    Returns
    -------
    pandas.DataFrame
        Indexed by id. Columns of numbers are numbers, ids stay text, and words such as
        "[Not Available]" are NaN.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "clinical.csv")
    >>> _ = path.write_text("sample,age\\n007,61\\n008,[Not Available]\\n")
    >>> read_clinical(path)["age"].to_dict()
    {'007': 61.0, '008': nan}
    """
    frame = _as_frame(load_clinical(path), id_column)
    for other_path in more:
        other = _as_frame(load_clinical(other_path), id_column)
        shared = [name for name in frame if name in other and _is_id(name)]
        if not shared or not frame[shared[0]].isin(other[shared[0]]).any():
            raise InputError(f"{path} and {other_path} have no id column with ids in common.")
        frame = frame.merge(other, on=shared, how="outer", suffixes=("", f" ({other_path})"))
    names = list(frame.columns)
    if id_column is None:
        ids = sorted(filter(_is_id, names), key=lambda name: "sample" not in name.lower()) or names
    elif not (ids := [name for name in names if name_key(name) == name_key(id_column)]):
        raise InputError(f"{path}: There is no column {id_column!r} among {list_some(names, 20)}.")
    return frame[frame[ids[0]].notna()].set_index(ids[0])


def load_clinical(path: FilePath, wanted: Collection[str] = ()) -> ClinicalTable:
    """The table with one row a sample. The `wanted` columns help to tell if it lies sideways."""
    with reading(path) as source:
        if source.starts_with(*HDF5):
            frame = read_obs(source)
        elif source.is_text and soft.is_soft(source):
            frame = soft.read_soft_samples(source)
        elif source.is_text and geo.is_series_matrix(source):
            frame = geo.read_characteristics(source)
        elif source.is_text and gct.is_gct(source):
            frame = gct.read_gct(source, Clues()).clinical
            if frame is None:
                raise InputError("This GCT file has no metadata rows to serve as clinical data.")
        else:
            table = read_table(source)
            if len(table.names) < 2:
                raise InputError(
                    f"It has only the column {table.names[0]!r}, but needs ids and values. "
                    "Separate the columns with tabs, commas or semicolons."
                )
            return ClinicalTable(path, _upright(table) if _is_sideways(table, wanted) else table)
    return ClinicalTable(path, as_table(frame))


def as_table(frame: pd.DataFrame) -> Table:
    """A frame of text as a table whose first column is the frame's index."""
    columns = [frame.index, *(column for _, column in frame.items())]
    return Table(
        [str(frame.index.name or "sample"), *map(str, frame.columns)],
        [pa.array(list(column), pa.string()) for column in columns],
        lambda row: f"the entry of {frame.index[row]}",
    )


def _is_sideways(table: Table, wanted: Collection[str]) -> bool:
    """Whether the samples are in columns, as Firehose has them."""
    keys = set(map(name_key, wanted))
    if keys & set(map(name_key, table.names)):
        return False
    names_rows = bool(keys) and bool(keys & set(map(name_key, table.text(0))))
    return names_rows or share_of_portal_ids(table.names[1:]) > 0.5


def _upright(table: Table) -> Table:
    """Its variables are named in the first column that is not a patient's."""
    others = [at for at, name in enumerate(table.names) if not share_of_portal_ids([name])]
    if not others or not any(table.text(others[0])):
        raise InputError("It has patients in columns, but no column that names the rows. Add one.")
    rest = [at for at in range(len(table.names)) if at != others[0]]
    return table.select([others[0], *rest]).transposed()


def _is_id(name: str) -> bool:
    return SAMPLE_NAME.fullmatch(name_key(name)) is not None


def _as_frame(clinical: ClinicalTable, id_column: str | None) -> pd.DataFrame:
    table = clinical.table
    columns = {}
    for position, given_name in enumerate(table.names):
        name = given_name or ("sample" if position == 0 else f"column {position + 1}")
        name += f" (column {position + 1})" * (name in columns)
        cells = table.text(position)
        is_first_id = position == 0 and not any(map(_is_id, table.names))
        if _is_id(name) or is_first_id or name_key(name) == name_key(id_column or ""):
            columns[name] = cells
            continue
        numbers, faulty = parse_numbers(table.trimmed(position), decimal_comma=table.decimal_comma)
        is_code = any(re.fullmatch(r"0\d+", cell) for cell in cells)
        if faulty.any() or is_code:
            columns[name] = np.array([np.nan if is_missing(c) else c for c in cells], dtype=object)
        else:
            columns[name] = numbers
    return pd.DataFrame(columns)
