"""Saving a fitted model as JSON, and opening it again."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from netpen.errors import InputError
from netpen.families.hazard import Baseline, BaselineHazard, CompetingHazard
from netpen.families.names import family_named
from netpen.files import replacing
from netpen.models import options, records
from netpen.models.base import NetworkEstimator, fitted_model
from netpen.models.bayesian_fit import BayesianFit
from netpen.models.estimators import ESTIMATORS
from netpen.models.features import Features
from netpen.models.fingerprints import Fingerprints
from netpen.models.fitted import FittedModel, Method
from netpen.models.migrations import MIGRATIONS
from netpen.models.penalized_fit import PenalizedFit
from netpen.models.signature_fit import SignatureFit
from netpen.network import Network
from netpen.typing import Floats
from netpen.version import __version__

FORMAT = "netpen-model"
FORMAT_VERSION = 2

_METHODS: dict[str, type[Method]] = {
    method.kind: method for method in (PenalizedFit, BayesianFit, SignatureFit)
}


def save(model: NetworkEstimator, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator to a JSON file, which holds no code.

    Parameters
    ----------
    model : estimator
    path : path
        An earlier file is replaced in one step.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=10)
    >>> netpen.save(netpen.NetworkCox().fit(data.X, data.y), "model.json")
    """
    if ESTIMATORS.get(type(model).__name__) is not type(model):
        raise InputError(f"save takes a netpen estimator, not a {type(model).__name__}.")
    fitted = fitted_model(model)
    if Path(path).is_dir() or not Path(path).parent.is_dir():
        raise InputError(f"{path}: a model is saved as a file, in a folder that exists.")
    try:
        content = _to_record(model, fitted).model_dump(mode="json")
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


def load(path: str | os.PathLike[str]) -> NetworkEstimator:
    """Open a saved model, of this netpen or of any earlier one.

    Parameters
    ----------
    path : path
        A file from `save`, or the results folder of ``netpen fit``.

    Returns
    -------
    estimator
        Fitted, and of the class that was saved.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=10)
    >>> netpen.save(netpen.NetworkCox().fit(data.X, data.y), "model.json")
    >>> netpen.load("model.json")
    NetworkCox()
    """
    file = Path(path, "model.json") if Path(path).is_dir() else Path(path)
    try:
        document = json.loads(file.read_bytes())
    except OSError as error:
        raise InputError(f"{file}: cannot read the model ({error.strerror}).") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is damaged or cut short, or is not JSON: {error}.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{file} is not a netpen model file.")
    version: Any = document.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{file} has format version {version}, from a newer netpen; this one reads up to "
            f"version {FORMAT_VERSION}. Upgrade netpen."
        )
    damaged = f"{file} is damaged or was edited"
    content: Any = document.get("model")
    if version not in (*MIGRATIONS, FORMAT_VERSION) or document.get("sha256") != _checksum(content):
        raise InputError(f"{damaged}: it fails its checksum. Restore it from a copy, or fit again.")
    try:
        for earlier in range(version, FORMAT_VERSION):
            content = MIGRATIONS[earlier](content)
        return _from_record(records.ModelRecord.model_validate(content))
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


def _to_record(estimator: NetworkEstimator, model: FittedModel) -> records.ModelRecord:
    given, features, used = estimator.get_params(deep=False), model.features, model.used
    network, method = given.pop("network"), model.method
    has_range = not np.isnan(features.low[used]).any()
    return records.ModelRecord(
        estimator=type(estimator).__name__,
        options={name: options.encode(value) for name, value in given.items()},
        intercept=model.intercept,
        features=records.FeaturesRecord(
            names=_as_list(features.names),
            means=features.mean.tolist(),
            deviations=features.scale.tolist(),
            penalized=features.penalized.tolist(),
        ),
        coefficients=records.Coefficients(
            columns=used.tolist(),
            values=model.coef[used].tolist(),
            medians=None if features.medians is None else features.medians[used].tolist(),
            lows=features.low[used].tolist() if has_range else None,
            highs=features.high[used].tolist() if has_range else None,
        ),
        network=_to_graph(model.network),
        given_network=None if network is model.network else _to_graph(network),
        classes=_as_list(model.classes),
        survival=_to_survival(model.baseline) if model.baseline else None,
        has_offset=model.has_offset,
        fingerprints=[
            records.FingerprintsRecord(columns=x.columns.tolist(), mixtures=x.mixtures.tolist())
            for x in model.fingerprints
        ],
        preparation=model.preparation,
        method={"kind": method.kind} | method.to_record() if method else None,
    )


def _from_record(record: records.ModelRecord) -> NetworkEstimator:
    given = options.decode_all(record.options, ESTIMATORS)
    network = _from_graph(record.network)
    estimator = ESTIMATORS[record.estimator](
        network=_from_graph(record.given_network) or network, **given
    )
    saved, nonzero = record.features, record.coefficients

    def spread(values: list[float] | None, others: float = np.nan) -> Floats:
        column = np.full(len(saved.means), others)
        column[nonzero.columns] = others if values is None else values
        return column

    method: Any = dict(record.method or {})
    estimator.model_ = FittedModel(
        family=family_named(estimator.family),
        features=Features(
            names=None if saved.names is None else np.array(saved.names, dtype=object),
            mean=np.array(saved.means),
            scale=np.array(saved.deviations),
            penalized=np.array(saved.penalized),
            medians=None if nonzero.medians is None else spread(nonzero.medians),
            low=spread(nonzero.lows),
            high=spread(nonzero.highs),
        ),
        coef=spread(nonzero.values, 0.0),
        intercept=record.intercept,
        network=network,
        classes=None if record.classes is None else np.array(record.classes),
        baseline=_from_survival(record.survival) if record.survival else None,
        has_offset=record.has_offset,
        fingerprints=tuple(
            Fingerprints(np.array(x.columns), np.array(x.mixtures)) for x in record.fingerprints
        ),
        preparation=record.preparation,
        method=_METHODS[method.pop("kind")].from_record(method, len(saved.means))
        if method
        else None,
    )
    _check_parts(estimator)
    return estimator


def _check_parts(estimator: NetworkEstimator) -> None:
    """The model must have all that its estimator shows of it."""
    shown = [name for name in dir(type(estimator)) if name[0] != "_" and name[-1] == "_"]
    lacking = {name for name in shown if not hasattr(estimator, name)}
    classes = getattr(estimator, "classes_", (0, 1))
    if lacking - {"feature_names_in_", "preparation_"} or np.shape(classes) != (2,):
        raise ValueError(f"its parts do not suit {type(estimator).__name__}")


def _to_survival(baseline: Baseline) -> records.Survival:
    cutoffs: Any = {str(count): cuts.tolist() for count, cuts in baseline.cutoffs.items()}
    other = baseline.competing
    return records.Survival(
        baselines=_to_hazards(baseline.hazards),
        follow_up=baseline.follow_up,
        risk_cutoffs=cutoffs,
        competing=None
        if other is None
        else records.Competing(
            columns=other.columns.tolist(),
            values=other.coef.tolist(),
            gene_score=other.gene_coef,
            baselines=_to_hazards(other.hazards),
        ),
    )


def _from_survival(saved: records.Survival) -> Baseline:
    cutoffs = {int(groups): np.array(cuts) for groups, cuts in saved.risk_cutoffs.items()}
    competing = None
    if other := saved.competing:
        columns, coef = np.array(other.columns, dtype=np.int64), np.array(other.values)
        competing = CompetingHazard(columns, coef, other.gene_score, _from_hazards(other.baselines))
    return Baseline(_from_hazards(saved.baselines), saved.follow_up, cutoffs, competing)


def _to_hazards(hazards: Mapping[str, BaselineHazard]) -> dict[str, records.HazardRecord]:
    return {
        stratum: records.HazardRecord(
            times=hazard.times.tolist(), log_cumulative_hazard=hazard.log_cumulative.tolist()
        )
        for stratum, hazard in hazards.items()
    }


def _from_hazards(saved: Mapping[str, records.HazardRecord]) -> dict[str, BaselineHazard]:
    return {
        stratum: BaselineHazard(np.array(step.times), np.array(step.log_cumulative_hazard))
        for stratum, step in saved.items()
    }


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
