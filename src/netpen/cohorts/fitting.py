"""Fitting a cohort in one call."""

import warnings
from dataclasses import fields
from typing import Any

from sklearn.base import clone

from netpen.cohorts.cohort import Cohort
from netpen.errors import InputError
from netpen.families.names import family_named
from netpen.fitting.bayesian import refusal
from netpen.models.base import NetworkEstimator
from netpen.models.bayesian import Bayesian
from netpen.models.estimators import estimator_for
from netpen.models.penalized import CrossValidated
from netpen.penalties import EdgeNorm, Penalty, as_penalty
from netpen.tuning.candidates import is_auto


def fit_cohort(
    cohort: Cohort, estimator: NetworkEstimator | None = None, **options: Any
) -> NetworkEstimator:
    """Fit a model to a cohort, with its network, covariates, weights, offset and subjects.

    Parameters
    ----------
    cohort : Cohort
        From `read_cohort`.
    estimator : estimator, optional
        A copy of it is fitted. By default, the Bayesian one of the cohort's family; or the tuned
        one, if an option such as `penalty` asks for it or the Bayesian one cannot take the cohort.
    **options
        Options of the estimator, such as ``penalty="adalnet"``. Under "edge", or without a
        network, the cohort's gene sets are groups that are selected as a whole.

    Returns
    -------
    estimator
        Fitted. It remembers how the files were prepared, so that it can score other files.

    Examples
    --------
    >>> netpen.report.write_simulation(netpen.datasets.make_sun(n_modules=5), ".")
    >>> columns = netpen.cohorts.Columns(time="time", event="event")
    >>> cohort = netpen.cohorts.read_cohort("expression.tsv", "clinical.tsv", columns=columns)
    >>> netpen.cohorts.fit_cohort(cohort, penalty="lasso").preparation_.outcome.time
    'time'
    """
    if not family_named(cohort.family).has_times:
        options.pop("ties", None)
    if estimator is None:
        way, options = choose_method(cohort, options)
        estimator = estimator_for(cohort.family, way)()
    elif estimator.family != cohort.family:
        raise InputError(
            f"This cohort needs a {cohort.family} model, not a {estimator.family} one."
        )
    given = {name: value for name, value in cohort.model_options.items() if value is not None}
    model = clone(estimator).set_params(**given | options)
    model.fit(cohort.X, cohort.y, **cohort.fit_options)
    model.preparation_ = cohort.preparation
    return model


def choose_method(
    cohort: Cohort, options: dict[str, Any]
) -> tuple[type[NetworkEstimator], dict[str, Any]]:
    """The way to fit, and its options. A warning says why, where the default is not Bayesian."""
    own, tuned = ({field.name for field in fields(way)} for way in (Bayesian, CrossValidated))
    asks_for_tuning, asks_for_sampling = options.keys() & tuned - own, options.keys() & own - tuned
    if asks_for_tuning and asks_for_sampling:
        raise InputError(
            f"`{min(asks_for_sampling)}` is for the Bayesian model, and `{min(asks_for_tuning)}` "
            "for a tuned penalty. Leave one of them out."
        )
    if not asks_for_tuning:
        reason = refusal(cohort.y, cohort.counts["genes"], len(cohort.covariates))
        if cohort.gene_sets is not None and cohort.network is None:
            reason = "The Bayesian model does not take gene sets as groups."
        if reason is None:
            return Bayesian, options
        warnings.warn(f'{reason} Using `penalty="auto"` instead.', stacklevel=3)
        options = {name: value for name, value in options.items() if name not in asks_for_sampling}
    return CrossValidated, options | penalty_options(cohort, options.get("penalty", "auto"))


def penalty_options(cohort: Cohort, penalty: Penalty | str) -> dict[str, Any]:
    """The options that a penalty's name stands for on this cohort. Refuses one that cannot be."""
    if not isinstance(penalty, str):
        return {}
    as_groups = penalty == "edge" or (is_auto(penalty) and cohort.network is None)
    if cohort.gene_sets is not None and as_groups:
        groups = EdgeNorm(gene_sets=cohort.gene_sets, isolated_weight="fair")
        return {"penalty": groups, "relax": True}
    if cohort.network is None and not is_auto(penalty) and as_penalty(penalty, False).uses_edges:
        raise InputError(
            f'`penalty="{penalty}"` needs a `network`: a file, string or coexpression. To fit '
            'without one, choose `penalty="enet"` or `penalty="lasso"`.'
        )
    if penalty == "signed" and cohort.network is not None and cohort.network.signs is None:
        raise InputError('`penalty="signed"` needs a network with signs, and this one has none.')
    return {}
