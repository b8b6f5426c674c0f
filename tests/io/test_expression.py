import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from netpen import InputError, read_clinical, read_expression
from netpen.io import read_gene_list, read_id_map
from tests.io import samples
from tests.io.samples import EXPRESSION, VALUES, assert_same_values, import_anndata


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


TABBED = EXPRESSION.replace("|", "\t")
BODY = EXPRESSION.partition("\n")[2]
AS_SAVED = {
    "clean": EXPRESSION,
    "commas": EXPRESSION.replace("|", ","),
    "semicolons and decimal commas": EXPRESSION.replace("|", ";").replace(".", ","),
    "tabs and decimal commas": EXPRESSION.replace(".", ","),
    "aligned with spaces": EXPRESSION.replace("|", "   "),
    "byte order mark": TABBED.encode("utf-8-sig"),
    "UTF-16": TABBED.encode("utf-16"),
    "gzip": gzip.compress(TABBED.encode()),
    "CRLF": EXPRESSION.replace("\n", "\r\n"),
    "CR": EXPRESSION.replace("\n", "\r"),
    "no last line end": EXPRESSION.rstrip(),
    "stray spaces": EXPRESSION.replace("|", " | "),
    "empty rows": "\n" + EXPRESSION.replace("\n", "\n\n  \n|||\n"),
    "title": "Our study, batch 2\n\n" + EXPRESSION,
    "padded title": "Our study|||\nExported:|today||\n" + EXPRESSION,
    "comments": "# made by a pipeline\n#version 2\n" + EXPRESSION,
    "commented header": "#" + EXPRESSION,
    "R header": "S1|S2|S3\n" + BODY,
    "R quotes": '"","S1","S2","S3"\n' + BODY.replace("|", ",").replace("MYC", '"MYC"'),
    "trailing separator": EXPRESSION.replace("\n", "|\n"),
    "trailing separator below the header": "gene|S1|S2|S3\n" + BODY.replace("\n", "|\n"),
    "minus sign": EXPRESSION.replace("-", "\N{MINUS SIGN}"),
    "totals": EXPRESSION + "__no_feature|1|2|3\nTotal|13|10.25|12.875\n",
    "GCT 1.2": samples.GCT_12,
    "GCT 1.3": samples.GCT_13,
    "series matrix": samples.SERIES_MATRIX,
    "cBioPortal": "Hugo_Symbol|Entrez_Gene_Id" + samples.GCT_12.partition("Description")[2],
    "annotations": "id|symbol|about|Length|S1|S2|S3\n"
    + "".join(
        f"E{n}|{row.replace('|', '|a gene|900|', 1)}\n" for n, row in enumerate(BODY.split())
    ),
    "genes last": "S1|S2|S3|gene\n1.5|2.25|-3|TP53\n4|NA|6.125|EGFR\n7.5|8|9.75|MYC\n",
    "a second header line": "Hybridization REF|S1|S2|S3\ngene_id|count|count|count\n" + BODY,
    "a line of units": EXPRESSION.replace("\n", "\n|-|-|-\n", 1),
    "files as samples": "Geneid|/a/S1.sorted.bam|/b/S2.sorted.bam|C:\\b\\S3.bam\n" + BODY,
    "folders as samples": "Geneid|run/S1/quant.sf|run/S2/quant.sf|run/S3/quant.sf\n" + BODY,
    "symbols with Entrez ids": ",TP53 (7157),EGFR (1956),MYC (4609)\n"
    + VALUES.to_csv(header=False),
    "UTF-16 with no mark": TABBED.encode("utf-16-le"),
    "bzip2": bz2.compress(TABBED.encode()),
    "xz": lzma.compress(TABBED.encode()),
    "zip": zipped({"study/values.tsv": TABBED, "__MACOSX/study/._values.tsv": "x"}),
    "SOFT": samples.SERIES_SOFT,
    "a stray Latin-1 byte": samples.SERIES_MATRIX.replace("|", "\t")
    .replace("A study", "5 \xb5g \x81")
    .encode("latin-1"),
    "samples in rows": "sample|TP53|EGFR|MYC\nS1|1.5|4|7.5\nS2|2.25|NA|8\nS3|-3|6.125|9.75\n",
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_files_as_people_save_them_read_as_the_clean_one(write, form):
    assert_same_values(read_expression(write(AS_SAVED[form])))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("gene|S1|S2\n", "no rows of data from line 2"),
        (EXPRESSION[:-9], "Line 4 has 2 fields where 4"),
        (EXPRESSION[:-5], "Line 4 stops before its last value"),
        ("Title\n\n" + EXPRESSION.replace("|8|", "|8|8|"), "Line 6 has 5 fields"),
        (EXPRESSION.replace("\nMYC|7.5", "\n\nMYC|high"), "line 5, column 'S1' has 'high'"),
        (EXPRESSION.replace("7.5", "-inf"), "line 4, column 'S1' has '?-inf"),
        ("gene|S1|S2\nA|1,234|2\nB|3|4\n", "'1,234'.*thousands"),
        ("gene;S1;S2\nA;1.234;2,5\nB;3;4\n", "'1.234'.*thousands"),
        (EXPRESSION.replace("S3", "S1"), "S1 are repeated"),
        (zipped({"a.tsv": TABBED, "b.tsv": TABBED}), "holds a.tsv, b.tsv.*#a.tsv"),
        (samples.SERIES_SOFT.partition("^SAMPLE = S3")[0], "has 2 of its 3 samples"),
        (BODY, "first row holds numbers"),
        (EXPRESSION.replace("EGFR", '"EGFR'), "Line 3"),
        (gzip.compress(TABBED.encode(), mtime=0)[:-6], "gzip file is damaged or cut short"),
        (samples.GCT_12.rpartition("MYC")[0], "promises 3 rows, but there are 2, up to line 5"),
        (samples.GCT_12.replace("3|3", "3|4"), "promises 4 samples"),
        (samples.SERIES_MATRIX.rpartition("!")[0], "line 11 with no !series_matrix_table_end"),
        (samples.SERIES_MATRIX.partition('"TP53"')[0] + "!series_matrix_table_end", "is empty"),
    ],
)
def test_a_faulty_file_is_refused_by_name_and_place(write, content, message):
    with pytest.raises(InputError, match=rf"file\.txt: .*{message}"):
        read_expression(write(content))


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    for path in (tmp_path / "absent.tsv", tmp_path):
        with pytest.raises(InputError, match=r"cannot be opened|holds no files of counts"):
            read_expression(path)


def test_orientation_follows_the_known_samples_or_genes(write):
    path = write("id|TP53|EGFR|MYC\nS1|1.5|4|7.5\nS2|2.25|NA|8\nS3|-3|6.125|9.75\n")
    assert_same_values(read_expression(path, samples=["s2", "S3"]))
    assert_same_values(read_expression(path, genes=["MYC"]))
    assert_same_values(read_expression(path, genes_in="columns"))
    with pytest.raises(InputError, match="`genes_in="):
        read_expression(write("id|1|2\n1|0.5|0.6\n2|0.7|0.8\n"), samples=["1", "2"])


def test_with_no_clue_well_known_ids_tell_which_way_a_table_lies(write):
    assert_same_values(read_expression(write(VALUES.to_csv())))
    barcodes = VALUES.set_axis([f"TCGA-ZZ-000{n}" for n in "123"]).add_suffix("_at", axis=1)
    assert_same_values(read_expression(write(barcodes.to_csv())), barcodes)


@pytest.mark.parametrize(
    ("header", "ids"),
    [
        ("S1_sorted.bam|S2_sorted.bam", ["S1", "S2"]),
        ("S1Aligned.sortedByCoord.out.bam|S2Aligned.sortedByCoord.out.bam", ["S1", "S2"]),
        ("GSM1_liver.CEL.gz|GSM2_lung.CEL.gz", ["GSM1", "GSM2"]),
        ("a/1.bam|a/2.bam", ["a/1.bam", "a/2.bam"]),
    ],
)
def test_samples_named_by_file_take_the_known_ids(write, header, ids):
    assert list(read_expression(write(f"gene|{header}\nA|1|2\nB|3|4\n"), samples=ids).index) == ids


def test_a_member_of_an_archive_can_be_named(write):
    path = write(zipped({"notes.txt": "x", "data/values.tsv": TABBED}), "all.zip")
    assert_same_values(read_expression(f"{path}#values.tsv"))


def test_a_geo_data_set_names_its_genes_and_subsets(write):
    path = write(samples.GDS_SOFT)
    assert_same_values(read_expression(path), VALUES.set_axis(["GSM1", "GSM2", "GSM3"]))
    assert list(read_expression(path, gene_column="ID_REF")) == ["1_at", "2_at", "3_at"]
    assert read_clinical(path)["disease state"].to_dict() == {
        "GSM1": "relapsed",
        "GSM3": "relapsed",
    }
    assert read_clinical(write(samples.SERIES_SOFT))["age"].tolist() == [50, 60, 70]


def test_a_series_of_12000_samples(write):
    names = [f"GSM{1_000_000 + n}" for n in range(12_000)]
    row = "|".join(names)
    text = f'!Series_sample_id|"{" ".join(names)}"\n!Sample_geo_accession|{row}\n'
    text += f"!series_matrix_table_begin\nID_REF|{row}\nA{'|1' * 12_000}\n!series_matrix_table_end"
    assert read_expression(write(text)).shape == (12_000, 1)


def test_parquet_keeps_ids_that_pandas_stored_as_a_range(tmp_path):
    for index in (pd.RangeIndex(101, 104), pd.RangeIndex(3, name="sample"), pd.RangeIndex(3)):
        VALUES.set_axis(index).to_parquet(path := tmp_path / "values.parquet")
        assert_same_values(read_expression(path), VALUES.set_axis(index.astype(str)))


@pytest.mark.parametrize("suffix", ["", ".17", ".17_7"])
def test_ensembl_ids_lose_any_version(write, suffix):
    assert list(read_expression(write(f"id|S1|S2\nENSG00000002586{suffix}|1|2\n"))) == [
        "ENSG00000002586"
    ]


def test_an_empty_row_does_not_dilute_its_gene(write):
    star = write("id|S1|S2\nENSG01.2|1023|4095\nENSG01.2_PAR_Y|0|0\nENSG02|0|0\nENSG02|0|0\n")
    expected = {"ENSG01": [10, 12], "ENSG02": [0, 0]}
    assert read_expression(star, transform="log2").to_dict("list") == expected
    toil = write("sample|S1|S2\nX|7|8\nY|-9.9658|-9.9658\n")
    assert read_expression(toil, id_map={"X": "CD99", "Y": "CD99"})["CD99"].tolist() == [7, 8]


@pytest.mark.parametrize("transform", ["log2", "log2cpm"])
def test_logs_are_not_taken_twice(write, transform):
    with pytest.raises(InputError, match="logs already"):
        read_expression(write(EXPRESSION.replace("-", "")), transform=transform)


def test_one_sample_may_have_a_header_of_one_name(write):
    for header in ("S1", "|S1"):
        frame = read_expression(write(f"{header}\nTP53|1.5\nEGFR|4\nMYC|7.5\n"))
        assert_same_values(frame, VALUES[:1])


def test_ids_stay_text(write):
    frame = read_expression(write("gene|01005|1E5\nNA|1|2\nnan|3|4\n007|5|6\n"))
    assert list(frame.index) == ["01005", "1E5"]
    assert list(frame.columns) == ["NA", "nan", "007"]
    frame = read_expression(write("sample|A|B|C\n01005|1|2|3\n1E5|3|4|5\n"))
    assert list(frame.index) == ["01005", "1E5"]


def test_a_gene_on_several_rows_gets_their_mean(write):
    frame = read_expression(write("gene|S1|S2\nA|1|NA\nB|0|0\nA|3|5\n"))
    assert frame["A"].tolist() == [2, 5]
    assert frame.attrs["notes"]["genes_averaged_over_several_rows"] == ["A"]


def test_symbols_turned_into_dates_are_reported_and_not_guessed(write):
    rows = ["1-Mar", "1-Mar", "Sep-02", "2021-09-07", "MARCH1", "SEPT2", "DEC1", "OCT4", "Oct-4"]
    frame = read_expression(write("gene|S1|S2\n" + "".join(f"{row}|1|2\n" for row in rows)))
    assert frame.attrs["notes"]["symbols_turned_into_dates_dropped"] == rows[:4]
    assert list(frame.columns) == rows[4:]


def test_cbioportal_ids_follow_the_known_genes_and_fill_each_others_gaps(write):
    path = write("Hugo_Symbol|Entrez_Gene_Id|S1|S2\nTP53|7157|1|2\n|1956|3|4\n")
    assert list(read_expression(path).columns) == ["TP53", "1956"]
    assert list(read_expression(path, genes=["7157", "1956"]).columns) == ["7157", "1956"]


def test_firehose_labels_give_their_symbol(write):
    frame = read_expression(write(b"gene\tS1\tS2\nTP53|7157\t1\t2\n?|100\t3\t4\n"))
    assert list(frame.columns) == ["TP53", "100"]


def test_spreadsheets(tmp_path):
    path = tmp_path / "book.xlsx"
    VALUES.T.to_excel(path, startrow=2, startcol=1, index_label="gene")
    assert_same_values(read_expression(path))
    with pd.ExcelWriter(path) as book:
        VALUES.T.to_excel(book, sheet_name="raw")
        (VALUES.T + 1).to_excel(book, sheet_name="shifted")
    with pytest.raises(InputError, match="Several sheets hold tables: raw, shifted"):
        read_expression(path)
    assert_same_values(read_expression(f"{path}#shifted"), VALUES + 1)


def test_parquet_either_way_round(tmp_path):
    for frame in (VALUES, VALUES.T):
        frame.to_parquet(tmp_path / "values.parquet")
        assert_same_values(read_expression(tmp_path / "values.parquet", samples=["S1"]))


def test_h5ad_keeps_sparse_layers_sparse_and_offers_obs(tmp_path):
    anndata = import_anndata()
    counts = np.array([[0, 3, 0], [1, 0, 0], [0, 0, 7.0]])
    data = anndata.AnnData(VALUES, layers={"counts": sparse.csr_matrix(counts)})
    data.obs["age"] = [50, np.nan, 70]
    data.raw = anndata.AnnData(VALUES[["MYC"]] * 2)
    data.write_h5ad(path := tmp_path / "cells.h5ad")

    assert_same_values(read_expression(path))
    assert_same_values(read_expression(path, layer="raw"), VALUES[["MYC"]] * 2)
    logged = read_expression(path, layer="counts", transform="log2")
    assert logged.sparse.density == pytest.approx(1 / 3)
    np.testing.assert_array_equal(logged.to_numpy(), np.log2(counts + 1))
    np.testing.assert_array_equal(read_clinical(path)["age"], [50, np.nan, 70])
    with pytest.raises(InputError, match="`layer` may be X, counts, raw"):
        read_expression(path, layer="count")


def test_id_maps(write):
    assert read_id_map(write(samples.PLATFORM)) == {"1_at": "TP53", "2_at": None, "4_at": "MYC"}
    pairs = "ENSG01.5|TP53\nENSG02|MYC\nENSG03|A\nENSG03|B\n"
    expected = {"ENSG01": "TP53", "ENSG02": "MYC", "ENSG03": None}
    assert read_id_map(write(pairs)) == read_id_map(write("gene_id|symbol\n" + pairs)) == expected
    assert read_id_map(write("Symbol,Entrez\nTP53,7157\n")) == {"7157": "TP53"}
    for reordered in (
        "gene|probe\nTP53|1_at\n",
        "probe|gene|note\n1_at|TP53|x\n",
        "GB_ACC|ID|Gene Symbol\nU1|1_at|TP53\n",
    ):
        assert read_id_map(write(reordered)) == {"1_at": "TP53"}

    rows = "id|S1|S2\nENSG01.9|1|2\nENSG02.1|3|4\nENSG03.1|5|6\nENSG04.1|7|8\n"
    frame = read_expression(write(rows), id_map=expected)
    assert frame.to_dict("list") == {"TP53": [1, 2], "MYC": [3, 4]}
    assert frame.attrs["notes"]["rows_of_several_genes_dropped"] == 1
    assert frame.attrs["notes"]["rows_not_in_id_map_dropped"] == 1


@pytest.mark.parametrize(
    "content",
    [
        "TP53\nEGFR\nMYC\n",
        "gene\nTP53\n\nEGFR \nMYC",
        "TP53, EGFR, MYC\n",
        "TP53|tumor protein\nEGFR|a receptor\nMYC|a factor\n",
        EXPRESSION,
        AS_SAVED["R header"],
        samples.GCT_12,
    ],
)
def test_gene_lists(write, content):
    assert read_gene_list(write(content)) == ["TP53", "EGFR", "MYC"]
