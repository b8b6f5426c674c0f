"""Writing a file so that a failure leaves the earlier one whole."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class WriteError(OSError):
    """A file could not be written. `filename` is the file that the user asked for."""

    def __str__(self) -> str:
        return f"{self.filename} cannot be written: {self.strerror}."


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[None]:
    """Name the file in any failure of the block. A full disk's own error names none."""
    try:
        yield
    except OSError as error:
        raise WriteError(error.errno, error.strerror or str(error), os.fspath(path)) from None


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft path, which takes the place of `path` in one step if the block succeeds."""
    target = Path(path)
    with draft_folder(target.parent, target.parent, target) as folder:
        yield folder / target.name
        (folder / target.name).replace(target)


@contextmanager
def draft_folder(parent: Path, target: Path, subject: Path | None = None) -> Iterator[Path]:
    """Yield a hidden folder in `parent` for files that are meant for the folder `target`.

    A failure to write one names it as it would be in `target`; a failure to begin names `subject`.
    """
    # Not tempfile's: on Windows, files keep its owner-only permissions when they are moved out.
    draft = parent / f".netpen-{secrets.token_hex(4)}"
    with writing(subject or target):
        draft.mkdir()
    try:
        yield draft
    except OSError as error:
        file = _failed_file(error, draft)
        if file is None:
            raise
        raise WriteError(
            error.errno, error.strerror, str(target / file.relative_to(draft))
        ) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _failed_file(error: OSError, draft: Path) -> Path | None:
    """The draft file that an error concerns, if any."""
    if error.filename is None and error.errno in _NO_ROOM:
        files = [file for file in draft.rglob("*") if file.is_file()]
        return max(files, key=lambda file: file.stat().st_mtime_ns, default=draft)
    file = Path(str(error.filename))
    return file if file.is_relative_to(draft) else None
