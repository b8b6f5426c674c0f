"""Small files of each format, and a small study. In text, | stands for a tab."""

import numpy as np
import pandas as pd
import pytest

from netpen.cohorts import Columns, read_cohort

EXPRESSION = "gene|S1|S2|S3\nTP53|1.5|2.25|-3\nEGFR|4|NA|6.125\nMYC|7.5|8|9.75\n"
VALUES = pd.DataFrame(
    {"TP53": [1.5, 2.25, -3], "EGFR": [4, np.nan, 6.125], "MYC": [7.5, 8, 9.75]},
    index=["S1", "S2", "S3"],
)
CLINICAL = """#Patient|Months|Status
#STRING|NUMBER|STRING
#1|1|1
PATIENT_ID|OS_MONTHS|OS_STATUS
S1|12.5|1:DECEASED
S2|[Not Available]|0:LIVING
S3|30.25|0:LIVING
"""
GCT_12 = """#1.2
3|3
NAME|Description|S1|S2|S3
TP53|7157|1.5|2.25|-3
EGFR|1956|4||6.125
MYC|4609|7.5|8|9.75
"""
GCT_13 = """#1.3
3|3|2|2
id|entrez|note|S1|S2|S3
dose|na|na|10|-666|30
arm|na|na|a|b|a
TP53|7157|x|1.5|2.25|-3
EGFR|1956|y|4|NaN|6.125
MYC|4609|z|7.5|8|9.75
"""
SERIES_MATRIX = """!Series_title|"A study"

!Sample_title|"first"|"second"|"third"
!Sample_geo_accession|"S1"|"S2"|"S3"
!Sample_characteristics_ch1|"age: 50"|"seen: 10:30"|"age: 70"
!Sample_characteristics_ch1|"seen: 09:15"|""|"seen: 11:45"
!series_matrix_table_begin
"ID_REF"|"S1"|"S2"|"S3"
"TP53"|1.5|2.25|-3
"EGFR"|4|null|6.125
"MYC"|7.5|8|9.75
!series_matrix_table_end
"""
GDS_SOFT = """^DATABASE = Geo
^DATASET = GDS0
!dataset_title = A study
^SUBSET = GDS0_1
!subset_description = relapsed
!subset_sample_id = GSM1,GSM3
!subset_type = disease state
^DATASET = GDS0
#ID_REF = Probe
!dataset_table_begin
ID_REF|IDENTIFIER|GSM1|GSM2|GSM3|Gene ID|GI
1_at|TP53|1.5|2.25|-3|7157|11
2_at|EGFR|4|null|6.125|1956|12
3_at|MYC|7.5|8|9.75|4609|13
!dataset_table_end
"""
SERIES_SOFT = "^SERIES = GSE0\n" + "".join(f"!Series_sample_id = {name}\n" for name in VALUES.index)
SERIES_SOFT += "".join(
    f"^SAMPLE = {name}\n!Sample_characteristics_ch1 = age: {50 + 10 * at}\n#VALUE = 2^x\n"
    "!sample_table_begin\nID_REF|VALUE|ABS_CALL\n"
    + "".join(f"{gene}|{value}|P\n" for gene, value in VALUES.loc[name].items())
    + "!sample_table_end\n"
    for at, name in enumerate(VALUES.index)
)
STAR = """# gene-model: GENCODE v36
gene_id|gene_name|gene_type|unstranded|stranded_first|stranded_second|tpm_unstranded
N_unmapped|||900|900|900|
ENSG00000141510.18|TP53|protein_coding|255|120|135|25.5
ENSG00000002586.20|CD99|protein_coding|1023|500|523|40.25
ENSG00000002586.20_PAR_Y|CD99|protein_coding|0|0|0|0
"""
EDGE_LIST = "source|target|weight|sign\nTP53|MDM2|0.5|-1\nEGFR|MYC|2.5|1\nMYC|TP53|1.25|1\n"
STRING_LINKS = """protein1 protein2 combined_score
9606.P1 9606.P2 900
9606.P1 9606.P3 150
9606.P2 9606.P1 900
9606.P2 9606.P3 700
9606.P3 9606.P1 150
9606.P3 9606.P2 700
"""
STRING_INFO = """#string_protein_id|preferred_name|protein_size|annotation
9606.P1|TP53|393|"Guardian, with a quotation mark left open
9606.P2|MDM2|491|A ligase
9606.P3|MYC|439|A factor
"""
BIOGRID = """#BioGRID Interaction ID|Official Symbol Interactor A|Official Symbol Interactor B|\
Experimental System Type|Organism ID Interactor A|Organism ID Interactor B|Qualifications
1|TP53|MDM2|physical|9606|9606|"open quotation
2|MDM2|TP53|physical|9606|9606|-
3|TP53|MYC|genetic|9606|9606|-
4|TP53|Mdm4|physical|9606|10090|-
5|Trp53|Mdm2|physical|10090|10090|-
6|EGFR|-|physical|9606|9606|-
"""
SIF = "TP53 pp MDM2 MYC\nEGFR pd MYC\nLONE\n"
EXTENDED_SIF = """PARTICIPANT_A|INTERACTION_TYPE|PARTICIPANT_B|INTERACTION_DATA_SOURCE
HK1|catalysis-precedes|GPI|Here
glucose 6-phosphate|consumption-controlled-by|GPI|Here
HK1|interacts-with|ATP|Here

PARTICIPANT|PARTICIPANT_TYPE|PARTICIPANT_NAME
HK1|ProteinReference|HXK1_HUMAN
GPI|ProteinReference|G6PI_HUMAN
PFKM|ProteinReference|PFKAM_HUMAN
ATP|SmallMoleculeReference|ATP
"""
KGML = """<?xml version="1.0"?>
<!DOCTYPE pathway SYSTEM "kgml.dtd">
<pathway name="path:hsa00001">
  <entry id="1" name="hsa:10 hsa:11" type="gene"><graphics name="AB1, AB..."/></entry>
  <entry id="2" name="hsa:20" type="gene"/>
  <entry id="3" name="hsa:30" type="gene"/>
  <entry id="4" name="undefined" type="group"><component id="2"/><component id="3"/></entry>
  <entry id="5" name="hsa:50" type="gene"/>
  <entry id="6" name="cpd:C00001" type="compound"/>
  <relation entry1="1" entry2="2" type="PPrel"><subtype name="inhibition"/></relation>
  <relation entry1="5" entry2="4" type="GErel"><subtype name="expression"/></relation>
  <relation entry1="1" entry2="5" type="maplink"><subtype name="compound"/></relation>
  <relation entry1="6" entry2="1" type="PCrel"><subtype name="activation"/></relation>
</pathway>
"""
GRAPHML = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
  <key id="d0" for="node" attr.name="name" attr.type="string"/>
  <key id="d1" for="edge" attr.name="weight" attr.type="double"><default>1.5</default></key>
  <graph edgedefault="directed">
    <node id="n0"><data key="d0">TP53</data></node>
    <node id="n1"><data key="d0">MDM2</data></node>
    <node id="n2"><data key="d0">MYC</data></node>
    <edge source="n0" target="n1"><data key="d1">0.25</data></edge>
    <edge source="n2" target="n0"/>
  </graph>
</graphml>
"""
GMT = "FIRST|about it|TP53|MDM2|MYC|TP53\nSECOND||EGFR|MYC||\n"
PLATFORM = """^PLATFORM = GPL0
!Platform_title = An array
#ID = Probe
#Gene Symbol = Its gene
!platform_table_begin
ID|GB_ACC|Gene Title|Gene Symbol
1_at|U1|first|TP53
2_at|U2|two genes|HSPA6 /// HSPA7
3_at|U3||
4_at|U4|the same twice|MYC /// MYC
!platform_table_end
"""


def write_file(path, content):
    path.write_bytes(content.replace("|", "\t").encode() if isinstance(content, str) else content)
    return path


def import_anndata():
    anndata = pytest.importorskip("anndata")
    anndata.settings.allow_write_nullable_strings = True  # as all text is in pandas 3
    return anndata


def edges_of(network):
    """{"A-B": weight times sign}"""
    table = network.to_frame()
    signed = table["weight"] * table.get("sign", 1)
    return {
        "-".join(sorted(ends)): weight
        for *ends, weight in zip(table["source"], table["target"], signed, strict=True)
    }


def assert_same_values(frame, expected=VALUES):
    assert list(frame.index) == list(expected.index)
    assert list(frame.columns) == list(expected.columns)
    np.testing.assert_array_equal(frame.to_numpy(), expected.to_numpy())


class StudyFiles:
    """Frames that a test may change before they are written. G0 to G2 drive the outcomes."""

    def __init__(self, folder, samples=60, seed=0):
        random = np.random.default_rng(seed)
        ids, genes = [f"P{n}" for n in range(1, samples + 1)], [f"G{n}" for n in range(12)]
        self.folder = folder
        self.X = pd.DataFrame(random.normal(8, 1, (samples, 12)).round(3), ids, genes)
        risk = (self.X[genes[:3]].sum(axis=1) - 24).to_numpy()
        self.clinical = pd.DataFrame(
            {
                "sample": ids,
                "time": (1 + 300 * random.exponential(np.exp(-risk))).round(),
                "event": (random.random(samples) < 0.8).astype(int),
                "age": random.integers(40, 80, samples),
                "stage": np.resize(["II", "I", "II", "III"], samples),
                "site": np.resize(["north", "south", "south"], samples),
                "dose": (risk + random.normal(0, 0.5, samples)).round(3),
                "response": np.where(risk + random.logistic(0, 0.5, samples) > 0, "yes", "no"),
            }
        )
        self.edges = pd.DataFrame({"gene1": genes[:9], "gene2": genes[1:10]})

    def write(self):
        self.folder.mkdir(exist_ok=True)
        paths = {
            name: self.folder / f"{name}.tsv" for name in ("expression", "clinical", "network")
        }
        self.X.T.to_csv(paths["expression"], sep="\t", index_label="gene", na_rep="NA")
        self.clinical.to_csv(paths["clinical"], sep="\t", index=False, na_rep="NA")
        self.edges.to_csv(paths["network"], sep="\t", index=False)
        return paths

    def read(self, options=None, **columns):
        columns = columns if "outcome" in columns else {"time": "time", "event": "event"} | columns
        return read_cohort(**self.write() | (options or {}), columns=Columns(**columns))

    def flags(self, *names):
        paths = self.write()
        return [part for name in names or paths for part in (f"--{name}", str(paths[name]))]
