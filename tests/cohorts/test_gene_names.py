import pandas as pd
import pytest

from netpen import InputError, NetworkLinear, default_network
from netpen.cohorts import Columns, read_cohort
from netpen.io import NetworkOptions
from netpen.preprocessing.gene_names import match_genes, to_symbols
from tests.io.samples import edges_of

NAMES = {
    "approved": ["TP53", "MDM2", "EGFR", "KMT2A", "NSD2"],
    "outdated": ["TP53", "MDM2", "ERBB1", "MLL", "WHSC1"],
    "Entrez": ["7157", "4193", "1956", "4297", "7468"],
    "Ensembl": [f"ENSG00000{n}.7" for n in (141510, 135679, 146648, 118058, 109685)],
    "DepMap": ["TP53 (7157)", "MDM2 (4193)", "EGFR (1956)", "MLL (4297)", "NSD2 (7468)"],
}
APPROVED = NAMES["approved"]


@pytest.mark.parametrize("others", ["approved", "outdated", "Entrez", "Ensembl"])
@pytest.mark.parametrize("measured", NAMES)
def test_each_file_may_have_its_own_kind_of_id(study, write, measured, others):
    names, values = NAMES[others], study.X.iloc[:, :5]
    study.X = values.set_axis(NAMES[measured], axis=1)
    study.edges = pd.DataFrame({"source": names[:2] + names[3:4], "target": names[1:3] + names[4:]})
    sets = write(f"A||{names[0]}|{names[3]}\n", "sets.gmt")
    cohort = study.read({"gene_sets": sets, "restrict_genes": write("\n".join(names))})
    assert cohort.X.to_dict() == values.set_axis(APPROVED, axis=1).to_dict()
    assert set(edges_of(cohort.network)) == {"MDM2-TP53", "EGFR-MDM2", "KMT2A-NSD2"}
    assert cohort.gene_sets == {"A": ["TP53", "KMT2A"]}
    renamed = {"approved": 0, "outdated": 3, "DepMap": 1}.get(measured, 5)
    assert len(cohort.account["genes"]["renamed_to_approved_symbols"]) == renamed


@pytest.mark.parametrize(
    "labels",
    [
        ["TP53", "EGFR", "P40"],  # an alias of several genes
        ["TP53", "MLL", "KMT2A"],  # the gene is there already
        ["TP53", "EGFR", "MLL", "ALL-1"],  # two names of one gene
        [f"G{n}" for n in range(20)],  # aliases by chance
        ["1", "2", "3"],  # row numbers, though each is an Entrez id
        [str(n) for n in range(1, 3000, 3)],
        ["Trp53", "Mll", "ENSMUSG00000059552"],
    ],
)
def test_doubtful_names_are_not_guessed(labels):
    assert list(to_symbols(labels)) == labels


def test_names_match_as_spelt_before_they_match_by_gene():
    assert list(match_genes(["MLL", "TP53", "MYC", "MLL"], ["KMT2A", "7157", "MLL"])) == [
        2,
        1,
        -1,
        2,
    ]


def test_an_estimator_matches_its_network_and_a_new_frame_across_kinds_of_id(study):
    X = study.X.iloc[:, :5].set_axis(NAMES["Entrez"], axis=1)
    model = NetworkLinear(alpha=0.01, network=default_network()).fit(
        X, study.clinical["dose"].values
    )
    assert "4193-7157" in edges_of(model.model_.network)
    assert list(model.predict(X.set_axis(NAMES["Ensembl"], axis=1))) == list(model.predict(X))


def test_the_default_network_is_used_where_it_matches(study):
    def read(**options):
        paths = study.write() | {"network": "default"} | options
        return read_cohort(**paths, columns=Columns(outcome="dose"))

    cohort = read()
    assert cohort.network is None
    assert "does not join genes such as G0" in cohort.account["network"]["network_used"]
    study.X = study.X.iloc[:, :5].set_axis(NAMES["Ensembl"], axis=1)
    cohort = read()
    assert "MDM2-TP53" in edges_of(cohort.network)
    assert "STRING v12.0" in cohort.account["network"]["network_used"]
    assert read(network="none").network is None
    with pytest.raises(InputError, match="`min_score`"):
        read(network_options=NetworkOptions(min_score=900))
