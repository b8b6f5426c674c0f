"""All the evidence about one fitted model, from one call."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from netpen.analysis.evaluation import nested
from netpen.analysis.evaluation.result import Evaluation
from netpen.analysis.network.pathways import enrichment
from netpen.analysis.network.smoothness import Smoothness, smoothness_test
from netpen.analysis.selection.diagnostics import MAX_SELECTED, selection_diagnostics
from netpen.analysis.selection.stability import Stability, stability_selection
from netpen.analysis.study import feature_labels, require_estimator
from netpen.analysis.wording import json_records
from netpen.typing import Matrix


@dataclass(frozen=True, eq=False)
class Evidence:
    """The results of `gather_evidence`; None for what was not run.

    The fields are the keywords of `netpen.report.write_report`: pass ``**vars(evidence)``.
    """

    evaluation: Evaluation | None = None
    smoothness: Smoothness | None = None
    stability: Stability | None = None
    diagnostics: pd.DataFrame | None = None
    enrichment: pd.DataFrame | None = None

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON. An infinite norm, like an undefined one, is None."""
        tests = ("evaluation", "smoothness", "stability")
        found = {name: (result := getattr(self, name)) and result.to_dict() for name in tests}
        table = self.diagnostics
        return found | {"diagnostics": None if table is None else json_records(table)}


def gather_evidence(
    model: Any,
    X: Matrix,
    y: Any,
    *,
    stability: bool = True,
    evaluate: bool = True,
    n_repeats: int = 1,
    gene_sets: Any = None,
    sample_weight: Any = None,
    offset: Any = None,
    groups: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Evidence:
    """Examine a fitted model on the data that it was fitted to, each analysis at its defaults.

    Parameters
    ----------
    stability : which genes can be trusted: `stability_selection` and `selection_diagnostics`.
    evaluate : whether the genes and the network help: `evaluate`, over `n_repeats` draws of the
        folds, and `smoothness_test` if the network has edges.
    gene_sets : the pathways for `enrichment`.
    """
    require_estimator(model)
    check_is_fitted(model)
    rows: dict[str, Any] = {"sample_weight": sample_weight, "offset": offset}
    resampling = rows | {"groups": groups, "random_state": random_state}
    resampling |= {"n_jobs": n_jobs, "progress": progress}
    found: dict[str, Any] = {}
    if gene_sets is not None:
        found["enrichment"] = enrichment(model, gene_sets)
    if stability:
        found["stability"] = stability_selection(model, X, y, **resampling)
        if 0 < len(model.selected_) <= MAX_SELECTED:
            found["diagnostics"] = selection_diagnostics(model, X, y, **rows)
    if evaluate:
        found["evaluation"] = nested.evaluate(model, X, y, n_repeats=n_repeats, **resampling)
        if model.network_ is not None and model.network_.n_edges:
            found["smoothness"] = smoothness_test(X, y, **_data_options(model), **resampling)
    return Evidence(**found)


def _data_options(model: Any) -> dict[str, Any]:
    return {
        "family": model.family,
        "network": model.network,
        "unpenalized": feature_labels(model)[~model.penalized_].tolist(),
        "impute": model.impute,
        "ties": getattr(model, "ties", "efron"),
    }
