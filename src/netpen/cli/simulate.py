"""netpen simulate"""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from netpen.cli.options import OutFolder, Overwrite, Seed, option
from netpen.cli.terminal import show
from netpen.errors import InputError

_OUTCOMES = {
    "sun": "--time time --event event",
    "pan": "--outcome outcome",
    "cohorts": "--time months --event status --covariates age,stage",
}


def simulate(
    *,
    design: Annotated[
        Literal["sun", "pan", "cohorts"],
        typer.Argument(
            case_sensitive=False,
            help="Sun's survival data, Pan's linear data, or a made-up study in three hospitals.",
        ),
    ] = "sun",
    model: Annotated[
        int | None,
        option(
            "Sun's model, 1 to 8 (4 by default), or Pan's set-up, 1 to 5 (1).",
            "N",
            "--model",
            "--setup",
        ),
    ] = None,
    samples: Annotated[
        int | None, option("By default 200 for Sun, 50 for Pan, 300 a cohort.", "N")
    ] = None,
    modules: Annotated[
        int | None, option("Modules of 11 genes: by default 100 for Sun, and 10 for Pan.", "N")
    ] = None,
    seed: Seed = 0,
    out: OutFolder,
    overwrite: Overwrite = False,
) -> None:
    """Write simulated data as input files."""
    from netpen import datasets, default_network
    from netpen.report.output import staged
    from netpen.report.simulation import simulation_tables, write_simulation

    given = {
        "setup" if design == "pan" else "model": model,
        "n_samples": samples,
        "n_modules": modules,
    }
    sizes = {name: value for name, value in given.items() if value is not None}
    data: datasets.Dataset | datasets.SimulatedCohorts
    if design != "cohorts":
        make = datasets.make_sun if design == "sun" else datasets.make_pan
        data, inputs = make(**sizes, random_state=seed), ["expression", "clinical", "network"]
    elif model is None and modules is None:
        data = datasets.make_cohorts(default_network(), **sizes, random_state=seed)
        inputs = ["north/expression", "north/clinical"]
    else:
        raise InputError("--model and --modules go with the papers' designs only.")
    with staged(out, list(simulation_tables(data)), overwrite=overwrite) as draft:
        write_simulation(data, draft)
    files = (f"--{Path(name).name} {shlex.quote(str(out / f'{name}.tsv'))}" for name in inputs)
    show(
        f"The files are in {out}; truth.tsv has the true coefficients. Fit them with:\n"
        f"  netpen fit {' '.join(files)} {_OUTCOMES[design]} --out results"
    )
