"""Reading and joining the files of a study."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from netpen.cohorts import responses
from netpen.cohorts.cohort_genes import choose_id_map, part_used, select_genes
from netpen.cohorts.columns import Columns
from netpen.cohorts.follow_up import refuse_times_missing_by_status, with_one_time
from netpen.cohorts.gene_matching import match_default_network, match_gene_sets, match_network
from netpen.cohorts.join import join_clinical
from netpen.cohorts.patients import Rows
from netpen.errors import InputError
from netpen.io.clinical import ClinicalTable, as_table, load_clinical
from netpen.io.expression import (
    ExpressionOptions,
    as_frame,
    load_expression,
)
from netpen.io.formats.gmt import read_gene_sets
from netpen.io.formats.id_map import read_id_map
from netpen.io.measurements import Measurements
from netpen.io.networks import NetworkOptions, default_network, load_network, rename_nodes
from netpen.io.source import FilePath, Notes, naming
from netpen.network import Network
from netpen.preprocessing import CategoricalCovariate, Preparation, Transform
from netpen.preprocessing.cells import level_key
from netpen.preprocessing.covariates import encode_covariate, learn_covariate
from netpen.preprocessing.gene_values import to_genes
from netpen.preprocessing.genes import IdMap, best_id_map
from netpen.preprocessing.preparation import Covariate
from netpen.preprocessing.scales import refuse_two_scales
from netpen.preprocessing.transforms import refuse_unlogged
from netpen.typing import Array, Floats

# Notes under headings, in the order in which things were done. It is plain JSON.
Account: TypeAlias = dict[str, Notes]


@dataclass(frozen=True, repr=False)
class Cohort:
    """A study, ready to fit::

        model = NetworkCoxCV(**cohort.model_options).fit(cohort.X, cohort.y, **cohort.fit_options)
        model.preparation_ = cohort.preparation

    Attributes
    ----------
    X : rows x (genes, then covariates), indexed by sample id, with NaN where a value is missing.
    y : a survival outcome, numbers, or 0 and 1.
    network : the network among the genes, with one node a gene; or None.
    gene_sets : each set's members among the genes; or None.
    groups : each row's subject, where a subject may have several rows; or None.
    preparation : the steps that made X and y, to be saved with a model.
    account : all that was read, matched, merged and dropped.
    files : the files that were read.
    subgroups : the columns in whose levels the score's effect is to be compared; or None.
    """

    X: pd.DataFrame
    y: Array
    network: Network | None
    gene_sets: dict[str, list[str]] | None
    sample_weight: Floats | None
    offset: Floats | None
    groups: Array | None
    preparation: Preparation
    account: Account
    files: list[str]
    subgroups: pd.DataFrame | None = None

    def __repr__(self) -> str:
        return f"Cohort({self.family}, {', '.join(f'{n:,} {k}' for k, n in self.counts.items())})"

    @property
    def family(self) -> str:
        return str(self.account["outcome"]["family"])

    @property
    def covariates(self) -> list[str]:
        """The columns of X that are not genes."""
        return self.preparation.covariate_features

    @property
    def model_options(self) -> dict[str, Any]:
        """Arguments for an estimator: the network, the covariates, and imputation if needed."""
        has_gaps = any(
            self.account.get(x, {}).get("missing_values_imputed") for x in ("genes", "covariates")
        )
        return {
            "network": self.network,
            "unpenalized": self.covariates or None,
            "impute": "median" if has_gaps else None,
        }

    @property
    def fit_options(self) -> dict[str, Any]:
        """Arguments for a CV estimator's `fit`."""
        given = {"sample_weight": self.sample_weight, "offset": self.offset, "groups": self.groups}
        return {name: value for name, value in given.items() if value is not None}

    @property
    def counts(self) -> dict[str, int]:
        counts = {"samples": self.X.index.nunique(), "rows": len(self.X)}
        if self.family == "cox":
            counts["events"] = int(self.y["event"].sum())
        return counts | {
            "genes": self.X.shape[1] - len(self.covariates),
            "genes_in_network": int((self.network.degrees > 0).sum()) if self.network else 0,
            "edges": self.network.n_edges if self.network else 0,
        }


def read_cohort(
    expression: FilePath,
    clinical: FilePath | Sequence[FilePath] = (),
    *,
    columns: Columns,
    network: FilePath | Network | None = None,
    gene_sets: FilePath | None = None,
    restrict_genes: FilePath | Sequence[FilePath] = (),
    expression_options: ExpressionOptions | None = None,
    network_options: NetworkOptions | None = None,
    same_scale: bool = False,
) -> Cohort:
    """Read a study's files and join them by sample and by gene.

    Parameters
    ----------
    expression : str or path
        Any file or folder that `netpen.read_expression` reads.
    clinical : str or path, or a list of them
        It may be left out if the expression file describes its samples.
    columns : Columns
        What the clinical columns mean.
    network : str, path or Network, optional
        Besides a file: "default" for `netpen.default_network` if it matches the genes, "string" to
        download STRING, or "coexpression" to build one from the expression values.
    gene_sets : str or path, optional
        A GMT file.
    restrict_genes : str or path, or a list of them
        Only genes that are in every one of these files are kept.
    expression_options : ExpressionOptions, optional
    network_options : NetworkOptions, optional
    same_scale : bool
        Vouch that the samples are on one scale, though they fall into two groups in most genes.

    Returns
    -------
    Cohort
        Human genes have their approved symbols, whatever ids the files use.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "study.csv")
    >>> _ = path.write_text("sample,auc,TP53,MDM2\\nA,0.1,5,6\\nB,0.5,7,8\\nC,0.9,6,9\\n")
    >>> read_cohort(path, path, columns=Columns(outcome="auc"), network="default").network
    Network(2 nodes, 1 edges)
    """
    if not columns.has_outcome:
        raise InputError("Name the outcome: `time` and `event` for survival, or else `outcome`.")
    options = expression_options or ExpressionOptions()
    transform = options.chosen_transform()
    tables = [load_clinical(path, columns.names) for path in as_paths(clinical)]
    id_maps = [read_id_map(path) for path in options.id_map]
    graph, network_notes, network_map = _load_graph(network, network_options, id_maps)
    sets = None if gene_sets is None else read_gene_sets(gene_sets)

    known_genes = [*(graph.nodes if graph else ()), *(label for ids in id_maps for label in ids)]
    known_genes += [gene for members in (sets or {}).values() for gene in members]
    measurements = load_expression(
        expression, options.clues(known_ids(tables, columns), known_genes)
    )
    rows, columns, account = gather_rows(expression, measurements, tables, columns)
    with naming(*(as_paths(clinical) or [expression])):
        rows = responses.drop_incomplete(rows.in_order_of_id(), columns)
        outcome = responses.learn_outcome(rows.clinical, columns)
        rows = responses.cut_at_horizon(rows, outcome)
        rows = responses.settle_missing_covariates(rows, columns, outcome)
        response = responses.make_response(rows, columns, outcome)
        assert response.y is not None
        subgroups = responses.read_subgroups(rows.clinical, columns)
        outcome_notes = responses.describe_outcome(rows.clinical, response.y, outcome)

    with naming(expression):
        id_map = choose_id_map(measurements.ids, id_maps, is_used=network_map is not None)
        values = measurements.values[rows.positions]
        found = to_genes(values, measurements.ids, transform or Transform(), id_map)
        # A table of samples may hold its clinical columns beside its genes.
        is_shared = Path(expression).resolve() in [Path(x).resolve() for x in as_paths(clinical)]
        not_genes = columns.names if is_shared else columns.outcome_names
        found = select_genes(found, not_genes, as_paths(restrict_genes), id_maps)
        values, genes = found.values, found.genes
        if not same_scale:
            strata = rows.clinical[columns.strata].map(level_key) if columns.strata else None
            refuse_two_scales(values, rows.clinical.index, strata)
        if transform is None:
            refuse_unlogged(values)
    X = as_frame(values, rows.clinical.index, genes)

    with naming(*(as_paths(clinical) or [expression])):
        covariates = learn_covariates(rows.clinical, columns, set(genes))
        coded = code_covariates(covariates, rows.clinical)
    account |= {
        "samples": rows.notes | {"used": X.index.nunique()},
        "outcome": outcome_notes,
        "covariates": describe_covariates(covariates, coded),
        "genes": found.notes,
    }
    if network == "default":
        graph, account["network"] = match_default_network(values, genes)
    elif network not in (None, "none"):
        graph, account["network"] = match_network(graph, network_notes, values, genes)
    if gene_sets is not None and sets is not None:
        with naming(gene_sets):
            sets, account["gene sets"] = match_gene_sets(sets, genes, id_maps)

    preparation = Preparation(
        transform=transform or Transform(),
        id_map=part_used(id_map, measurements.ids),
        library=found.library,
        rows_averaged=found.rows_averaged,
        covariates=covariates,
        outcome=outcome,
        offset=columns.offset,
    )
    files = [expression, *as_paths(clinical), *options.id_map, *as_paths(restrict_genes), gene_sets]
    files += [str(network_notes[key]) for key in ("file", "names_file") if key in network_notes]
    return Cohort(
        with_covariates(X, coded),
        response.y,
        graph,
        sets,
        response.sample_weight,
        response.offset,
        response.groups,
        preparation,
        account,
        list(dict.fromkeys(os.fspath(file) for file in files if file)),
        subgroups,
    )


def as_paths(paths: FilePath | Sequence[FilePath]) -> list[FilePath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def known_ids(tables: Sequence[ClinicalTable], columns: Columns) -> set[str]:
    """Whatever in the clinical tables could be a sample's id."""
    return {
        label
        for clinical in tables
        for position in clinical.id_columns(columns.names)
        for label in clinical.table.text(position)
    }


def gather_rows(
    expression: FilePath, measurements: Measurements, tables: list[ClinicalTable], columns: Columns
) -> tuple[Rows, Columns, Account]:
    """Join the clinical tables to the samples, and choose those that stand for their patients."""
    samples = measurements.samples
    if measurements.clinical is not None:
        tables = [*tables, ClinicalTable(expression, as_table(measurements.clinical), True)]
    columns = columns.resolved(tables)
    joined, table_notes = join_clinical(
        samples,
        tables,
        columns.names,
        id_column=columns.id_column,
        several_rows=bool(columns.start),
    )
    if not columns.has_outcome:
        # Every sample is to be scored, so one with no clinical row has missing covariates.
        joined = joined.reindex(range(len(samples)), fill_value="")
    with naming(*(table.path for table in tables)):
        rows = Rows.of(samples, with_one_time(joined, columns))
    if columns.has_outcome and not sparse.issparse(measurements.values):
        empty = np.isnan(measurements.values).all(axis=1)[rows.positions]
        rows = rows.without(empty, "without_any_expression_value_dropped")
    if not columns.all_samples:
        with naming(expression):
            rows = rows.without_normal_tissue()
        if columns.has_outcome and not columns.subject:
            rows = rows.one_sample_a_patient()
    if columns.time:
        with naming(*(table.path for table in tables)):
            refuse_times_missing_by_status(rows.clinical, columns, tables)
    account = {"expression": measurements.notes}
    for number, (path, notes) in enumerate(table_notes.items(), start=1):
        account["clinical" + f" {number}" * (len(table_notes) > 1)] = {"file": path, **notes}
    return rows, columns, account


def code_covariates(covariates: Sequence[Covariate], clinical: pd.DataFrame) -> pd.DataFrame:
    coded = [encode_covariate(one, clinical[one.column]) for one in covariates]
    return pd.DataFrame(
        {name: values for part in coded for name, values in part.items()}, index=clinical.index
    )


def with_covariates(genes: pd.DataFrame, covariates: pd.DataFrame) -> pd.DataFrame:
    if covariates.shape[1] == 0:
        return genes
    if isinstance(genes.dtypes.iloc[0], pd.SparseDtype):
        covariates = covariates.astype(pd.SparseDtype(np.float64, 0.0))
    return pd.concat([genes, covariates.set_axis(genes.index)], axis=1)


def _load_graph(
    network: FilePath | Network | None, options: NetworkOptions | None, id_maps: list[Any]
) -> tuple[Network | None, Notes, IdMap | None]:
    if network == "default" and options not in (None, NetworkOptions()):
        raise InputError(
            "Options such as `min_score` and `species` do not apply to the network that ships with "
            "netpen. Give a file as `network`, or `network='string'` to download STRING."
        )
    if network in (None, "none", "coexpression", "default"):
        return default_network() if network == "default" else None, {}, None
    assert network is not None
    if isinstance(network, Network):
        graph, notes = network, Notes(network.notes)
    else:
        graph, notes = load_network(network, options or NetworkOptions())
    id_map = best_id_map(map(str, graph.nodes), id_maps)
    if id_map is not None:
        graph, renaming = rename_nodes(graph, id_map)
        notes |= renaming
    return graph, notes, id_map


def learn_covariates(clinical: pd.DataFrame, columns: Columns, genes: set[str]) -> list[Covariate]:
    references = columns.references
    return [
        learn_covariate(
            clinical[name],
            categorical=name in references,
            reference=references.get(name),
            taken=genes,
        )
        for name in columns.covariates
    ]


def describe_covariates(covariates: Sequence[Covariate], coded: pd.DataFrame) -> Notes:
    def describe(one: Covariate) -> str:
        if isinstance(one, CategoricalCovariate):
            return f"{one.column} ({', '.join(one.features) or 'nothing'} against {one.reference})"
        return f"{one.column} (a number)"

    first_features = [one.feature_names[0] for one in covariates if one.feature_names]
    return {
        "coded_as": "; ".join(map(describe, covariates)),
        "missing_values_imputed": int(coded[first_features].isna().to_numpy().sum()),
    }
