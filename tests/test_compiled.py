import gc
import shutil

import numba
import numpy as np
import pytest
from numba.core import caching
from numba.experimental import jitclass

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


def test_other_peoples_jitclasses_compile():
    @jitclass([("value", numba.float64)])
    class Box:
        def __init__(self, value):
            self.value = value

    assert Box(2.0).value == 2


def test_a_kernel_runs_where_no_cache_folder_can_be_written(monkeypatch, capsys):
    def refuse(_):
        raise PermissionError("read-only")

    def double(values):
        values[0] *= 2

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    monkeypatch.setattr(compiled._compilation, "notice", "")
    double.__module__, values = "netpen.compiled", np.ones(1)
    compiled.lean_kernel(double)(values)
    assert values[0] == 2
    assert "NUMBA_CACHE_DIR" in capsys.readouterr().err
    assert gc.isenabled()
