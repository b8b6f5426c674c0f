"""netpen fit"""

import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from netpen.cli.options import OutFolder, Overwrite, Seed, Study, as_settings, option
from netpen.cli.terminal import describe_counts, show, tell_in_brief
from netpen.errors import InputError, list_some

if TYPE_CHECKING:
    from netpen.io import Cohort

# Every file that a fit can write. --overwrite removes those that the new run does not.
RESULT_FILES = ("coefficients.tsv", "summary.json", "model.json")


@dataclass(kw_only=True)
class Tuning:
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
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Threads; by default, one a core.")
    ] = None

    def lack_of_network(self, study: Study) -> str | None:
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
        from netpen.models.candidates import L1_RATIO_GRID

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


def fit(study: Study, tuning: Tuning, out: OutFolder, overwrite: Overwrite = False) -> None:
    """Fit a tuned model to a study's files.

    Give --time and --event for a Cox model, or --outcome for a linear or logistic one.
    """
    from netpen.io.output import staged

    if fault := tuning.lack_of_network(study):
        raise InputError(fault)
    with staged(out, RESULT_FILES, overwrite=overwrite, inputs=study.paths) as draft:
        model = fit_into(draft, study, tuning)
    show(describe_model(model))
    show(f"Results are in {out}")


def fit_into(folder: Path, study: Study, tuning: Tuning) -> Any:
    """Read the study, fit it, write `RESULT_FILES` into the folder and return the model."""
    from netpen.io.output import write_table
    from netpen.io.results import coefficient_table, summarize_fit, write_json

    cohort = study.read()
    tell_in_brief(f"Read {describe_counts(cohort.counts)}.", cohort.account)

    from netpen import save  # Only now, so that a fault in a file does not wait for Numba.

    model = tuning.estimator(cohort).fit(cohort.X, cohort.y, **cohort.fit_options)
    model.preparation_ = cohort.preparation
    summary = summarize_fit(model, cohort, as_settings(study, tuning))
    write_table(coefficient_table(model, cohort), folder / "coefficients.tsv")
    save(model, folder / "model.json")
    write_json(summary, folder / "summary.json")
    return model


def describe_model(model: Any) -> str:
    table = model.summary()
    genes = table["feature"][table["penalized"]]
    paragraphs = [model.choice_] + [f"Strongest first: {list_some(genes, 10)}."] * bool(len(genes))
    return "\n".join(textwrap.fill(text, 100, break_on_hyphens=False) for text in paragraphs)
