import numpy as np
import pandas as pd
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


def test_a_prefix_before_the_names_of_characteristics_is_dropped(write):
    text = samples.SERIES_MATRIX.replace("age:", "Info: age:").replace("seen:", "Info: seen:")
    pd.testing.assert_frame_equal(
        read_clinical(write(text)), read_clinical(write(samples.SERIES_MATRIX))
    )


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_accents_survive_as_excel_saves_them(write, encoding):
    table = read_clinical(write("id;site\nA;Zürich\nB;Besançon €\n".encode(encoding)))
    assert table["site"].tolist() == ["Zürich", "Besançon €"]


@pytest.mark.parametrize("separator", [" ", "|", ","])
@pytest.mark.parametrize("cells", [["yes", "no", "yes"], [0.5, 1.5, 2.5]])
def test_ids_and_one_column_as_r_writes_them(write, separator, cells):
    rows = [f'"S{at}"{separator}{cell}\n' for at, cell in enumerate(cells)]
    table = read_clinical(write('"response"\n' + "".join(rows)))
    assert table["response"].to_dict() == dict(zip(["S0", "S1", "S2"], cells, strict=True))


def test_further_header_lines_are_no_patients(write):
    text = "id|age|time\nbarcode|years|days\nCDE_ID:1|CDE_ID:2|CDE_ID:3\nA|50|1\nB|60|2\nC|70|3\n"
    assert read_clinical(write(text))["age"].to_dict() == {"A": 50, "B": 60, "C": 70}


def test_patients_may_be_in_columns(write):
    table = read_clinical(
        write("Hybridization REF|tcga-zz-0001|tcga-zz-0002\nage|50|60\nsex|f|m\n")
    )
    assert table.to_dict("list") == {"age": [50, 60], "sex": ["f", "m"]}


def test_cells_of_several_lines_late_in_a_large_file(write):
    rows = [f"S{n},{'x' * 200},1\n" for n in range(3000)]
    rows += [f'T{n},"' + "a,b,1\n" * 200 + '",2\n' for n in range(1500)]
    table = read_clinical(write("id,note,arm\n" + "".join(rows)))
    assert table["arm"].value_counts().to_dict() == {1: 3000, 2: 1500}


def test_parquet_durations_are_in_days_or_the_unit_of_their_name(tmp_path):
    time = pd.to_timedelta([365.25, None], unit="D")
    pd.DataFrame({"id": ["a", "b"], "os": time, "os_years": time}).to_parquet(
        tmp_path / "t.parquet"
    )
    np.testing.assert_array_equal(
        read_clinical(tmp_path / "t.parquet"), [[365.25, 1], [np.nan] * 2]
    )


def test_gct_metadata_rows(write):
    table = read_clinical(write(samples.GCT_13))
    np.testing.assert_array_equal(table["dose"], [10, np.nan, 30])
    assert table["arm"].to_dict() == {"S1": "a", "S2": "b", "S3": "a"}
