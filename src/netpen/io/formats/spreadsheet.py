"""Excel and OpenDocument workbooks."""

import io
import zipfile
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from netpen.errors import InputError, list_some
from netpen.io import limits
from netpen.io.layout import HeaderTest, find_layout
from netpen.io.source import Source
from netpen.io.table import Table


def read_spreadsheet(source: Source, is_header: HeaderTest | None = None) -> Table:
    """The sheet that the path names after a #, or else the only one that holds a table."""
    file = io.BytesIO(source.data)
    try:
        if source.starts_with(b"PK"):
            unpacked = sum(part.file_size for part in zipfile.ZipFile(file).infolist())
            limit = limits.unpacked_limit(source.data.size, limits.MAX_XML_BYTES)
            limits.refuse_past(limit, unpacked, "bytes once unpacked")
            file.seek(0)
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(file), source)
        rows = [[_as_text(cell) for cell in row] for row in sheet.to_python()]
    except InputError:
        raise
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, OSError, ValueError) as error:
        raise InputError(f"It cannot be read as a workbook ({error}). Save it again.") from None
    layout = find_layout(rows, is_header)
    kept = [at for at in range(layout.first_row, len(rows)) if any(rows[at])]
    columns = [
        pa.array([rows[at][position] for at in kept], pa.string())
        for position in range(len(layout.names))
    ]
    top = sheet.start[0] + 1
    return Table(
        layout.names,
        columns,
        lambda row: f"row {top + kept[row]} of sheet {sheet.name!r}",
        {"sheet": sheet.name, "title_and_comment_lines_skipped": layout.skipped},
    ).without_blanks()


def _choose_sheet(workbook: CalamineWorkbook, source: Source) -> Any:
    names = workbook.sheet_names
    if source.part is not None:
        names = [name for name in names if name.casefold() == source.part.casefold()]
        if not names:
            raise InputError(f"It has no such sheet, only {list_some(workbook.sheet_names, 20)}.")
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    sheets = [sheet for sheet in sheets if sheet.height]
    tables = [sheet for sheet in sheets if sheet.height > 2 and sheet.width > 1] or sheets
    if not tables:
        raise InputError("It is empty. Export it again.")
    if len(tables) > 1:
        raise InputError(
            f"Several sheets hold tables: {list_some(sheet.name for sheet in tables)}. Name one "
            f"after the file, as in '{source.path}#{tables[0].name}'."
        )
    return tables[0]


def _as_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()
