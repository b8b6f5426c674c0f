"""A methods paragraph for a paper, with the references that it cites."""

from __future__ import annotations

from netpen.analysis import Evaluation, Smoothness, Stability, Validation
from netpen.models.fitted import FittedModel
from netpen.references import MEINSHAUSEN, SHAH, SUN, VENET
from netpen.version import __version__

_BASELINE_WORDS = {
    "covariates": "the model without genes",
    "lasso": "the lasso",
    "enet": "the elastic net",
    "rewired": "the same method on a degree-preserving rewiring of the network",
}


class Methods:
    def __init__(self) -> None:
        self.sentences: list[str] = []
        self.references: list[str] = []

    def __str__(self) -> str:
        return " ".join(self.sentences)

    def say(self, sentence: str) -> None:
        self.sentences.append(sentence)

    def cite(self, reference: str) -> str:
        if reference not in self.references:
            self.references.append(reference)
        return f"[{self.references.index(reference) + 1}]"

    def add_model(self, model: FittedModel, ties: str | None = None) -> None:
        features = model.features
        subject = (
            f"A {model.family.words.model} regression model"
            + (f", with {ties.capitalize()}'s rule for ties," if ties else "")
            + f" was fitted by netpen {__version__} to {features.penalized.sum():,} genes"
        )
        self.sentences += (
            model.method.sentences(subject, self.cite) if model.method else [f"{subject}."]
        )
        covariates = features.labels[~features.penalized]
        if len(covariates):
            self.say(f"These covariates were not penalized: {', '.join(map(str, covariates))}.")
        if model.baseline is not None and len(model.baseline.hazards) > 1:
            self.say(f"Each of {len(model.baseline.hazards):,} strata had its own baseline hazard.")
        if features.medians is not None:
            self.say("Missing values were replaced by the medians of the training samples.")

    def add_stability(self, result: Stability) -> None:
        design = f"half-samples {self.cite(MEINSHAUSEN)}"
        if result.sampling == "pairs":
            design += f" in complementary pairs {self.cite(SHAH)}"
        self.say(
            f"Stability selection used {result.n_subsamples:,} {design}, which selected "
            f"{result.mean_size:.1f} genes on average; the cut-off of {result.threshold:g} bounds "
            f"the expected number of false genes by {result.expected_false:.2f}."
        )

    def add_evaluation(self, result: Evaluation) -> None:
        table = result.predictions
        repeats = f", repeated {table['repeat'].max()} times" * int(table["repeat"].max() > 1)
        baselines = [words for name, words in _BASELINE_WORDS.items() if name in result.estimates]
        self.say(
            f"The {result.metric} was estimated by nested cross-validation over "
            f"{table['fold'].max()} outer folds{repeats}, with all tuning inside each fold, and "
            f"compared on the same folds with: {'; '.join(baselines)}. Intervals come from the "
            "infinitesimal jackknife, with the variance doubled to allow for shared training data."
        )

    def add_smoothness(self, result: Smoothness) -> None:
        null = (
            "permutations of the outcome"
            if result.method == "outcome"
            else "random sets of gene pairs"
        )
        self.say(
            f"The likeness of linked genes' effects {self.cite(SUN)} was tested against "
            f"{len(result.null):,} {null}."
        )

    def add_diagnostics(self) -> None:
        self.say(f"Conditions for consistent selection {self.cite(SUN)} were computed at the fit.")

    def add_enrichment(self) -> None:
        self.say(
            "Gene sets were tested by the hypergeometric test against the measured genes "
            "of all sets, with Benjamini-Hochberg false discovery rates."
        )

    def add_validation(self, result: Validation) -> None:
        self.say(
            f"The model was applied, unchanged, to {result.subjects:,} new samples. The "
            f"{result.metric} has an infinitesimal-jackknife interval, and the gene score's effect "
            "per standard deviation a Wald interval."
        )
        if result.proportional_hazards_finding:
            self.say(
                "Proportional hazards were checked by a score test on the Schoenfeld residuals."
            )
        if result.random_signatures is not None:
            self.say(
                f"The gene score was compared with the first principal components of "
                f"{len(result.random_signatures.scores):,} random sets of "
                f"{result.random_signatures.size:,} genes {self.cite(VENET)}."
            )
