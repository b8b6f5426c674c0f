"""Damaged files of every format give a read or an input error, and never another error.

Each test also demands that the whole file is read, and that some of the damage is refused.
"""

import contextlib
import gzip
import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netpen import InputError, read_clinical, read_expression, read_gene_sets, read_network
from netpen.cohorts import Columns, read_cohort
from netpen.io import read_gene_list, read_id_map
from tests.io import samples
from tests.io.samples import VALUES, edges_of, write_file

TEXT = {
    "values.tsv": (read_expression, samples.EXPRESSION),
    "values.csv": (read_expression, samples.EXPRESSION.replace("|", ",")),
    "old.gct": (read_expression, samples.GCT_12),
    "new.gct": (read_expression, samples.GCT_13),
    "series.txt": (read_expression, samples.SERIES_MATRIX),
    "series.soft": (read_expression, samples.SERIES_SOFT),
    "characteristics.txt": (read_clinical, samples.SERIES_MATRIX),
    "subsets.soft": (read_clinical, samples.GDS_SOFT),
    "clinical.txt": (read_clinical, samples.CLINICAL),
    "edges.tsv": (read_network, samples.EDGE_LIST),
    "links.txt": (read_network, samples.STRING_LINKS),
    "biogrid.txt": (read_network, samples.BIOGRID),
    "net.sif": (read_network, samples.SIF),
    "extended.txt": (read_network, samples.EXTENDED_SIF),
    "pathway.xml": (read_network, samples.KGML),
    "net.graphml": (read_network, samples.GRAPHML),
    "sets.gmt": (read_gene_sets, samples.GMT),
    "platform.txt": (read_id_map, samples.PLATFORM),
    "genes.txt": (read_gene_list, "gene\nTP53\nEGFR\nMYC\n"),
}
INSERTED = [b"", b"NA", *(bytes([code]) for code in b'\t\n\r,; "#\0\xff-9')]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


@pytest.fixture(scope="module", params=["gz", "xlsx", "parquet", "h5ad", "rds"])
def packed(request, folder):
    buffer = io.BytesIO()
    if request.param == "gz":
        return gzip.compress(samples.EXPRESSION.replace("|", "\t").encode(), mtime=0)
    if request.param == "rds":
        return (Path(__file__).parent / "r_files" / "matrix.rds").read_bytes()
    if request.param == "h5ad":
        samples.import_anndata().AnnData(VALUES).write_h5ad(folder / "whole.h5ad")
        return (folder / "whole.h5ad").read_bytes()
    VALUES.T.to_excel(buffer) if request.param == "xlsx" else VALUES.T.to_parquet(buffer)
    return buffer.getvalue()


def read_damaged(read, path, data, count, start=0, stop=None):
    """What `read` makes of copies with one edit each in data[start:stop], less those it refuses."""
    random, results = np.random.default_rng(0), []
    stop = len(data) if stop is None else stop
    for at in random.integers(start, stop, count):
        end = min(at + random.choice([0, 1, 3, 12, 10**6]), stop)
        write_file(path, data[:at] + INSERTED[random.integers(len(INSERTED))] + data[end:])
        try:
            results.append(read(path))
        except InputError as error:
            assert str(path) in str(error)
    assert len(results) < count
    return results


@pytest.mark.parametrize("name", TEXT)
def test_damaged_text_is_read_or_refused_by_name(folder, name):
    read, text = TEXT[name]
    whole = read(write_file(folder / name, text))
    assert whole.n_edges if read is read_network else len(whole) > 1
    read_damaged(read, folder / name, text.replace("|", "\t").encode(), 60)


@pytest.mark.parametrize("name", ["values.tsv", "values.csv", "old.gct", "new.gct", "series.txt"])
def test_damage_to_one_gene_leaves_the_others_right(folder, name):
    data = TEXT[name][1].replace("|", "\t").encode()
    start = data.index(b"EGFR")
    frames = read_damaged(read_expression, folder / name, data, 60, start, data.index(b"\n", start))
    assert frames
    for frame in frames:
        samples.assert_same_values(frame[["TP53", "MYC"]], VALUES[["TP53", "MYC"]])


def test_a_damaged_binary_file_is_read_or_refused_by_name(folder, packed):
    whole = read_expression(write_file(folder / "packed", packed))
    samples.assert_same_values(whole)
    for frame in read_damaged(read_expression, folder / "packed", packed, 30):
        if packed.startswith((b"\x1f\x8b", b"PK")):  # these formats have checksums
            samples.assert_same_values(frame)


@pytest.mark.parametrize("part", ["expression", "clinical", "network"])
def test_a_study_with_a_damaged_file_is_joined_or_refused(folder, part):
    paths = samples.StudyFiles(folder, samples=8).write()
    columns = Columns(time="time", event="event", covariates=["age", "stage"], strata="site")
    whole = read_cohort(**paths, columns=columns)
    assert whole.X.shape == (8, 15)
    cohorts = read_damaged(
        lambda _: read_cohort(**paths, columns=columns), paths[part], paths[part].read_bytes(), 30
    )
    assert cohorts
    for cohort in cohorts:
        assert len(cohort.X) == len(cohort.y) and cohort.X.columns.is_unique
        assert not np.isinf(cohort.X.to_numpy()).any()


@given(share=st.floats(0, 0.999))
def test_a_binary_file_cut_short_is_refused(folder, packed, share):
    with pytest.raises(InputError):
        read_expression(write_file(folder / "packed", packed[: int(share * len(packed))]))


@pytest.mark.parametrize("name", [name for name in TEXT if TEXT[name][0] is read_expression])
def test_expression_cut_anywhere_is_never_padded_or_shifted(folder, name):
    text = TEXT[name][1]
    samples.assert_same_values(read_expression(write_file(folder / name, text)))
    for length in range(0, len(text), 1 + len(text) // 300):
        with contextlib.suppress(InputError):
            frame = read_expression(write_file(folder / name, text[:length]))
            assert list(frame.index) == list(VALUES.index), text[:length]
            differs = (frame.fillna(99) != VALUES[frame.columns].fillna(99)).to_numpy()
            # Nothing marks a cut inside the very last number of a plain table.
            assert not differs.ravel()[:-1].any(), text[:length]
            assert not np.isnan(frame.iloc[-1, -1]), text[:length]


@pytest.mark.parametrize("name", ["links.txt", "biogrid.txt", "pathway.xml", "net.graphml"])
def test_a_network_cut_anywhere_gains_no_edge(folder, name):
    text = TEXT[name][1]
    whole = edges_of(read_network(write_file(folder / name, text)))
    for length in range(text.index("\n"), len(text)):
        with contextlib.suppress(InputError):
            found = edges_of(read_network(write_file(folder / name, text[:length])))
            assert found.items() <= whole.items(), text[:length]
