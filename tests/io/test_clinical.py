import numpy as np
import pytest

from netpen import read_clinical
from netpen.preprocessing import read_status
from tests.io import samples


@pytest.mark.parametrize(
    "content",
    [
        samples.CLINICAL,
        samples.CLINICAL.replace("|", ";").replace(".", ","),
        samples.CLINICAL.replace(" ", "\xa0"),
    ],
)
def test_cbioportal_table(write, content):
    table = read_clinical(write(content))
    assert list(table.index) == ["S1", "S2", "S3"]
    np.testing.assert_array_equal(table["OS_MONTHS"], [12.5, np.nan, 30.25])
    assert read_status(table["OS_STATUS"]).tolist() == [1, 0, 0]


def test_patient_and_sample_tables_are_joined(write):
    biopsies = write("PATIENT_ID|SAMPLE_ID\nS3|a\nS1|b\nS1|c\n", "samples.txt")
    table = read_clinical(write(samples.CLINICAL), biopsies)
    assert table["OS_MONTHS"].to_dict() == {"a": 30.25, "b": 12.5, "c": 12.5}


def test_ids_and_codes_stay_text(write):
    table = read_clinical(write("age,sample,centre\n50,01005,01\n60,1E5,02\n70,NA,10\n"))
    assert list(table.index) == ["01005", "1E5", "NA"]
    assert table["centre"].tolist() == ["01", "02", "10"]


def test_a_quoted_cell_may_hold_separators_and_line_ends(write):
    table = read_clinical(write('id,note,age\nS1,"well, then\nill",50\nS2,fine,60\nS3,fine,70\n'))
    assert table["age"].to_dict() == {"S1": 50, "S2": 60, "S3": 70}


def test_ragged_characteristics_are_split_at_their_own_first_colon(write):
    table = read_clinical(write(samples.SERIES_MATRIX))
    np.testing.assert_array_equal(table["age"], [50, np.nan, 70])
    assert table["seen"].tolist() == ["09:15", "10:30", "11:45"]


def test_gct_metadata_rows(write):
    table = read_clinical(write(samples.GCT_13))
    np.testing.assert_array_equal(table["dose"], [10, np.nan, 30])
    assert table["arm"].to_dict() == {"S1": "a", "S2": "b", "S3": "a"}
