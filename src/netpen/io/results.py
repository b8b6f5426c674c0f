"""The files that describe a fit, and the files of a simulated study."""

import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from netpen.datasets import Dataset
from netpen.io.cohort import Cohort
from netpen.io.output import checksum, write_table
from netpen.version import __version__

SIMULATION_FILES = ("expression.tsv", "clinical.tsv", "network.tsv", "truth.tsv")
_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "pandas", "pyarrow")


def coefficient_table(model: Any, cohort: Cohort) -> pd.DataFrame:
    """The model's summary, with the gene sets that each gene is in, if there are any."""
    table = model.summary()
    if cohort.gene_sets is not None:
        sets_of: dict[str, list[str]] = {feature: [] for feature in table["feature"]}
        for name, members in cohort.gene_sets.items():
            for gene in sets_of.keys() & members:
                sets_of[gene].append(name)
        table["gene_sets"] = ["; ".join(sets_of[feature]) for feature in table["feature"]]
    return table


def summarize_fit(model: Any, cohort: Cohort, options: dict[str, Any]) -> dict[str, Any]:
    """What summary.json holds: the counts, the choice, the account, and what it takes to repeat."""
    settings = model.penalty_.get_params()
    settings.pop("gene_sets", None)
    return {
        "family": cohort.family,
        **cohort.counts,
        "selected": len(model.selected_),
        "kkt": model.kkt_,
        # As text, since JSON has no infinity for gamma.
        "penalty": {"name": type(model.penalty_).__name__}
        | {name: "inf" if value == float("inf") else value for name, value in settings.items()},
        "alpha": model.alpha_,
        "relax": model.relax_,
        "intercept": None if cohort.family == "cox" else model.intercept_,
        "choice": getattr(model, "choice_", None),
        "account": cohort.account,
        "options": options,
        "inputs": [{"path": path, "sha256": checksum(path)} for path in cohort.files],
        "versions": {"netpen": __version__, "python": platform.python_version()}
        | {library: version(library) for library in _LIBRARIES},
    }


def write_json(content: dict[str, Any], path: Path) -> None:
    path.write_text(json.dumps(content, indent=2, allow_nan=False, default=str) + "\n", "utf-8")


def write_simulation(data: Dataset, folder: Path) -> None:
    """Write simulated data as the inputs of `netpen fit`, with the true coefficients."""
    width = len(str(len(data.X)))
    samples = [f"S{number:0{width}}" for number in range(1, len(data.X) + 1)]
    if data.y.dtype.names:
        outcome = {"time": data.y["time"], "event": data.y["event"].astype(int)}
    else:
        outcome = {"outcome": data.y}
    tables = (
        data.X.set_axis(samples).T.reset_index(names="gene"),
        pd.DataFrame({"sample": samples, **outcome}),
        data.network.to_frame(),
        pd.DataFrame({"feature": data.X.columns, "coefficient": data.coef}),
    )
    for name, table in zip(SIMULATION_FILES, tables, strict=True):
        write_table(table, folder / name)
