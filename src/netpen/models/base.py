"""What every estimator shares: its data options, and a view of its fitted model."""

from dataclasses import dataclass, replace
from inspect import signature
from operator import attrgetter
from typing import Any, ClassVar

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from netpen.errors import InputError
from netpen.fitting.inputs import NOTHING_MORE, Impute, Inputs, PerSample
from netpen.models.fitted import FittedModel
from netpen.models.plausibility import trusted_predictor
from netpen.network import Network
from netpen.preprocessing import Preparation
from netpen.typing import ColumnChoice, Floats, Matrix

_INPUT_OPTIONS = (
    "network",
    "standardize",
    "impute",
    "penalty_factor",
    "unpenalized",
    "ties",
    "tol",
)


def fitted_attribute(path: str, *, optional: bool = False) -> Any:
    """A read-only attribute of `model_`. An `optional` one does not exist where it is None."""

    def get(estimator: NetworkEstimator) -> Any:
        value = attrgetter(path)(fitted_model(estimator))
        if optional and value is None:
            raise AttributeError(f"This {type(estimator).__name__} has no {path}.")
        return value

    return property(get)


@dataclass(kw_only=True, repr=False, eq=False)
class NetworkEstimator(BaseEstimator):
    """Options that say how to fit. Fitting sets `model_`, a `FittedModel`, and nothing else."""

    family: ClassVar[str]

    network: Network | None = None
    unpenalized: ColumnChoice | None = None
    impute: Impute = None

    coef_ = fitted_attribute("coef")
    intercept_ = fitted_attribute("intercept")
    selected_ = fitted_attribute("selected")
    network_ = fitted_attribute("network")
    mean_ = fitted_attribute("features.mean")
    scale_ = fitted_attribute("features.scale")
    penalized_ = fitted_attribute("features.penalized")
    feature_names_in_ = fitted_attribute("features.names", optional=True)
    n_features_in_ = fitted_attribute("coef.size")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.impute is not None
        tags.target_tags.required = True
        return tags

    @property
    def preparation_(self) -> Preparation:
        """The steps from files to X, if the model was fitted to a cohort."""
        preparation = fitted_model(self).preparation
        if preparation is None:
            raise AttributeError("This model was not fitted to files, so it has no preparation_.")
        return preparation

    @preparation_.setter
    def preparation_(self, preparation: Preparation | None) -> None:
        self.model_: FittedModel = replace(fitted_model(self), preparation=preparation)

    def input_options(self) -> dict[str, Any]:
        """The options that say how X and y are read."""
        given = self.get_params(deep=False)
        return {"family": self.family} | {k: given[k] for k in _INPUT_OPTIONS if k in given}

    def inputs(self, X: Matrix, y: ArrayLike, given: PerSample = NOTHING_MORE) -> Inputs:
        """The checked data under this estimator's options."""
        return Inputs(X, y, given, **self.input_options())

    def may_use_network(self, network: Network | None) -> bool:
        """Whether a fit could depend on gene sets, or on the edges of this network."""
        return network is not None and network.n_edges > 0

    def shuffle_gene_sets(self, random: Any) -> None:
        """Deal the members of any gene sets out at random, as a control."""

    def summary(self) -> pd.DataFrame:
        """List the model's features: covariates, then genes by effect per standard deviation.

        Returns
        -------
        DataFrame
            `degree` counts a gene's edges among the columns, and `selected_neighbors` those to
            selected genes. Coefficients are shrunken, so no p-value or interval would be valid.
        """
        return fitted_model(self).summary()

    def linear_predictor(self, X: Matrix, offset: ArrayLike | None = None) -> Floats:
        """Compute offset + intercept + X @ coef; for Cox, relative to the training mean.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            A data frame is aligned by name, and needs only the columns that the model uses.
        offset : array-like, optional
            0 if left out.

        Returns
        -------
        ndarray
            One number a sample. Unlike the predictions, it does not check the scale of X.
        """
        return fitted_model(self).linear_predictor(X, offset)

    def gene_score(self, X: Matrix) -> Floats:
        """Compute the genes' part of the linear predictor, relative to the training mean.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            A data frame needs no covariate.

        Returns
        -------
        ndarray
        """
        return fitted_model(self).gene_score(X)

    def _absolute(self, X: Matrix, offset: ArrayLike | None, check: bool) -> Floats:
        model = fitted_model(self)
        return trusted_predictor(model, X, offset) if check else model.linear_predictor(X, offset)


Fitted = NetworkEstimator | FittedModel


def fitted_model(model: Fitted) -> FittedModel:
    """The `FittedModel` of a fitted estimator, or the one that is given."""
    if isinstance(model, FittedModel):
        return model
    require_estimator(model)
    if "model_" not in vars(model):
        check_is_fitted(model)
    return model.model_


def fit_with(
    estimator: NetworkEstimator, X: Matrix, y: ArrayLike, given: PerSample
) -> NetworkEstimator:
    """Fit the estimator with all of `given` that it takes: a fixed alpha needs no groups."""
    wanted = signature(estimator.fit).parameters
    return estimator.fit(X, y, **{k: v for k, v in given._asdict().items() if k in wanted})


def require_estimator(estimator: object) -> None:
    if not isinstance(estimator, NetworkEstimator):
        raise InputError(
            "This needs a netpen estimator, such as NetworkCoxCV(network=network), not a "
            f"{type(estimator).__name__}."
        )
