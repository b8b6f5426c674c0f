"""Stability selection: which genes are selected again and again in halves of the patients."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from netpen.analysis.selection.error_bounds import ErrorBound
from netpen.analysis.selection.half_samples import (
    AlphaGrid,
    bounded_grids,
    draw_halves,
    leaders_in_half,
    selections_in_half,
)
from netpen.analysis.study import Learner, Study, task_seeds
from netpen.analysis.wording import counted
from netpen.checks import check_choice, check_count, check_number
from netpen.display import as_html
from netpen.errors import InputError, list_some
from netpen.fitting.inputs import PerSample
from netpen.fitting.path import check_grid
from netpen.models.fitted import FittedModel
from netpen.models.penalized_fit import PenalizedFit
from netpen.models.signatures import Signature
from netpen.parallel import one_blas_thread, run_tasks
from netpen.typing import Array, Floats, Indices, Mask, Matrix, Seed

MAX_SUBSAMPLES = 10_000
_PLANNED_THRESHOLD = 0.75
_LEAST_THRESHOLD = 0.6
_RANKS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    """The result of `stability_selection`.

    Attributes
    ----------
    probabilities : one a column: the largest share of half-samples, over the grid, that selected
        it. An unpenalized column is in every fit, and has 1.
    selected : the genes whose probability reaches `threshold`: names, or positions for an array.
    expected_false : the bound on the expected number of false genes among them.
    assumptions : what that bound rests on.
    mean_size : how many genes a half-sample selected anywhere on the grid, on average.
    alphas, l1_ratios, counts : the grid, and how many half-samples selected each column there.
    model, l1_ratio : the fit to all samples, whose penalty was resampled, and that penalty's ratio.
    ranks : a Bayesian model's grid, in place of `alphas`: how many leading genes a half selects.
    """

    probabilities: Floats
    threshold: float
    expected_false: float
    assumptions: str
    mean_size: float
    sampling: str
    n_subsamples: int
    alphas: Floats
    l1_ratios: Floats
    counts: Array
    model: FittedModel
    l1_ratio: float
    ranks: Indices

    def __repr__(self) -> str:
        return f"Stability({counted(len(self.selected), 'gene')} at {self.threshold:g} or above)"

    def _repr_html_(self) -> str:
        return as_html(self.describe(), self.table().head(20))

    @property
    def is_stable(self) -> Mask:
        return (self.probabilities >= self.threshold) & self.model.features.penalized

    @property
    def selected(self) -> Array:
        return self.model.features.labels[self.is_stable]

    def table(self) -> pd.DataFrame:
        """One row for each gene that the model or any half-sample selected, most stable first."""
        in_model = self.model.is_selected
        genes = np.flatnonzero(
            ((self.probabilities > 0) | in_model) & self.model.features.penalized
        )
        genes = genes[np.argsort(-self.probabilities[genes], kind="stable")]
        return pd.DataFrame(
            {
                "feature": self.model.features.labels[genes],
                "probability": self.probabilities[genes],
                "stable": self.is_stable[genes],
                "in_model": in_model[genes],
            }
        )

    def summary(self) -> pd.DataFrame:
        """Sun's Table 3: the probabilities of the model's genes, and of those linked to another."""
        genes = self.model.selected_summary()
        values = pd.Series(self.probabilities, self.model.features.labels)[genes["feature"]]
        rows = {"all": values, "linked": values[genes["selected_neighbors"].to_numpy() > 0]}
        table = pd.DataFrame({name: part.describe() for name, part in rows.items()}).T
        table = table.rename(columns={"count": "genes", "25%": "q1", "50%": "median", "75%": "q3"})
        return table[["genes", "min", "q1", "median", "mean", "q3", "max"]].astype({"genes": int})

    def describe(self) -> str:
        """The finding in plain words."""
        stable = self.table().query("stable")["feature"]
        rule = (
            f"in at least {self.threshold:.0%} of {self.n_subsamples:,} random halves of the data"
        )
        if stable.empty:
            best = self.probabilities[self.model.features.penalized].max(initial=0)
            return (
                f"No gene was selected {rule}; the highest share was {best:.0%}. These data do "
                "not single out any gene reliably."
            )
        return (
            f"{counted(len(stable), 'gene')} {'was' if len(stable) == 1 else 'were'} selected "
            f"{rule}: {list_some(stable, 8)}. The expected number of false ones among them is "
            f"at most {self.expected_false:,.1f}."
        )

    def to_dict(self) -> dict[str, Any]:
        names = ("threshold", "expected_false", "assumptions", "mean_size", "sampling")
        return {
            "finding": self.describe(),
            "selected": self.selected.tolist(),
            "subsamples": self.n_subsamples,
            **{name: getattr(self, name) for name in names},
        }


def stability_selection(
    estimator: Learner,
    X: Matrix,
    y: ArrayLike,
    *,
    sampling: str = "pairs",
    n_subsamples: int = 100,
    alphas: ArrayLike | None = None,
    threshold: float | None = None,
    expected_false: float = 1.0,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Stability:
    """Refit the estimator's penalty to half-samples, balanced on events or classes.

    A Bayesian model selects, in each half, the genes with the largest effects.

    Parameters
    ----------
    estimator : estimator or Pipeline
        If it is not fitted yet, it is first fitted to all samples, to choose its penalty. A
        pipeline's steps are fitted again to each half.
    X, y
        As for `fit`.
    sampling : {"pairs", "halves"}, default "pairs"
        "pairs" uses both halves of each random split; "halves" draws each half afresh.
    n_subsamples : int, default 100
    alphas : array-like or "tuning", optional
        By default, from the top of the path down to where the bound allows. "tuning" is the whole
        (alpha, l1_ratio) grid that the estimator tried; with sampling="halves" that is Sun's
        section 5.3.
    threshold : float, optional
        The probability from which a gene is stable, above 0.5. By default the lowest from 0.6 up
        that meets the bound.
    expected_false : float, default 1
        How many false genes may be expected among the stable ones.
    sample_weight, offset, groups : array-like, optional
        One entry a row, as for `fit`. A subject's rows stay together, as identical rows do.
    random_state : int, default 0
    n_jobs : int, optional
        Threads; all cores by default. It does not change the result.
    progress : bool, default False
        Show a bar on standard error.

    Returns
    -------
    Stability

    Examples
    --------
    >>> data = netpen.datasets.make_sun(model=3, n_modules=10)
    >>> estimator = netpen.NetworkCox(penalty="edge", network=data.network)
    >>> stable = netpen.stability_selection(estimator, data.X, data.y)
    >>> set(stable.selected) <= set(data.true_genes)
    True
    """
    check_choice(sampling, "sampling", ("pairs", "halves"))
    if check_count(n_subsamples, "n_subsamples", 10, MAX_SUBSAMPLES) % 2 and sampling == "pairs":
        raise InputError(f"Half-samples come in pairs: n_subsamples is odd, {n_subsamples}.")
    check_number(expected_false, "expected_false", 0, above=True)
    if threshold is not None:
        check_number(threshold, "threshold", 0.5, 1, above=True)
    study = Study.of(estimator, X, y, PerSample(sample_weight, offset, groups))
    seeds = task_seeds(random_state, n_subsamples)
    with one_blas_thread():
        halves = draw_halves(study, seeds, sampling == "pairs")
    final = study.estimator
    if isinstance(final, Signature):
        raise InputError("Stability is asked of a whole model: pass the one that was cut down.")
    model = (final if hasattr(final, "model_") else study.transformed.fit(final)).model_
    model.features.require_same(study.inputs.names)
    gene_count = max(1, len(study.whole.null.penalized))
    bound = ErrorBound(gene_count, n_subsamples, sampling == "pairs")
    largest = np.inf
    if alphas is None:
        largest = bound.largest_size(threshold or _PLANNED_THRESHOLD, expected_false)

    method, label = model.method, "Stability selection" if progress else None
    points, ranks, l1_ratio = np.zeros((2, 0)), np.zeros(0, dtype=np.int64), np.nan
    if isinstance(method, PenalizedFit):
        grids = _grids(study, method, alphas, halves, largest, n_jobs)
        points = np.transpose([(x, grid.penalty.l1_ratio) for grid in grids for x in grid.alphas])
        l1_ratio = method.penalty.l1_ratio
        selections = run_tasks(
            selections_in_half, halves, shared=(study, grids), n_jobs=n_jobs, progress=label
        )
    elif alphas is not None:
        raise InputError("A Bayesian model has no alphas: leave them out.")
    else:
        ranks = np.unique(np.linspace(1, max(largest, 1), _RANKS).astype(np.int64))
        tasks = list(zip(halves, seeds, strict=True))
        selections = run_tasks(
            leaders_in_half, tasks, shared=(study, ranks), n_jobs=n_jobs, progress=label
        )
    counts, sizes = _tally(selections, study.inputs.names.size)
    kept = np.count_nonzero(sizes <= largest)
    mean_size = float(sizes[:kept].max(initial=0))
    if threshold is None:
        threshold = bound.lowest_threshold(mean_size, expected_false, _LEAST_THRESHOLD)
    return Stability(
        np.where(
            model.features.penalized, counts[:kept].max(axis=0, initial=0) / n_subsamples, 1.0
        ),
        float(threshold),
        bound.expected_false(mean_size, threshold),
        bound.assumptions,
        mean_size,
        sampling,
        n_subsamples,
        points[0, :kept],
        points[1, :kept],
        counts[:kept],
        model,
        l1_ratio,
        ranks[:kept],
    )


def _grids(
    study: Study,
    method: PenalizedFit,
    alphas: ArrayLike | None,
    halves: list[Indices],
    largest: float,
    n_jobs: int | None,
) -> list[AlphaGrid]:
    penalty = method.penalty
    if penalty.l1_ratio == 0:
        raise InputError("Ridge selects every gene. Stability selection needs l1_ratio above 0.")
    if alphas is None:
        return bounded_grids(study, penalty, halves, largest, n_jobs)
    if not isinstance(alphas, str):
        return [AlphaGrid(penalty, np.unique(np.asarray(check_grid(alphas, 1, None)))[::-1])]
    check_choice(alphas, "alphas, unless it is a list,", (None, "tuning"))
    if method.tuning is None:
        return [AlphaGrid(penalty, np.array([method.alpha]))]
    grids = []
    for (name, ratio), tried in method.tuning.results.groupby(["penalty", "l1_ratio"], sort=False):
        variant = penalty if ratio == penalty.l1_ratio else clone(penalty)
        if variant is not penalty and "l1_ratio" in variant.get_params():
            variant.set_params(l1_ratio=float(ratio))
        if ratio > 0 and str(variant) == name:
            grids.append(AlphaGrid(variant, np.unique(tried["alpha"])[::-1]))
    return grids


def _tally(selections: list[Array], column_count: int) -> tuple[Array, Floats]:
    """For each grid point: each column's count, and the mean number of genes selected so far."""
    counts = np.zeros((len(selections[0]), column_count), dtype=np.int32)
    sizes = np.zeros(len(counts))
    for packed in selections:
        counts += np.unpackbits(packed, axis=1, count=column_count)
        sizes += np.bitwise_count(np.bitwise_or.accumulate(packed)).sum(axis=1)
    return counts, sizes / len(selections)
