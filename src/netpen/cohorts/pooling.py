"""Several cohorts as one study."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from netpen.cohorts.pooled_genes import PooledGenes, describe_repeats, pool_genes
from netpen.errors import InputError, list_some
from netpen.io.source import naming
from netpen.network.labels import as_labels
from netpen.network.values import numeric_values
from netpen.outcomes import as_survival, check_same_order, plain_outcome, survival
from netpen.preprocessing import NumericCovariate, Preparation
from netpen.preprocessing.gene_names import match_genes
from netpen.preprocessing.pooled_scale import cohorts_of, indicator_name, is_indicator
from netpen.preprocessing.rescaling import rescale
from netpen.typing import Array


@dataclass(frozen=True, eq=False, repr=False)
class Pool:
    """The result of `pool`. Fit and evaluate on its `X` and `y` as on any others.

    Attributes
    ----------
    X : DataFrame
        Genes, standardized within each cohort and 0 where they were not measured; covariates; and,
        unless y is survival, a column such as "cohort=B" for each further cohort, which is never
        penalized. Its index, such as "B:sample 7", tells estimators the cohorts: keep it.
    y : ndarray
        A survival outcome has one stratum a cohort.
    covariates : list of str
        The columns to give an estimator as `unpenalized`.
    repeats : DataFrame
        The samples that were left out as patients of an earlier cohort.
    preparation : Preparation
        Set it as a fitted model's `preparation_`, and the model can score files.
    """

    X: pd.DataFrame
    y: Array
    covariates: list[str]
    repeats: pd.DataFrame
    preparation: Preparation

    def __repr__(self) -> str:
        sizes = self.cohort.value_counts(sort=False)
        return f"Pool({', '.join(f'{name}: {count:,} samples' for name, count in sizes.items())})"

    @property
    def cohort(self) -> pd.Series:
        """Each row's cohort."""
        return pd.Series(cohorts_of(self.X), index=self.X.index, name="cohort")

    def transform(self, X: pd.DataFrame, reference: pd.DataFrame | None = None) -> pd.DataFrame:
        """Put a new cohort in the terms of a model that was fitted to this pool.

        Scores then rank its patients. Its level of risk is not known, so they give no probability.

        Parameters
        ----------
        X : DataFrame
            Samples x genes, and any covariates. Genes that it lacks are held at 0, their mean.
        reference : DataFrame, optional
            Samples from the same platform to standardize by, where X has too few.

        Returns
        -------
        DataFrame
            With the columns of the pool's X.
        """
        indicators = self.X.columns[is_indicator(self.X.columns)]
        genes = self.X.columns.drop([*self.covariates, *indicators])
        values, other = (_aligned(one, genes) for one in (X, X if reference is None else reference))
        standard = rescale(values, other, np.zeros(len(genes)), np.ones(len(genes)))
        if np.isnan(standard).all():
            raise InputError(
                f"X measures none of the pool's genes, such as {list_some(genes[:3])}."
            )
        frame = pd.DataFrame(np.nan_to_num(standard), index=X.index, columns=genes)
        more = _covariates(X, self.covariates).assign(**self.X[indicators].mean())
        return pd.concat([frame, more], axis=1)


def pool(
    cohorts: Mapping[str, tuple[pd.DataFrame, ArrayLike]], *, covariates: Sequence[str] = ()
) -> Pool:
    """Join cohorts from different platforms or centres into one study.

    Each gene is standardized within each cohort, and again inside every fold of tuning and
    evaluation. Genes that only some cohorts measure are kept. Each cohort gets its own baseline
    hazard or intercept. A patient who is in two cohorts stays in the first, with a warning.

    Parameters
    ----------
    cohorts : dict
        Each cohort's X and y by its name. X is a data frame of logged values, whose genes match
        those of the others by any human id.
    covariates : list of str, optional
        Columns of every X that are not genes. They stay as they are.

    Returns
    -------
    Pool

    Examples
    --------
    >>> first = netpen.datasets.make_sun(n_modules=5)
    >>> second, new = first.draw(100), first.draw(50, random_state=2)
    >>> study = netpen.pool({"A": (first.X, first.y), "B": (3 * second.X + 8, second.y)})
    >>> model = netpen.NetworkCoxCV(penalty="lasso").fit(study.X, study.y)
    >>> model.predict(study.transform(new.X)).shape
    (50,)
    """
    covariates = [covariates] if isinstance(covariates, str) else list(covariates)
    frames, clinical, outcomes = {}, {}, {}
    for name, (X, y) in zip(map(str, cohorts), cohorts.values(), strict=True):
        with naming(f"Cohort {name}"):
            if not isinstance(X, pd.DataFrame):
                raise InputError("X must be a pandas DataFrame, whose columns name the genes.")
            check_same_order(X, y=y)
            is_survival = hasattr(y, "columns") or bool(np.asarray(y).dtype.names)
            outcomes[name] = as_survival(y) if is_survival else np.asarray(plain_outcome(y, ""))
            if len(outcomes[name]) != len(X):
                raise InputError(f"X has {len(X):,} samples but y has {len(outcomes[name]):,}.")
            clinical[name], frames[name] = _covariates(X, covariates), X.drop(columns=covariates)
    genes = pool_genes(frames)
    if len(genes.repeats):
        warnings.warn(describe_repeats(genes.repeats), stacklevel=2)
    y = stack_outcomes(outcomes)[genes.kept]
    coded = pd.concat(clinical.values())[genes.kept].set_axis(genes.X.index)
    has_intercepts = not y.dtype.names
    preparation = Preparation(
        covariates=[NumericCovariate(column=name, feature=name) for name in covariates],
        pooling=genes.record([Preparation()], dict.fromkeys(frames, 0), has_intercepts),
    )
    X = pd.concat([genes.X, coded, indicators(genes, has_intercepts)], axis=1)
    return Pool(X, y, covariates, genes.repeats, preparation)


def indicators(genes: PooledGenes, has_intercepts: bool) -> pd.DataFrame:
    """One column for each cohort but the first, if the family has an intercept."""
    names, cohorts = list(genes.moments)[1:] * has_intercepts, cohorts_of(genes.X)
    columns = {indicator_name(name): 1.0 * (cohorts == name) for name in names}
    return pd.DataFrame(columns, index=genes.X.index)


def stack_outcomes(outcomes: Mapping[str, Array]) -> Array:
    """The cohorts' outcomes, one below another. Survival gets one stratum a cohort."""
    kinds = {name: "survival" if y.dtype.names else _kind(y) for name, y in outcomes.items()}
    if len(set(kinds.values())) > 1:
        described = list_some((f"{kind} in {name}" for name, kind in kinds.items()), 10)
        raise InputError(f"The cohorts need one kind of outcome, but have {described}.")
    if "survival" not in kinds.values():
        return np.concatenate(list(outcomes.values()))
    tables = [pd.DataFrame(in_cohort(y, name)) for name, y in outcomes.items()]
    table = pd.concat(tables, ignore_index=True)
    if "start" in table and table["start"].isna().any():
        raise InputError("Some cohorts have a `start` and others none. Give those a start of 0.")
    if "competing" in table and table["competing"].isna().any():
        raise InputError("Some cohorts mark competing events and others none. Mark them in all.")
    return as_survival(table)


def in_cohort(y: Array, name: str) -> Array:
    """A survival outcome whose strata are the cohort, or lie within it."""
    fields = {field: y[field] for field in y.dtype.names or ()}
    strata = cohort_strata(name, fields.get("strata"), len(y))
    return survival(**fields | {"strata": strata})


def cohort_strata(name: str, strata: Array | None, count: int) -> Array:
    labels = [name] * count if strata is None else [x and f"{name}:{x}" for x in strata]
    return np.array(labels, dtype=object)


def _kind(y: Array) -> str:
    if y.dtype.kind in "biuf":
        return "numbers"
    return f"the classes {list_some(sorted(set(map(str, y))))}"


def _covariates(X: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    if absent := [name for name in names if name not in X]:
        raise InputError(f"X lacks the covariates {list_some(absent)}.")
    return X[names]


def _aligned(X: pd.DataFrame, genes: pd.Index) -> Array:
    position = match_genes(genes, as_labels(X.columns, text=True))
    values = np.full((len(X), len(genes)), np.nan)
    if (found := position >= 0).any():
        values[:, found] = numeric_values(X.iloc[:, position[found]].astype(np.float64))
    return values
