"""A methods paragraph for a paper, with the references that it cites."""

from __future__ import annotations

from typing import Any

from netpen.analysis import Evaluation, Smoothness, Stability, Validation
from netpen.penalties import EdgeNorm, Laplacian
from netpen.version import __version__

_SUN = (
    "Sun H, Lin W, Feng R, Li H (2014). Network-regularized high-dimensional Cox regression for "
    "analysis of genomic data. Statistica Sinica 24(3)."
)
_PAN = (
    "Pan W, Xie B, Shen X (2010). Incorporating predictor network in penalized regression with "
    "application to microarray data. Biometrics 66(2)."
)
_ZOU = (
    "Zou H, Hastie T (2005). Regularization and variable selection via the elastic net. Journal of "
    "the Royal Statistical Society B 67, 301-320."
)
_MEINSHAUSEN = (
    "Meinshausen N, Bühlmann P (2010). Stability selection. Journal of the Royal Statistical "
    "Society B 72, 417-473."
)
_SHAH = (
    "Shah RD, Samworth RJ (2013). Variable selection with error control: another look at stability "
    "selection. Journal of the Royal Statistical Society B 75, 55-80."
)
_VENET = (
    "Venet D, Dumont JE, Detours V (2011). Most random gene expression signatures are "
    "significantly associated with breast cancer outcome. PLoS Computational Biology 7, "
    "e1002240."
)
MODEL_NAMES = {"cox": "Cox", "linear": "linear", "logistic": "logistic"}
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

    def add_model(self, model: Any) -> None:
        penalty, ties = model.penalty_, getattr(model, "ties", None)
        ratio = f"L1 ratio {penalty.l1_ratio:g}"
        if isinstance(penalty, Laplacian):
            kind = f"a network Laplacian penalty ({ratio}) {self.cite(_SUN)}"
        elif isinstance(penalty, EdgeNorm):
            units = "the network's edges" if penalty.gene_sets is None else "gene sets"
            kind = f"a norm penalty on {units} (gamma {penalty.gamma:g}, {ratio}) {self.cite(_PAN)}"
        elif 0 < penalty.l1_ratio < 1:
            kind = f"the elastic net ({ratio}) {self.cite(_ZOU)}"
        else:
            kind = "the lasso" if penalty.l1_ratio else "a ridge penalty"
        scaled = " standardized" * bool(model.standardize)
        self.say(
            f"A {MODEL_NAMES[model.family]} regression model"
            + (f", with {ties.capitalize()}'s rule for ties," if ties else "")
            + f" was fitted to {model.penalized_.sum():,}{scaled} "
            f"genes under {kind} at alpha {model.alpha_:.3g}, using netpen {__version__}."
        )
        if penalty.concave:
            self.say(f"The penalty was reweighted by {penalty.concave.upper()}.")
        covariates = model.summary().query("not penalized")["feature"]
        if len(covariates):
            self.say(f"These covariates were not penalized: {', '.join(map(str, covariates))}.")
        if len(getattr(model, "baseline_hazard_", ())) > 1:
            self.say(f"Each of {len(model.baseline_hazard_):,} strata had its own baseline hazard.")
        if model.relax_ is not None:
            self.say(f"The selected genes were refitted under a ridge penalty of {model.relax_:g}.")
        if model.impute:
            self.say("Missing values were replaced by the medians of the training samples.")
        if hasattr(model, "cv_results_"):
            folds = model.cv_results_.filter(like="split").shape[1]
            basis = f"by cross-validation over {folds} folds" if folds > 1 else "on a tuning set"
            rule = ", with the one-standard-error rule" * (model.rule == "1se")
            tried = model.cv_results_["candidate"].nunique()
            how = f"chosen from {tried} candidates and tuned" if tried > 1 else "tuned"
            self.say(f"The penalty was {how} {basis}{rule}.")

    def add_stability(self, result: Stability) -> None:
        design = f"half-samples {self.cite(_MEINSHAUSEN)}"
        if result.sampling == "pairs":
            design += f" in complementary pairs {self.cite(_SHAH)}"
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
            f"The likeness of linked genes' effects {self.cite(_SUN)} was tested against "
            f"{len(result.null):,} {null}."
        )

    def add_diagnostics(self) -> None:
        self.say(f"Conditions for consistent selection {self.cite(_SUN)} were computed at the fit.")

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
                f"{result.random_signatures.size:,} genes {self.cite(_VENET)}."
            )
