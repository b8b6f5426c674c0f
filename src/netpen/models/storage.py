"""Saving a fitted model as JSON, and opening it again."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError
from sklearn.utils.validation import check_is_fitted

from netpen.errors import InputError
from netpen.files import replacing
from netpen.models import estimators, options, records
from netpen.models.base import NetworkModel
from netpen.models.hazard import BaselineHazard
from netpen.network import Network
from netpen.penalties import as_penalty
from netpen.version import __version__

FORMAT = "netpen-model"
FORMAT_VERSION = 1

_ESTIMATORS = {
    name: getattr(estimators, name)
    for family in ("Cox", "Linear", "Logistic")
    for name in (f"Network{family}", f"Network{family}CV")
}


def save(model: NetworkModel, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator to a JSON file. An earlier file is replaced in one step."""
    if _ESTIMATORS.get(type(model).__name__) is not type(model):
        raise InputError(f"save takes a netpen estimator, not a {type(model).__name__}.")
    check_is_fitted(model)
    if Path(path).is_dir() or not Path(path).parent.is_dir():
        raise InputError(f"{path}: a model is saved as a file, in a folder that exists.")
    try:
        content = _to_record(model).model_dump(mode="json")
    except ValidationError as error:
        raise InputError(f"This model cannot be saved as JSON: {_first_fault(error)}.") from None
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": f"netpen {__version__}",
        "sha256": _checksum(content),
        "model": content,
    }
    with replacing(path) as draft:
        draft.write_text(json.dumps(document, allow_nan=False) + "\n", encoding="utf-8")


def load(path: str | os.PathLike[str]) -> Any:
    """The estimator in a file from `save`, or in the results folder of `netpen fit`."""
    file = Path(path, "model.json") if Path(path).is_dir() else Path(path)
    try:
        document = json.loads(file.read_bytes())
    except OSError as error:
        raise InputError(f"{file}: cannot read the model ({error.strerror}).") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is damaged or cut short, or is not JSON: {error}.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{file} is not a netpen model file.")
    version = document.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{file} has format version {version}, from a newer netpen; this one reads up to "
            f"version {FORMAT_VERSION}. Upgrade netpen."
        )
    damaged = f"{file} is damaged or was edited"
    if version != FORMAT_VERSION or document.get("sha256") != _checksum(document.get("model")):
        raise InputError(f"{damaged}: it fails its checksum. Restore it from a copy, or fit again.")
    try:
        return _from_record(records.ModelRecord.model_validate(document["model"]))
    except ValidationError as error:
        raise InputError(f"{damaged}: {_first_fault(error)}.") from None
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{damaged}: {error!r}.") from None


def _first_fault(error: ValidationError) -> str:
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc'])) or 'model'}: {first['msg']}"


def _checksum(content: Any) -> str:
    text = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def _to_record(model: Any) -> records.ModelRecord:
    columns = np.flatnonzero(model.coef_)
    given = model.get_params(deep=False)
    network = given.pop("network")
    return records.ModelRecord(
        estimator=type(model).__name__,
        options={name: options.encode(value) for name, value in given.items()},
        penalty=options.encode(model.penalty_),
        alpha=model.alpha_,
        relax=model.relax_,
        kkt=model.kkt_,
        intercept=model.intercept_,
        features=records.Features(
            names=_as_list(getattr(model, "feature_names_in_", None)),
            means=model.mean_.tolist(),
            deviations=model.scale_.tolist(),
            penalized=model.penalized_.tolist(),
        ),
        coefficients=records.Coefficients(
            columns=columns.tolist(),
            values=model.coef_[columns].tolist(),
            medians=None if model.medians_ is None else model.medians_[columns].tolist(),
        ),
        network=_to_graph(model.network_),
        given_network=None if network is model.network_ else _to_graph(network),
        classes=_as_list(getattr(model, "classes_", None)),
        survival=_to_survival(model) if model.family == "cox" else None,
        tuning=_to_tuning(model) if hasattr(model, "cv_results_") else None,
        preparation=getattr(model, "preparation_", None),
    )


def _to_survival(model: Any) -> records.Survival:
    baselines = {
        stratum: records.Baseline(
            times=hazard.times.tolist(), log_cumulative_hazard=hazard.log_cumulative.tolist()
        )
        for stratum, hazard in model.baseline_hazard_.items()
    }
    cutoffs: Any = {str(count): cuts.tolist() for count, cuts in model.group_cutoffs_.items()}
    return records.Survival(baselines=baselines, follow_up=model.follow_up_, risk_cutoffs=cutoffs)


def _to_tuning(model: Any) -> records.Tuning:
    table = model.cv_results_
    results = table.astype(object).where(table.notna(), None).to_dict("list")
    return records.Tuning(scoring=model.scoring_, choice=model.choice_, results=results)


def _from_record(record: records.ModelRecord) -> Any:
    given = {name: options.decode(value) for name, value in record.options.items()}
    given = {name: value for name, value in given.items() if value is not options.NOT_SAVED}
    network = _from_graph(record.network)
    model = _ESTIMATORS[record.estimator](
        network=_from_graph(record.given_network) or network, **given
    )
    features, nonzero = record.features, record.coefficients
    if features.names is not None:
        model.feature_names_in_ = np.array(features.names, dtype=object)
    model.n_features_in_ = count = len(features.means)
    model.mean_, model.scale_ = np.array(features.means), np.array(features.deviations)
    model.penalized_, model.network_ = np.array(features.penalized), network
    model.coef_, model.intercept_ = np.zeros(count), record.intercept
    model.coef_[nonzero.columns] = nonzero.values
    model.medians_ = None if nonzero.medians is None else np.full(count, np.nan)
    if model.medians_ is not None:
        model.medians_[nonzero.columns] = nonzero.medians
    model.penalty_ = as_penalty(options.decode(record.penalty), network is not None)
    model.alpha_ = record.alpha
    model.relax_, model.kkt_ = record.relax, record.kkt
    if record.classes is not None:
        model.classes_ = np.array(record.classes)
    if record.survival is not None:
        model.baseline_hazard_ = {
            stratum: BaselineHazard(np.array(step.times), np.array(step.log_cumulative_hazard))
            for stratum, step in record.survival.baselines.items()
        }
        model.follow_up_ = record.survival.follow_up
        cutoffs = record.survival.risk_cutoffs
        model.group_cutoffs_ = {int(groups): np.array(cuts) for groups, cuts in cutoffs.items()}
    if record.tuning is not None:
        model.scoring_, model.choice_ = record.tuning.scoring, record.tuning.choice
        table = pd.DataFrame(record.tuning.results)
        model.cv_results_ = table.astype(dict.fromkeys(table.columns[table.isna().all()], float))
    if record.preparation is not None:
        model.preparation_ = record.preparation
    return model


def _as_list(values: Any) -> Any:
    return None if values is None else values.tolist()


def _to_graph(network: Network | None) -> records.Graph | None:
    if network is None:
        return None
    return records.Graph(
        nodes=network.nodes.tolist(),
        source=network.edges[:, 0].tolist(),
        target=network.edges[:, 1].tolist(),
        weights=None if (network.weights == 1).all() else network.weights.tolist(),
        signs=_as_list(network.signs),
        notes=dict(network.notes),
    )


def _from_graph(graph: records.Graph | None) -> Network | None:
    if graph is None:
        return None
    checked = Network.from_indices(
        graph.nodes, graph.source, graph.target, graph.weights, graph.signs
    )
    return Network(checked.nodes, checked.edges, checked.weights, checked.signs, graph.notes)
