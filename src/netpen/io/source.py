"""A file's bytes, unpacked, and its lines."""

from __future__ import annotations

import codecs
import csv
import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa
from isal import igzip, isal_zlib

from netpen.errors import InputError
from netpen.io import limits

FilePath: TypeAlias = str | os.PathLike[str]
# What was read, matched, merged and dropped: counts, words or lists of names, under keys that
# read as phrases.
Notes: TypeAlias = dict[str, int | float | str | list[str]]

_HEAD_CHARACTERS = 2**18
_HEAD_LINES = 12
_CHUNK_BYTES = 2**20


@contextmanager
def naming(*paths: FilePath) -> Iterator[None]:
    """Put the files' names before the message of any input error in the block."""
    prefix = ", ".join(dict.fromkeys(map(str, paths)))
    try:
        yield
    except InputError as error:
        if not prefix or str(error).startswith(prefix):
            raise
        raise InputError(f"{prefix}: {error}") from None


@contextmanager
def reading(path: FilePath) -> Iterator[Source]:
    """Open a file for a reader, whose input errors will then name it."""
    file, part = split_path(path)
    with naming(path):
        yield Source(file, _load(file), part=part)


def split_path(path: FilePath) -> tuple[Path, str | None]:
    """The file and the sheet that ``book.xlsx#sheet`` names."""
    found = re.fullmatch(r"(?i)(.*\.(?:xls[xmb]?|ods))#(.+)", os.fspath(path))
    return (Path(found[1]), found[2]) if found and not Path(path).exists() else (Path(path), None)


@dataclass(frozen=True)
class Source:
    """A file, or a run of its lines that begins with line number `first_line`."""

    path: Path
    data: pa.Buffer
    first_line: int = 1
    part: str | None = None

    def starts_with(self, *prefixes: bytes) -> bool:
        return self.data[:16].to_pybytes().startswith(prefixes)

    def lines(self) -> Iterator[str]:
        """Every line, with its line end."""
        stream = io.TextIOWrapper(pa.BufferReader(self.data), encoding="utf-8", newline="")
        try:
            while line := stream.readline(limits.MAX_LINE_CHARACTERS + 1):
                limits.refuse_past(limits.MAX_LINE_CHARACTERS, len(line), "characters on a line")
                yield line
        except UnicodeDecodeError as error:
            near = error.object[max(error.start - 15, 0) : error.end + 15]
            raise InputError(
                f"It is not UTF-8 text: see {near!r}. Save it again as UTF-8 (in Excel, as "
                '"CSV UTF-8" or as .xlsx).'
            ) from None

    @cached_property
    def head(self) -> list[str]:
        """Enough of the first lines to tell the format and the layout."""
        lines: list[str] = []
        size = 0
        for line in self.lines():
            if "\0" in line:
                raise InputError(
                    f"Line {self.first_line + len(lines)} holds NUL bytes: the file is damaged, "
                    "or is not text. If it is an archive, unpack it."
                )
            lines.append(line)
            size += len(line)
            if size > _HEAD_CHARACTERS and len(lines) >= _HEAD_LINES:
                break
        if not any(line.strip() for line in lines):
            raise InputError(f"It is empty from line {self.first_line} on. Export it again.")
        return lines

    @property
    def opening(self) -> str:
        """The first line that is not blank."""
        return next(line.strip() for line in self.head if line.strip())

    def records(
        self, separator: str, *, quoted: bool = True, strict: bool = False
    ) -> Iterator[tuple[int, list[str]]]:
        """The line number and the cells of each row that is not blank."""
        reader = csv.reader(
            self.lines(),
            delimiter=separator,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            strict=strict,
        )
        number = self.first_line
        try:
            for cells in reader:
                if any(map(str.strip, cells)):
                    yield number, cells
                number = self.first_line + reader.line_num
        except csv.Error as error:
            raise InputError(
                f"Line {number} has a quotation mark that is not closed, or an overlong cell "
                f"({error}). The file may be cut short."
            ) from None

    def after_lines(self, count: int) -> Source:
        """All but the first `count` lines."""
        skipped = zip(range(count), self.lines(), strict=False)
        offset = sum(len(line.encode()) for _, line in skipped)
        return Source(self.path, self.data[offset:], self.first_line + count)

    def split_at(self, marker: bytes) -> tuple[Source, Source] | None:
        """The part before the first line that starts with `marker`, and the part from it on."""
        view = memoryview(self.data).cast("B")
        for found in re.finditer(re.escape(marker), view):
            start = found.start()
            if start and view[start - 1] == ord('"'):
                start -= 1
            if start == 0 or view[start - 1] in b"\r\n":
                before = Source(self.path, self.data[:start], self.first_line)
                return before, Source(self.path, self.data[start:], before.last_line + 1)
        return None

    @property
    def last_line(self) -> int:
        return self.first_line - 1 + sum(1 for _ in self.lines())

    def pieces(self, size: int) -> Iterator[Source]:
        """Runs of whole lines, of about `size` bytes. They do not know their line numbers."""
        start, line_end = 0, re.compile(rb"[\r\n](?=[^\s])")
        while start < self.data.size:
            found = line_end.search(self.data, start + size)
            stop = found.end() if found else self.data.size
            yield Source(self.path, self.data[start:stop])
            start = stop

    def replaced(self, pattern: bytes, replacement: bytes) -> Source:
        return Source(self.path, _own(re.sub(pattern, replacement, self.data)), self.first_line)


def _load(path: Path) -> pa.Buffer:
    try:
        if path.is_file():
            limits.refuse_past(limits.MAX_TEXT_BYTES, path.stat().st_size, "bytes")
            with pa.memory_map(str(path)) as file:
                data = file.read_buffer()
        else:
            with path.open("rb") as pipe:
                data = _read_up_to(pipe, limits.MAX_TEXT_BYTES)
    except OSError as error:
        raise InputError(f"It cannot be opened: {error.strerror or error}.") from None
    if data[:2].to_pybytes() == b"\x1f\x8b":
        limit = limits.unpacked_limit(data.size, limits.MAX_TEXT_BYTES)
        stated_size = int.from_bytes(data[-4:].to_pybytes(), "little")
        try:
            data = _read_up_to(igzip.open(pa.BufferReader(data)), limit, stated_size)
        except (OSError, EOFError, isal_zlib.error) as error:  # type: ignore[misc]
            raise InputError(
                f"The gzip file is damaged or cut short ({error}). Fetch it again."
            ) from None
    encoding = json.detect_encoding(data[:4].to_pybytes())
    if encoding == "utf-8":
        return data
    try:
        return _own(codecs.decode(data, encoding).encode())
    except UnicodeError:
        raise InputError(f"It is not valid {encoding} text. Save it again as UTF-8.") from None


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


def _own(data: bytes) -> pa.Buffer:
    """A copy that Arrow's threads can free without the interpreter, which may be exiting."""
    sink = pa.BufferOutputStream()
    sink.write(data)
    return sink.getvalue()
