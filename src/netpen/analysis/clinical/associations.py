"""Ratios for a score and the covariates, in all patients and in subgroups."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from netpen.analysis.clinical.patients import as_categories, is_measurement
from netpen.analysis.regression import NO_EFFECT, Effect, Regression
from netpen.errors import InputError
from netpen.families.base import Family
from netpen.families.names import family_named
from netpen.metrics.inputs import label_codes, per_sample, refuse_other_orders
from netpen.outcomes import refuse_samples
from netpen.preprocessing.subgroups import subgroups_of
from netpen.typing import Floats, Indices

SCORE = "gene_score"
UNIVARIABLE, MULTIVARIABLE = "univariable", "multivariable"
# A subgroup with fewer events than this gets no estimate, and stays out of the test.
_LEAST_CASES = 5
# Each subject trains the models that score the others. With no signal, that counts every chance
# agreement between two subjects twice, and doubles the variance that fixed scores would have.
TRAINING_ALLOWANCE = math.sqrt(2)


@dataclass(frozen=True, eq=False)
class Associations:
    """A score and covariates beside an outcome. The score's errors are widened by `allowance`."""

    outcome: Family
    subjects: Indices
    score: Floats
    covariates: pd.DataFrame
    allowance: float = 1.0

    @cached_property
    def _terms(self) -> list[tuple[pd.DataFrame, str]]:
        """The score's and each covariate's columns, and what their ratios compare."""
        weight = self.outcome.loss.weight
        centered = self.score - weight @ self.score
        per_sd = centered / (math.sqrt(weight @ centered**2) or 1.0)
        score = pd.DataFrame({SCORE: per_sd}), "per standard deviation"
        return [score, *(_coded(column) for _, column in self.covariates.items())]

    @cached_property
    def _design(self) -> Floats:
        return np.column_stack([columns for columns, _ in self._terms]).astype(np.float64)

    def ratios(self) -> pd.DataFrame:
        """See `netpen.analysis.ratios`."""
        names = [(name, basis) for columns, basis in self._terms for name in columns]
        ends = np.cumsum([columns.shape[1] for columns, _ in self._terms])
        every = np.arange(len(names))
        fits = [(UNIVARIABLE, places) for places in np.split(every, ends[:-1])]
        fits += [(MULTIVARIABLE, every)] * (len(names) > 1)
        records = []
        for model, places in fits:
            rows = np.flatnonzero(~np.isnan(self._design[:, places]).any(axis=1))
            for place, effect in zip(places, self._effects(rows, places), strict=True):
                term, basis = names[place]
                record = {"term": term, "model": model, **self._written(effect)}
                records.append(record | {"comparison": basis, **self._counts(rows)})
        return pd.DataFrame(records)

    def subgroups(self, labels: pd.Series) -> pd.DataFrame:
        """See `netpen.analysis.subgroup_effects`."""
        groups, records = subgroups_of(labels), []
        # The subgroup's own column is constant within a level, and drops out of each fit.
        every = np.arange(self._design.shape[1])
        has_others = any(name != labels.name for name in self.covariates)
        for model, places in [(UNIVARIABLE, every[:1])] + [(MULTIVARIABLE, every)] * has_others:
            usable = ~np.isnan(self._design[:, places]).any(axis=1) & (groups.codes >= 0)
            members = [np.flatnonzero(usable & (groups == level)) for level in groups.categories]
            large = np.flatnonzero([self._is_informative(rows) for rows in members])
            tested = np.flatnonzero(usable & np.isin(groups.codes, large))
            interaction = self._interaction(tested, places, groups.codes)
            for code, (level, rows) in enumerate(zip(groups.categories, members, strict=True)):
                effect = self._effects(rows, places)[0] if code in large else NO_EFFECT
                record: dict[str, object] = {"subgroup": f"{labels.name}={level}", "model": model}
                record |= self._written(effect) | self._counts(rows)
                records.append(record | {"variable": labels.name, "interaction_p": interaction})
        return pd.DataFrame(records)

    def _is_informative(self, rows: Indices) -> bool:
        subjects = self.subjects[rows]
        return (
            bool(len(rows)) and self.outcome.take(rows).count_informative(subjects) >= _LEAST_CASES
        )

    def _effects(self, rows: Indices, places: Indices) -> list[Effect]:
        if len(rows) < 2 or not len(places):
            return [NO_EFFECT] * len(places)
        fit = Regression(self.outcome.take(rows), self._design[np.ix_(rows, places)])
        return fit.effects(self.subjects[rows], np.where(places == 0, self.allowance, 1.0))

    def _interaction(self, rows: Indices, places: Indices, codes: Indices) -> float:
        if len(set(codes[rows])) < 2:
            return np.nan
        members = codes[rows, None] == np.unique(codes[rows])[1:]
        main = self._design[np.ix_(rows, places)]
        columns = np.column_stack([members * main[:, :1], main, members])
        fit = Regression(self.outcome.take(rows), columns)
        return fit.test_first(members.shape[1], self.subjects[rows])

    def _written(self, effect: Effect) -> dict[str, object]:
        with np.errstate(over="ignore"):
            numbers = np.exp(effect[:3]) if self.outcome.words.ratio else effect[:3]
        return dict(zip(("estimate", "low", "high", "p_value"), (*numbers, effect[3]), strict=True))

    def _counts(self, rows: Indices) -> dict[str, object]:
        counts: dict[str, object] = {"patients": len(np.unique(self.subjects[rows]))}
        if (cases := self.outcome.balance_labels) is not None:
            counts["events"] = int(cases[rows].sum())
        return counts


def ratios(
    y: ArrayLike,
    score: ArrayLike,
    covariates: pd.DataFrame | None = None,
    *,
    family: str,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> pd.DataFrame:
    """Hazard ratios, odds ratios or slopes of a score and covariates, each alone and all together.

    Each row has a `term`, its `model` ("univariable" or "multivariable"), the `estimate` with its
    95% Wald interval from `low` to `high`, and a `p_value`; NaN where the data cannot give one.

    Parameters
    ----------
    y : the outcome, as for `fit`.
    score : from a model that never saw these samples. Its term is "gene_score", per standard
        deviation.
    covariates : numbers count per unit. Text is set against its commonest level, and a pandas
        category against its first. Each fit leaves out the rows that lack one of its terms.
    family : "cox", "logistic" or "linear".
    sample_weight, groups : each row's weight and subject. With either, errors are robust.

    Examples
    --------
    >>> table = ratios([1.0, 2.5, 2.5, 4.0], [-1, -1, 1, 1], family="linear")
    >>> table[["term", "model", "estimate"]]
             term        model  estimate
    0  gene_score  univariable      0.75
    """
    return _checked(y, score, covariates, family, sample_weight, groups)[0].ratios()


def subgroup_effects(
    y: ArrayLike,
    score: ArrayLike,
    subgroups: ArrayLike,
    covariates: pd.DataFrame | None = None,
    *,
    family: str,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> pd.DataFrame:
    """The score's ratio in each subgroup, per standard deviation of the whole cohort.

    `interaction_p` tests whether the ratios differ: by the likelihood ratio (the F test for a
    linear outcome), or by Wald's test where errors are robust. That one subgroup's ratio is
    significant and another's is not shows nothing of the kind. A level with under 5 events, or
    patients in either class, gets no estimate and stays out of the test.

    Parameters
    ----------
    y, score, family, sample_weight, groups : as for `ratios`.
    subgroups : each sample's level, such as its treatment. A measurement is split at its median.
    covariates : what the "multivariable" rows are adjusted for.

    Examples
    --------
    >>> y, score = [0, 0.1, 2, 2.1] * 2 + [0, 0.1, 0.1, 0] * 2, [-1, -1, 1, 1] * 4
    >>> table = subgroup_effects(y, score, ["a"] * 8 + ["b"] * 8, family="linear")
    >>> table["estimate"].round(2).abs().tolist()
    [1.0, 0.0]
    """
    refuse_other_orders(y, score, subgroups)
    found, rows = _checked(y, score, covariates, family, sample_weight, groups)
    labels = pd.Series(subgroups, name=getattr(subgroups, "name", None) or "subgroup")
    if len(labels) != np.size(score):
        raise InputError(f"`subgroups` needs one label for each of the {np.size(score):,} samples.")
    return found.subgroups(labels.iloc[rows])


def _coded(column: pd.Series) -> tuple[pd.DataFrame, str]:
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(dtype=np.float64, na_value=np.nan)
        basis = "per unit" if is_measurement(column) else "1 against 0"
        return pd.DataFrame({column.name: values}), basis
    groups = as_categories(column)
    known = groups.codes >= 0
    if not known.any():
        raise InputError(f"Covariate {column.name!r} is missing for every sample.")
    has_order = isinstance(column.dtype, pd.CategoricalDtype)
    reference = 0 if has_order else np.bincount(groups.codes[known]).argmax()
    columns = {
        f"{column.name}={level}": np.where(known, groups.codes == code, np.nan)
        for code, level in enumerate(groups.categories)
        if code != reference
    }
    return pd.DataFrame(columns, range(len(column))), f"against {groups.categories[reference]}"


def _checked(
    y: ArrayLike,
    score: ArrayLike,
    covariates: pd.DataFrame | None,
    family: str,
    sample_weight: ArrayLike | None,
    groups: ArrayLike | None,
) -> tuple[Associations, Indices]:
    """The caller's inputs without the rows of weight 0, and the rows that are left."""
    kind = family_named(family)
    refuse_other_orders(y, score, covariates, sample_weight, groups)
    values = kind.parse(y)
    count = len(values)
    table = pd.DataFrame(index=range(count)) if covariates is None else pd.DataFrame(covariates)
    if len(table) != count:
        raise InputError(f"`covariates` needs one row for each of the {count:,} samples.")
    weight = np.ones(count)
    if sample_weight is not None:
        weight = per_sample(sample_weight, "sample_weight", count)
        refuse_samples(weight < 0, "sample_weight is negative")
    subjects = np.arange(count) if groups is None else label_codes(groups, "groups", count)[0]
    rows = np.flatnonzero(weight)
    outcome = kind.of(values[rows], weight[rows], np.zeros(len(rows)), "efron")
    outcome.check_informative()
    scores = per_sample(score, "score", count)[rows]
    return Associations(outcome, subjects[rows], scores, table.iloc[rows]), rows
