"""One expression file with its clinical tables, read and joined."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from netpen.cohorts import responses
from netpen.cohorts.cohort import Account, as_paths, gather_rows, known_ids
from netpen.cohorts.cohort_genes import choose_id_map, part_used, select_genes
from netpen.cohorts.columns import Columns
from netpen.cohorts.responses import Response
from netpen.errors import InputError
from netpen.io.clinical import load_clinical
from netpen.io.expression import ExpressionOptions, load_expression
from netpen.io.source import FilePath, naming
from netpen.preprocessing import Preparation, Transform
from netpen.preprocessing.cells import level_key
from netpen.preprocessing.gene_values import GeneValues, to_genes
from netpen.preprocessing.genes import IdMap
from netpen.preprocessing.scales import refuse_two_scales
from netpen.preprocessing.transforms import refuse_unlogged
from netpen.typing import Array


@dataclass(frozen=True)
class CohortFiles:
    """The files of one cohort among several, and how to read them.

    Parameters
    ----------
    expression, clinical, columns, expression_options
        As for `read_cohort`.

    Examples
    --------
    >>> columns = netpen.cohorts.Columns(time="os_months", event="os_status")
    >>> files = netpen.cohorts.CohortFiles("expression.tsv", "clinical.tsv", columns=columns)
    """

    expression: FilePath
    clinical: FilePath | Sequence[FilePath] = ()
    columns: Columns = field(default=Columns(), kw_only=True)
    expression_options: ExpressionOptions = field(default=ExpressionOptions(), kw_only=True)

    @property
    def clinical_paths(self) -> list[FilePath]:
        """The files that describe the samples."""
        return as_paths(self.clinical) or [self.expression]

    @property
    def paths(self) -> list[str]:
        named = [self.expression, *as_paths(self.clinical), *self.expression_options.id_map]
        return [os.fspath(path) for path in named]


@dataclass(frozen=True)
class Joined:
    """The rows of one expression file. `columns` are spelt as in `clinical`, which is text.

    `steps` is the preparation, without covariates: those are coded over all cohorts together.
    """

    files: CohortFiles
    columns: Columns
    clinical: pd.DataFrame
    patients: Array
    response: Response
    genes: GeneValues
    steps: Preparation
    account: Account


@dataclass(frozen=True)
class GeneClues:
    """What the other inputs say of the genes."""

    known: Sequence[str]
    lists: Sequence[FilePath]
    id_maps: Sequence[IdMap]
    are_maps_used: bool


def join_files(files: CohortFiles, clues: GeneClues, *, same_scale: bool, shared: bool) -> Joined:
    """With `shared`, some of the clinical tables may be those of other cohorts."""
    expression, columns, options = files.expression, files.columns, files.expression_options
    if not columns.has_outcome:
        raise InputError("Name the outcome: `time` and `event` for survival, or else `outcome`.")
    transform = options.chosen_transform()
    tables = [load_clinical(path, columns.names) for path in as_paths(files.clinical)]
    known = [*clues.known, *(label for ids in clues.id_maps for label in ids)]
    measurements = load_expression(expression, options.clues(known_ids(tables, columns), known))
    rows, columns, account = gather_rows(expression, measurements, tables, columns, shared=shared)
    with naming(*files.clinical_paths):
        rows = responses.drop_incomplete(rows.in_order_of_id(), columns)
        outcome = responses.learn_outcome(rows.clinical, columns)
        rows = responses.cut_at_horizon(rows, outcome)
        rows = responses.settle_missing_covariates(rows, columns, outcome)
        response = responses.make_response(rows, columns, outcome)
        assert response.y is not None
        account["samples"] = rows.notes | {"used": rows.clinical.index.nunique()}
        account["outcome"] = responses.describe_outcome(rows.clinical, response.y, outcome)

    with naming(expression):
        id_map = choose_id_map(measurements.ids, clues.id_maps, is_used=clues.are_maps_used)
        values = measurements.values[rows.positions]
        genes = to_genes(values, measurements.ids, transform or Transform(), id_map)
        # A table of samples may hold its clinical columns beside its genes.
        is_both = Path(expression).resolve() in [
            Path(x).resolve() for x in as_paths(files.clinical)
        ]
        not_genes = columns.names if is_both else columns.outcome_names
        genes = select_genes(genes, not_genes, clues.lists, clues.id_maps)
        if not same_scale:
            apart = rows.clinical[[name for name in (columns.batch, columns.strata) if name]]
            groups = [":".join(map(level_key, cells)) for cells in apart.to_numpy()]
            refuse_two_scales(genes.values, rows.clinical.index, groups)
        if transform is None:
            refuse_unlogged(genes.values)
    steps = Preparation(
        transform=transform or Transform(),
        id_map=part_used(id_map, measurements.ids),
        library=genes.library,
        rows_averaged=genes.rows_averaged,
        outcome=outcome,
        offset=columns.offset,
    )
    return Joined(files, columns, rows.clinical, rows.patients, response, genes, steps, account)
