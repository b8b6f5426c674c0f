"""netpen fit"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from netpen.cli.options import OutFolder, Overwrite, Seed, StudyFlags, as_settings, option
from netpen.cli.resampling import EvidenceFlags, Jobs, workers
from netpen.cli.terminal import describe_counts, paragraphs, show, tell_in_brief
from netpen.errors import InputError, list_some

if TYPE_CHECKING:
    from netpen.analysis import Evidence
    from netpen.cohorts import Cohort

# Every file that a fit can write. --overwrite removes those that the new run does not.
RESULT_FILES = (
    "coefficients.tsv",
    "summary.json",
    "model.json",
    "report.html",
    "subnetwork.graphml",
    "subnetworks.tsv",
    "enrichment.tsv",
    "stability.tsv",
    "out_of_fold.tsv",
)


@dataclass(kw_only=True)
class TuningFlags:
    """The options of the estimator."""

    penalty: Annotated[
        Literal["auto", "lasso", "enet", "lnet", "adalnet", "signed", "edge"],
        option(
            "auto compares a dense and a sparse fit; signed uses the edges' signs. [default: auto]"
        ),
    ] = "auto"
    folds: Annotated[int, typer.Option(min=2, metavar="N", help="Folds of cross-validation.")] = 5
    rule: Annotated[
        Literal["min", "1se"],
        option("1se takes a smaller model that scores nearly as well. [default: min]"),
    ] = "min"
    ties: Annotated[Literal["efron", "breslow"], option("For tied times. [default: efron]")] = (
        "efron"
    )
    seed: Seed = 0
    jobs: Jobs = None

    def lack_of_network(self, study: StudyFlags) -> str | None:
        """Why the penalty cannot be used, if it needs a network that was not given."""
        has_groups = study.gene_sets is not None and self.penalty in ("auto", "edge")
        if study.network is not None or has_groups or self.penalty in ("lasso", "enet"):
            return None
        return (
            f"--penalty {self.penalty} needs a --network: a file, string or coexpression. To fit "
            "without one, choose --penalty enet or lasso."
        )

    def estimator(self, cohort: "Cohort") -> Any:
        from netpen import EdgeNorm, Laplacian, NetworkCoxCV, NetworkLinearCV, NetworkLogisticCV
        from netpen.tuning.candidates import L1_RATIO_GRID

        options: dict[str, Any] = cohort.model_options | {
            "penalty": self.penalty,
            "cv": self.folds,
            "rule": self.rule,
        }
        options |= {"random_state": self.seed, "n_jobs": self.jobs, "progress": True}
        if self.penalty == "signed":
            options |= {"penalty": Laplacian(signs="edges"), "l1_ratios": L1_RATIO_GRID}
        as_groups = self.penalty == "edge" or (self.penalty == "auto" and cohort.network is None)
        if cohort.gene_sets is not None and as_groups:
            options |= {"penalty": EdgeNorm(gene_sets=cohort.gene_sets), "relax": True}
        if cohort.family == "cox":
            return NetworkCoxCV(ties=self.ties, **options)
        return (NetworkLinearCV if cohort.family == "linear" else NetworkLogisticCV)(**options)


def fit(
    study: StudyFlags,
    tuning: TuningFlags,
    evidence: EvidenceFlags,
    out: OutFolder,
    overwrite: Overwrite = False,
) -> None:
    """Fit a tuned model to a study's files, and write a report.

    Give --time and --event for a Cox model, or --outcome for a linear or logistic one.
    """
    from netpen.report.output import staged

    if fault := tuning.lack_of_network(study):
        raise InputError(fault)
    with staged(out, RESULT_FILES, overwrite=overwrite, inputs=study.paths) as draft:
        model, found = fit_into(draft, study, tuning, evidence)
    show(describe_fit(model, found))
    show(f"Results are in {out}: open report.html")


def fit_into(
    folder: Path, study: StudyFlags, tuning: TuningFlags, asked: EvidenceFlags
) -> tuple[Any, "Evidence"]:
    """Read the study, fit it, gather the evidence, and write `RESULT_FILES` into the folder."""
    cohort = study.read()
    tell_in_brief(f"Read {describe_counts(cohort.counts)}.", cohort.account)

    # Only now, so that a fault in a file does not wait for Numba and Matplotlib.
    from netpen.analysis import gather_evidence
    from netpen.report import write_report
    from netpen.report.results import write_fit

    with workers(asked.scheduler, tuning.jobs) as n_jobs:
        model = tuning.estimator(cohort).fit(cohort.X, cohort.y, **cohort.fit_options)
        model.preparation_ = cohort.preparation
        evidence = gather_evidence(
            model,
            cohort.X,
            cohort.y,
            **cohort.fit_options,
            stability=asked.stability,
            evaluate=asked.evaluate,
            n_repeats=asked.repeats,
            gene_sets=cohort.gene_sets,
            random_state=tuning.seed,
            n_jobs=n_jobs,
            progress=True,
        )
    write_fit(folder, model, cohort, evidence, as_settings(study, tuning, asked))
    write_report(folder / "report.html", model, account=cohort.account, **vars(evidence))
    return model, evidence


def describe_fit(model: Any, evidence: "Evidence") -> str:
    genes = model.summary().query("penalized")["feature"]
    texts = [model.choice_ + f" Strongest first: {list_some(genes, 10)}." * bool(len(genes))]
    if evidence.stability is not None:
        texts.append(evidence.stability.describe())
    if evidence.evaluation is not None:
        texts.append(evidence.evaluation.verdict)
    else:
        texts.append("Not evaluated: add --evaluate to learn whether the model predicts.")
    return paragraphs(texts)
