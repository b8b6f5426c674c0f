"""The methods compared. Each fits a `Trial` on one thread and scores it on the test rows."""

import time
import tracemalloc

import numpy as np
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import netpen
from netpen.families.cox import Cox
from netpen.families.likelihood import information, mean_loss
from netpen.families.logistic import Logistic
from netpen.families.newton import fit_small
from netpen.metrics import concordance_index, selection_scores

# Risks are compared at the time by which this share of the training events had happened.
_LATE = 0.85


def _family(y):
    return "Cox" if y.dtype.names else "Logistic" if y.dtype == bool else "Linear"


def _fit(trial, kind, **options):
    given = {"network": trial.network, "unpenalized": trial.covariates}
    options = given | {"random_state": trial.seed, "n_jobs": 1} | options
    estimator = getattr(netpen, f"Network{_family(trial.y)}{kind}")
    began = time.process_time()
    model = estimator(**options).fit(trial.X, trial.y, groups=trial.groups)
    row = {"seconds": time.process_time() - began, "selected": len(model.selected_)}
    return model, row | _scores(trial, model)


def _scores(trial, model):
    X, y = trial.X_test.to_numpy(), trial.y_test
    score, rows = model.linear_predictor(X), (np.ones(len(y)), np.zeros(len(y)))
    if _family(y) == "Cox":
        row = {"c_index": concordance_index(y, score)} | _calibration(Cox(y, *rows), score)
        late = np.quantile(trial.y["time"][trial.y["event"]], _LATE)
        row["predicted"] = np.mean(model.predict_cumulative_incidence(X, [late], check=False))
        row["observed"] = Cox(y, *rows).observed(late)[0]
    elif _family(y) == "Logistic":
        row = {"c_index": roc_auc_score(y, score)} | _calibration(Logistic(1.0 * y, *rows), score)
        row |= {"predicted": expit(score).mean(), "observed": y.mean()}
    else:
        row = {"error": np.mean((score - y) ** 2)}
    if trial.coef is not None:
        row["mcc"] = selection_scores(trial.coef, model.model_.is_selected).mcc
    return row


def _calibration(family, score):
    """The held-out slope, its information (by which folds are pooled), and the mean loss."""
    columns = np.column_stack([score, np.ones((len(score), int(family.has_intercept)))])
    fit = fit_small(family, columns)
    variance = np.linalg.pinv(len(score) * columns.T @ information(family, fit.eta, columns))[0, 0]
    weight, loss = 1 / variance if np.ptp(score) > 0 else 0.0, mean_loss(family, score[None])[0]
    return {"slope": fit.coef[0], "slope_weight": weight, "loss": loss}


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


def covariates_alone(trial):
    model = netpen.NetworkCox(alpha=1e6, unpenalized=trial.covariates).fit(trial.X, trial.y)
    return [_scores(trial, model)]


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
