"""The six estimators: each family, at a fixed alpha or tuned."""

from dataclasses import dataclass

from netpen.models.predictions import CoxPredictions, LinearPredictions, LogisticPredictions
from netpen.models.tuning import CrossValidated, FixedAlpha


@dataclass(kw_only=True, repr=False, eq=False)
class NetworkCox(FixedAlpha, CoxPredictions):
    """Penalized Cox regression at one alpha. y comes from `netpen.survival`.

    Minimizes ``-log partial likelihood / sum(w) + alpha * penalty``.

    Parameters
    ----------
    penalty : `Lasso`, `ElasticNet`, `Laplacian`, `EdgeNorm` or a short name such as "adalnet".
        By default `Laplacian()` with a network and `ElasticNet()` without.
    network : matched to a data frame's columns by name, and to an array's by position.
    alpha : the penalty's strength.
    relax : refit the selected columns under a ridge of this strength alone.
    standardize : penalize the coefficients of columns scaled to unit variance. They are returned
        on the scale of X either way.
    impute : "median" fills missing values with the training medians; None refuses them.
    penalty_factor : one number a column, or a mapping by name, that multiplies its penalty.
    unpenalized : columns, such as clinical covariates, that are always in the model.
    tol : the bound on `kkt_`.
    ties : "efron" or "breslow".

    Attributes
    ----------
    coef_, intercept_ : on the scale of X; unselected coefficients are exactly 0.
    selected_ : the penalized columns with a nonzero coefficient.
    kkt_ : the worst violation of the optimality conditions over all columns.
    mean_, scale_, penalized_ : each column's training mean, standard deviation and role.
    network_ : the network as the fit used it; node j is column j.
    baseline_hazard_, follow_up_ : one baseline a stratum, and the last training time.
    """


@dataclass(kw_only=True, repr=False, eq=False)
class NetworkLinear(FixedAlpha, LinearPredictions):
    """Penalized least squares at one alpha, with the options of `NetworkCox`.

    Minimizes ``sum(w (y - eta)^2) / (2 sum(w)) + alpha * penalty``.
    """


@dataclass(kw_only=True, repr=False, eq=False)
class NetworkLogistic(FixedAlpha, LogisticPredictions):
    """Penalized logistic regression for any two class labels, with the options of `NetworkCox`.

    Minimizes ``-log likelihood / sum(w) + alpha * penalty``.
    """


@dataclass(kw_only=True, repr=False, eq=False)
class NetworkCoxCV(CrossValidated, CoxPredictions):
    """`NetworkCox`, tuned by cross-validation. All that is learnt is learnt inside each fold.

    Parameters
    ----------
    penalty : one penalty, a short name, a list of them, or "auto", which keeps a dense fit unless
        a sparse relaxed one clearly beats it. "enet", "lnet" and "adalnet" are tuned over
        l1_ratio too, and "edge" over `relax`.
    l1_ratios : values to try for each penalty.
    alphas, n_alphas, min_ratio : as for `fit_path`. Unless `alphas` or `min_ratio` is given, a
        path ends once the score has clearly worsened.
    relax : strengths to try besides no refit, or True for a standard list.
    cv : a number of folds, balanced on events, or any scikit-learn splitter.
    scoring : "likelihood" (Sun's criterion), "pooled_likelihood" or "c_index".
    rule : "min", or "1se" for the largest alpha within one standard error of the best.
    refit : False keeps the fit to the training rows of a single split (Pan's tuning set).
    n_jobs : threads; all cores by default. It does not change the result.
    progress : show a bar on standard error.

    Attributes
    ----------
    penalty_, alpha_, relax_ : what was chosen.
    choice_ : the choice and its evidence, in words.
    cv_results_ : a data frame of every score. The best of them is optimistic, since it was
        picked as the best: `netpen.evaluate` gives an honest figure.
    """


@dataclass(kw_only=True, repr=False, eq=False)
class NetworkLinearCV(CrossValidated, LinearPredictions):
    """`NetworkLinear`, tuned by squared error, with the options of `NetworkCoxCV`."""


@dataclass(kw_only=True, repr=False, eq=False)
class NetworkLogisticCV(CrossValidated, LogisticPredictions):
    """`NetworkLogistic`, tuned by "deviance" or "auc", with the options of `NetworkCoxCV`."""
