"""The simpler methods that `evaluate` sets beside an estimator."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import clone

from netpen.analysis.study import Study
from netpen.models import NetworkCoxCV, NetworkLinearCV, NetworkLogisticCV
from netpen.network import rewire
from netpen.network.graph import members_of
from netpen.penalties import PENALTY_NAMES, ElasticNet

MODEL, COVARIATES, LASSO, ELASTIC_NET, REWIRED = "model", "covariates", "lasso", "enet", "rewired"
BASELINES = (LASSO, ELASTIC_NET, REWIRED)

_TUNED = {"cox": NetworkCoxCV, "linear": NetworkLinearCV, "logistic": NetworkLogisticCV}
_PENALTY_OPTIONS = ("penalty", "network", "relax", "l1_ratios", "alpha", "alphas", "min_ratio")


def uses_network(study: Study) -> bool:
    """Whether edges or gene sets enter any penalty that the estimator may choose."""
    penalties, network = _penalties(study.estimator), study.whole.network
    if any(getattr(penalty, "gene_sets", None) is not None for penalty in penalties):
        return True
    named = (PENALTY_NAMES[each]() if each in PENALTY_NAMES else each for each in penalties)
    is_plain = all(isinstance(penalty, ElasticNet) for penalty in named)
    return network is not None and network.n_edges > 0 and not is_plain


def chose_network(model: Any) -> bool:
    """Whether edges or gene sets enter the penalty that a fitted model ended with."""
    if getattr(model.penalty_, "gene_sets", None) is not None:
        return True
    has_edges = model.network_ is not None and model.network_.n_edges > 0
    return has_edges and not isinstance(model.penalty_, ElasticNet)


def estimator_for(study: Study, method: str, seed: int) -> Any:
    """The study's estimator, or a baseline with the same covariates, folds and criterion."""
    estimator, random = clone(study.estimator), np.random.default_rng(seed)
    if method == MODEL:
        estimator.network = study.inputs.network
    elif method == REWIRED:
        if study.whole.network is not None:
            estimator.network = rewire(study.whole.network, random_state=random)
        for penalty in _penalties(estimator):
            if getattr(penalty, "gene_sets", None) is not None:
                penalty.gene_sets = _shuffled_sets(members_of(penalty.gene_sets), random)
    else:
        options = estimator.get_params(deep=False)
        shared = {name: value for name, value in options.items() if name not in _PENALTY_OPTIONS}
        estimator = _TUNED[estimator.family](penalty=method, **shared)
    if hasattr(estimator, "n_jobs"):
        estimator.set_params(n_jobs=1, progress=False)
    return estimator


def _penalties(estimator: Any) -> list[Any]:
    given = estimator.penalty
    return list(given) if isinstance(given, list | tuple) else [given]


def _shuffled_sets(sets: list[list[Any]], random: np.random.Generator) -> list[list[Any]]:
    """The same memberships, dealt out at random to sets of the same sizes."""
    members = random.permutation(np.array([gene for genes in sets for gene in genes], dtype=object))
    return [part.tolist() for part in np.split(members, np.cumsum(list(map(len, sets)))[:-1])]
