"""Simulated data as the input files of a study."""

from pathlib import Path

import pandas as pd

from netpen.datasets import Dataset, SimulatedCohorts
from netpen.io.source import FilePath
from netpen.report.output import write_table


def simulation_tables(data: Dataset | SimulatedCohorts) -> dict[str, pd.DataFrame]:
    """Each file's table, by its path in the folder."""
    if isinstance(data, SimulatedCohorts):
        tables = {"truth.tsv": data.coef.rename_axis("feature").reset_index(name="coefficient")}
        for name, expression in data.expression.items():
            tables[f"{name}/expression.tsv"] = expression.T.reset_index(names="gene")
            tables[f"{name}/clinical.tsv"] = data.clinical[name].reset_index()
        return tables
    width = len(str(len(data.X)))
    samples = [f"S{number:0{width}}" for number in range(1, len(data.X) + 1)]
    if data.y.dtype.names:
        outcome = {"time": data.y["time"], "event": data.y["event"].astype(int)}
    else:
        outcome = {"outcome": data.y}
    return {
        "expression.tsv": data.X.set_axis(samples).T.reset_index(names="gene"),
        "clinical.tsv": pd.DataFrame({"sample": samples, **outcome}),
        "network.tsv": data.network.to_frame(),
        "truth.tsv": pd.DataFrame({"feature": data.X.columns, "coefficient": data.coef}),
    }


def write_simulation(data: Dataset | SimulatedCohorts, folder: FilePath) -> None:
    """Write simulated data as the input files of a study, with the true coefficients.

    Parameters
    ----------
    data : Dataset or SimulatedCohorts
        From `netpen.datasets`.
    folder : path
        Gets expression.tsv, clinical.tsv, network.tsv and truth.tsv; or a folder for each cohort.

    Examples
    --------
    >>> netpen.report.write_simulation(netpen.datasets.make_sun(n_modules=5), ".")
    """
    for name, table in simulation_tables(data).items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        write_table(table, Path(folder, name))
