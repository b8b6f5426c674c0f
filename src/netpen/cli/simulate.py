"""netpen simulate"""

import shlex
from typing import Annotated, Literal

import typer

from netpen.cli.options import OutFolder, Overwrite, Seed, option
from netpen.cli.terminal import show


def simulate(
    *,
    design: Annotated[
        Literal["sun", "pan"],
        typer.Argument(case_sensitive=False, help="Sun's survival data, or Pan's linear data."),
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
    samples: Annotated[int | None, option("By default 200 for Sun, and 50 for Pan.", "N")] = None,
    modules: Annotated[
        int | None, option("Modules of 11 genes: by default 100 for Sun, and 10 for Pan.", "N")
    ] = None,
    seed: Seed = 0,
    out: OutFolder,
    overwrite: Overwrite = False,
) -> None:
    """Write a paper's simulation design as input files."""
    from netpen.datasets import make_pan, make_sun
    from netpen.report.output import staged
    from netpen.report.results import SIMULATION_FILES, write_simulation

    given = {
        "model" if design == "sun" else "setup": model,
        "n_samples": samples,
        "n_modules": modules,
    }
    sizes = {name: value for name, value in given.items() if value is not None}
    with staged(out, SIMULATION_FILES, overwrite=overwrite) as draft:
        data = (make_sun if design == "sun" else make_pan)(**sizes, random_state=seed)
        write_simulation(data, draft)
    files = (
        f"--{name} {shlex.quote(str(out / f'{name}.tsv'))}"
        for name in ("expression", "clinical", "network")
    )
    outcome = "--time time --event event" if design == "sun" else "--outcome outcome"
    show(
        f"Wrote {len(data.X):,} samples and {data.X.shape[1]:,} genes to {out}; truth.tsv has the "
        f"true coefficients. Fit them with:\n  netpen fit {' '.join(files)} {outcome} --out results"
    )
