"""netpen fit"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import typer

from netpen.cli.inputs import StudyFlags
from netpen.cli.options import OutFolder, Overwrite, Seed, Title, as_settings, option
from netpen.cli.resampling import EvidenceFlags, Jobs, workers
from netpen.cli.terminal import describe_counts, paragraphs, show, tell_in_brief
from netpen.errors import InputError, list_some
from netpen.report import exports

if TYPE_CHECKING:
    from netpen.analysis import Evidence
    from netpen.models import FittedModel
    from netpen.models.base import NetworkEstimator

# Every file that a fit can write. --overwrite removes those that the new run does not.
RESULT_FILES = (
    "coefficients.tsv",
    "summary.json",
    "model.json",
    "signature.tsv",
    "signature.json",
    "report.html",
    "subnetwork.graphml",
    "subnetworks.tsv",
    "enrichment.tsv",
    "stability.tsv",
    "out_of_fold.tsv",
    *exports.FILES,
)


@dataclass(kw_only=True)
class TuningFlags:
    """The options of the estimator."""

    penalty: Annotated[
        Literal["auto", "lasso", "enet", "lnet", "adalnet", "signed", "edge"] | None,
        option(
            "Tune a penalty in place of the Bayesian model. auto compares a dense and a sparse "
            "fit; signed uses the edges' signs."
        ),
    ] = None
    folds: Annotated[
        int | None, typer.Option(min=2, metavar="N", help="Folds that tune a penalty. [default: 5]")
    ] = None
    rule: Annotated[
        Literal["min", "1se"] | None,
        option("1se takes a stronger penalty that scores nearly as well. [default: min]"),
    ] = None
    max_sweeps: Annotated[
        int | None,
        typer.Option(min=100, metavar="N", help="The longest that a chain runs. [default: 20000]"),
    ] = None
    ties: Annotated[Literal["efron", "breslow"], option("For tied times. [default: efron]")] = (
        "efron"
    )
    genes: Annotated[
        int, typer.Option(min=1, max=1000, metavar="N", help="The size of the signature.")
    ] = 20
    assay_genes: Annotated[
        str | None, option("Hold the signature to the genes of this list or file.", "FILE")
    ] = None
    seed: Seed = 0
    jobs: Jobs = None

    def to_options(self) -> dict[str, Any]:
        given: dict[str, Any] = {
            "penalty": self.penalty,
            "cv": self.folds,
            "rule": self.rule,
            "ties": self.ties,
        }
        given |= {"max_sweeps": self.max_sweeps, "random_state": self.seed, "n_jobs": self.jobs}
        return {name: x for name, x in given.items() if x is not None} | {"progress": True}

    def for_fit(self, estimator: NetworkEstimator) -> Self:
        """With the values that the fit had for the options that were left out."""
        used = estimator.get_params(deep=False)
        penalty = self.penalty or ("auto" if "penalty" in used else None)
        others = {"folds": "cv", "rule": "rule", "max_sweeps": "max_sweeps"}
        return replace(self, penalty=penalty, **{flag: used.get(x) for flag, x in others.items()})


def fit(
    study: StudyFlags,
    tuning: TuningFlags,
    evidence: EvidenceFlags,
    out: OutFolder,
    title: Title = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit a model to a study's files, and write a report.

    Give --time and --event for a Cox model, or --outcome for a linear or logistic one.
    """
    from netpen.report.output import staged

    if study.outcome_flags.subgroups and not evidence.evaluate:
        raise InputError("--subgroups needs --evaluate: only held-out scores can be compared.")
    with staged(out, RESULT_FILES, overwrite=overwrite, inputs=study.paths) as draft:
        model, found = fit_into(draft, study, tuning, evidence, title)
    show(describe_fit(model, found))
    show(f"Results are in {out}: open report.html")


def fit_into(
    folder: Path, study: StudyFlags, tuning: TuningFlags, asked: EvidenceFlags, title: str | None
) -> tuple[FittedModel, Evidence]:
    """Read the study, fit it, gather the evidence, and write `RESULT_FILES` into the folder."""
    cohort = study.read()
    tell_in_brief(f"Read {describe_counts(cohort.counts)}.", cohort.account)

    # Only now, so that a fault in a file does not wait for Numba and Matplotlib.
    from netpen.analysis import gather_evidence
    from netpen.cohorts import fit_cohort
    from netpen.cohorts.gene_lists import list_assumptions
    from netpen.io import read_gene_list
    from netpen.report import write_report
    from netpen.report.results import write_fit

    offered = read_gene_list(tuning.assay_genes) if tuning.assay_genes else None
    assumptions = (
        list_assumptions(cohort, tuning.assay_genes) if asked.evaluate or asked.stability else ()
    )
    with workers(asked.scheduler, tuning.jobs) as n_jobs:
        model = fit_cohort(cohort, **tuning.to_options())
        evidence = gather_evidence(
            model,
            cohort.X,
            cohort.y,
            **cohort.fit_options,
            stability=asked.stability,
            evaluate=asked.evaluate,
            n_repeats=asked.repeats,
            n_genes=tuning.genes,
            among=offered,
            gene_sets=cohort.gene_sets,
            subgroups=cohort.subgroups,
            random_state=tuning.seed,
            n_jobs=n_jobs,
            progress=True,
        )
    if evidence.evaluation is not None:
        evidence = replace(
            evidence, evaluation=replace(evidence.evaluation, assumptions=assumptions)
        )
    write_fit(folder, model, cohort, evidence, as_settings(study, tuning.for_fit(model), asked))
    write_report(
        folder / "report.html",
        model,
        account=cohort.account,
        title=title,
        folder=folder,
        **vars(evidence),
    )
    return model.model_, evidence


def describe_fit(model: FittedModel, evidence: Evidence) -> str:
    from netpen.analysis.evidence import signature_doubt

    genes = model.selected_summary()["feature"]
    explanation = (model.method and model.method.explanation) or ""
    texts = [explanation + f" Strongest first: {list_some(genes, 10)}." * bool(len(genes))]
    if evidence.signature is not None and len(
        panel := evidence.signature.model_.selected_summary()
    ):
        sizes = evidence.evaluation and evidence.evaluation.sizes
        listed = f"The signature, in signature.tsv: {list_some(panel['feature'], 20)}."
        doubt = signature_doubt(model, evidence.evaluation)
        texts.append(" ".join(filter(None, [listed, sizes.describe() if sizes else "", doubt])))
    if evidence.stability is not None:
        texts.append(evidence.stability.describe())
    if evidence.evaluation is not None:
        texts.append(evidence.evaluation.verdict)
    else:
        texts.append("Not evaluated: add --evaluate to learn whether the model predicts.")
    return paragraphs(texts)
