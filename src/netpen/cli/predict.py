"""netpen predict"""

from pathlib import Path
from typing import Annotated

from netpen.cli.options import (
    AllSamples,
    Batch,
    Clinical,
    Expression,
    ExpressionFlags,
    IdColumn,
    MissingCovariates,
    Model,
    Overwrite,
    TimeUnit,
    TransferFlags,
    UseSignature,
    model_file,
    new_cohort_paths,
    option,
    split_commas,
)
from netpen.cli.terminal import show, tell_in_brief
from netpen.errors import InputError


def predict(
    *,
    model: Model,
    signature: UseSignature = False,
    expression: Expression,
    clinical: Clinical = None,
    out: Annotated[Path, option("The table of predictions to write.", "FILE")],
    times: Annotated[
        list[str] | None, option("Give survival probabilities at these times.", "T,T")
    ] = None,
    time_unit: TimeUnit = None,
    transfer: TransferFlags,
    expression_flags: ExpressionFlags,
    offset: Annotated[
        str | None, option("The offset's column, if it has another name.", "COL")
    ] = None,
    batch: Batch = None,
    missing_covariates: MissingCovariates = None,
    id_column: IdColumn = None,
    all_samples: AllSamples = False,
    overwrite: Overwrite = False,
) -> None:
    """Score new samples with a fitted model."""
    from netpen import load
    from netpen.cohorts import Columns, predict_cohort, prepare_cohort
    from netpen.report import write_table
    from netpen.report.output import staged

    try:
        at = list(dict.fromkeys(map(float, split_commas(times))))
    except ValueError:
        raise InputError(
            f"--times must be numbers such as 365,1825, not {','.join(times or ())}."
        ) from None
    files = new_cohort_paths(expression, clinical, expression_flags, transfer)
    inputs: list[str | Path] = [model, model / "model.json", model / "signature.json", *files]
    with staged(out.parent, [out.name], overwrite=overwrite, inputs=inputs) as draft:
        fitted = load(model_file(model, signature))
        cohort = prepare_cohort(
            fitted,
            expression,
            clinical or (),
            columns=Columns(
                offset=offset,
                batch=batch,
                missing_covariates=missing_covariates,
                id_column=id_column,
                all_samples=all_samples,
            ),
            transfer=transfer.to_options(),
            expression_options=expression_flags.to_options(),
        )
        tell_in_brief(f"Read {len(cohort.X):,} samples.", cohort.account)
        write_table(predict_cohort(fitted, cohort, times=at, time_unit=time_unit), draft / out.name)
    show(f"Predictions are in {out}")
