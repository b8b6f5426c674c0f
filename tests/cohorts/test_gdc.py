"""Studies as the Genomic Data Commons serves them."""

import numpy as np
import pandas as pd
import pytest

from netpen import InputError, read_expression
from netpen.cohorts import Columns, read_cohort
from netpen.io import ExpressionOptions
from tests.io.samples import STAR, write_file

BOTH = "days_to_death,days_to_last_follow_up"
OLD = """case_id|case_submitter_id|vital_status|days_to_death|days_to_last_follow_up|treatment_type
u1|C3L-1|Alive|'--|900|Radiation
u1|C3L-1|Alive|'--|900|Drug
u2|C3L-2|Dead|260|130|Drug
u3|C3L-3|Dead|410|'--|Drug
"""
NEW = """cases.case_id|cases.submitter_id|demographic.vital_status|demographic.days_to_death|\
diagnoses.submitter_id|diagnoses.days_to_last_follow_up
u1|C3L-1|Alive|'--|C3L-1_diagnosis2|'--
u1|C3L-1|Alive|'--|C3L-1_diagnosis|900.0
u2|C3L-2|Dead|260|C3L-2_diagnosis|130.0
u3|C3L-3|Dead|410|C3L-3_diagnosis|'--
"""
# Case, sample, old type, and new type and descriptor.
SAMPLES = [
    ("C3L-1", "C3L-1-01", "Solid Tissue Normal", "Normal|Not Applicable"),
    ("C3L-1", "C3L-1-02", "Primary Tumor", "Tumor|Primary"),
    ("C3L-2", "C3L-2-01", "Recurrent Tumor", "Tumor|Recurrence"),
    ("C3L-2", "C3L-2-02", "Primary Tumor", "Tumor|Primary"),
    ("C3L-3, C3L-3", "C3L-3-02, C3L-3-01", "Primary Tumor, Primary Tumor", "Tumor|Primary"),
    ("C3L-2", "C3L-2-02", "Primary Tumor", "Tumor|Primary"),
]


def download(folder, is_new):
    """The nth file has 2 ** (n + 5) - 1 reads of TP53."""
    lines = ["File ID|File Name|Case ID|Sample ID|"]
    lines[0] += "Tissue Type|Tumor Descriptor" if is_new else "Sample Type"
    for number, (case, sample, *kinds) in enumerate(SAMPLES):
        name = f"x{number}.rna_seq.augmented_star_gene_counts.tsv"
        (folder / "cart" / str(number)).mkdir(parents=True)
        counts = STAR.replace("|255|", f"|{2 ** (number + 5) - 1}|")
        write_file(folder / "cart" / str(number) / name, counts)
        lines.append(f"{number}|{name}|{case}|{sample}|{kinds[is_new]}")
    write_file(folder / "gdc_sample_sheet.2025-01-01.tsv", "\n".join(lines))
    return folder / "cart", write_file(folder / "clinical.tsv", NEW if is_new else OLD)


def read(paths, time):
    columns, options = Columns(time=time, event="vital_status"), ExpressionOptions("log2")
    return read_cohort(*paths, columns=columns, expression_options=options)


@pytest.mark.parametrize("is_new", [False, True])
def test_a_cart_with_its_sample_sheet_and_clinical_table(tmp_path, is_new):
    cohort = read(download(tmp_path, is_new), BOTH)
    assert list(cohort.X.index) == ["C3L-1-02", "C3L-2-02", "C3L-3-01"]
    assert cohort.X.to_dict("list") == {"TP53": [6, 8, 9], "CD99": [10, 10, 10]}
    assert cohort.y.tolist() == [(False, 900), (True, 260), (True, 410)]
    assert cohort.preparation.outcome.time_unit == "days"
    assert cohort.account["expression"]["further_files_of_a_sample_dropped"] == ["C3L-2-02"]


def test_a_cart_that_is_incomplete_is_refused(tmp_path):
    cart, _ = download(tmp_path, True)
    write_file(next((cart / "3").iterdir()), STAR.rpartition("ENSG")[0])
    with pytest.raises(InputError, match=r"x3.*Its 3 rows are not the 4"):
        read_expression(cart)
    next(tmp_path.glob("gdc_sample_sheet*")).unlink()
    with pytest.raises(InputError, match="no sample sheet"):
        read_expression(cart)


def test_times_that_are_missing_by_status_are_refused(study):
    time, dead = study.clinical["time"], study.clinical["event"] == 1
    expected = study.read().y
    study.clinical["days_to_death"] = time.where(dead)
    study.clinical["days_to_last_follow_up"] = time.where(~dead, (time / 2).where(time % 3 == 0))
    for column in BOTH.split(","):
        with pytest.raises(InputError, match=f"would bias.*`time='{BOTH}'`"):
            study.read(time=column)
    with pytest.raises(InputError, match="The first column is for samples with the event"):
        study.read(time="days_to_last_follow_up,days_to_death")
    for both in (BOTH, BOTH.replace(",", ", ")):
        np.testing.assert_array_equal(study.read(time=both).y, expected)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("P1.tsv", STAR),
        ("P1_ReadsPerGene.out.tab", "N_unmapped|9|9|9\nTP53|255|1|2\nCD99|1023|3|4\n"),
        (
            "P1/quant.sf",
            "Name|Length|EffectiveLength|TPM|NumReads\nTP53|9|8|1|255\nCD99|9|8|2|1023\n",
        ),
        ("P1.genes.results", "gene_id|length|expected_count|TPM\nTP53|9|255|1\nCD99|9|1023|2\n"),
    ],
)
def test_a_file_of_counts_is_one_sample(tmp_path, name, text):
    (tmp_path / "P1").mkdir()
    frame = read_expression(write_file(tmp_path / name, text))
    assert frame.to_dict("index") == {"P1": {"TP53": 255, "CD99": 1023}}


def test_another_column_of_counts_can_be_chosen(write):
    frame = read_expression(write(STAR), layer="tpm_unstranded")
    pd.testing.assert_series_equal(frame["TP53"], pd.Series([25.5], frame.index, name="TP53"))
    with pytest.raises(InputError, match="may be unstranded, stranded_first"):
        read_expression(write(STAR), layer="tpm")
