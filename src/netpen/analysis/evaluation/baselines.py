"""The simpler methods that `evaluate` sets beside an estimator."""

import numpy as np
from sklearn.base import clone

from netpen.analysis.study import Study
from netpen.models.base import NetworkEstimator
from netpen.models.estimators import estimator_for
from netpen.models.penalized import CrossValidated
from netpen.network import rewire
from netpen.penalties import ElasticNet

MODEL, COVARIATES, LASSO, ELASTIC_NET, REWIRED = "model", "covariates", "lasso", "enet", "rewired"
RIDGE = "ridge"
BASELINES = (LASSO, ELASTIC_NET, RIDGE, REWIRED)

_PENALTY_OPTIONS = ("penalty", "network", "relax", "l1_ratios", "alphas", "min_ratio")


def contender(study: Study, method: str, seed: int) -> NetworkEstimator:
    """The study's estimator, or a baseline with the same covariates, folds and criterion."""
    estimator, random = clone(study.estimator), np.random.default_rng(seed)
    if method == MODEL:
        estimator.network = study.inputs.network
    elif method == REWIRED:
        if study.whole.network is not None:
            estimator.network = rewire(study.whole.network, random_state=random)
        estimator.shuffle_gene_sets(random)
    else:
        options, estimator = (
            estimator.get_params(),
            estimator_for(estimator.family, CrossValidated)(),
        )
        shared = (options.keys() & estimator.get_params()) - set(_PENALTY_OPTIONS)
        penalty = ElasticNet(0) if method == RIDGE else method
        estimator.set_params(penalty=penalty, **{name: options[name] for name in shared})
    if hasattr(estimator, "n_jobs"):
        estimator.set_params(n_jobs=1, progress=False)
    return estimator
