"""Picking a few genes, one at a time, whose weighted sum follows a model's gene score.

Picking against the outcome is noisy. The fitted score is the outcome with most noise taken out.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

from netpen.families.risk_sets import stratum_codes
from netpen.fitting.training import Training
from netpen.typing import Floats, Indices, Mask

# What a gene's correlation is multiplied by: if it touches a picked gene, if it has any edge, and
# if it is among the least expressed quarter.
_TOUCHING, _LINKED, _FAINT = 1.5, 1.22, 0.85
_LARGEST_SPREAD = 3.0
# A strong ridge keeps several genes of one programme, whose noise then averages out. The strongest
# is taken that leaves, on held-out rows, little more of the score unexplained than the best does.
_RIDGES, _LITTLE_MORE = (3.0, 1.0, 0.3, 0.1), 1.15
_LAST_SHARE = 0.5  # of the ridge, for the final weights
_FOLDS, _MOST_CHECKED = 4, 100
# A stand-in moves with its gene, and explains nearly as much of what the others leave.
_ALIKE, _NEARLY, _MOST_STAND_INS = 0.5, 0.8, 3


class Target:
    """A score on the training rows, freed of the covariates and strata, and who may stand for it.

    A gene's `standing` multiplies its correlation, and 0 bars it.
    Vectors are multiplied by the root of the rows' weights, so that dot products are covariances.
    """

    def __init__(self, training: Training, score: Floats, standing: Floats) -> None:
        self.training, self.root = training, np.sqrt(training.family.loss.weight)
        design, self._strata = training.design, stratum_codes(training.family.y)
        covariates = np.flatnonzero((training.inputs.factors == 0) & design.varies)
        _, strength, directions = np.linalg.svd(self._centered(training.columns(covariates)), False)
        self._covariates = directions[strength > 1e-8]
        self.values = self.freed(score[None])[0]
        network = training.network
        empty = sparse.csr_array((design.n_columns,) * 2)
        self.links = empty if network is None else network.adjacency
        self.merit = self._assay_merit() * standing * (training.factors[:-1] > 0)

    def _centered(self, rows: Floats) -> Floats:
        member = sparse.csr_array((self.root**2, (np.arange(len(self.root)), self._strata)))
        return (rows - (rows @ member / member.sum(axis=0))[:, self._strata]) * self.root

    def freed(self, rows: Floats) -> Floats:
        centered = self._centered(rows)
        return centered - centered @ self._covariates.T @ self._covariates

    def columns(self, genes: Indices) -> Floats:
        return self.freed(self.training.columns(genes))

    def covariances(self, vectors: Floats) -> Floats:
        """vectors x all columns."""
        return self.training.design.transpose_times(vectors * self.root)

    def stand_ins(self, genes: Indices, ridge: float) -> dict[int, list[int]]:
        """For each gene, the few others that could best take its place."""
        columns, found = self.columns(genes), {}
        gram = columns @ columns.T + ridge * np.eye(len(columns))
        inverse = np.linalg.inv(gram)
        coef = inverse @ columns @ self.values
        # What is left of the score when each gene in turn is taken out, and the others refitted.
        lost = (coef / inverse.diagonal())[:, None] * (inverse @ columns)
        gains = np.abs(self.covariances(self.values - coef @ columns + lost))
        sizes = np.linalg.norm(columns, axis=1, keepdims=True)
        alike = np.abs(self.covariances(columns / np.maximum(sizes, 1e-8)))
        is_free = self.merit > 0
        is_free[genes] = False
        for gene, gain, likeness in zip(genes.tolist(), gains, alike, strict=True):
            able = np.flatnonzero(is_free & (likeness >= _ALIKE) & (gain >= _NEARLY * gain[gene]))
            found[gene] = able[np.argsort(-likeness[able])[:_MOST_STAND_INS]].tolist()
        return found

    def _assay_merit(self) -> Floats:
        """Genes that vary much and are well expressed carry over best to another assay."""
        design, genes = self.training.design, self.training.null.penalized
        if not len(genes):
            return np.zeros(design.n_columns)
        spread = np.median(design.deviation[genes])
        merit = np.minimum(design.deviation / spread, _LARGEST_SPREAD) ** 0.25
        low, high = np.quantile(design.center[genes], [0.25, 0.75])
        # Centred genes say nothing of their level.
        return merit * np.where((design.center < low) & (high - low > spread), _FAINT, 1.0)


@dataclass
class Picks:
    """Genes picked on the rows where `is_used`, with a ridge refit after each."""

    target: Target
    ridge: float
    is_used: Mask
    genes: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.columns = np.zeros((0, len(self.is_used)))
        self.favour = self.target.merit * np.where(np.diff(self.target.links.indptr), _LINKED, 1)

    def coefficients(self, count: int | None = None, share: float = 1.0) -> Floats:
        """Of the first `count` genes, under this `share` of the ridge."""
        columns = self.columns[:count] * self.is_used
        ridge = share * self.ridge * self.is_used.mean() * np.eye(len(columns))
        return np.linalg.solve(columns @ columns.T + ridge, columns @ self.target.values)

    def weights(self, count: int) -> Floats:
        """The final ones of the first `count` genes, stretched back to the size of the score."""
        coef = self.coefficients(count, _LAST_SHARE)
        score = coef @ self.columns[:count] * self.is_used
        return coef * _slope(score, self.target.values)

    def residual(self) -> Floats:
        return (self.target.values - self.coefficients() @ self.columns) * self.is_used

    def add(self, covariances: Floats) -> None:
        """Take the best gene, given each one's covariance with `residual`."""
        target = self.target
        is_free = self.favour > 0
        gene = int(np.argmax(np.where(is_free, np.abs(covariances) * self.favour, -1)))
        self.genes.append(gene)
        self.columns = np.vstack([self.columns, target.columns(np.array([gene]))])
        self.favour[gene] = 0.0
        near = target.links.indices[target.links.indptr[gene] : target.links.indptr[gene + 1]]
        self.favour[near] = _TOUCHING * target.merit[near] * is_free[near]


class Panel(NamedTuple):
    genes: Indices  # in the order of picking
    weights: Floats  # on the scale of the design
    optimism: Floats  # rows: the score, less that of a panel picked without the row
    ridge: float
    agreement: float  # its correlation with the score, on rows that took no part in the picking


class Shortlists:
    """The panels of every size up to `count`, or up to the number of genes that may be picked."""

    def __init__(self, target: Target, count: int) -> None:
        self.target, rows = target, len(target.values)
        fold = np.argsort(np.argsort(target.values, kind="stable")) % _FOLDS
        self._whole = [Picks(target, ridge, np.ones(rows, dtype=bool)) for ridge in _RIDGES]
        self._folds = [
            [Picks(target, ridge, fold != k) for k in range(_FOLDS)] for ridge in _RIDGES
        ]
        for step in range(min(count, int(np.count_nonzero(target.merit)))):
            searches = self._whole + [
                x for fold in self._folds * (step < _MOST_CHECKED) for x in fold
            ]
            # All searches share one pass over X.
            covariances = target.covariances(np.array([search.residual() for search in searches]))
            for search, row in zip(searches, covariances, strict=True):
                search.add(row)

    def panel(self, count: int) -> Panel:
        values = self.target.values
        held_out = [
            np.sum([x.weights(count) @ x.columns[:count] * ~x.is_used for x in folds], axis=0)
            for folds in self._folds
        ]
        explained = np.array([_slope(score, values) * _slope(values, score) for score in held_out])
        best = int(np.argmax(1 - explained <= _LITTLE_MORE * (1 - explained.max()) + 1e-12))
        search, slope = self._whole[best], _slope(held_out[best], values)
        # Genes that were picked on these rows follow the score less well on others.
        shrink = np.clip(slope, 0.1, 1)
        weights = search.weights(count) * shrink
        optimism = (weights @ search.columns[:count] - shrink * held_out[best]) / self.target.root
        agreement = float(np.copysign(np.sqrt(min(explained[best], 1)), slope))
        return Panel(np.array(search.genes[:count]), weights, optimism, search.ridge, agreement)


def _slope(score: Floats, values: Floats) -> float:
    size = score @ score
    return float(score @ values / size) if size > 0 else 0.0
