"""Signatures: models of a few genes, which a lab can assay."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import clone

from netpen.checks import check_count
from netpen.errors import InputError
from netpen.fitting.inputs import Inputs, PerSample
from netpen.models.base import NetworkEstimator, fit_with, fitted_attribute, fitted_model
from netpen.models.fitted import FittedModel
from netpen.models.predictions import CoxPredictions, LogisticPredictions, MeanPredictions
from netpen.models.signature_fit import MAX_GENES, Cutter
from netpen.parallel import one_blas_thread
from netpen.typing import Matrix


@dataclass(kw_only=True, repr=False, eq=False)
class Signature(NetworkEstimator):
    """What `signature` returns. Fitting it again fits `estimator` first, and cuts that down.

    So `evaluate` and scikit-learn's cross-validation rebuild a signature inside each fold.
    """

    estimator: NetworkEstimator | None = None
    n_genes: int = 20
    among: Iterable[str | int] | None = None

    agreement_ = fitted_attribute("method.agreement")

    @property
    def stand_ins_(self) -> dict[Any, list[Any]]:
        """For each gene, up to three others that would do about as well in its place."""
        model: Any = fitted_model(self)
        return {model.features.labels[j]: x for j, x in model.method.stand_ins.items()}

    def fit(
        self,
        X: Matrix,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the whole model, and cut it down. The arguments are those of its `fit`."""
        if self.estimator is None:
            raise InputError("This signature has no estimator to fit. Use netpen.signature.")
        given, whole = PerSample(sample_weight, offset, groups), clone(self.estimator)
        whole.set_params(**{name: getattr(self, name) for name in _shared_options(whole)})
        return self._cut(fit_with(whole, X, y, given).model_, self.inputs(X, y, given))

    def _cut(self, model: FittedModel, inputs: Inputs) -> Self:
        count = check_count(self.n_genes, "`n_genes`", 1, MAX_GENES)
        with one_blas_thread():
            self.model_ = Cutter(model, inputs, None, self.among, count).signature(count)
        return self


@dataclass(kw_only=True, repr=False, eq=False)
class CoxSignature(Signature, CoxPredictions):
    pass


@dataclass(kw_only=True, repr=False, eq=False)
class LinearSignature(Signature, MeanPredictions):
    pass


@dataclass(kw_only=True, repr=False, eq=False)
class LogisticSignature(Signature, LogisticPredictions):
    pass


def signature(
    model: NetworkEstimator,
    X: Matrix,
    y: ArrayLike,
    n_genes: int = 20,
    *,
    among: Iterable[str | int] | None = None,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Signature:
    """Cut a fitted model down to a few genes, keeping its covariates.

    Genes are picked one at a time to follow the model's gene score, with a preference for those
    that are linked and well expressed. Many such lists predict alike, so the links among its
    genes are a choice made for reading, and no evidence of biology.

    Parameters
    ----------
    model : estimator
        Fitted, of any family and method.
    X, y, sample_weight, offset, groups
        Its training data.
    n_genes : int, default 20
        Up to 1,000. A model that has no more than this is kept whole.
    among : list of genes, optional
        Those that the assay offers.

    Returns
    -------
    estimator
        Fitted, with the predictions of its family. It needs only its own genes and the covariates
        in order to score new samples. `stand_ins_` lists the genes that could replace each one,
        and `agreement_` is the correlation of its gene score with the whole model's.

    Examples
    --------
    >>> data = netpen.datasets.make_sun(n_modules=10)
    >>> model = netpen.NetworkCox(penalty="ridge", network=data.network).fit(data.X, data.y)
    >>> panel = netpen.signature(model, data.X, data.y, n_genes=8)
    >>> panel.predict(data.draw(30).X[panel.selected_]).shape
    (30,)
    """
    fitted = fitted_model(model)
    if fitted.has_offset and offset is None:
        raise InputError("This model was trained with an offset: pass the same `offset`.")
    whole = model.estimator if isinstance(model, Signature) and model.estimator else model
    options = {name: getattr(model, name) for name in _shared_options(model)}
    options["unpenalized"] = fitted.features.labels[~fitted.features.penalized].tolist() or None
    kind = next(x for x in Signature.__subclasses__() if x.family == model.family)
    # The signature holds the network, so that it is saved once and `evaluate` can rewire it.
    whole = clone(whole).set_params(network=None)
    whole.set_params(**{"progress": False} if hasattr(whole, "progress") else {})
    listed = None if among is None else [among] if isinstance(among, str) else list(among)
    panel = kind(estimator=whole, n_genes=n_genes, among=listed, **options)
    return panel._cut(fitted, panel.inputs(X, y, PerSample(sample_weight, offset, groups)))


def _shared_options(estimator: NetworkEstimator) -> list[str]:
    return [x for x in ("network", "unpenalized", "impute", "ties") if hasattr(estimator, x)]
