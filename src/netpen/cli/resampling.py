"""The options that ask for evidence, and say where its resampling runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

import typer

from netpen.cli.options import option
from netpen.errors import InputError

Jobs = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Threads; by default, one a core.")
]
Scheduler = Annotated[
    str | None, option("Resample on this Dask cluster, which is sent the data.", "ADDRESS")
]


@dataclass(kw_only=True)
class EvidenceFlags:
    """See `netpen.analysis.gather_evidence`."""

    stability: Annotated[
        bool, option("Find the genes that most half-samples select.", None, "--stability")
    ] = False
    evaluate: Annotated[
        bool,
        option(
            "Measure by nested cross-validation whether the genes and the network help.",
            None,
            "--evaluate",
        ),
    ] = False
    repeats: Annotated[
        int, typer.Option(min=1, max=1000, metavar="N", help="Draws of the folds of --evaluate.")
    ] = 1
    scheduler: Scheduler = None

    def __post_init__(self) -> None:
        if self.repeats > 1 and not self.evaluate:
            raise InputError("--repeats goes with --evaluate only.")
        if self.scheduler is not None and not (self.stability or self.evaluate):
            raise InputError(
                "--scheduler has nothing to run: the fit itself stays on this machine. Add "
                "--stability or --evaluate."
            )


@contextmanager
def workers(scheduler: str | None, jobs: int | None) -> Iterator[int | None]:
    """Connect to the scheduler, if there is one, and yield `n_jobs` for resampling."""
    if scheduler is None:
        yield jobs
        return
    from netpen.cluster import dask_cluster

    with dask_cluster(scheduler):
        yield None  # --jobs counts this machine's threads, and does not hold the cluster back.
