import pytest

from tests.io.samples import StudyFiles, write_file


@pytest.fixture
def write(tmp_path):
    """Write text, in which | stands for a tab, or bytes, and return the path."""
    return lambda content, name="file.txt": write_file(tmp_path / name, content)


@pytest.fixture
def study(tmp_path):
    return StudyFiles(tmp_path)
