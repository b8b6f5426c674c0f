"""netpen validate"""

from typing import Annotated

import typer

from netpen.cli.options import (
    Categorical,
    Clinical,
    Expression,
    ExpressionFlags,
    Model,
    OutcomeFlags,
    OutFolder,
    Overwrite,
    Seed,
    Title,
    TransferFlags,
    as_settings,
    new_cohort_paths,
    option,
    split_commas,
)
from netpen.cli.resampling import Jobs, Scheduler, workers
from netpen.cli.terminal import paragraphs, show, tell_in_brief
from netpen.errors import InputError
from netpen.report import exports

RESULT_FILES = ("report.html", "summary.json", "predictions.tsv", *exports.FILES)


def validate(
    *,
    model: Model,
    expression: Expression,
    clinical: Clinical = None,
    outcome_flags: OutcomeFlags,
    covariates: Annotated[
        list[str] | None,
        option("Clinical columns to adjust the gene score for, besides the model's.", "A,B"),
    ] = None,
    categorical: Categorical = None,
    transfer: TransferFlags,
    expression_flags: ExpressionFlags,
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
    """Test a fitted model, unchanged, on a new cohort whose outcomes are known."""
    from netpen import analysis, load
    from netpen.cohorts import prepare_cohort
    from netpen.report import write_table
    from netpen.report.output import staged
    from netpen.report.results import summarize_validation, write_json

    columns = outcome_flags.to_columns(
        covariates=split_commas(covariates), categorical=split_commas(categorical)
    )
    if not columns.has_outcome:
        raise InputError(
            "Name the new cohort's outcome: --time and --event for survival, or else --outcome. "
            "For scores without an outcome, use netpen predict."
        )
    model_file = model / "model.json" if model.is_dir() else model
    inputs = [str(model_file), *new_cohort_paths(expression, clinical, expression_flags, transfer)]
    # The fit's own results count as inputs, so that --overwrite cannot replace them.
    spared = [*inputs, *(str(model_file.parent / name) for name in RESULT_FILES)]
    with (
        staged(out, RESULT_FILES, overwrite=overwrite, inputs=spared) as draft,
        workers(scheduler, jobs) as n_jobs,
    ):
        fitted = load(model)
        cohort = prepare_cohort(
            fitted,
            expression,
            clinical or (),
            columns=columns,
            transfer=transfer.to_options(),
            expression_options=expression_flags.to_options(),
        )
        tell_in_brief(f"Read {cohort.X.index.nunique():,} samples.", cohort.account)
        assert cohort.y is not None
        result = analysis.validate(
            fitted,
            cohort.X,
            cohort.y,
            **cohort.validation_options,
            n_random=random_signatures,
            random_state=seed,
            n_jobs=n_jobs,
            progress=True,
        )

        from netpen.report import write_validation_report

        settings = as_settings(outcome_flags, transfer, expression_flags)
        settings |= {"covariates": covariates, "categorical": categorical}
        settings |= {"random_signatures": random_signatures, "seed": seed}
        write_table(result.predictions, draft / "predictions.tsv")
        write_json(summarize_validation(result, cohort, settings, inputs), draft / "summary.json")
        write_validation_report(
            draft / "report.html", fitted, result, account=cohort.account, title=title, folder=draft
        )
    show(paragraphs(result.findings))
    show(f"Results are in {out}: open report.html")
