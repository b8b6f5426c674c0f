"""The files are written by R itself: see r_files/make.R."""

from pathlib import Path

import numpy as np
import pytest

from netpen import InputError, read_clinical, read_expression, read_network
from netpen.cohorts import Columns, read_cohort
from tests.io.samples import assert_same_values, edges_of

FOLDER = Path(__file__).parent / "r_files"
EXPERIMENTS = ["expression_set.rds", "experiment.rds", "ranged.rds"]
PLAIN = ["matrix.rds", "samples_in_rows.rds", "frame.rds", "one.RData", "two.RData#values"]


@pytest.mark.parametrize("name", [*PLAIN, "two.RData", *EXPERIMENTS])
def test_expression(name):
    assert_same_values(read_expression(FOLDER / name))


@pytest.mark.parametrize("name", ["clinical.rds", "two.RData", *EXPERIMENTS])
def test_clinical_columns_keep_their_missing_values(name):
    table = read_clinical(FOLDER / name)
    assert list(table.index) == ["S1", "S2", "S3"]
    np.testing.assert_array_equal(table[["age", "time"]], [[50, 12.5], [np.nan, 3], [70, 30.25]])
    assert table["site"].dropna().to_dict() == {"S1": "Zürich", "S3": "Bern"}
    assert table["dead"].dropna().to_dict() == {"S1": "True", "S2": "False"}


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_an_experiment_is_its_own_clinical_table(name):
    cohort = read_cohort(FOLDER / name, columns=Columns(time="time", event="dead"))
    assert cohort.y.tolist() == [(True, 12.5), (False, 3)]


def test_counts_dense_or_sparse():
    counts = read_expression(FOLDER / "experiment.rds", layer="counts")
    np.testing.assert_array_equal(counts, [[0, 3, 0], [1, np.nan, 0], [0, 0, 7]])
    sparse = read_expression(FOLDER / "sparse.rds")
    assert sparse.sparse.density == pytest.approx(1 / 3)
    assert_same_values(sparse, counts.fillna(0))


def test_whole_numbers_may_name_the_rows():
    assert_same_values(read_expression(FOLDER / "entrez.rds", symbols=True))


def test_edges():
    assert edges_of(read_network(FOLDER / "edges.rds")) == {"EGFR-TP53": 1, "EGFR-MYC": 1}


@pytest.mark.parametrize(
    ("name", "layer", "message"),
    [
        ("nameless.rds", None, "no column names"),
        ("two.RData#other", None, "holds values, clinical"),
        ("experiment.rds", "tpm", "may be logs, counts"),
        ("matrix.rds", "tpm", "has only one"),
    ],
)
def test_refusals(name, layer, message):
    with pytest.raises(InputError, match=message):
        read_expression(FOLDER / name, layer=layer)
