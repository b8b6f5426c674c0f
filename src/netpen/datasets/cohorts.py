"""A made-up cancer study in three hospitals, for trying everything out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order
from scipy.special import expit

from netpen.datasets.dataset import require_count
from netpen.datasets.planted import plant_modules
from netpen.network import Network
from netpen.typing import Floats, Indices

_HOSPITALS = ("north", "south", "east")
_PROGRAMMES = 4
_DAYS_A_MONTH = 365.25 / 12


@dataclass(frozen=True, eq=False, repr=False)
class SimulatedCohorts:
    """The result of `make_cohorts`.

    Attributes
    ----------
    expression : for each hospital, samples x genes.
    clinical : for each hospital, one row a sample.
    coef : each gene's true log hazard ratio, for one unit of log2 expression.
    """

    expression: dict[str, pd.DataFrame]
    clinical: dict[str, pd.DataFrame]
    coef: pd.Series

    def __repr__(self) -> str:
        return f"SimulatedCohorts({', '.join(self.expression)}; {len(self.coef):,} genes)"


def make_cohorts(
    network: Network, n_samples: int = 300, n_genes: int = 1000, random_state: int | None = 0
) -> SimulatedCohorts:
    """Simulate three cohorts of one disease, whose risk two random modules of genes drive.

    "north" and "south" share a platform of log2 values, and give times in months. "east" has raw
    counts for 85% of the genes, and times in days. Age and stage add to the risk, and the old also
    die of other causes. The genes have real names, but their effects mean nothing.

    Parameters
    ----------
    network : Network
        Such as `default_network()`. The genes are a connected part of it, and linked ones are
        correlated.
    n_samples, n_genes : int, default 300 and 1000
        Of each cohort.
    random_state : int, default 0

    Returns
    -------
    SimulatedCohorts
        The clinical columns are the time, `status` (alive or dead), `cause` (alive, cancer or
        other), `age`, `stage`, `treatment` (which does nothing) and `response`.

    Examples
    --------
    >>> netpen.datasets.make_cohorts(netpen.default_network(), n_samples=50)
    SimulatedCohorts(north, south, east; 1,000 genes)
    """
    require_count(n_samples, "n_samples", 10)
    require_count(n_genes, "n_genes", 100)
    random = np.random.default_rng(random_state)
    network = network.align(network.nodes[_connected_part(network, n_genes, random)])
    values = _log_expression(network, len(_HOSPITALS) * n_samples, random)
    frame = pd.DataFrame(values, columns=network.nodes)
    coef = plant_modules(frame, network, n_modules=2, signal=1.4, random_state=random_state).coef
    risk = (values - values.mean(axis=0)) @ coef
    expression, clinical = {}, {}
    for name, rows in zip(_HOSPITALS, np.split(np.arange(len(values)), 3), strict=True):
        ids = pd.Index([f"{name[0].upper()}{k + 1:03}" for k in range(n_samples)], name="sample")
        expression[name] = frame.iloc[rows].set_axis(ids).round(2)
        clinical[name] = _patients(risk[rows], random).set_axis(ids)
    measured = expression["east"].loc[:, random.random(len(coef)) < 0.85]
    reads = 2 ** (measured + random.normal(0, 1, measured.shape[1]))
    expression["east"] = pd.DataFrame(random.poisson(reads), reads.index, reads.columns)
    days = (clinical["east"].pop("months") * _DAYS_A_MONTH).round().astype(int)
    clinical["east"].insert(0, "days", days)
    return SimulatedCohorts(expression, clinical, pd.Series(coef, network.nodes))


def _connected_part(network: Network, size: int, random: np.random.Generator) -> Indices:
    """Grown from a hub along a third of the edges, so that it is no one dense clique."""
    kept = network.edges[random.random(network.n_edges) < 1 / 3]
    graph = sparse.csr_array((np.ones(len(kept)), kept.T), shape=(network.n_nodes,) * 2)
    order = breadth_first_order(graph, int(np.argmax(network.degrees)), False, False)
    reached = order[: 3 * size]
    return np.sort(random.choice(reached, min(size, len(reached)), replace=False))


def _log_expression(network: Network, count: int, random: np.random.Generator) -> Floats:
    size = network.n_nodes
    own = random.standard_normal((count, size))
    neighbours = own @ network.adjacency / np.sqrt(np.maximum(network.degrees, 1))
    shared = random.standard_normal((count, _PROGRAMMES)) @ random.normal(
        0, 0.3, (_PROGRAMMES, size)
    )
    values = own + 0.8 * neighbours + shared
    return values / values.std(axis=0) * random.uniform(0.5, 1.3, size) + random.uniform(
        5, 11, size
    )


def _patients(risk: Floats, random: np.random.Generator) -> pd.DataFrame:
    count = len(risk)
    age, stage = random.normal(62, 11, count).round(), random.choice(3, count, p=[0.3, 0.45, 0.25])
    hazards = np.exp([risk + 0.02 * (age - 62) + 0.5 * (stage - 1), 0.07 * (age - 62)])
    deaths = random.exponential(np.array([[90], [300]]) / hazards)
    ends = np.vstack([random.uniform(24, 144, count), deaths])
    cause = np.array(["alive", "cancer", "other"])[ends.argmin(axis=0)]
    return pd.DataFrame(
        {
            "months": ends.min(axis=0).round(1) + 0.1,
            "status": np.where(cause == "alive", "alive", "dead"),
            "cause": cause,
            "age": age.astype(int),
            "stage": np.array(["I", "II", "III"])[stage],
            "treatment": random.choice(["standard", "new"], count),
            "response": np.where(random.random(count) < expit(-1.5 * risk - 0.5), "yes", "no"),
        }
    ).round(1)
