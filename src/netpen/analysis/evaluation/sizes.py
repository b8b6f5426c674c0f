"""How well signatures of each size predict, when each is rebuilt without the rows that test it."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from netpen.analysis.wording import counted, interval_row, with_interval
from netpen.display import as_html
from netpen.errors import ConvergenceError
from netpen.fitting.fitter import Fit, Fitter, linear_predictors, null_fit
from netpen.fitting.inputs import Inputs
from netpen.fitting.training import Training
from netpen.metrics import Estimate
from netpen.models.fitted import FittedModel
from netpen.models.signature_fit import Cutter
from netpen.penalties import Lasso
from netpen.tuning.folds import Split
from netpen.typing import Floats

SIGNATURE, STOPPED_LASSO = "signature", "lasso"
_USUAL_SIZES = (1, 2, 5, 10, 20, 30, 50)
_LASSO_STEPS = np.geomspace(1, 0.01, 200)


class SizeRequest(NamedTuple):
    n_genes: int
    among: Iterable[str | int] | None


class FoldSizes(NamedTuple):
    etas: dict[tuple[str, int], Floats]  # the test rows' linear predictors, by method and size
    genes: set[Any]  # those of the signature that was asked for


@dataclass(frozen=True, eq=False, repr=False)
class SizeCurve:
    """Out-of-fold scores of signatures, and of the lasso stopped at as many genes.

    Attributes
    ----------
    n_genes : the size that was asked for.
    estimates : by method ("signature" or "lasso") and the most genes that it may have.
    whole : the score of the model that the signatures were cut from.
    overlap : the mean share of their genes that two folds' signatures have in common.
    metric, chance : the score's name, and its value for a model that knows nothing.
    covariates : their score alone, if there are any. Every signature holds them too.
    """

    n_genes: int
    estimates: dict[tuple[str, int], Estimate]
    whole: Estimate
    overlap: float
    metric: str
    chance: float
    covariates: Estimate | None = None

    def __repr__(self) -> str:
        return f"SizeCurve({self.describe()})"

    def _repr_html_(self) -> str:
        return as_html(self.describe(), self.table)

    @property
    def table(self) -> pd.DataFrame:
        """One row a method and size: the score with its 95% interval."""
        rows = [
            {"method": method, "genes": size, **interval_row(estimate)}
            for (method, size), estimate in self.estimates.items()
        ]
        return pd.DataFrame(rows)

    @property
    def chosen(self) -> Estimate:
        return self.estimates[SIGNATURE, self.n_genes]

    @property
    def beats_chance(self) -> bool:
        return self.chosen.interval()[0] > self.chance

    def describe(self) -> str:
        """The finding in plain words."""
        score = with_interval(interval_row(self.chosen).values(), ".3f")
        doubt = ", which is not clearly better than chance" * (not self.beats_chance)
        held, alone = "", ""
        if self.covariates is not None:
            held = " with the covariates"
            alone = f", and the covariates alone {self.covariates.value:.3f}"
        return (
            f"Rebuilt in each fold, a signature of up to {counted(self.n_genes, 'gene')}{held} "
            f"has a held-out {self.metric} of {score}{doubt}. The whole model has "
            f"{self.whole.value:.3f}{alone}."
        )

    def to_dict(self) -> dict[str, Any]:
        overlap = None if np.isnan(self.overlap) else self.overlap
        chosen = {"genes": self.n_genes, **interval_row(self.chosen), "overlap": overlap}
        return chosen | {"finding": self.describe(), "sizes": self.table.to_dict("records")}


def score_sizes(
    model: FittedModel, inputs: Inputs, split: Split, request: SizeRequest
) -> FoldSizes:
    """Cut down a model that was fitted to the split's training rows, and score its test rows."""
    usual = [size for size in _USUAL_SIZES if size <= max(1, int(model.features.penalized.sum()))]
    sizes = sorted({*usual, request.n_genes})
    cutter = Cutter(model, inputs, split.train, request.among, sizes[-1])
    fits = {(SIGNATURE, size): cutter.fit(size) for size in sizes}
    stopped = _stopped_lassos(cutter.training, sizes)
    fits |= {(STOPPED_LASSO, size): fit for size, fit in zip(sizes, stopped, strict=True)}
    etas = linear_predictors(list(fits.values()), cutter.training, split.test)
    columns, features = fits[SIGNATURE, request.n_genes].columns, model.features
    genes = set(features.labels[columns[features.penalized[columns]]])
    return FoldSizes(dict(zip(fits, etas, strict=True)), genes)


def mean_overlap(folds: list[FoldSizes]) -> float:
    pairs = [(a.genes, b.genes) for a, b in combinations(folds, 2) if a.genes or b.genes]
    return float(np.mean([2 * len(a & b) / (len(a) + len(b)) for a, b in pairs] or np.nan))


def _stopped_lassos(training: Training, sizes: list[int]) -> list[Fit]:
    """For each size, the last fit of the path before it has more genes than that."""
    fitter = Fitter(training, Lasso())
    found, largest = [null_fit(training)] * len(sizes), 0
    for alpha in fitter.alpha_max * _LASSO_STEPS:
        try:
            fit = fitter.fit(float(alpha))
        except ConvergenceError:
            break
        largest = max(largest, int(np.count_nonzero(training.factors[fit.columns])))
        found = [fit if largest <= size else kept for size, kept in zip(sizes, found, strict=True)]
        if largest > sizes[-1] or fitter.is_saturated:
            break
    return found
