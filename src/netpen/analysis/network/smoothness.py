"""Whether linked genes have effects of similar size (Sun, section 5.1)."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from netpen.analysis.evaluation.cohorts_left_out import cohort_codes
from netpen.analysis.network.one_gene import ScoreEffects, exact_effects
from netpen.analysis.study import Study, plain_estimator, seeded_batches
from netpen.analysis.wording import p_text
from netpen.checks import check_choice, check_count
from netpen.display import as_html
from netpen.errors import InputError
from netpen.families.one_gene import random_pair_distance
from netpen.families.risk_sets import stratum_codes
from netpen.fitting.inputs import PerSample
from netpen.network import Network
from netpen.parallel import one_blas_thread, run_tasks
from netpen.typing import Floats, Indices, Matrix, Seed

MAX_DRAWS = 10_000_000
_DEFAULT_DRAWS = {"outcome": 999, "pairs": 50_000}
_ENTRIES_A_TASK = 1_000_000
_PAIR_SETS_A_TASK = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Smoothness:
    """The result of `smoothness_test`.

    Attributes
    ----------
    statistic : how much the effects differ along the edges. Smaller is smoother.
    null : the statistic in each random draw.
    p_value : the share of draws, the observed one included, that are at least as smooth.
    method : "outcome" or "pairs".
    """

    statistic: float
    null: Floats
    p_value: float
    method: str
    genes: int
    edges: int

    def __repr__(self) -> str:
        return f"Smoothness(statistic={self.statistic:.4g}, p_value={self.p_value:.3g})"

    def _repr_html_(self) -> str:
        return as_html(self.describe())

    def describe(self) -> str:
        """The finding in plain words."""
        degree = "more alike" if self.p_value <= 0.05 else "not clearly more alike"
        if self.method == "pairs":
            return (
                f"Scaled effects are {degree} in linked genes than in random pairs "
                f"({p_text(self.p_value)}). Hubs alone bring this about, even for pure noise."
            )
        return (
            f"Linked genes' effects are {degree} in size than they are with the outcome "
            f"shuffled ({p_text(self.p_value)}, {len(self.null):,} shuffles)."
        )

    def to_dict(self) -> dict[str, Any]:
        names = ("statistic", "p_value", "method", "genes", "edges")
        numbers = {name: getattr(self, name) for name in names}
        return {"finding": self.describe(), "draws": len(self.null), **numbers}


def smoothness_test(
    X: Matrix,
    y: ArrayLike,
    *,
    family: str,
    network: Network,
    null: str = "outcome",
    n_permutations: int | None = None,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Smoothness:
    """Fit each gene alone, and test whether linked genes' effects are alike in size.

    Parameters
    ----------
    X, y, family, network
        As for `fit_path`.
    null : {"outcome", "pairs"}, default "outcome"
        "outcome" shuffles the outcome, which keeps the hubs and the co-expression. Its statistic
        is c'Lc / c'c, for the normalized Laplacian L and the centred sizes c of the one-step
        effects. "pairs" is Sun's test of the sum over edges of
        abs(abs(b_i) / sqrt(d_i) - abs(b_j) / sqrt(d_j)) against random sets of gene pairs. It
        rejects for pure noise too, so use it only to reproduce the paper.
    n_permutations : int, optional
        By default 999 shuffles, or 50,000 sets of pairs.
    sample_weight, offset, groups : array-like, optional
        One entry a row, as for `fit`. A subject's rows stay together, as identical rows do.
    random_state : int, default 0
    n_jobs : int, optional
        Threads; all cores by default. It does not change the result.
    progress : bool, default False
        Show a bar on standard error.
    **options
        `unpenalized` (columns to adjust for), `impute`, `ties` and `standardize`.

    Returns
    -------
    Smoothness

    Examples
    --------
    >>> data = netpen.datasets.make_sun(model=3)
    >>> netpen.smoothness_test(data.X, data.y, family="cox", network=data.network).p_value < 0.05
    True
    """
    check_choice(null, "null", tuple(_DEFAULT_DRAWS))
    draws = _DEFAULT_DRAWS[null] if n_permutations is None else n_permutations
    draws = check_count(draws, "n_permutations", 1, MAX_DRAWS)
    estimator = plain_estimator(family, network=network, **options)
    study = _ShuffledStudy(estimator, X, y, PerSample(sample_weight, offset, groups))
    with one_blas_thread():
        graph = study.whole.network
        if graph is None or not graph.n_edges:
            raise InputError("The smoothness test needs a network with edges among the genes.")
        genes = np.flatnonzero(graph.degrees)
        shared: tuple[Any, ...]
        if null == "outcome":
            statistic = study.roughness(np.arange(study.subjects.max() + 1)[None])[0]
            per_task = max(1, _ENTRIES_A_TASK // max(graph.n_nodes, len(study.inputs)))
            function, shared = _shuffled_roughness, (study,)
        else:
            scaled = np.zeros(graph.n_nodes)
            scaled[genes] = np.abs(exact_effects(study.whole, genes)) / graph.degrees[genes] ** 0.5
            statistic = np.abs(np.diff(scaled[graph.edges])).sum()
            per_task = _PAIR_SETS_A_TASK
            function, shared = _random_pair_sums, (scaled[genes], graph.n_edges)  # type: ignore[assignment]
    tasks = seeded_batches(random_state, draws, per_task)
    label = "Smoothness test" if progress else None
    values = np.concatenate(
        run_tasks(function, tasks, shared=shared, n_jobs=n_jobs, progress=label)
    )
    p_value = (1 + np.count_nonzero(values <= statistic * (1 + 1e-9))) / (1 + draws)
    return Smoothness(float(statistic), values, float(p_value), null, len(genes), graph.n_edges)


class _ShuffledStudy(Study):
    @cached_property
    def effects(self) -> ScoreEffects:
        strata, cohorts = stratum_codes(self.whole.family.y), cohort_codes(self)
        return ScoreEffects(self.whole, self.subjects, strata * (cohorts.max() + 1) + cohorts)

    @cached_property
    def _links(self) -> tuple[Indices, sparse.csr_array]:
        """The genes with an edge, and the identity less their normalized Laplacian."""
        network = self.whole.network
        assert network is not None
        genes = np.flatnonzero(network.degrees)
        scale = sparse.diags_array(network.degrees[genes] ** -0.5)
        return genes, scale @ network.adjacency[genes][:, genes] @ scale

    def roughness(self, orders: Indices) -> Floats:
        genes, links = self._links
        sizes = np.ascontiguousarray(np.abs(self.effects(orders)[:, genes]).T)
        sizes -= sizes.mean(axis=0)
        spread = np.maximum((sizes**2).sum(axis=0), 1e-300)
        return 1 - (sizes * (links @ sizes)).sum(axis=0) / spread


def _shuffled_roughness(study: _ShuffledStudy, task: tuple[int, int]) -> Floats:
    seed, count = task
    return study.roughness(study.effects.shuffles(np.random.default_rng(seed), count))


def _random_pair_sums(values: Floats, pair_count: int, task: tuple[int, int]) -> Floats:
    """Pairs are drawn with replacement, then given the exact spread of sets without repeats."""
    seed, count = task
    bits, size = np.random.SFC64(seed), len(values)
    sums = np.array(
        [
            random_pair_distance(values, np.asarray(bits.random_raw(pair_count)))
            for _ in range(count)
        ]
    )
    all_pairs = size * (size - 1) // 2
    mean = pair_count * (np.sort(values) @ (2 * np.arange(size) - size + 1)) / all_pairs
    return mean + (sums - mean) * math.sqrt((all_pairs - pair_count) / max(all_pairs - 1, 1))
