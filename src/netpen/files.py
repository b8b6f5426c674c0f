"""Writing a file so that a failure leaves the earlier one whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft path, which takes the place of `path` in one step if the block succeeds."""
    target = Path(path)
    with TemporaryDirectory(dir=target.parent, prefix=".netpen-") as folder:
        draft = Path(folder, target.name)
        yield draft
        draft.replace(target)
