"""Recognising the training patients in another file, whatever they are called there."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from netpen.fitting.training import Training
from netpen.models.features import Features, Located, freeze
from netpen.preprocessing.rescaling import moments
from netpen.typing import Array, Floats, Indices, Mask

_MIXTURES, _STEPS = 24, 100
_LEAST_GENES, _USUAL_GENES, _MOST_GENES = 6, 50, 200
# A sample is known if it lies this much closer to one training sample than to the next. In few
# dimensions, a stranger does so more easily.
_CLOSER, _CLOSER_IN_FEW_GENES = 0.2, 0.02


@dataclass(frozen=True, eq=False, repr=False)
class Fingerprints:
    """A few fixed mixtures of some genes for each training sample, in hundredths.

    The genes are those with the largest effects, since any file that is scored must hold them.
    """

    columns: Indices
    mixtures: Array  # distinct samples x mixtures

    def __post_init__(self) -> None:
        freeze(self)

    @classmethod
    def of(cls, training: Training, coef: Floats) -> tuple[Fingerprints, ...]:
        """For a short model, a second one serves files that hold only its genes."""
        design, genes = training.design, training.null.penalized
        effect = np.abs(coef * design.deviation)[genes]
        order = genes[np.lexsort([-design.deviation[genes], -effect])]
        used = min(int(np.count_nonzero(effect)), _MOST_GENES)
        found = []
        for count in sorted({min(max(used, _USUAL_GENES), len(genes)), used}, reverse=True):
            if count >= _LEAST_GENES:
                columns = order[:count]
                scaled = (
                    training.columns(columns).T / (design.inverse_scale * training.scale)[columns]
                )
                is_telling = _is_telling(scaled * training.scale[columns] + design.center[columns])
                mixtures = np.rint(_mix(scaled[is_telling])).astype(np.int64)
                found.append(cls(columns, np.unique(mixtures, axis=0)))
        return tuple(each for each in found if len(each.mixtures) > 1)

    def applies_to(self, located: Located) -> bool:
        return bool((located.place[self.columns] >= 0).mean() >= 0.8)

    def recognize(self, features: Features, located: Located) -> Mask:
        """Which samples were trained on: as they are, or after each gene was put on a new scale."""
        is_there = located.place[self.columns] >= 0
        there, is_known = self.columns[is_there], np.zeros(located.count, dtype=bool)
        values = located.values(there)
        values = values.toarray() if sparse.issparse(values) else values
        limit = _CLOSER if len(self.columns) >= _USUAL_GENES else _CLOSER_IN_FEW_GENES
        trained = NearestNeighbors(n_neighbors=2, algorithm="brute").fit(1.0 * self.mixtures)
        for mean, scale in ((features.mean[there], features.scale[there]), moments(values)):
            scaled = np.zeros((located.count, len(self.columns)))
            scaled[:, is_there] = np.nan_to_num(
                (values - mean) / np.where(scale > 0, scale, np.inf)
            )
            nearest, next_nearest = trained.kneighbors(_mix(scaled))[0].T
            is_known |= nearest < limit * next_nearest
        return is_known & _is_telling(values)


def _mix(scaled: Floats) -> Floats:
    # The legacy generator's stream is frozen, so the mixtures are the same in every NumPy.
    weights = np.random.RandomState(0).standard_normal((scaled.shape[1], _MIXTURES))
    return scaled @ weights * (_STEPS / np.sqrt(scaled.shape[1]))


def _is_telling(values: Floats) -> Mask:
    """Rows of only a few distinct values, such as genotypes, can be alike by chance."""
    steps = np.diff(np.sort(values, axis=1), axis=1)
    return np.count_nonzero(steps > 1e-9 * np.nanmax(steps, initial=0), axis=1) >= _LEAST_GENES - 1
