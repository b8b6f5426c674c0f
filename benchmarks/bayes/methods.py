"""The methods compared. Each fits a `Trial` on one thread and scores it on the test rows."""

import time
import tracemalloc

import numpy as np

import netpen
from netpen.families.cox import Cox
from netpen.families.likelihood import information
from netpen.families.newton import fit_small
from netpen.metrics import concordance_index, selection_scores


def _is_survival(trial):
    return trial.y.dtype.names is not None


def _fit(trial, kind, **options):
    options = {"network": trial.network, "random_state": trial.seed, "n_jobs": 1} | options
    estimator = getattr(netpen, f"Network{'Cox' if _is_survival(trial) else 'Linear'}{kind}")
    began = time.process_time()
    model = estimator(**options).fit(trial.X, trial.y)
    row = {"seconds": time.process_time() - began, "selected": len(model.selected_)}
    return model, row | _scores(trial, model)


def _scores(trial, model):
    row, score = {}, model.linear_predictor(trial.X_test.to_numpy())
    if _is_survival(trial):
        row |= {"c_index": concordance_index(trial.y_test, score)} | _slope(trial.y_test, score)
    else:
        row["error"] = np.mean((score - trial.y_test) ** 2)
    if trial.coef is not None:
        row["mcc"] = selection_scores(trial.coef, model.model_.is_selected).mcc
    return row


def _slope(y, score):
    """The held-out calibration slope, and its information, by which folds are pooled."""
    family, column = Cox(y, np.ones(len(y)), np.zeros(len(y))), score[:, None]
    fit = fit_small(family, column)
    weight = len(y) * (column.T @ information(family, fit.eta, column)).item()
    return {"slope": fit.coef[0], "slope_weight": weight}


def bayes(trial, sizes=(), **options):
    """With a row for its signature of each of the `sizes`."""
    model, row = _fit(trial, "Bayes", **options)
    is_selected = model.model_.is_selected
    row |= {
        "network": model.network_probability_,
        "converged": model.converged_,
        "sweeps": model.model_.method.sweeps,
        "log_evidence": model.model_.method.log_evidence,
        "stated": model.probabilities_[is_selected].sum(),
    }
    if trial.coef is not None:
        row["true"] = (trial.coef[is_selected] != 0).sum()
    rows = [row]
    for size in sizes:
        panel = netpen.signature(model, trial.X, trial.y, size)
        linked = (panel.model_.selected_summary()["selected_neighbors"] > 0).mean()
        rows.append({"method": f"{size} genes", "linked": linked} | _scores(trial, panel))
    return rows


def bayes_without_network(trial):
    return bayes(trial, network=None)


def auto(trial):
    return [_fit(trial, "CV")[1]]


def ridge(trial):
    return [_fit(trial, "CV", penalty=netpen.ElasticNet(0))[1]]


def lasso(trial):
    return [_fit(trial, "CV", penalty="lasso")[1]]


def with_memory(method, trial):
    """Adds the peak of NumPy's memory, X included, in MB."""
    tracemalloc.start()
    (row,) = method(trial)
    peak, size = tracemalloc.get_traced_memory()[1], trial.X.size * 8
    tracemalloc.stop()
    return [row | {"megabytes": (peak + size) / 1e6, "x_megabytes": size / 1e6}]
