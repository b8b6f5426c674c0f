"""Writing tables, and folders of results that appear only when they are complete."""

import hashlib
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from netpen.errors import InputError, list_some
from netpen.files import draft_folder, writing
from netpen.io.source import FilePath, split_path

_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]*\Z)")
_LAYOUT: dict[str, Any] = {"index": False, "na_rep": "NA", "lineterminator": "\n"}


def write_table(table: pd.DataFrame, path: FilePath) -> None:
    """Write a TSV (or a CSV, if the name says so) without the index, with numbers in full.

    A list is joined by semicolons. Text that a spreadsheet would run as a formula gets an
    apostrophe before it.

    Parameters
    ----------
    table : DataFrame
    path : path

    Examples
    --------
    >>> netpen.report.write_table(pd.DataFrame({"gene": ["=A1"], "score": [0.5]}), "genes.csv")
    >>> open("genes.csv").read().split()
    ['gene,score', "'=A1,0.5"]
    """
    separator = "," if ".csv" in map(str.lower, Path(path).suffixes) else "\t"
    with writing(path):
        _inert(table).to_csv(path, sep=separator, **_LAYOUT)


def table_text(table: pd.DataFrame) -> str:
    """What `write_table` writes into a TSV."""
    return _inert(table).to_csv(sep="\t", **_LAYOUT)


def _inert(table: pd.DataFrame) -> pd.DataFrame:
    safe = table.set_axis([_as_text(name) for name in table.columns], axis=1)
    for position, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, table.iloc[:, position].map(_as_text))
    return safe


def checksum(path: FilePath) -> str | None:
    """The SHA-256 of a file, or of a folder's files in order of name. A pipe has none."""
    target = split_path(path)[0]
    if target.is_dir():
        parts = [checksum(file) or "" for file in sorted(target.rglob("*")) if file.is_file()]
        return hashlib.sha256("".join(parts).encode()).hexdigest()
    if not target.is_file():
        return None
    with target.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def staged(
    folder: Path, names: Collection[str], *, overwrite: bool, inputs: Collection[FilePath] = ()
) -> Iterator[Path]:
    """Yield a draft folder, whose files move into `folder` if the block succeeds.

    `names` are all the files that the command can write; in a subfolder, also patterns such as
    "figures/*.pdf". Earlier ones stop it unless `overwrite` is set, and then all go, so that two
    runs never mix. No other file is touched.
    """

    def earlier_files() -> list[Path]:
        found = (sorted(folder.glob(name)) if "/" in name else [folder / name] for name in names)
        earlier = [file for files in found for file in files if file.exists()]
        for file in earlier:
            if file.is_dir() or any(Path(one).exists() and file.samefile(one) for one in inputs):
                raise InputError(f"{file} is a folder or one of the inputs. Choose another `out`.")
        if earlier and not overwrite:
            raise InputError(
                f"{folder} already holds {list_some(file.name for file in earlier)}. Choose "
                "another `out`, or add `overwrite=True`."
            )
        return earlier

    earlier_files()
    for place in {folder, *((folder / name).parent for name in names)}:
        if not (nearest := _nearest(place)).is_dir():
            raise InputError(
                f"{nearest} is a file, so results cannot go into it. Choose another `out`."
            )
    # Beside the target, so that a folder that cannot be written to shows before any work is done.
    with draft_folder(_nearest(folder), folder) as draft:
        yield draft
        stale = set(earlier_files())
        folder.mkdir(parents=True, exist_ok=True)
        for file in [file for file in draft.rglob("*") if file.is_file()]:
            target = folder / file.relative_to(draft)
            target.parent.mkdir(parents=True, exist_ok=True)
            stale.discard(file.replace(target))
        for file in stale:
            file.unlink()


def _nearest(place: Path) -> Path:
    return next(one for one in (place, *place.absolute().parents) if one.exists())


def _as_text(cell: object) -> object:
    if isinstance(cell, list):
        cell = "; ".join(map(str, cell))
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
