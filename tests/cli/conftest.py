from typing import NamedTuple

import pytest

from netpen.cli import main
from tests.io.samples import StudyFiles


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def netpen(capsys):
    """Run the command line in this process, and check its exit status."""

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        result = Run(stop.value.code, *capsys.readouterr())
        assert result.status == status, result.err
        return result

    return run


@pytest.fixture
def study(tmp_path):
    return StudyFiles(tmp_path / "study")
