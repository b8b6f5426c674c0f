"""An opened file, and its lines."""

import csv
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from netpen.errors import InputError
from netpen.io import limits
from netpen.io.unpacking import BINARY, load, own_copy

type FilePath = str | os.PathLike[str]

_HEAD_CHARACTERS = 2**18
_HEAD_LINES = 12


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
        yield Source(*load(file, part), part=part)


def split_path(path: FilePath) -> tuple[Path, str | None]:
    """The file, and the sheet, R object or zipped file that follows it, as in ``book.xlsx#OS``."""
    found = re.fullmatch(r"(?i)(.*\.(?:xls[xmb]?|ods|rds|rda|rdata|zip))#(.+)", os.fspath(path))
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

    @property
    def is_text(self) -> bool:
        return not self.starts_with(*BINARY)

    def holds(self, byte: bytes) -> bool:
        starts = range(0, self.data.size, _HEAD_CHARACTERS)
        return any(byte in self.data[at : at + _HEAD_CHARACTERS].to_pybytes() for at in starts)

    def lines(self) -> Iterator[str]:
        """Every line, with its line end."""
        stream = io.TextIOWrapper(pa.BufferReader(self.data), encoding="utf-8", newline="")
        while line := stream.readline(limits.MAX_LINE_CHARACTERS + 1):
            limits.refuse_past(limits.MAX_LINE_CHARACTERS, len(line), "characters on a line")
            yield line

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
        return Source(self.path, own_copy(re.sub(pattern, replacement, self.data)), self.first_line)
