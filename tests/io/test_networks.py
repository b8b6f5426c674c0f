import gzip

import pytest

from netpen import InputError, read_gene_sets, read_network
from netpen.io import default_network
from netpen.io.formats import string
from netpen.preprocessing.gene_names import to_symbols
from tests.io import samples
from tests.io.samples import edges_of

PLAIN = {"MDM2-TP53": 1, "EGFR-MYC": 1}
SIGNED = {"MDM2-TP53": -1, "EGFR-MYC": 1}
WEIGHTED = {"MDM2-TP53": -0.5, "EGFR-MYC": 2.5, "MYC-TP53": 1.25}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("TP53|MDM2\nEGFR|MYC\n", PLAIN),
        ("TP53 MDM2\nEGFR MYC\n", PLAIN),
        ("My network\nGene A,Gene B\nTP53, MDM2\n\nEGFR, MYC\n", PLAIN),
        ("#node1|node2\nTP53|MDM2\nEGFR|MYC\n", PLAIN),
        ('"","from","to"\n"1","TP53","MDM2"\n"2","EGFR","MYC"\n', PLAIN),
        ("source|relation|target\nTP53|binds|MDM2\nEGFR|binds|MYC\n", PLAIN),
        ("TF|TFRC\nTP53|MDM2\n", {"TF-TFRC": 1, "MDM2-TP53": 1}),
        ("NA|nan\n007|1E5\n", {"NA-nan": 1, "007-1E5": 1}),
        ("7157|4193\n1956|4609\n", {"4193-7157": 1, "1956-4609": 1}),
        ("a.gn|b.gn|type\nTP53|MDM2|complex\nEGFR|MYC|complex\n", PLAIN),
        ('"","a.gn","b.gn"\n"1","TP53","MDM2"\n"2","EGFR","MYC"\n', PLAIN),
        ('"bait" "prey"\n"1" "TP53" "MDM2"\n"2" "EGFR" "MYC"\n', PLAIN),
        ("TYPE|A.GN|B.GN\nbinds|TP53|MDM2\nbinds|EGFR|MYC\n", PLAIN),
        ("Genes|Genes|\nsource|target|sign\nTP53|MDM2|-1\nEGFR|MYC|1\n", SIGNED),
        ("Bait,Prey\nTP53,MDM2\nEGFR,MYC\n", PLAIN),
        ("C1orf1|C2orf2\nTP53|MDM2\nEGFR|MYC\n", PLAIN | {"C1orf1-C2orf2": 1}),
        ("left|right\nTrp53|Mdm2\nEgfr|Myc\n", {"Mdm2-Trp53": 1, "Egfr-Myc": 1}),
        ("Trp53|Mdm2\nEgfr|Myc\nA2m|Myc\n", {"Mdm2-Trp53": 1, "Egfr-Myc": 1, "A2m-Myc": 1}),
        (
            "stringId_A|stringId_B|preferredName_A|preferredName_B|ncbiTaxonId|score|nscore\n"
            "9606.P1|9606.P2|TP53|MDM2|9606|0.9|0\n",
            {"MDM2-TP53": 0.9},
        ),
        (
            "SUID,interaction,name,shared name\n7,pp,TP53 (pp) MDM2,TP53 (pp) MDM2\n"
            "8,binds to,EGFR (binds to) MYC,EGFR (binds to) MYC\n",
            PLAIN,
        ),
        (
            "source|target|source_genesymbol|target_genesymbol|is_stimulation|is_inhibition\n"
            "P1|P2|TP53|MDM2|False|True\nP3|P4|EGFR|MYC|True|False\n",
            SIGNED,
        ),
        ("source|interaction|target\nTP53|-1|MDM2\nEGFR|1|MYC\n", SIGNED),
        ("TP53|-1|MDM2\nEGFR|1|MYC\n", SIGNED),
        ("TP53|MDM2|Repression|22909821\nEGFR|MYC|Unknown|17157788\n", SIGNED),
        (samples.EDGE_LIST, WEIGHTED),
        (samples.EDGE_LIST.partition("\n")[2], WEIGHTED),
        (samples.EDGE_LIST.replace("|", ";").replace(".", ","), WEIGHTED),
        ("tf|target|effect\nA|B|Inhibition\nB|C|activation\n", {"A-B": -1, "B-C": 1}),
    ],
)
def test_edge_lists(write, content, expected):
    assert edges_of(read_network(write(content))) == expected


def test_repeated_edges_are_one_and_loops_are_dropped(write):
    network = read_network(write("A|B|1\nB|A|2\nA|B|2\nC|C|5\n"))
    assert edges_of(network) == {"A-B": 2}
    assert (network.notes["repeated_edges_merged"], network.notes["self_loops_dropped"]) == (2, 1)


@pytest.mark.parametrize("weight", ["-0.5", "inf", "NaN", "", "strong"])
def test_bad_weights_are_refused(write, weight):
    with pytest.raises(InputError, match="line 3"):
        read_network(write(f"from|to|weight\nA|B|1\nB|C|{weight}\n"))


def test_columns_can_be_named_and_weak_edges_dropped(write):
    assert edges_of(read_network(write("A|B|-1\nB|C|1\n"), edge_sign="3")) == {"A-B": -1, "B-C": 1}
    path = write(samples.EDGE_LIST)
    assert set(edges_of(read_network(path, edge_weight="none", edge_sign="none")).values()) == {1}
    assert edges_of(read_network(path, min_score=2)) == {"EGFR-MYC": 2.5}
    with pytest.raises(InputError, match="Did you mean 'weight'"):
        read_network(path, edge_weight="wieght")


def test_an_expression_file_is_no_network(write):
    with pytest.raises(InputError, match="not an edge list"):
        read_network(write(samples.EXPRESSION.replace("NA", "5")))


@pytest.mark.parametrize("piece_bytes", [30, 2**20])
def test_string(write, monkeypatch, piece_bytes):
    monkeypatch.setattr(string, "_PIECE_BYTES", piece_bytes)
    links = write(gzip.compress(samples.STRING_LINKS.encode()), "9606.protein.links.v12.0.txt.gz")
    assert edges_of(read_network(links)) == {"P1-P2": 0.9, "P2-P3": 0.7}
    write(samples.STRING_INFO, "9606.protein.info.v12.0.txt")
    assert edges_of(read_network(links)) == {"MDM2-TP53": 0.9, "MDM2-MYC": 0.7}
    assert edges_of(read_network(links, min_score=701)) == {"MDM2-TP53": 0.9}
    assert edges_of(read_network(links, min_score=0))["MYC-TP53"] == 0.15

    other_species = write(samples.STRING_INFO.replace("9606", "10090"), "mouse.txt")
    for options, message in [
        ({"min_score": 0.7}, "out of 1000"),
        ({"min_score": 950}, "the highest is 900"),
        ({"string_info": other_species}, "names none of its proteins"),
    ]:
        with pytest.raises(InputError, match=message):
            read_network(links, **options)
    with pytest.raises(InputError, match="line 7 is missing, cut short"):
        read_network(write(samples.STRING_LINKS[:-2]))


def test_biogrid(write):
    path = write(samples.BIOGRID)
    assert edges_of(read_network(path)) == {"MDM2-TP53": 1}
    assert edges_of(read_network(path, evidence="genetic")) == {"MYC-TP53": 1}
    assert edges_of(read_network(path, evidence="all")) == {"MDM2-TP53": 1, "MYC-TP53": 1}
    assert edges_of(read_network(path, species=10090)) == {"Mdm2-Trp53": 1}
    with pytest.raises(InputError, match=r"`species` may be 9606 \(4 rows\), 10090"):
        read_network(path, species=7227)


def test_string_saved_again_with_other_headings_and_column_order(write):
    links = write("Combined Score,Protein1,Protein2\n900,9606.P1,9606.P2\n150,9606.P1,9606.P3\n")
    info = write("preferred_name|#string_protein_id\nTP53|9606.P1\nMDM2|9606.P2\n", "info.txt")
    assert edges_of(read_network(links, string_info=info)) == {"MDM2-TP53": 0.9}


def test_sif(write):
    assert set(edges_of(read_network(write("A pp B\nB\xa0pp\xa0C\n", "a.sif")))) == {"A-B", "B-C"}
    for name in ("net.sif", "net.txt"):
        network = read_network(write(samples.SIF, name))
        assert set(edges_of(network)) == {"MDM2-TP53", "MYC-TP53", "EGFR-MYC"}
        assert "LONE" in network.nodes
    tabbed = write("lone node\nnode one|binds to|node two\n", "net.sif")
    assert list(read_network(tabbed).nodes) == ["lone node", "node one", "node two"]
    with pytest.raises(InputError, match="Line 2"):
        read_network(write("A pp B\nB pp", "net.sif"))


def test_extended_sif_leaves_out_chemicals(write):
    network = read_network(write(samples.EXTENDED_SIF))
    assert edges_of(network) == {"GPI-HK1": 1}
    assert list(network.nodes) == ["GPI", "HK1", "PFKM"]


def test_kgml_file_and_folder(write, tmp_path):
    write("This is no DTD, so loading it would fail.", "kgml.dtd")
    expected = {"10-20": -1, "11-20": -1, "20-30": 1, "20-50": 1, "30-50": 1}
    assert edges_of(read_network(write(samples.KGML, "a.xml"))) == expected
    write(samples.KGML.replace("hsa:50", "hsa:60"), "b.kgml")
    assert edges_of(read_network(tmp_path)) == expected | {"20-60": 1, "30-60": 1}
    renamed = read_network(tmp_path / "a.xml", id_map={"10": "A", "11": "A", "20": "B", "30": None})
    assert edges_of(renamed) == {"A-B": -1}


def test_kgml_has_no_edge_to_a_nameless_gene_or_for_a_missing_interaction(write):
    text = samples.KGML.replace("hsa:11", "hsa:").replace("expression", "missing interaction")
    network = read_network(write(text))
    assert edges_of(network) == {"10-20": -1, "20-30": 1}
    assert list(network.nodes) == ["10", "20", "30", "50"]


def test_weight_and_sign_options_are_obeyed_or_refused_in_every_format(write):
    path = write(samples.GRAPHML.replace('"weight"', '"score"'))
    assert edges_of(read_network(path, edge_weight="score")) == {"MDM2-TP53": 0.25, "MYC-TP53": 1.5}
    with pytest.raises(InputError, match="no attribute 'weight', only score"):
        read_network(path, edge_weight="weight")
    for text in (samples.GRAPHML, samples.STRING_LINKS):
        assert set(edges_of(read_network(write(text), edge_weight="none")).values()) == {1}
    with pytest.raises(InputError, match="STRING has no columns for `edge_weight`"):
        read_network(write(samples.STRING_LINKS), edge_weight="experiments")


def test_a_sif_file_with_a_header_has_no_edge_for_it(write):
    path = write("source|interaction|target\nTP53|-1|MDM2\nEGFR|1|MYC\n", "carnival.sif")
    assert edges_of(read_network(path)) == SIGNED


def test_the_default_network_is_human_string_by_approved_symbols():
    network = default_network()
    assert (network.n_nodes, network.n_edges) == (14_115, 156_186)
    assert edges_of(network.align(["TP53", "MDM2"])) == {"MDM2-TP53": 1}
    assert list(to_symbols(network.nodes)) == list(network.nodes)


def test_xml_entities_are_refused(write):
    with pytest.raises(InputError, match="entities"):
        read_network(write('<!DOCTYPE pathway [<!ENTITY a "b">]><pathway name="&a;"/>'))


def test_graphml(write):
    expected = {"MDM2-TP53": 0.25, "MYC-TP53": 1.5}
    assert edges_of(read_network(write(samples.GRAPHML))) == expected
    assert (
        edges_of(read_network(write(samples.GRAPHML.replace("UTF-8", "UTF-16").encode("utf-16"))))
        == expected
    )
    assert list(read_network(write(samples.GRAPHML), node_name="id").nodes) == ["n0", "n1", "n2"]


def test_gmt(write):
    path = write(samples.GMT, "sets.gmt")
    assert read_gene_sets(path) == {"FIRST": ["TP53", "MDM2", "MYC"], "SECOND": ["EGFR", "MYC"]}
    assert set(edges_of(read_network(path))) == {"MDM2-TP53", "MYC-TP53", "MDM2-MYC", "EGFR-MYC"}
