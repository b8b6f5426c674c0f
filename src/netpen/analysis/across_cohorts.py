"""One score's results in several cohorts, and their random-effects summary."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from netpen.analysis.regression import Effect
from netpen.analysis.wording import counted, json_records, listed, p_text, with_interval
from netpen.display import as_html
from netpen.families.base import Family
from netpen.metrics import Estimate, RandomEffects, random_effects
from netpen.metrics.estimate import normal_quantile

SUMMARY = "Random effects"
SCORE, EFFECT, ADJUSTED = "score", "gene_score", "gene_score_adjusted"


class CohortResult(NamedTuple):
    """`effects` are the gene score's per standard deviation, as logs where they are ratios."""

    outcome: Family
    samples: int
    score: Estimate
    effects: Mapping[str, Effect]


@dataclass(frozen=True, eq=False, repr=False)
class AcrossCohorts:
    """Results in several cohorts, summarized as R's ``metafor::rma`` does by default.

    Attributes
    ----------
    results : dict
        Each cohort's, by its name.
    allowance : float
        What the summaries' standard errors are multiplied by, if the results are not independent.
    notes : tuple of str
        Cautions, and why any cohort is left out.
    """

    results: Mapping[str, CohortResult]
    allowance: float = 1.0
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"{self.table(SCORE).round(3)}\n\n{self.verdict}"

    def _repr_html_(self) -> str:
        return as_html(*self.findings, *map(self.table, self.summaries))

    @property
    def family(self) -> Family:
        return next(iter(self.results.values())).outcome

    @cached_property
    def estimates(self) -> dict[str, pd.DataFrame]:
        """For the "score" and each effect that all cohorts have: its values and standard errors."""
        scores = {name: (x.score.value, x.score.standard_error) for name, x in self.results.items()}
        # A model without genes scores chance exactly. Leaving it out would flatter the summary,
        # so it gets the error that the least precise cohort would have at its size.
        roots = {name: math.sqrt(x.samples) for name, x in self.results.items()}
        unit = max((error * roots[x] for x, (_, error) in scores.items() if error > 0), default=0)
        measures = {
            SCORE: {x: (value, error or unit / roots[x]) for x, (value, error) in scores.items()}
        }
        for measure in (EFFECT, ADJUSTED):
            if all(measure in result.effects for result in self.results.values()):
                effects = {name: result.effects[measure] for name, result in self.results.items()}
                measures[measure] = {
                    name: (effect.value, (effect.high - effect.value) / normal_quantile(0.95))
                    for name, effect in effects.items()
                }
        columns = ["estimate", "standard_error"]
        return {
            measure: pd.DataFrame.from_dict(rows, "index", columns=columns)
            for measure, rows in measures.items()
        }

    @cached_property
    def summaries(self) -> dict[str, RandomEffects]:
        """By measure, over the cohorts in which it has an estimate and a standard error."""
        found = {}
        for measure, table in self.estimates.items():
            if len(usable := table[_is_usable(table)]):
                summary = random_effects(usable["estimate"], usable["standard_error"])
                error = self.allowance * summary.standard_error
                found[measure] = replace(summary, standard_error=error)
        return found

    def table(self, measure: str = SCORE) -> pd.DataFrame:
        """For `netpen.plots.forest`: each cohort, then the summary, with 95% intervals.

        `measure` is "score", "gene_score" or "gene_score_adjusted". Hazard and odds ratios are
        given as such, and their standard errors as those of the logs.
        """
        table = self.estimates[measure].assign(weight=0.0)
        table["samples"] = [result.samples for result in self.results.values()]
        if summary := self.summaries.get(measure):
            usable = _is_usable(table)
            table.loc[usable, "weight"] = summary.weights
            table.loc[SUMMARY] = (
                summary.value,
                summary.standard_error,
                1,
                table["samples"][usable].sum(),
            )
        margin = normal_quantile(0.95) * table["standard_error"]
        table = table.assign(low=table["estimate"] - margin, high=table["estimate"] + margin)
        numbers = ["estimate", "low", "high"]
        if measure == SCORE:
            table[numbers] = table[numbers].clip(*next(iter(self.results.values())).score.limits)
        elif self.family.words.ratio:
            table[numbers] = np.exp(table[numbers])
        table = table.astype({"samples": int}).reset_index(names="cohort")
        return table[["cohort", "samples", *numbers, "standard_error", "weight"]]

    @property
    def beats_chance(self) -> bool:
        """Whether the summary of the scores clearly does."""
        return SCORE in self.summaries and self.summaries[SCORE].interval()[0] > self.family.chance

    @property
    def performance_finding(self) -> str:
        words = self.family.words
        if SCORE not in self.summaries:
            return f"The {words.metric} has no standard error in any cohort, so it has no summary."
        table = self.table(SCORE).set_index("cohort")
        own, degree = (
            table["estimate"].iloc[:-1].dropna(),
            "better" if self.beats_chance else "not clearly better",
        )
        return (
            f"Over {counted(len(own), 'cohort')} the {words.metric} is "
            f"{with_interval(table.iloc[-1][['estimate', 'low', 'high']], '.3f')}, {degree} than "
            f"{words.chance}. It runs from {own.min():.3f} in {own.idxmin()} to {own.max():.3f} "
            f"in {own.idxmax()}."
        )

    @property
    def effect_finding(self) -> str:
        if EFFECT not in self.summaries:
            return "The gene score's effect has no finite estimate in any cohort."
        words = self.family.words

        def summary(measure: str) -> str:
            row = self.table(measure).iloc[-1][["estimate", "low", "high"]]
            return with_interval(row, ".2f" if words.ratio else ".3g")

        adjusted = (
            f", and {summary(ADJUSTED)} adjusted for covariates"
            if ADJUSTED in self.summaries
            else ""
        )
        return (
            f"The gene score's {words.ratio or words.effect} per standard deviation is "
            f"{summary(EFFECT)}{adjusted}."
        )

    @property
    def differs(self) -> bool:
        """Whether the score or the effect clearly differs between the cohorts."""
        return any(
            self.summaries[x].q_p_value <= 0.025 for x in {SCORE, EFFECT} & {*self.summaries}
        )

    @property
    def heterogeneity_finding(self) -> str:
        words = self.family.words
        names = {SCORE: words.metric, EFFECT: words.ratio or words.effect}
        parts = [
            f"{summary.i_squared:.0%} for the {name} (Cochran's Q, {p_text(summary.q_p_value)})"
            for measure, name in names.items()
            if (summary := self.summaries.get(measure)) and len(summary.weights) > 1
        ]
        if not parts:
            return "Too few cohorts have an estimate to tell whether they differ."
        lead = "The cohorts differ" if self.differs else "The cohorts do not clearly differ"
        few = " With under five cohorts that is imprecise, and the summary may look too certain."
        return f"{lead}: I² is {listed(parts)}." + few * (len(self.results) < 5)

    @property
    def findings(self) -> list[str]:
        """All findings and notes, in plain words."""
        return [
            self.performance_finding,
            self.effect_finding,
            self.heterogeneity_finding,
            *self.notes,
        ]

    @property
    def verdict(self) -> str:
        return " ".join(self.findings)

    def to_dict(self) -> dict[str, Any]:
        measures = {
            measure: {
                "cohorts": json_records(self.table(measure).iloc[:-1].set_index("cohort")),
                "summary": json_records(self.table(measure).iloc[-1:].set_index("cohort"))[SUMMARY],
                **{x: getattr(summary, x) for x in ("tau_squared", "i_squared", "q", "q_p_value")},
            }
            for measure, summary in self.summaries.items()
        }
        return {"verdict": self.verdict, "beats_chance": self.beats_chance, **measures}


def _is_usable(table: pd.DataFrame) -> pd.Series:
    return table["standard_error"].between(0, math.inf, inclusive="neither")
