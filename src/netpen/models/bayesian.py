"""The Bayesian estimators: a probability for every gene, and for the network itself."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from netpen.checks import check_count, check_flag, check_jobs, check_number
from netpen.errors import InputError
from netpen.fitting.bayesian import fit_bayesian, refusal
from netpen.fitting.inputs import PerSample
from netpen.fitting.training import Training
from netpen.models.base import NetworkEstimator, fitted_attribute, fitted_model
from netpen.models.bayesian_fit import BayesianFit
from netpen.models.fitted import FittedModel
from netpen.models.predictions import CoxPredictions, LogisticPredictions, MeanPredictions
from netpen.parallel import one_blas_thread
from netpen.progress import progress_bar
from netpen.sampling.posterior import Effort
from netpen.tuning.folds import generator_of, subject_codes
from netpen.typing import Matrix, Seed


@dataclass(kw_only=True, repr=False, eq=False)
class Bayesian(NetworkEstimator):
    """The options are described in `NetworkCoxBayes`."""

    max_sweeps: int = 20_000
    max_error: float = 0.05
    random_state: Seed = 0
    n_jobs: int | None = None
    progress: bool = False

    probabilities_ = fitted_attribute("method.probabilities")
    network_probability_ = fitted_attribute("method.network_probability")
    monte_carlo_error_ = fitted_attribute("method.monte_carlo_error")
    converged_ = fitted_attribute("method.has_converged")
    findings_ = fitted_attribute("method.explanation")

    def fit(
        self,
        X: Matrix,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Sample the posterior.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            Samples x genes.
        y : array-like
            The outcome.
        sample_weight, offset : array-like, optional
            One number a sample. Only the weights' ratios matter, and unequal ones count as fewer
            samples. The offset is added to the linear predictor.
        groups : array-like, optional
            The subject of each row. A subject's rows count for less the more alike they are.
        """
        check_jobs(self.n_jobs)
        check_flag(self.progress, "progress")
        effort = Effort(
            check_count(self.max_sweeps, "max_sweeps", 100, 10_000_000),
            check_number(self.max_error, "max_error", 0, 1),
            int(generator_of(self.random_state).randint(2**32, dtype=np.int64)),
            self.n_jobs,
        )
        inputs = self.inputs(X, y, PerSample(sample_weight, offset, groups))
        gene_count = int(np.count_nonzero(inputs.factors))
        if reason := refusal(inputs.family.y, gene_count, len(inputs.factors) - gene_count):
            raise InputError(f'{reason} A tuned penalty does, such as `penalty="auto"`.')
        label = "Sampling" if self.progress else None
        with one_blas_thread(), progress_bar(label, effort.max_sweeps) as advance:
            training = Training(inputs)
            fit, posterior = fit_bayesian(training, subject_codes(training), effort, advance)
            training.warn_of_held()
            method = BayesianFit.of(training, fit, posterior)
            self.model_ = FittedModel.of(training, fit, method, posterior.optimism)
        return self

    def gene_groups(self) -> pd.DataFrame:
        """List the groups of correlated genes that probably hold an effect, though none alone does.

        Returns
        -------
        DataFrame
            The `probability` that at least one has an effect, and the `members`, likeliest first.
        """
        model = fitted_model(self)
        assert isinstance(model.method, BayesianFit)
        return model.method.group_table(model.features.labels)


@dataclass(kw_only=True, repr=False, eq=False)
class NetworkCoxBayes(Bayesian, CoxPredictions):
    """Cox regression that learns which genes matter, and how far to trust the network.

    Every gene has a share in a diffuse background, and a few may have an effect of their own. A
    gene with a large effect may raise its neighbours' chance of one. There is nothing to tune.

    Parameters
    ----------
    network : Network, optional
        Matched to a data frame's columns by name, and to an array's by position. A heavier edge
        raises the neighbour's chance more, and an inhibitory one favours opposite effects.
    unpenalized : names, positions or mask, optional
        Columns, such as clinical covariates, that are always in the model and are not shrunk.
    impute : {"median"}, optional
        Fill missing values with the training medians. By default they are refused.
    max_sweeps : int, default 20000
        The most that each of the four chains makes.
    max_error : float, default 0.05
        Stop once no probability has a larger Monte Carlo standard error.
    random_state : int, default 0
    n_jobs : int, optional
        Threads; all cores by default. It does not change the result.
    progress : bool, default False
        Show a bar on standard error.
    ties : {"efron", "breslow"}, default "efron"

    Attributes
    ----------
    coef_, intercept_ : ndarray, float
        The posterior mean on the scale of X, calibrated for new samples. It is dense.
    probabilities_ : ndarray
        For each column, the chance that the gene has an effect of its own. It is 1 for a covariate.
    selected_ : ndarray
        The genes whose probability is above a half.
    network_probability_ : float
        The chance that such genes cluster on the network. 0.5 is no evidence either way.
    monte_carlo_error_ : float
        The largest standard error of any of these probabilities, from how the chains differ.
    converged_ : bool
        Whether the chains agreed before `max_sweeps`.
    findings_ : str
        The result in words.
    model_, mean_, scale_, penalized_, network_, baseline_hazard_, follow_up_
        As for `NetworkCox`.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=10)
    >>> model = netpen.NetworkCoxBayes(network=data.network).fit(data.X, data.y)
    >>> "TF1" in model.selected_, model.network_probability_ > 0.95
    (True, True)
    """


@dataclass(kw_only=True, repr=False, eq=False)
class NetworkLinearBayes(Bayesian, MeanPredictions):
    """The model of `NetworkCoxBayes` for a numeric outcome, whose noise is learnt too.

    Parameters
    ----------
    network, unpenalized, impute, max_sweeps, max_error, random_state, n_jobs, progress
        As for `NetworkCoxBayes`.

    Examples
    --------
    >>> data = netpen.datasets.make_pan(n_samples=100)
    >>> model = netpen.NetworkLinearBayes(network=data.network).fit(data.X, data.y)
    >>> model.probabilities_.shape
    (110,)
    """


@dataclass(kw_only=True, repr=False, eq=False)
class NetworkLogisticBayes(Bayesian, LogisticPredictions):
    """The model of `NetworkCoxBayes` for two classes, with effects as log odds ratios.

    Parameters
    ----------
    network, unpenalized, impute, max_sweeps, max_error, random_state, n_jobs, progress
        As for `NetworkCoxBayes`.

    Examples
    --------
    >>> data = netpen.datasets.make_pan(n_samples=100)
    >>> model = netpen.NetworkLogisticBayes(network=data.network).fit(data.X, data.y > 0)
    >>> model.predict_proba(data.X).shape
    (100, 2)
    """
