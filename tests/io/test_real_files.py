"""Every shared sample file, against counts taken by plain splitting or another library."""

import gzip
import re
from itertools import combinations, product
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from netpen import read_clinical, read_expression, read_gene_sets, read_network
from netpen.cohorts import Columns, read_cohort
from netpen.io import read_id_map


def text_of(path):
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode()


def rows_of(path, separator="\t"):
    return [line.split(separator) for line in text_of(path).splitlines() if line]


def undirected(pairs):
    return {(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]}


def pairs_of(network):
    return undirected(network.nodes[network.edges].tolist())


@pytest.fixture
def formats(shared_data):
    return shared_data / "formats"


@pytest.mark.parametrize(
    "name",
    [
        "biogrid_4.4.232.tsv.gz",
        "dorothea_abc_signed.tsv",
        "kegg_2024.tsv",
        "string_v12_800.tsv",
        "wikipathways.tsv",
    ],
)
def test_edge_lists(shared_data, name):
    path = shared_data / "networks" / name
    assert read_network(path).n_edges == len(undirected(row[:2] for row in rows_of(path)[1:]))


@pytest.mark.parametrize(
    "name",
    [
        "networks/kegg_2024.gmt",
        "networks/reactome_2024.gmt",
        "networks/wikipathways.gmt",
        "formats/h.all.v7.0.symbols.gmt",
    ],
)
def test_gene_sets(shared_data, name):
    expected = {
        row[0]: {gene.strip() for gene in row[2:]} - {""} for row in rows_of(shared_data / name)
    }
    assert {
        key: set(genes) for key, genes in read_gene_sets(shared_data / name).items()
    } == expected


def test_string(formats):
    for info in ("9606.protein.info.v12.0.txt.gz", "4932.protein.info.v12.0.txt.gz"):
        names = {row[0]: row[1] for row in rows_of(formats / info)[1:]}
        assert read_id_map(formats / info) == names
    yeast = formats / "4932.protein.physical.links.v12.0.txt.gz"
    strong = [(names[a], names[b]) for a, b, score in rows_of(yeast, " ")[1:] if int(score) >= 700]
    assert pairs_of(read_network(yeast)) == undirected(strong)
    mouse = formats / "string_10090_links_detailed_excerpt.txt"
    scores = sorted(int(row[-1]) / 1000 for row in rows_of(mouse, " ")[1:])
    assert sorted(read_network(mouse, min_score=0).weights) == scores


def test_biogrid_sif_and_graphml(formats):
    path = formats / "biogrid_tab3_excerpt.txt"
    human = [row[7:9] for row in rows_of(path) if row[15:17] == ["9606", "9606"]]
    assert pairs_of(read_network(path)) == undirected(human)
    path = formats / "galFiltered.sif"
    assert pairs_of(read_network(path)) == undirected(row[::2] for row in rows_of(path, None))
    path = formats / "pathwaycommons_extended_sif.txt"
    between_genes = [row[:3:2] for row in rows_of(path) if row[1] == "catalysis-precedes"]
    assert pairs_of(read_network(path)) == undirected(between_genes)
    path = formats / "galFiltered.graphml.gz"
    ends = re.findall(r'<edge source="(.*?)" target="(.*?)"', text_of(path))
    assert pairs_of(read_network(path)) == undirected(ends)


@pytest.mark.parametrize("name", ["kgml_hsa00020.xml", "kgml_hsa04110.xml"])
def test_kgml(formats, name):
    root = ElementTree.parse(formats / name).getroot()
    genes = {e.get("id"): re.findall(r"hsa:(\d+)", e.get("name")) for e in root.iter("entry")}
    linked = [
        (r.get("entry1"), r.get("entry2"))
        for r in root.iter("relation")
        if r.get("type") != "maplink"
    ]
    for entry in root.iter("entry"):
        parts = [part.get("id") for part in entry.iter("component")]
        linked += combinations(parts, 2)
        genes[entry.get("id")] += [gene for part in parts for gene in genes[part]]
    expected = undirected(pair for a, b in linked for pair in product(genes[a], genes[b]))
    assert pairs_of(read_network(formats / name)) == expected


@pytest.mark.parametrize(
    ("name", "options", "label_count"),
    [
        ("GSE19161_series_matrix.txt.gz", {"comment": "!"}, 1),
        ("cbioportal_es0_data_expression_median.txt", {}, 2),
        ("cbioportal_ov_tcga_expression_entrez_only.txt", {}, 1),
        ("gct12_Leukemia_hgu95av2.gct", {"skiprows": 2}, 2),
        ("gct13_p100.gct", {"skiprows": [0, 1, *range(3, 22)]}, 12),
    ],
)
def test_expression(formats, name, options, label_count):
    table = pd.read_csv(formats / name, sep="\t", **options)
    expected = (
        table.iloc[:, label_count:].groupby(table.iloc[:, 0].astype(str), sort=False).mean().T
    )
    frame = read_expression(formats / name)
    assert (list(frame.index), list(frame.columns)) == (
        list(expected.index),
        list(expected.columns),
    )
    np.testing.assert_allclose(frame, expected)


def test_h5ad(formats):
    path = formats / "pbmc68k_reduced_200cells.h5ad"
    data = pytest.importorskip("anndata").read_h5ad(path)
    np.testing.assert_array_equal(read_expression(path), data.X)
    np.testing.assert_array_equal(read_expression(path, layer="raw"), data.raw.X.toarray())
    assert read_clinical(path)["phase"].to_dict() == data.obs["phase"].to_dict()


@pytest.mark.parametrize(
    "name",
    [
        "cbioportal_es0_data_clinical_patients.txt",
        "cbioportal_es0_data_clinical_samples.txt",
        "cbioportal_metabric_data_clinical_patient.txt",
        "xena_TCGA-LUAD.survival_dotted_ids.tsv",
    ],
)
def test_clinical(formats, name):
    header, *rows = [row for row in rows_of(formats / name) if not row[0].startswith("#")]
    table = read_clinical(formats / name)
    assert table.shape == (len(rows), len(header) - 1)
    gaps = sum(
        cell in ("", "NA", "[Not Available]", "[Not Applicable]") for row in rows for cell in row
    )
    assert table.isna().to_numpy().sum() == gaps


def test_a_cbioportal_study(formats):
    expression, *tables = (
        formats / f"cbioportal_es0_data_{part}.txt"
        for part in ("expression_median", "clinical_patients", "clinical_samples")
    )
    cohort = read_cohort(expression, tables, columns=Columns(time="OS_MONTHS", event="OS_STATUS"))
    patients = {row[0]: row[1:3] for row in rows_of(tables[0])}
    outcomes = {sample: patients[sample[:12]] for sample in rows_of(expression)[0][2:]}
    expected = {
        sample: (status == "1:DECEASED", float(months))
        for sample, (status, months) in outcomes.items()
        if status and months[:1].isdigit()
    }
    assert dict(zip(cohort.X.index, cohort.y.tolist(), strict=True)) == expected
