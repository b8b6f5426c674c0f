"""A paper's methods, with the references that they cite."""

from pathlib import Path

from netpen.analysis.wording import counted, listed, time_text
from netpen.models.fitted import FittedModel
from netpen.preprocessing import (
    BinaryOutcome,
    CategoricalCovariate,
    Preparation,
    SurvivalOutcome,
    Transform,
)
from netpen.report.flow import Account
from netpen.version import __version__


class Methods:
    """Sentences in paragraphs. Each section says what it did."""

    def __init__(self) -> None:
        self._paragraphs: list[list[str]] = [[]]
        self.references: list[str] = []

    @property
    def paragraphs(self) -> list[str]:
        return [" ".join(sentences) for sentences in self._paragraphs if sentences]

    def say(self, *sentences: str) -> None:
        self._paragraphs[-1] += filter(None, sentences)

    def end_paragraph(self) -> None:
        self._paragraphs.append([])

    def cite(self, reference: str) -> str:
        if reference not in self.references:
            self.references.append(reference)
        return f"[{self.references.index(reference) + 1}]"

    def add_cohort(self, account: Account, cohort: str) -> None:
        """Its patients and events. `cohort` is its name at the start of a sentence."""
        samples, outcome = account.get("samples", {}), account.get("outcome", {})
        if "used" not in samples:
            return
        counts = {
            "with the event": outcome.get("events"),
            "with a competing event": outcome.get("competing_events"),
            "in the modelled class": outcome.get("cases"),
        }
        parts = [f"{count:,} {label}" for label, count in counts.items() if count]
        left_out = samples["with_expression"] - samples["used"]
        self.say(
            f"{cohort} had {counted(samples['used'], 'sample')}"
            + (f", {listed(parts)}" if parts else "")
            + f"; {left_out:,} more with expression data had to be left out" * (left_out > 0)
            + "."
        )

    def add_model(self, model: FittedModel, estimator: object, account: Account) -> None:
        """`account` is the training cohort's, if it is at hand."""
        features, ties = model.features, getattr(estimator, "ties", None)
        self.say(*_outcome(model))
        if model.preparation is not None:
            self.say(f"Genes entered as {gene_scale(model.preparation)}.")
            self.say(*_pooling(model.preparation, model.family.has_times))
        self.say(_network(model, account))
        subject = (
            f"A {model.family.words.model} regression model"
            + (f", with {ties.capitalize()}'s rule for ties," if ties else "")
            + f" was fitted by netpen {__version__} to {features.penalized.sum():,} genes"
        )
        self.say(*(model.method.sentences(subject, self.cite) if model.method else [f"{subject}."]))
        if isinstance(seed := getattr(estimator, "random_state", None), int):
            self.say(f"The random seed was {seed}.")
        if covariates := _covariates(model):
            self.say(f"These covariates were not penalized: {listed(covariates)}.")
        if model.has_offset:
            self.say("A given offset was added to the linear predictor.")
        if features.medians is not None:
            self.say("Missing values were replaced by the medians of the training samples.")
        if model.baseline is not None and len(model.baseline.hazards) > 1:
            self.say(f"Each of {len(model.baseline.hazards):,} strata had its own baseline hazard.")
        if model.baseline is not None and model.baseline.competing is not None:
            self.say(
                "The model is of the event's cause-specific hazard. A second Cox model, on the "
                "gene score and any covariates, gave that of the competing events, and the two "
                "together each patient's cumulative incidence."
            )
        self.end_paragraph()


def gene_scale(preparation: Preparation) -> str:
    """Such as "log2(x + 1) of the counts per million"."""
    if preparation.pooling is not None:
        return "z-scores within each cohort, with 0 for a value that was not measured"
    return _transform(preparation.transform)


def _pooling(preparation: Preparation, has_times: bool) -> list[str]:
    if (pooling := preparation.pooling) is None:
        return []
    names = [cohort.name for cohort in pooling.cohorts]
    logged = [
        f"{cohort.name} as {_transform(transform)}"
        for cohort in pooling.cohorts
        if (transform := pooling.files[cohort.file].transform).name != "none"
    ]
    return [
        f"The {len(names)} cohorts ({listed(names)}) were pooled, each with its own "
        f"{'baseline hazard' if has_times else 'intercept'}, and standardized again by the "
        "training samples of every fold.",
        *([f"Before that, values were taken in {listed(logged)}."] if logged else []),
    ]


def _transform(transform: Transform) -> str:
    values = "the counts per million" if transform.name == "log2cpm" else "the file's values"
    if transform.name == "none":
        return f"{values}, with no transform"
    return f"log2(x + 1) of {values}" + f", floored at {transform.floor:g}" * bool(transform.floor)


def _outcome(model: FittedModel) -> list[str]:
    outcome = model.preparation and model.preparation.outcome
    if isinstance(outcome, BinaryOutcome):
        others = listed(outcome.rest or [outcome.negative])
        return [f"The outcome was “{outcome.column}”: {outcome.positive} against {others}."]
    if not isinstance(outcome, SurvivalOutcome):
        return [f"The outcome was “{outcome.column}”."] if outcome else []
    unit = f", in {outcome.time_unit}" if outcome.time_unit else ""
    said = [
        f"The outcome was the time (“{outcome.time}”{unit}) to an event, recorded in "
        f"“{outcome.event}” as {' or '.join(outcome.event_values)}."
    ]
    if outcome.competing_values:
        said.append(f"A value of {' or '.join(outcome.competing_values)} was a competing event.")
    if outcome.start:
        said.append(f"Patients were at risk from “{outcome.start}” on.")
    if outcome.horizon:
        said.append(f"Follow-up was censored at {time_text(outcome.horizon, outcome.time_unit)}.")
    return said


def _network(model: FittedModel, account: Account) -> str:
    if model.network is None or not model.has_edges:
        return "No gene network was used."
    notes = account.get("network", {})
    source = notes.get("network_used") or notes.get("format")
    if "file" in notes:
        source = f"{source}, from {Path(notes['file']).name}"
    if "min_score" in notes:
        source = f"{source}, at a score of {notes['min_score']:g} or more"
    return (
        "The gene network"
        + (f" ({source})" if source else "")
        + f" joined {counted(int((model.network.degrees > 0).sum()), 'gene')} by "
        + counted(model.network.n_edges, "edge")
        + ("." if model.uses_network else ", but did not enter the final model.")
    )


def _covariates(model: FittedModel) -> list[str]:
    if model.preparation is None:
        return list(map(str, model.features.labels[~model.features.penalized]))
    return [
        one.column
        + (f" (against {one.reference})" if isinstance(one, CategoricalCovariate) else "")
        for one in model.preparation.covariates
    ]
