"""A file's bytes: loaded, unpacked and, if they are text, in UTF-8."""

import bz2
import json
import lzma
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from isal import igzip, isal_zlib

from netpen.errors import InputError, list_some
from netpen.io import limits

ZIP = b"PK\x03\x04"
SPREADSHEET = (ZIP, b"\xd0\xcf\x11\xe0")
PARQUET = (b"PAR1",)
HDF5 = (b"\x89HDF",)
R_DATA = (b"RDX2\n", b"RDX3\n", b"X\n\0\0")
BINARY = (*SPREADSHEET, *PARQUET, *HDF5, *R_DATA)

_PACKINGS = {
    "gzip": (rb"\x1f\x8b", igzip.open),
    "bzip2": (rb"BZh\d1AY", bz2.open),
    "xz": (rb"\xfd7zXZ", lzma.open),
}
_DAMAGE: Any = (OSError, EOFError, isal_zlib.error, lzma.LZMAError, zlib.error, zipfile.BadZipFile)
_CHUNK_BYTES = 2**20


def load(path: Path, part: str | None) -> tuple[Path, pa.Buffer]:
    """The content, and its name: the file's own, or that of the member of a zip archive."""
    data = _read(path)
    if data[:4].to_pybytes() == ZIP:
        path, data = _unzip(path, data, part)
    for packing, (magic, opener) in _PACKINGS.items():
        if re.match(magic, data):
            # Gzip ends with its unpacked size.
            expected = int.from_bytes(data[-4:].to_pybytes(), "little") * (packing == "gzip")
            limit = limits.unpacked_limit(data.size, limits.MAX_TEXT_BYTES)
            try:
                data = _read_up_to(opener(pa.BufferReader(data)), limit, expected)  # type: ignore[operator]
            except _DAMAGE as error:
                raise _damaged(packing, error) from None
    if (
        data[:263].to_pybytes()[257:] in (b"ustar\0", b"ustar ")
        and b"\0" in data[:100].to_pybytes()
    ):
        raise InputError("It is a tar archive. Unpack it, and give the table or the folder.")
    return path, data if data[:16].to_pybytes().startswith(BINARY) else _as_utf8(data)


def own_copy(data: bytes) -> pa.Buffer:
    """A copy that Arrow's threads can free without the interpreter, which may be exiting."""
    sink = pa.BufferOutputStream()
    sink.write(data)
    return sink.getvalue()


def _read(path: Path) -> pa.Buffer:
    try:
        if path.is_file():
            limits.refuse_past(limits.MAX_TEXT_BYTES, path.stat().st_size, "bytes")
            with pa.memory_map(str(path)) as file:
                return file.read_buffer()
        with path.open("rb") as pipe:
            return _read_up_to(pipe, limits.MAX_TEXT_BYTES)
    except OSError as error:
        raise InputError(f"It cannot be opened: {error.strerror or error}.") from None


def _unzip(path: Path, data: pa.Buffer, part: str | None) -> tuple[Path, pa.Buffer]:
    """The archive's only file, or the one that `part` names. A workbook stays as it is."""
    try:
        archive = zipfile.ZipFile(pa.BufferReader(data))
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            return path, data
        names = [x for x in archive.namelist() if not re.search(r"(^|/)(\.|__MACOSX|$)", x)]
        chosen = [name for name in names if part in (None, name, Path(name).name)]
        if len(chosen) != 1:
            raise InputError(
                f"The archive holds {list_some(names, 10) or 'nothing'}. Unpack it, or name one "
                f"file after it, as in '{path}#{next(iter(names), 'table.tsv')}'."
            )
        limit = limits.unpacked_limit(data.size, limits.MAX_TEXT_BYTES)
        unpacked = _read_up_to(archive.open(chosen[0]), limit, archive.getinfo(chosen[0]).file_size)
        return path.parent / Path(chosen[0]).name, unpacked
    except InputError:
        raise
    except (*_DAMAGE, ValueError, RuntimeError) as error:
        raise _damaged("zip", error) from None


def _damaged(packing: str, error: BaseException) -> InputError:
    return InputError(f"The {packing} file is damaged or cut short ({error}). Fetch it again.")


def _read_up_to(stream: Any, limit: int, expected: int = 0) -> pa.Buffer:
    buffer, size = pa.allocate_buffer(min(expected, limit) + _CHUNK_BYTES, resizable=True), 0
    while count := stream.readinto(memoryview(buffer).cast("B")[size : size + _CHUNK_BYTES]):
        size += count
        if size > limit:
            raise InputError(
                f"It unpacks to more than {limit:,} bytes, the limit for a file of its size. If "
                "it is really that large, unpack it first or keep only the part you need."
            )
        if size == buffer.size:
            buffer.resize(2 * size)
    return buffer[:size]


def _as_utf8(data: pa.Buffer) -> pa.Buffer:
    codes = np.frombuffer(data, np.uint8)
    if codes[:2].all() and codes.max(initial=0) < 128:
        return data  # Large files are ASCII, and are spared three copies.
    from bs4.dammit import UnicodeDammit

    # In this order. Detectors that weigh the letters take UTF-8's minus sign for Windows-1252.
    encodings = [json.detect_encoding(data[:4].to_pybytes()), "cp1252", "latin-1"]
    text = UnicodeDammit(data.to_pybytes(), user_encodings=encodings).unicode_markup
    return own_copy((text or "").encode())
