"""Every example of the manual runs, from a folder that holds `netpen simulate cohorts`."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

import netpen
from netpen.cli import main
from tests.manual.downloads import write_gdc, write_geo

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r'^```(\w+)(?: title="(.*)")?\n((?s:.*?))^```', re.MULTILINE)
# Those that install netpen, run these tests or time it.
SET_UP = re.compile(r"python[\d.]* -m (venv|benchmarks)|python examples/")
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
    if BLOCK.search(page.read_text(encoding="utf-8"))
]


def without_numbers(text):
    return re.sub(r"[-+]?\d[\d.,]*", "#", " ".join(text.split()))


class Reader:
    """Follows a page from top to bottom."""

    def __init__(self, capsys, stack):
        self.capsys, self.stack, self.names, self.printed = capsys, stack, {}, ""

    def sh(self, code):
        for line in code.replace("\\\n", " ").splitlines():
            program, *arguments = shlex.split(line, comments=True)
            if program == "dask":
                command = [sys.executable, "-m", "dask", *arguments[:-1]]
                process = self.stack.enter_context(subprocess.Popen(command))
                self.stack.callback(process.terminate)
            elif not SET_UP.match(line):
                assert program == "netpen"
                with pytest.raises(SystemExit) as stop:
                    main(arguments)
                self.printed = "".join(self.capsys.readouterr()[::-1])
                assert stop.value.code == 0, self.printed

    def python(self, code):
        exec(code, self.names)

    def r(self, code):
        is_there = shutil.which("Rscript") and not subprocess.call(
            ["Rscript", "-e", "library(reticulate)"]
        )
        if not is_there:
            pytest.skip("R with reticulate is not installed")
        Path("example.R").write_text(code)
        environment = os.environ | {"RETICULATE_PYTHON": sys.executable}
        subprocess.run(["Rscript", "example.R"], env=environment, check=True)

    def text(self, shown):
        """What the last command printed. Numbers vary a little by machine, and … skips a part."""
        for part in shown.split("…"):
            assert without_numbers(part) in without_numbers(self.printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    if "\nnetpen simulate cohorts" not in text:
        data = netpen.datasets.make_cohorts(netpen.default_network(), n_samples=100, n_genes=200)
        netpen.report.write_simulation(data, "study")
        if page.stem == "tcga-geo":
            write_gdc(tmp_path, data.expression["east"], data.clinical["east"])
            write_geo(tmp_path, data.expression["south"], data.clinical["south"])
    with socket.create_server(("127.0.0.1", 0)) as free:
        text = text.replace("8786", str(free.getsockname()[1]))
    with ExitStack() as stack:
        reader = Reader(capsys, stack)
        for language, title, code in BLOCK.findall(text):
            if title:
                Path(title).write_text(code)
            else:
                getattr(reader, language)(code)
