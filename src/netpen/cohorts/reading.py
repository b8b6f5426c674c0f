"""Reading the files of a study, of one cohort or of several."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

from netpen.cohorts import responses
from netpen.cohorts.cohort import (
    Cohort,
    as_paths,
    code_covariates,
    describe_covariates,
    learn_covariates,
    with_covariates,
)
from netpen.cohorts.columns import Columns
from netpen.cohorts.gene_matching import match_default_network, match_gene_sets, match_network
from netpen.cohorts.pooled_files import pool_files
from netpen.cohorts.study_files import CohortFiles, GeneClues, Joined, join_files
from netpen.errors import InputError
from netpen.io.expression import ExpressionOptions, as_frame
from netpen.io.formats.gmt import read_gene_sets
from netpen.io.formats.id_map import read_id_map
from netpen.io.networks import NetworkOptions, default_network, load_network, rename_nodes
from netpen.io.source import FilePath, naming
from netpen.network import Network
from netpen.preprocessing.genes import IdMap, best_id_map
from netpen.typing import Notes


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
    options = expression_options or ExpressionOptions()
    return read_cohorts(
        {"": CohortFiles(expression, clinical, columns=columns, expression_options=options)},
        network=network,
        gene_sets=gene_sets,
        restrict_genes=restrict_genes,
        network_options=network_options,
        same_scale=same_scale,
    )


def read_cohorts(
    cohorts: Mapping[str, CohortFiles],
    *,
    network: FilePath | Network | None = None,
    gene_sets: FilePath | None = None,
    restrict_genes: FilePath | Sequence[FilePath] = (),
    network_options: NetworkOptions | None = None,
    same_scale: bool = False,
) -> Cohort:
    """Read the files of several cohorts, and pool them as `netpen.pool` does.

    Parameters
    ----------
    cohorts : dict of CohortFiles
        By name. Covariates correspond by their order, and times take the first cohort's unit.
    network, gene_sets, restrict_genes, network_options, same_scale
        As for `read_cohort`.

    Returns
    -------
    Cohort

    Examples
    --------
    >>> import os
    >>> data, files = netpen.datasets.make_sun(n_modules=5), {}
    >>> columns = netpen.cohorts.Columns(time="time", event="event")
    >>> for seed, name in enumerate("AB", start=1):
    ...     os.mkdir(name)
    ...     netpen.report.write_simulation(data.draw(40, random_state=seed), name)
    ...     paths = f"{name}/expression.tsv", f"{name}/clinical.tsv"
    ...     files[name] = netpen.cohorts.CohortFiles(*paths, columns=columns)
    >>> netpen.cohorts.read_cohorts(files).X.shape
    (80, 55)
    """
    if not cohorts:
        raise InputError("There is no cohort to read.")
    map_paths = (path for one in cohorts.values() for path in one.expression_options.id_map)
    id_maps = {path: read_id_map(path) for path in dict.fromkeys(map_paths)}
    graph, network_notes, network_map = _load_graph(network, network_options, [*id_maps.values()])
    sets = None if gene_sets is None else read_gene_sets(gene_sets)
    known = [*(graph.nodes if graph else ()), *(x for one in (sets or {}).values() for x in one)]

    joined, is_several = {}, len(cohorts) > 1
    for name, files in cohorts.items():
        own_maps = [id_maps[path] for path in files.expression_options.id_map]
        # Maps that all cohorts were given may be meant for another cohort.
        are_used = network_map is not None or is_several
        clues = GeneClues(known, as_paths(restrict_genes), own_maps, are_used)
        with naming(*[f"Cohort {name}"] * is_several):
            joined[name] = join_files(files, clues, same_scale=same_scale, shared=is_several)
    first = next(iter(joined.values()))
    if is_several or first.columns.batch:
        cohort = pool_files(joined)
        genes = cohort.X.drop(columns=cohort.covariates)
        values, names = genes.to_numpy(), genes.columns.to_numpy()
    else:
        cohort, values, names = _alone(first), first.genes.values, first.genes.genes

    account = dict(cohort.account)
    if network == "default":
        graph, account["network"] = match_default_network(values, names)
    elif network not in (None, "none"):
        graph, account["network"] = match_network(graph, network_notes, values, names)
    if gene_sets is not None and sets is not None:
        with naming(gene_sets):
            sets, account["gene sets"] = match_gene_sets(sets, names, [*id_maps.values()])
    paths = [*cohort.files, *as_paths(restrict_genes), gene_sets]
    paths += [str(network_notes[key]) for key in ("file", "names_file") if key in network_notes]
    read = list(dict.fromkeys(os.fspath(path) for path in paths if path))
    return replace(cohort, network=graph, gene_sets=sets, account=account, files=read)


def _alone(joined: Joined) -> Cohort:
    clinical, genes, response = joined.clinical, joined.genes, joined.response
    with naming(*joined.files.clinical_paths):
        covariates = learn_covariates(clinical, joined.columns, set(genes.genes))
        coded = code_covariates(covariates, clinical)
        subgroups = responses.read_subgroups(clinical, joined.columns)
    assert response.y is not None
    return Cohort(
        X=with_covariates(as_frame(genes.values, clinical.index, genes.genes), coded),
        y=response.y,
        network=None,
        gene_sets=None,
        sample_weight=response.sample_weight,
        offset=response.offset,
        groups=response.groups,
        preparation=joined.steps.model_copy(update={"covariates": covariates}),
        account=joined.account
        | {"covariates": describe_covariates(covariates, coded), "genes": genes.notes},
        files=joined.files.paths,
        subgroups=subgroups,
    )


def _load_graph(
    network: FilePath | Network | None, options: NetworkOptions | None, id_maps: Sequence[IdMap]
) -> tuple[Network | None, Notes, IdMap | None]:
    if network == "default" and options not in (None, NetworkOptions()):
        raise InputError(
            "Options such as `min_score` and `species` do not apply to the network that ships with "
            "netpen. Give a file as `network`, or `network='string'` to download STRING."
        )
    if network in (None, "none", "coexpression", "default"):
        return default_network() if network == "default" else None, {}, None
    assert network is not None
    notes: Notes
    if isinstance(network, Network):
        graph, notes = network, dict(network.notes)
    else:
        graph, notes = load_network(network, options or NetworkOptions())
    id_map = best_id_map(map(str, graph.nodes), id_maps)
    if id_map is not None:
        graph, renaming = rename_nodes(graph, id_map)
        notes |= renaming
    return graph, notes, id_map
