import gzip
import zipfile

import pytest

from netpen import InputError, read_expression, read_network
from netpen.io import limits
from tests.io.samples import EXPRESSION, KGML, VALUES


def test_a_gzip_file_that_unpacks_to_far_more_than_real_data_is_refused(write):
    with pytest.raises(InputError, match="unpacks to more than"):
        read_expression(write(gzip.compress(b"1\t" * 2**22) * 20))


def test_a_workbook_that_unpacks_to_far_more_than_real_data_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("[Content_Types].xml", b"")
        book.writestr("xl/worksheets/sheet1.xml", b" " * (limits.ANY_EXPANSION_BYTES + 1))
    with pytest.raises(InputError, match="once unpacked, past the limit"):
        read_expression(tmp_path / "book.xlsx")


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.tsv").open("wb") as file:
        file.truncate(limits.MAX_TEXT_BYTES + 1)
    with pytest.raises(InputError, match="bytes, past the limit"):
        read_expression(tmp_path / "huge.tsv")
    (tmp_path / "huge.tsv").unlink()


@pytest.mark.parametrize("limit", ["MAX_VALUES", "MAX_COLUMNS", "MAX_LINE_CHARACTERS"])
def test_table_limits(write, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(InputError, match="past the limit of 3"):
        read_expression(write(EXPRESSION))


def test_parquet_and_xml_limits(write, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 3)
    monkeypatch.setattr(limits, "MAX_XML_BYTES", 3)
    VALUES.to_parquet(tmp_path / "values.parquet")
    with pytest.raises(InputError, match="12 cells, past the limit"):
        read_expression(tmp_path / "values.parquet")
    with pytest.raises(InputError, match="XML, past the limit"):
        read_network(write(KGML))


def test_gene_sets_whose_cliques_pass_the_edge_limit_are_refused(write):
    genes = "|".join(f"G{number}" for number in range(11_000))
    with pytest.raises(InputError, match="60,494,500 edges, past the limit"):
        read_network(write(f"ALL|everything|{genes}\n", "sets.gmt"))
