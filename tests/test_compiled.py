import shutil

import pytest

from netpen import compiled


@pytest.mark.parametrize(
    ("file", "old", "new", "renews"),
    [
        ("families/partial_likelihood.py", "1e-250", "1e-200", True),
        ("families/arrays.py", "    tie_node:", "    node:", True),
        ("compiled.py", '"reassoc", ', "", True),
        ("families/base.py", "def take(", "def subset(", False),
        ("solvers/solver.py", "import ", "import  ", False),
    ],
)
def test_only_edits_that_a_kernel_can_see_renew_its_cache(
    tmp_path, monkeypatch, file, old, new, renews
):
    copy = tmp_path / "netpen"
    shutil.copytree(compiled._PACKAGE, copy, ignore=shutil.ignore_patterns("__pycache__"))
    before = compiled.source_stamp("netpen.solvers.rounds.steps")
    text = (copy / file).read_text()
    assert old in text
    (copy / file).write_text(text.replace(old, new))
    monkeypatch.setattr(compiled, "_PACKAGE", copy)
    monkeypatch.setattr(compiled, "_outline", compiled._outline.__wrapped__)
    assert (compiled.source_stamp("netpen.solvers.rounds.steps") != before) == renews
