"""The problems that are timed: Sun's Model 4 at several shapes, and real cohorts."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

import netpen
from netpen.datasets import make_sun
from netpen.datasets.modules import MODULE_SIZE
from netpen.datasets.outcomes import draw_outcome


class Shape(NamedTuple):
    samples: int
    genes: int
    edges: int = 0  # Heavy-tailed edges are added to the modules' own, up to this number.
    distinct_times: int = 0  # 0 leaves the survival times untied.


SHAPES = {
    "A": Shape(200, 1_100),
    "B": Shape(286, 2_563, 15_000),
    "C": Shape(500, 20_000, 200_000),
    "D": Shape(10_000, 1_000, distinct_times=150),
}


@dataclass(frozen=True, eq=False)
class Workload:
    """X is standardized and column-major, the layout that every solver here prefers."""

    name: str
    family: str
    X: np.ndarray
    y: np.ndarray
    network: netpen.Network


def workload(name, family="cox", seed=0, shape=None):
    """A, B, C or D; or any shape, as `shape` or in the name: "400x5000" or "400x5000x30000"."""
    shape = Shape(*(shape or SHAPES.get(name) or map(int, name.split("x"))))
    data = make_sun(4, shape.samples, -(-shape.genes // MODULE_SIZE), random_state=seed)
    X = np.array(data.X.to_numpy()[:, : shape.genes], order="F")
    coef, y = data.coef[: shape.genes], data.y
    rng = np.random.default_rng(seed)
    edges = data.network.edges[data.network.edges[:, 1] < shape.genes]
    network = add_heavy_tailed_edges(edges, shape.genes, shape.edges, rng)
    if family != "cox":
        y = draw_outcome(family, X @ coef, rng, noise_sd=np.sqrt(coef @ coef / 2)).astype(float)
    elif shape.distinct_times:
        y = coarsen(y, shape.distinct_times)
    return Workload(name, family, standardize(X), y, network)


def cohort_workload(folder, cohort, network, family="cox"):
    """A survival cohort. The linear outcome is its log time, and the logistic one its status."""
    expression, clinical = read_cohort(folder / "cohorts" / cohort)
    time, event = clinical["time"].to_numpy(float), clinical["event"].to_numpy(float)
    y = {"cox": netpen.survival(time, event), "linear": np.log1p(time), "logistic": event}[family]
    aligned = netpen.read_network(network_file(folder, network)).align(expression.columns)
    graph = netpen.Network.from_indices(
        np.arange(aligned.n_nodes), *aligned.edges.T, aligned.weights
    )
    X = standardize(np.array(expression, dtype=np.float64, order="F"))
    return Workload(f"{cohort}:{network}", family, X, y, graph)


def network_file(folder, name):
    """The edge list whose name starts with `name`, such as "kegg", "string" or "biogrid"."""
    for file in sorted((folder / "networks").glob(f"{name}*.tsv*")):
        return file
    raise FileNotFoundError(f"No {name}*.tsv in {folder / 'networks'}")


@functools.cache
def read_cohort(folder):
    clinical = pd.read_table(folder / "clinical.tsv", index_col="sample")
    clinical = clinical.dropna(subset=["time", "event"])
    expression = pd.read_table(folder / "expression.tsv.gz", index_col=0)
    if clinical.index[0] in expression.columns:
        expression = expression.T
    expression = expression.loc[clinical.index, ~expression.columns.duplicated()]
    return expression.loc[:, expression.notna().all() & (expression.std() > 0)], clinical


def standardize(X):
    """Centre and scale the columns in place."""
    X -= X.mean(axis=0)
    X /= np.sqrt(np.einsum("ij,ij->j", X, X) / len(X))
    return X


def coarsen(y, distinct_times):
    """Round the times up to that many quantiles."""
    levels = np.quantile(y["time"], np.linspace(0, 1, distinct_times + 1)[1:])
    return netpen.survival(levels[np.searchsorted(levels, y["time"])], y["event"])


def add_heavy_tailed_edges(edges, genes, total, rng):
    """Chung and Lu's random graph, with degrees that follow a power law of exponent 3."""
    if total > genes * (genes - 1) // 4:
        raise ValueError(f"{total:,} edges are too many for a sparse graph on {genes:,} genes.")
    popularity = rng.permutation(np.arange(1, genes + 1) ** -0.5)
    keys = edges[:, 0] * genes + edges[:, 1]
    while len(keys) < total:
        ends = rng.choice(genes, (total - len(keys), 2), p=popularity / popularity.sum())
        ends = np.sort(ends[ends[:, 0] != ends[:, 1]], axis=1)
        keys = np.union1d(keys, ends[:, 0] * genes + ends[:, 1])
    return netpen.Network.from_indices(np.arange(genes), *np.divmod(keys, genes))
