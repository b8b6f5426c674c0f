"""All the evidence about one fitted model, from one call."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from netpen.analysis.evaluation import nested
from netpen.analysis.evaluation.result import Evaluation
from netpen.analysis.network.pathways import enrichment
from netpen.analysis.network.smoothness import Smoothness, smoothness_test
from netpen.analysis.selection.diagnostics import MAX_SELECTED, selection_diagnostics
from netpen.analysis.selection.stability import Stability, stability_selection
from netpen.analysis.wording import json_records
from netpen.models.base import NetworkEstimator, fitted_model
from netpen.models.fitted import FittedModel
from netpen.models.penalized_fit import PenalizedFit
from netpen.models.signatures import Signature, signature
from netpen.typing import GeneSets, Matrix, Seed

_SMOOTHNESS_OPTIONS = ("family", "network", "impute", "ties")


@dataclass(frozen=True, eq=False)
class Evidence:
    """The results of `gather_evidence`; None for what was not run.

    The fields are the keywords of `netpen.report.write_report`: pass ``**vars(evidence)``.

    Attributes
    ----------
    evaluation, smoothness, stability, diagnostics, enrichment, signature
        What the function of each name returns.
    """

    evaluation: Evaluation | None = None
    smoothness: Smoothness | None = None
    stability: Stability | None = None
    diagnostics: pd.DataFrame | None = None
    enrichment: pd.DataFrame | None = None
    signature: Signature | None = None

    def _repr_html_(self) -> str:
        parts = vars(self) | {"signature": self.signature and self.signature.model_}
        return "\n".join(each._repr_html_() for each in parts.values() if each is not None)

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON. An infinite norm, like an undefined one, is None."""
        tests = ("evaluation", "smoothness", "stability")
        found = {name: (result := getattr(self, name)) and result.to_dict() for name in tests}
        table = self.diagnostics
        panel = self.signature
        found["signature"] = panel and {
            "genes": panel.selected_.tolist(),
            "agreement": panel.agreement_,
        }
        return found | {"diagnostics": None if table is None else json_records(table)}


def gather_evidence(
    model: NetworkEstimator,
    X: Matrix,
    y: ArrayLike,
    *,
    stability: bool = True,
    evaluate: bool = True,
    n_repeats: int = 1,
    n_genes: int | None = 20,
    among: Iterable[str | int] | None = None,
    gene_sets: GeneSets | None = None,
    subgroups: pd.DataFrame | pd.Series | None = None,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Evidence:
    """Examine a fitted model on the data that it was fitted to, each analysis at its defaults.

    Parameters
    ----------
    model : estimator
        Fitted.
    X, y
        Its training data.
    stability : bool, default True
        Which genes can be trusted: `stability_selection` and `selection_diagnostics`.
    evaluate : bool, default True
        Whether the genes and the network help: `evaluate`, and `smoothness_test` if the network
        has edges.
    n_repeats : int, default 1
        Draws of the folds of `evaluate`.
    n_genes : int or None, default 20
        The size of the `signature`, which `evaluate` then tests too. None makes none.
    among : list of genes, optional
        As for `signature`.
    gene_sets : mapping, optional
        The pathways for `enrichment`.
    subgroups : Series or DataFrame, optional
        For `evaluate`.
    sample_weight, offset, groups : array-like, optional
        One entry a row, as for `fit`. A subject's rows stay together, as identical rows do.
    random_state : int, default 0
    n_jobs : int, optional
        Threads; all cores by default. It does not change the result.
    progress : bool, default False
        Show a bar on standard error.

    Returns
    -------
    Evidence

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=5)
    >>> model = netpen.NetworkCox(penalty="lasso").fit(data.X, data.y)
    >>> evidence = netpen.analysis.gather_evidence(model, data.X, data.y, evaluate=False)
    >>> evidence.stability.n_subsamples
    100
    """
    fitted = fitted_model(model)
    rows: dict[str, Any] = {"sample_weight": sample_weight, "offset": offset}
    resampling: dict[str, Any] = rows | {"groups": groups, "random_state": random_state}
    resampling |= {"n_jobs": n_jobs, "progress": progress}
    found: dict[str, Any] = {}
    cut: dict[str, Any] = {"n_genes": n_genes, "among": None if among is None else list(among)}
    if n_genes is not None:
        found["signature"] = signature(model, X, y, **cut, **rows, groups=groups)
    if gene_sets is not None:
        found["enrichment"] = enrichment(model, gene_sets)
    if stability:
        found["stability"] = stability_selection(model, X, y, **resampling)
        if isinstance(fitted.method, PenalizedFit) and 0 < len(fitted.selected) <= MAX_SELECTED:
            found["diagnostics"] = selection_diagnostics(model, X, y, **rows)
    if evaluate:
        found["evaluation"] = nested.evaluate(
            model, X, y, n_repeats=n_repeats, subgroups=subgroups, **cut, **resampling
        )
        if fitted.has_edges:
            options = {k: v for k, v in model.input_options().items() if k in _SMOOTHNESS_OPTIONS}
            options["unpenalized"] = fitted.features.labels[~fitted.features.penalized].tolist()
            found["smoothness"] = smoothness_test(X, y, **options, **resampling)
    return Evidence(**found)


def signature_doubt(model: FittedModel, evaluation: Evaluation | None) -> str:
    """Why the signature of a model may not be worth an assay, if there is a reason."""
    if evaluation is None:
        is_doubted = model.method is not None and model.method.doubts_genes
        return "Since the genes show no clear signal, this list may be noise." * is_doubted
    rival = "the covariates" if evaluation.has_covariates else "a model without genes"
    doubt = f"Since genes did not clearly improve on {rival}, an assay may gain nothing."
    return "" if evaluation.genes_help else doubt
