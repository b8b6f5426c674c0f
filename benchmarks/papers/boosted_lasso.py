"""The generalized boosted lasso of Zhao and Yu, with which Pan (2.6) approximates his path.

It moves one coefficient at a time by a fixed step, and needs only values of the objective. Pan's
step size and his modifications are in a web appendix; this is the plain algorithm.
"""

import math

import numpy as np
from numba import njit


def boosted_path(X, y, edges, scales, gamma, step=0.1, min_ratio=0.01):
    """Falling lambdas, and coefficients that roughly minimize |y - Xb|^2 / 2 + lambda S(b).

    X and y are centred. S is the edge norm on `edges` with the gene weights `scales`, and every
    gene must have an edge. The path ends at `min_ratio` of its first lambda.
    """
    ends = np.concatenate([edges, edges[:, ::-1]])
    ends = ends[np.argsort(ends[:, 0], kind="stable")]
    starts = np.searchsorted(ends[:, 0], np.arange(X.shape[1] + 1))
    graph = (starts, ends[:, 1].copy(), 1 / np.asarray(scales, dtype=float), float(gamma))
    lambdas, coef = _boost(X.T @ X, X.T @ y, graph, step, min_ratio)
    return np.array(lambdas), np.array(coef)


@njit
def _penalty_of_gene(gene, value, coef, graph):
    """The terms of S that hold this gene, were its coefficient `value`."""
    starts, neighbors, inverse_scales, gamma = graph
    own, total = abs(value) * inverse_scales[gene], 0.0
    for other in neighbors[starts[gene] : starts[gene + 1]]:
        size = abs(coef[other]) * inverse_scales[other]
        total += max(own, size) if math.isinf(gamma) else (own**gamma + size**gamma) ** (1 / gamma)
    return 2 ** (1 - 1 / gamma) * total


@njit
def _update_costs(costs, gene, coef, graph, step):
    now = _penalty_of_gene(gene, coef[gene], coef, graph)
    costs[0, gene] = _penalty_of_gene(gene, coef[gene] - step, coef, graph) - now
    costs[1, gene] = _penalty_of_gene(gene, coef[gene] + step, coef, graph) - now


@njit
def _boost(gram, correlation, graph, step, min_ratio):
    starts, neighbors = graph[:2]
    count = len(correlation)
    steps, coef = np.zeros(count), np.zeros(count)
    # What a step down (row 0) or up (row 1) would add to the penalty, and to the loss.
    costs, losses = np.empty((2, count)), np.empty((2, count))
    for gene in range(count):
        _update_costs(costs, gene, coef, graph, step)
    curvature = step**2 / 2 * np.diag(gram)
    slack = 1e-9 * curvature.max()
    lambdas, path, strength = [0.0][:0], [coef][:0], np.inf
    while True:
        losses[0], losses[1] = curvature + step * correlation, curvature - step * correlation
        is_descent = False
        if strength < np.inf:
            objective = losses + strength * costs
            side, gene = divmod(objective.argmin(), count)
            is_descent = objective[side, gene] < -slack
        if not is_descent:
            # No step helps at this lambda: take the best for the loss, and lower lambda to suit.
            if strength < np.inf:
                if lambdas and lambdas[-1] == strength:
                    path[-1] = coef.copy()
                else:
                    lambdas.append(strength)
                    path.append(coef.copy())
            side, gene = divmod(losses.argmin(), count)
            if losses[side, gene] >= -2 * slack or (lambdas and strength < min_ratio * lambdas[0]):
                return lambdas, path
            if costs[side, gene] > 0:
                strength = min(strength, (-losses[side, gene] - 2 * slack) / costs[side, gene])
        steps[gene] += 2 * side - 1
        coef[gene] = step * steps[gene]
        correlation -= (2 * side - 1) * step * gram[gene]
        _update_costs(costs, gene, coef, graph, step)
        for other in neighbors[starts[gene] : starts[gene + 1]]:
            _update_costs(costs, other, coef, graph, step)
