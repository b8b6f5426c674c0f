"""Cutting a fitted model down to a few genes, and the record of that."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field

from netpen.errors import InputError, list_some
from netpen.families.newton import fit_small
from netpen.fitting.fitter import Fit, on_callers_scale
from netpen.fitting.forward import Panel, Shortlists, Target
from netpen.fitting.inputs import Inputs
from netpen.fitting.training import Training
from netpen.models.fitted import Cite, FittedModel, Method
from netpen.models.records import Record
from netpen.preprocessing.gene_names import match_genes
from netpen.solvers.solver import Solution
from netpen.typing import Array, Floats, Indices, Mask

MAX_GENES = 1000
_WEAK_RIDGE = 0.1
_NEARLY_ALL, _OUTSIDER = 0.99, 0.3


class _SignatureRecord(Record):
    source: str
    size: int
    ridge: float | None
    agreement: float = Field(ge=-1, le=1)
    uses_network: bool
    genes: list[int]
    stand_ins: list[list[str] | list[int]]


@dataclass(frozen=True, eq=False, kw_only=True)
class SignatureFit(Method):
    """How a signature came from a larger model.

    Attributes
    ----------
    source : how that model was fitted, in a few words.
    ridge : that of the picking; None if the model was short enough to be kept whole.
    agreement : the correlation of the two gene scores, on rows that took no part in the picking.
    stand_ins : for each gene's column, the names of genes that could take its place.
    """

    kind: ClassVar[str] = "signature"

    source: str
    size: int
    ridge: float | None
    agreement: float
    uses_network: bool = False
    stand_ins: dict[int, list[Any]]
    column_count: int

    @property
    def label(self) -> str:
        return f"a signature of {self.size:,} {'gene' if self.size == 1 else 'genes'}"

    @property
    def explanation(self) -> str:
        if not self.size:
            return "The model has no gene, so there is nothing to assay."
        if self.ridge is None:
            return "The model is short enough to serve as its own signature."
        return (
            f"The model was cut down to {self.label}, whose score has a correlation of "
            f"{self.agreement:.2f} with the whole model's."
        )

    def feature_columns(self) -> dict[str, Array]:
        column = np.full(self.column_count, "", dtype=object)
        column[list(self.stand_ins)] = ["; ".join(map(str, x)) for x in self.stand_ins.values()]
        return {"stand_ins": column}

    def sentences(self, subject: str, cite: Cite) -> list[str]:
        return [f"{subject} ({self.source}).", *self.cutting_sentences()]

    def cutting_sentences(self) -> list[str]:
        if self.ridge is None:
            return []
        linked = " and are linked in the network" * self.uses_network
        return [
            f"The model was cut down to {self.label} by forward selection against its fitted gene "
            f"score, with ridge refits (strength {self.ridge:g} on standardized genes) and a "
            f"preference for genes that are well expressed{linked}. The weights were shrunk by "
            "cross-validation of that selection, and all else was estimated again beside them."
        ]

    def to_summary(self) -> dict[str, Any]:
        return {"genes": self.size, "agreement": self.agreement}

    def to_record(self) -> dict[str, Any]:
        fields = vars(self) | {
            "genes": list(self.stand_ins),
            "stand_ins": list(self.stand_ins.values()),
        }
        del fields["column_count"]
        return _SignatureRecord.model_validate(fields).model_dump(mode="json")

    @classmethod
    def from_record(cls, record: dict[str, Any], column_count: int) -> Self:
        fields = dict(_SignatureRecord.model_validate(record))
        stand_ins = dict(zip(fields.pop("genes"), fields.pop("stand_ins"), strict=True))
        if not all(0 <= column < column_count for column in stand_ins):
            raise ValueError("a stand-in belongs to no feature")
        return cls(**fields, stand_ins=stand_ins, column_count=column_count)


class Cutter:
    """Signatures of one model, of any size up to `most`, from its training rows."""

    def __init__(
        self,
        model: FittedModel,
        inputs: Inputs,
        rows: Indices | None,
        among: Iterable[str | int] | None,
        most: int,
    ) -> None:
        model.features.require_same(inputs.names)
        # Whatever the model's own options were, all genes compete on equal terms.
        inputs = copy(inputs)
        inputs.standardize, inputs.factors = True, model.features.penalized.astype(np.float64)
        self.model, self.training, self.most = model, Training(inputs, rows), most
        genes, is_allowed, training = model.used_genes, _allowed(model, among), self.training
        score = training.design.centered_times(model.coef[None, genes], genes, training.rows)[0]
        self.target = Target(training, score, is_allowed * _standing(model, len(score)))
        self._is_all_allowed = bool(is_allowed[genes].all())

    @cached_property
    def _shortlists(self) -> Shortlists:
        return Shortlists(self.target, self.most)

    def _is_short_enough(self, count: int) -> bool:
        return self._is_all_allowed and len(self.model.used_genes) <= count

    def fit(self, count: int) -> Fit:
        """The coefficients alone."""
        if self._is_short_enough(count):
            used = self.model.used
            return Fit(used, self.model.coef[used], self.model.level, 0.0)
        return self._calibrated(self._shortlists.panel(count))[0]

    def signature(self, count: int) -> FittedModel:
        model, design = self.model, self.training.design
        panel = None if self._is_short_enough(count) else self._shortlists.panel(count)
        genes = model.used_genes if panel is None else panel.genes
        stand_ins = self.target.stand_ins(genes, _WEAK_RIDGE if panel is None else panel.ridge)
        method = SignatureFit(
            source=model.method.label if model.method else "a given model",
            size=len(genes),
            ridge=None if panel is None else panel.ridge,
            agreement=1.0 if panel is None else panel.agreement,
            uses_network=model.uses_network if panel is None else self.target.links.nnz > 0,
            stand_ins={j: model.features.labels[x].tolist() for j, x in stand_ins.items()},
            column_count=design.n_columns,
        )
        if panel is None:
            return replace(model, method=method)
        fit, optimism = self._calibrated(panel)
        cut = FittedModel.of(self.training, fit, method, optimism)
        return replace(cut, preparation=model.preparation)

    def _calibrated(self, panel: Panel) -> tuple[Fit, Floats]:
        """The panel's weights with the intercept and covariates beside them, and its optimism."""
        training, family, free = self.training, self.training.family, self.training.null.free
        score = panel.weights @ training.columns(panel.genes) - panel.optimism
        others = training.columns(free)
        # What a panel leaves out of a strong signal flattens a hazard or the odds. A slope on the
        # training rows shows that. It is otherwise too high, so it may only shrink the weights.
        size = float(np.sqrt(family.loss.weight @ score**2)) or 1.0
        slope = fit_small(family, np.vstack([score / size, others]).T).coef[0] / size
        slope = float(np.clip(slope, 0.1, 1))
        rest = fit_small(family.shifted(slope * score), others.T).coef
        columns, values = np.append(panel.genes, free), np.append(slope * panel.weights, rest)
        order = np.argsort(columns)
        solution = Solution(columns[order], values[order], 0.0, 0.0)
        return on_callers_scale(solution, training), slope * panel.optimism


def _standing(model: FittedModel, row_count: int) -> Floats:
    """Where a few genes carry the model, the others follow its score mostly by chance."""
    squares = (model.coef * model.features.scale * model.features.penalized) ** 2
    order = np.argsort(-squares, kind="stable")
    count = np.searchsorted(squares[order].cumsum(), _NEARLY_ALL * squares.sum()) + 1
    standing = np.ones(len(squares))
    if count <= row_count / 2:
        standing[order[count:]] = _OUTSIDER
    return standing


def _allowed(model: FittedModel, among: Iterable[Any] | None) -> Mask:
    features = model.features
    if among is None:
        return features.penalized
    listed = list(dict.fromkeys(map(str, among)))
    is_allowed = np.isin(np.arange(len(features)), match_genes(listed, features.labels))
    if not (is_allowed & features.penalized & (features.scale > 0)).any():
        raise InputError(
            f"None of the genes of `among` ({list_some(listed)}) is one that the model measured "
            f"({list_some(features.labels)})."
        )
    return is_allowed & features.penalized
