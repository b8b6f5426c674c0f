"""The gene network: construction, alignment to columns, Laplacians."""

from netpen.network.graph import Network

__all__ = ["Network"]
