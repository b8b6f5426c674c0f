"""What each penalty means, resolved to the arrays that the solvers take."""

from netpen.penalties.base import Penalty
from netpen.penalties.edge_norm import EdgeNorm
from netpen.penalties.elastic_net import ElasticNet, Lasso
from netpen.penalties.laplacian import Laplacian
from netpen.penalties.names import PENALTY_NAMES, as_penalty

__all__ = ["PENALTY_NAMES", "EdgeNorm", "ElasticNet", "Laplacian", "Lasso", "Penalty", "as_penalty"]
