"""The methods compared. Each fits a `Trial` and scores it on the test rows."""

from functools import partial

import numpy as np

from netpen import NetworkCoxCV
from netpen.metrics import concordance_index, selection_scores
from netpen.network import rewire


def scores(trial, coef):
    """A model with no gene has a C-index of 0.5."""
    row = {
        "c_index": concordance_index(trial.y_test, trial.X_test.to_numpy() @ coef),
        "selected": np.count_nonzero(coef),
    }
    return row if trial.coef is None else row | {"mcc": selection_scores(trial.coef, coef).mcc}


def with_default(trial, rewired=0):
    """`rewired` is the percentage of edges shuffled, or None for no network."""
    network = None if rewired is None else rewire(trial.network, rewired / 100, trial.seed)
    model = NetworkCoxCV(network=network, random_state=trial.seed, n_jobs=1).fit(trial.X, trial.y)
    return [scores(trial, model.coef_) | {"penalty": str(model.penalty_)}]


def netpen_methods(rewired):
    shares = {"default": 0} | {f"{share}% rewired": share for share in rewired}
    shares["no network"] = None
    return {name: partial(with_default, rewired=share) for name, share in shares.items()}


def with_glmnet(glmnet, trial):
    fits = glmnet.fit(trial.X, trial.y, trial.seed)
    return [{"method": name} | scores(trial, coef) for name, coef in fits.items()]
