"""The penalized estimators: each family, at a fixed alpha or tuned."""

from dataclasses import dataclass

from netpen.models.base import NetworkEstimator
from netpen.models.bayesian import Bayesian
from netpen.models.penalized import CrossValidated, FixedAlpha
from netpen.models.predictions import CoxPredictions, LogisticPredictions, MeanPredictions
from netpen.models.signatures import Signature


@dataclass(kw_only=True, repr=False, eq=False)
class NetworkCox(FixedAlpha, CoxPredictions):
    """Penalized Cox regression at one alpha. y comes from `survival`.

    Minimizes ``-log partial likelihood / sum(w) + alpha * penalty``.

    Parameters
    ----------
    penalty : Penalty or str, optional
        `Lasso`, `ElasticNet`, `Laplacian`, `EdgeNorm` or a short name. By default "adalnet" with
        a network and "enet" without.
    network : Network, optional
        Matched to a data frame's columns by name, and to an array's by position.
    alpha : float, default 0.1
        The penalty's strength.
    relax : float, optional
        Refit the selected columns under a ridge of this strength alone.
    standardize : bool, default True
        Penalize the coefficients of columns scaled to unit variance. They are returned on the
        scale of X either way.
    impute : {"median"}, optional
        Fill missing values with the training medians. By default they are refused.
    penalty_factor : array-like or mapping, optional
        One number a column, which multiplies its penalty.
    unpenalized : names, positions or mask, optional
        Columns, such as clinical covariates, that are always in the model.
    tol : float, default 1e-4
        The bound on `kkt_`.
    ties : {"efron", "breslow"}, default "efron"

    Attributes
    ----------
    model_ : FittedModel
        All that was learnt. The other attributes are read-only views of it.
    coef_, intercept_ : ndarray, float
        On the scale of X; unselected coefficients are exactly 0.
    selected_ : ndarray
        The penalized columns with a nonzero coefficient.
    kkt_ : float
        The worst violation of the optimality conditions over all columns.
    mean_, scale_, penalized_ : ndarray
        Each column's training mean, standard deviation and role.
    network_ : Network or None
        The network as the fit used it; node j is column j.
    baseline_hazard_, follow_up_ : dict, float
        One baseline a stratum, and the last training time.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=10)
    >>> model = netpen.NetworkCox(network=data.network, alpha=0.2).fit(data.X, data.y)
    >>> model.predict_survival_function(data.X.head(3), times=[1, 2]).shape
    (3, 2)
    """


@dataclass(kw_only=True, repr=False, eq=False)
class NetworkLinear(FixedAlpha, MeanPredictions):
    """Penalized least squares at one alpha.

    Minimizes ``sum(w (y - eta)^2) / (2 sum(w)) + alpha * penalty``, so alpha and the l1_ratio
    have the unit of y.

    Parameters
    ----------
    penalty, network, alpha, relax, standardize, impute, penalty_factor, unpenalized, tol
        As for `NetworkCox`.

    Examples
    --------
    >>> data = netpen.datasets.make_pan()
    >>> model = netpen.NetworkLinear(penalty="edge", network=data.network, alpha=1.0)
    >>> model.fit(data.X, data.y).predict(data.X).shape
    (50,)
    """


@dataclass(kw_only=True, repr=False, eq=False)
class NetworkLogistic(FixedAlpha, LogisticPredictions):
    """Penalized logistic regression at one alpha, for any two class labels.

    Minimizes ``-log likelihood / sum(w) + alpha * penalty``.

    Parameters
    ----------
    penalty, network, alpha, relax, standardize, impute, penalty_factor, unpenalized, tol
        As for `NetworkCox`.

    Examples
    --------
    >>> data = netpen.datasets.make_pan()
    >>> netpen.NetworkLogistic(network=data.network).fit(data.X, data.y > 0).classes_
    array([False,  True])
    """


@dataclass(kw_only=True, repr=False, eq=False)
class NetworkCoxCV(CrossValidated, CoxPredictions):
    """`NetworkCox`, tuned by cross-validation. All that is learnt is learnt inside each fold.

    Parameters
    ----------
    penalty : Penalty, str or list, default "auto"
        "auto" keeps a dense fit unless another clearly beats it. "enet", "lnet", "adalnet" and
        "signed" are tuned over l1_ratio too, and "edge" over `relax`.
    l1_ratios : array-like or "auto", optional
        Values to try for each penalty. "auto" is the list that the names use, which follows the
        unit of a linear outcome.
    alphas, n_alphas, min_ratio
        As for `fit_path`. Unless `alphas` or `min_ratio` is given, a path ends once the score has
        clearly worsened.
    relax : array-like or bool, optional
        Strengths to try besides no refit, or True for a standard list.
    cv : int, splitter or list of (train, test), default 5
        A number of folds is balanced on events.
    scoring : {"likelihood", "pooled_likelihood", "c_index"}, optional
        The first, Sun's criterion, is the default.
    rule : {"min", "1se"}, default "min"
        "1se" takes the largest alpha within one standard error of the best.
    refit : bool, default True
        False keeps the fit to the training rows of a single split (Pan's tuning set).
    random_state : int, default 0
        Seeds a number of folds.
    n_jobs : int, optional
        Threads; all cores by default. It does not change the result.
    progress : bool, default False
        Show a bar on standard error.
    network, standardize, impute, penalty_factor, unpenalized, tol, ties
        As for `NetworkCox`.

    Attributes
    ----------
    penalty_, alpha_, relax_
        What was chosen.
    choice_ : str
        The choice and its evidence, in words.
    cv_results_ : DataFrame
        Every score. The best of them is optimistic, since it was picked as the best: `evaluate`
        gives an honest figure.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=10)
    >>> model = netpen.NetworkCoxCV(network=data.network).fit(data.X, data.y)
    >>> new = data.draw(100)
    >>> model.score(new.X, new.y) > 0.8
    True
    """


@dataclass(kw_only=True, repr=False, eq=False)
class NetworkLinearCV(CrossValidated, MeanPredictions):
    """`NetworkLinear`, tuned by cross-validation of the squared error.

    Parameters
    ----------
    penalty, l1_ratios, alphas, n_alphas, min_ratio, relax, cv, scoring, rule, refit
        As for `NetworkCoxCV`.
    random_state, n_jobs, progress, network, standardize, impute, penalty_factor, unpenalized, tol
        Likewise.

    Examples
    --------
    >>> data = netpen.datasets.make_pan()
    >>> model = netpen.NetworkLinearCV(penalty="edge", network=data.network).fit(data.X, data.y)
    >>> model.penalty_
    EdgeNorm(isolated_weight='fair')
    """


@dataclass(kw_only=True, repr=False, eq=False)
class NetworkLogisticCV(CrossValidated, LogisticPredictions):
    """`NetworkLogistic`, tuned by cross-validation.

    Parameters
    ----------
    scoring : {"deviance", "auc"}, optional
        The first is the default.
    penalty, l1_ratios, alphas, n_alphas, min_ratio, relax, cv, rule, refit
        As for `NetworkCoxCV`.
    random_state, n_jobs, progress, network, standardize, impute, penalty_factor, unpenalized, tol
        Likewise.

    Examples
    --------
    >>> data = netpen.datasets.make_pan()
    >>> model = netpen.NetworkLogisticCV(penalty="lasso").fit(data.X, data.y > 0)
    >>> model.predict_proba(data.X).shape
    (50, 2)
    """


# Those that a model file can name.
ESTIMATORS: dict[str, type[NetworkEstimator]] = {
    kind.__name__: kind
    for way in (FixedAlpha, CrossValidated, Bayesian, Signature)
    for kind in way.__subclasses__()
}


def estimator_for(family: str, way: type[NetworkEstimator]) -> type[NetworkEstimator]:
    """The family's estimator that fits in this `way`, such as `CrossValidated`."""
    return next(x for x in ESTIMATORS.values() if x.family == family and issubclass(x, way))
