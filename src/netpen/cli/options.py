"""The options, and groups of options, that several commands share."""

import csv
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from netpen.errors import InputError

if TYPE_CHECKING:
    from netpen.cohorts import Columns, TransferOptions
    from netpen.io import ExpressionOptions


def option(text: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(
        *names, help=text, metavar=metavar, show_default=False, case_sensitive=False
    )


def split_commas(entries: list[str] | None) -> list[str]:
    """An option's values, whether it was repeated or they were joined by commas."""
    rows = csv.reader(entries or (), skipinitialspace=True)
    return [cell.strip() for row in rows for cell in row if cell.strip()]


Model = Annotated[Path, typer.Argument(metavar="DIR", help="The results of fit, or a model.json.")]
Expression = Annotated[
    str,
    option("Expression: a table, GCT, GEO, h5ad, .rds or .RData file, or a GDC folder.", "FILE"),
]
Expressions = Annotated[
    list[str] | None,
    option("Expression: a table, GCT, GEO, h5ad or R file, or a GDC folder. One a cohort.", "FILE"),
]
Cohorts = Annotated[str | None, option("A TOML file with each cohort's own options.", "FILE")]
Batch = Annotated[str | None, option("The cohorts or batches within one file.", "COL")]
Clinical = Annotated[
    list[str] | None, option("A clinical table. Repeat it for patient and sample tables.", "FILE")
]
TimeUnit = Annotated[
    Literal["days", "weeks", "months", "years"] | None, option("The unit of the times.")
]
MissingCovariates = Annotated[
    Literal["drop", "impute"] | None, option("What to do with a sample that lacks a covariate.")
]
Categorical = Annotated[
    list[str] | None, option("Covariates that are categories; COL=LEVEL sets the reference.", "A,B")
]
IdColumn = Annotated[str | None, option("The clinical column of ids, if two match.", "COL")]
AllSamples = Annotated[
    bool, option("Keep normal tissue, and every sample of a patient.", None, "--all-samples")
]
OutFolder = Annotated[Path, option("The folder for the results.", "DIR")]
UseSignature = Annotated[
    bool, option("Use the signature in place of the whole model.", None, "--signature")
]
Overwrite = Annotated[bool, option("Replace earlier results.", None, "--overwrite")]
Title = Annotated[str | None, option("The report's title; by default, from the files.", "TEXT")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The random seed.")]


@dataclass(kw_only=True)
class OutcomeFlags:
    """See `netpen.cohorts.Columns`."""

    time: Annotated[
        str | None,
        option("The column of follow-up times; or A,B: A for events, B for the rest.", "COL"),
    ] = None
    event: Annotated[str | None, option("The column that says if the event was seen.", "COL")] = (
        None
    )
    event_values: Annotated[list[str] | None, option("The values that mean an event.", "A,B")] = (
        None
    )
    competing_values: Annotated[
        list[str] | None, option("The values that mean a competing event.", "A,B")
    ] = None
    start: Annotated[
        str | None, option("The column of entry times, for (start, time] rows.", "COL")
    ] = None
    strata: Annotated[str | None, option("Each value gets its own baseline hazard.", "COL")] = None
    time_unit: TimeUnit = None
    horizon: Annotated[
        float | None, option("Censor follow-up at this time, and predict for it.", "T")
    ] = None
    outcome: Annotated[str | None, option("The outcome of a linear or logistic model.", "COL")] = (
        None
    )
    positive: Annotated[
        str | None, option("The class to model, against all the others.", "VALUE")
    ] = None
    subgroups: Annotated[
        list[str] | None, option("Compare the score's effect between the levels of these.", "A,B")
    ] = None
    subject: Annotated[str | None, option("Rows of one subject stay in one fold.", "COL")] = None
    weights: Annotated[str | None, option("The column of sample weights.", "COL")] = None
    offset: Annotated[str | None, option("A column to add to the linear predictor.", "COL")] = None
    batch: Batch = None
    missing_covariates: MissingCovariates = None
    id_column: IdColumn = None
    all_samples: AllSamples = False

    def to_columns(self, **more: Any) -> Columns:
        from netpen.cohorts import Columns

        for name in ("event_values", "competing_values", "subgroups"):
            more[name] = split_commas(getattr(self, name))
        return Columns(**asdict(self) | more)


@dataclass(kw_only=True)
class ExpressionFlags:
    """See `netpen.io.ExpressionOptions`."""

    transform: Annotated[
        Literal["none", "log2", "log2cpm"] | None,
        option("log2(x + 1), of the values or of counts per million."),
    ] = None
    floor: Annotated[
        float, option("Raise lower values to this before the log. [default: 0]", "X")
    ] = 0.0
    id_map: Annotated[
        list[str] | None,
        option("Probe, Ensembl or Entrez ids and their genes. May be repeated.", "FILE"),
    ] = None
    genes_in: Annotated[
        Literal["rows", "columns"] | None, option("Where the genes are, if the ids do not tell.")
    ] = None
    gene_column: Annotated[str | None, option("The column that names the genes.", "COL")] = None
    layer: Annotated[
        str | None, option("The h5ad layer (or raw), R assay or column of counts.", "NAME")
    ] = None

    def to_options(self) -> ExpressionOptions:
        from netpen.io import ExpressionOptions

        return ExpressionOptions(**asdict(replace(self, id_map=self.id_map or [])))


@dataclass(kw_only=True)
class NetworkFlags:
    """See `netpen.io.NetworkOptions`."""

    min_score: Annotated[
        float | None, option("The least STRING score (700 by default), or edge weight.", "X")
    ] = None
    species: Annotated[
        int | None, option("The taxon id for STRING or BioGRID; human is 9606.", "ID")
    ] = None
    evidence: Annotated[
        Literal["physical", "genetic", "all"],
        option("The BioGRID interactions to keep. [default: physical]"),
    ] = "physical"
    string_info: Annotated[
        str | None, option("STRING's protein.info, if not beside the links.", "FILE")
    ] = None
    edge_weight: Annotated[
        str | None, option("The edges' weight column or attribute, or none.", "COL")
    ] = None
    edge_sign: Annotated[
        str | None, option("The edges' sign column or attribute, or none.", "COL")
    ] = None
    node_name: Annotated[
        str | None, option("The GraphML attribute that names the genes.", "NAME")
    ] = None


@dataclass(kw_only=True)
class TransferFlags:
    """See `netpen.cohorts.TransferOptions`."""

    rescale: Annotated[
        bool,
        option(
            "Standardize genes within this cohort: ranks and groups, no probabilities.",
            None,
            "--rescale",
        ),
    ] = False
    reference: Annotated[str | None, option("Rescale by this expression file instead.", "FILE")] = (
        None
    )
    same_scale: Annotated[
        bool, option("Vouch that the scale is that of training.", None, "--same-scale")
    ] = False
    fill_missing_genes: Annotated[
        bool, option("Hold unmeasured genes at their training mean.", None, "--fill-missing-genes")
    ] = False
    gene_score_only: Annotated[
        bool, option("Score by the genes alone.", None, "--gene-score-only")
    ] = False
    like: Annotated[
        str | None, option("The training cohort of the same platform and population.", "NAME")
    ] = None

    def to_options(self) -> TransferOptions:
        from netpen.cohorts import TransferOptions

        return TransferOptions(**asdict(self))


def model_file(model: Path, signature: bool) -> Path:
    """The saved model that the argument and --signature stand for."""
    if not signature:
        return model / "model.json" if model.is_dir() else model
    if model.is_dir() or model.name in ("model.json", "signature.json"):
        file = (model if model.is_dir() else model.parent) / "signature.json"
        if file.is_file():
            return file
    raise InputError(
        f"--signature needs results of netpen fit that hold a signature.json, and {model} does "
        "not. Fit again, or give a signature's own file without --signature."
    )


def new_cohort_paths(
    expression: str, clinical: list[str] | None, flags: ExpressionFlags, transfer: TransferFlags
) -> list[str]:
    """The files that `predict` reads, besides the model."""
    named = [expression, *(clinical or ()), *(flags.id_map or ()), transfer.reference]
    return [path for path in named if path]


def as_settings(*groups: Any) -> dict[str, Any]:
    """The options of some groups, side by side, for summary.json."""
    settings: dict[str, Any] = {}
    for group in groups:
        for name, value in asdict(group).items():
            settings |= value if isinstance(value, dict) else {name: value}
    if len(settings.get("expression") or ()) == 1:
        settings["expression"] = settings["expression"][0]
    return settings
