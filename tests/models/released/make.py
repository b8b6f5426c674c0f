"""Run with a released netpen: writes its models, and what it predicted with them."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import netpen
from tests.io.samples import StudyFiles

HERE = Path(__file__).parent
STUDIES = {
    "cox": "--time time --event event --horizon 300 --covariates age,stage --strata site",
    "linear": "--outcome dose --penalty adalnet --offset age",
    "logistic": "--outcome response --covariates stage --penalty edge",
}


def run(*arguments):
    subprocess.run([sys.executable, "-m", "netpen", *map(str, arguments)], check=True)


for name, options in STUDIES.items():
    with TemporaryDirectory() as scratch:
        folder, new = Path(scratch), StudyFiles(Path(scratch, "new"), samples=8, seed=1)
        run("fit", *StudyFiles(folder).flags(), *options.split(), "--folds", 2, "--out", folder)
        version = json.loads((folder / "model.json").read_text())["format_version"]
        stem = HERE / f"{name}-{version}"
        stem.with_suffix(".json").write_bytes((folder / "model.json").read_bytes())
        files = new.flags("expression", "clinical")
        run("predict", folder, *files, "--out", stem.with_suffix(".tsv"), "--overwrite")
        assert len(netpen.load(folder).selected_)
