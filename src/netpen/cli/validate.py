"""netpen validate"""

from typing import Annotated

import typer

from netpen.cli.cohort_file import each_cohort
from netpen.cli.inputs import NewCohortFlags
from netpen.cli.options import (
    Model,
    OutFolder,
    Overwrite,
    Seed,
    Title,
    UseSignature,
    as_settings,
    model_file,
)
from netpen.cli.resampling import Jobs, Scheduler, workers
from netpen.cli.terminal import paragraphs, show, tell_in_brief
from netpen.errors import InputError
from netpen.report import exports

RESULT_FILES = (
    "report.html",
    "summary.json",
    "predictions.tsv",
    "cohorts/*.report.html",
    *exports.FILES,
)


def validate(
    *,
    model: Model,
    signature: UseSignature = False,
    new: NewCohortFlags,
    random_signatures: Annotated[
        int, typer.Option(min=0, max=10**6, metavar="N", help="Random gene sets to compare with.")
    ] = 1000,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    out: OutFolder,
    title: Title = None,
    overwrite: Overwrite = False,
) -> None:
    """Test a fitted model, unchanged, on new cohorts whose outcomes are known."""
    from netpen import analysis, load
    from netpen.cohorts import prepare_cohorts
    from netpen.io.source import naming
    from netpen.report.output import staged
    from netpen.report.results import write_validations

    each = each_cohort(new)
    files = {name: flags.to_files() for name, flags in each.items()}
    if not all(one.columns.has_outcome for one in files.values()):
        raise InputError(
            "Name the new cohort's outcome: --time and --event for survival, or else --outcome. "
            "For scores without an outcome, use netpen predict."
        )
    saved = model_file(model, signature)
    named = [new.cohorts, *(flags.transfer.reference for flags in each.values())]
    paths = [path for one in files.values() for path in one.paths]
    inputs = list(dict.fromkeys([str(saved), *paths, *filter(None, named)]))
    # The fit's own results count as inputs, so that --overwrite cannot replace them.
    spared = [*inputs, *(str(saved.parent / name) for name in RESULT_FILES)]
    with (
        staged(out, RESULT_FILES, overwrite=overwrite, inputs=spared) as draft,
        workers(scheduler, jobs) as n_jobs,
    ):
        fitted = load(saved)
        transfer = {name: flags.transfer.to_options() for name, flags in each.items()}
        cohorts, results = prepare_cohorts(fitted, files, transfer), {}
        for name, cohort in cohorts.items():
            where = [f"Cohort {name}"] * (len(cohorts) > 1)
            headline = ": ".join([*where, f"Read {cohort.X.index.nunique():,} samples."])
            tell_in_brief(headline, cohort.account)
            assert cohort.y is not None
            with naming(*where):
                results[name] = analysis.validate(
                    fitted,
                    cohort.X,
                    cohort.y,
                    **cohort.validation_options,
                    n_random=random_signatures,
                    random_state=seed,
                    n_jobs=n_jobs,
                    progress=True,
                )
        settings = as_settings(new) | {
            "random_signatures": random_signatures,
            "seed": seed,
            "signature": signature,
        }
        findings = write_validations(draft, fitted, cohorts, results, (settings, inputs), title)
    show(paragraphs(findings))
    show(f"Results are in {out}: open report.html")
