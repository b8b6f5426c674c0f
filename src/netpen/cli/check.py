"""netpen check"""

from pathlib import Path
from typing import Annotated

import typer

from netpen.cli.fit import TuningFlags
from netpen.cli.inputs import StudyFlags
from netpen.cli.resampling import EvidenceFlags
from netpen.cli.terminal import describe_account, describe_counts, show


def check(
    study: StudyFlags,
    tuning: TuningFlags,
    evidence: EvidenceFlags,
    out: Annotated[Path | None, typer.Option(hidden=True)] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", hidden=True)] = False,
) -> None:
    """Show what fit would read, match, merge and drop.

    It takes every option of fit and refuses what fit would, but fits nothing and writes nothing.
    """
    cohort = study.read()
    show(describe_account(cohort.account, brief=False))

    from netpen.cohorts.fitting import choose_method
    from netpen.families.names import family_named

    family = family_named(cohort.family).words.model
    show(f"\nFor a {family} model: {describe_counts(cohort.counts)}.")
    choose_method(cohort, tuning.to_options())
