"""Readers of researchers' files, one module a format. `netpen.cohorts` joins what they read."""

from importlib import import_module
from typing import Any

from netpen.io.clinical import read_clinical
from netpen.io.expression import ExpressionOptions, read_expression, read_gene_list
from netpen.io.formats.gmt import read_gene_sets
from netpen.io.formats.id_map import read_id_map
from netpen.io.networks import NetworkOptions, default_network, read_network

__all__ = [
    "ExpressionOptions",
    "NetworkOptions",
    "default_network",
    "read_clinical",
    "read_expression",
    "read_gene_list",
    "read_gene_sets",
    "read_id_map",
    "read_network",
]

# The manual of version 0.1 imports these from here.
_MOVED = {
    "Cohort": "cohorts",
    "Columns": "cohorts",
    "NewCohort": "cohorts",
    "TransferOptions": "cohorts",
    "predict_cohort": "cohorts",
    "prepare_cohort": "cohorts",
    "read_cohort": "cohorts",
    "write_table": "report",
}


def __getattr__(name: str) -> Any:
    if name not in _MOVED:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"netpen.{_MOVED[name]}"), name)
