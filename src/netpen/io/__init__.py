"""Reading researchers' files, and joining them into a cohort."""

from netpen.io.clinical import read_clinical
from netpen.io.cohort import Cohort, read_cohort
from netpen.io.columns import Columns
from netpen.io.expression import ExpressionOptions, read_expression, read_gene_list
from netpen.io.formats.gmt import read_gene_sets
from netpen.io.formats.id_map import read_id_map
from netpen.io.model_genes import TransferOptions
from netpen.io.networks import NetworkOptions, read_network
from netpen.io.new_cohort import NewCohort, prepare_cohort
from netpen.io.output import write_table
from netpen.io.predictions import predict_cohort

__all__ = [
    "Cohort",
    "Columns",
    "ExpressionOptions",
    "NetworkOptions",
    "NewCohort",
    "TransferOptions",
    "predict_cohort",
    "prepare_cohort",
    "read_clinical",
    "read_cohort",
    "read_expression",
    "read_gene_list",
    "read_gene_sets",
    "read_id_map",
    "read_network",
    "write_table",
]
