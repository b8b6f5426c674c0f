"""The gene network: construction, alignment to columns, Laplacians."""

from netpen.network.graph import Network
from netpen.network.rewiring import rewire

__all__ = ["Network", "rewire"]
