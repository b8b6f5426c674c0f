"""How far a fit is from optimal, worked out from the definitions with none of netpen's solvers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import expit

from benchmarks.speed.workloads import Workload

TOLERANCE = 1e-4


def loss_gradient(data, coef, intercept):
    """The gradient of the mean loss in the coefficients (fits x columns), and in the intercept."""
    eta = (coef @ data.X.T).T + intercept
    if data.family == "cox":
        residual = breslow_residual(data.y, eta)
    else:
        residual = (eta if data.family == "linear" else expit(eta)) - data.y[:, None]
    return residual.T @ data.X / len(eta), residual.mean(axis=0)


def breslow_residual(y, eta):
    """Expected less observed events, summed on the log scale so that no risk set underflows."""
    order = np.argsort(y["time"])
    time, event, eta = y["time"][order], y["event"][order, None], eta[order]
    log_at_risk = np.logaddexp.accumulate(eta[::-1])[::-1][np.searchsorted(time, time)]
    log_hazard = np.logaddexp.accumulate(np.where(event, -log_at_risk, -np.inf))
    expected = np.exp(eta + log_hazard[np.searchsorted(time, time, "right") - 1])
    return (expected - event)[np.argsort(order)]


@dataclass(frozen=True, eq=False)
class Problem:
    """An L1 path with a ridge or a Laplacian part, on the grid that every solver is given."""

    data: Workload
    l1_ratio: float = 1.0
    laplacian: bool = False
    min_ratio: float = 0.05

    @cached_property
    def alphas(self):
        data = self.data
        mean = 0.0 if data.family == "cox" else data.y.mean()
        intercept = np.log(mean / (1 - mean)) if data.family == "logistic" else mean
        gradient, _ = loss_gradient(data, np.zeros((1, data.X.shape[1])), intercept)
        return np.abs(gradient).max() / self.l1_ratio * np.geomspace(1, self.min_ratio, 50)

    @cached_property
    def quadratic(self):
        """The identity, or the normalized Laplacian with 1 for a gene that has no edge."""
        identity = sparse.eye_array(self.data.X.shape[1], format="csr")
        if not self.laplacian:
            return identity
        links = adjacency(self.data.network)
        degrees = links.sum(axis=0)
        scale = sparse.diags_array(np.where(degrees > 0, degrees, 1) ** -0.5)
        return identity - scale @ links @ scale

    def violation(self, coef, intercept, alphas=None):
        """The worst breach of the KKT conditions over alpha * l1_ratio; infinite if cut short."""
        alphas = (self.alphas if alphas is None else alphas)[:, None]
        if len(coef) != len(alphas) or not np.isfinite(coef).all():
            return np.inf
        gradient, in_intercept = loss_gradient(self.data, coef, intercept)
        gradient += alphas * (1 - self.l1_ratio) * (coef @ self.quadratic)
        threshold = alphas * self.l1_ratio
        pull = gradient / threshold
        breach = np.where(coef != 0, np.abs(pull + np.sign(coef)), np.abs(pull) - 1)
        return max(breach.max(), np.abs(in_intercept[:, None] / threshold).max())


def adjacency(network):
    upper = sparse.csr_array((network.weights, network.edges.T), shape=(network.n_nodes,) * 2)
    return upper + upper.T


def edge_norm(network, coef, gamma):
    """S(b) with "degree" weights."""
    degrees, ends = adjacency(network).sum(axis=0), network.edges
    norms = np.linalg.norm(coef[ends] / degrees[ends], gamma, axis=1)
    return 2 ** (1 - 1 / gamma) * network.weights @ norms + np.abs(coef[degrees == 0]).sum()


def edge_norm_violation(data, gamma, alpha, coef, intercept, sweeps=3000):
    """An upper bound on the breach of one edge-norm fit, found without the solver's duals.

    A fit is optimal when -gradient . b = alpha S(b) and the edges' dual budgets cover every
    gene's gradient. Any positive vector shares out the budgets, through its subgradient; the
    sweeps raise the genes that are short. Too few sweeps can only overstate the breach.
    """
    network, genes = data.network, len(coef)
    gradient, in_intercept = loss_gradient(data, coef[None], intercept)
    pull, degrees = np.abs(gradient[0]) / alpha, adjacency(network).sum(axis=0)
    breach = max(abs(in_intercept[0]) / alpha, pull[degrees == 0].max(initial=1) - 1)
    if coef.any():
        breach = max(breach, abs(gradient[0] @ coef / alpha / edge_norm(network, coef, gamma) + 1))

    power, (left, right) = 1 - 1 / gamma, network.edges.T.copy()
    pull, degrees = np.where(degrees > 0, pull, 0), np.where(degrees > 0, degrees, 1)
    height = min(gamma - 1, 30) * np.log(
        np.abs(coef) / degrees + 1e-9 * np.abs(coef).max() + 1e-300
    )
    previous, uncovered = height, np.inf
    for sweep in range(sweeps):
        share = expit((height[left] - height[right]) / power)
        cover = np.bincount(left, network.weights * (2 * share) ** power, genes)
        cover += np.bincount(right, network.weights * (2 - 2 * share) ** power, genes)
        cover /= degrees
        uncovered = min(uncovered, (pull - cover).max())
        if uncovered <= max(breach, 0.9 * TOLERANCE):
            break
        moved = height + 0.5 * np.log((pull + 1e-9) / (cover + 1e-9))
        height, previous = moved + sweep / (sweep + 3) * (moved - previous), moved
    return max(breach, uncovered)
