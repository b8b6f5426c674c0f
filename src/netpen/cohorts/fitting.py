"""Fitting a cohort in one call."""

from typing import Any

from sklearn.base import clone

from netpen.cohorts.cohort import Cohort
from netpen.errors import InputError
from netpen.families.names import family_named
from netpen.models.base import NetworkEstimator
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
        A copy of it is fitted. By default, the tuned one of the cohort's family.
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
        options |= penalty_options(cohort, options.get("penalty", "auto"))
        estimator = estimator_for(cohort.family, CrossValidated)()
    elif estimator.family != cohort.family:
        raise InputError(
            f"This cohort needs a {cohort.family} model, not a {estimator.family} one."
        )
    given = {name: value for name, value in cohort.model_options.items() if value is not None}
    model = clone(estimator).set_params(**given | options)
    model.fit(cohort.X, cohort.y, **cohort.fit_options)
    model.preparation_ = cohort.preparation
    return model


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
