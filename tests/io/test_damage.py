"""Damaged files of every format give a read or an input error, and never another error."""

import contextlib
import gzip
import io

import numpy as np
import pytest
from hypothesis import given, settings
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
    "characteristics.txt": (read_clinical, samples.SERIES_MATRIX),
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
INSERTED = [
    b"",
    b"\t",
    b"\n",
    b"\r",
    b",",
    b";",
    b" ",
    b'"',
    b"#",
    b"\0",
    b"\xff",
    b"-",
    b"NA",
    b"9",
]
EDITS = st.lists(
    st.tuples(
        st.integers(0, 10**6),
        st.sampled_from([0, 1, 3, 12, 10**6]),
        st.sampled_from(INSERTED) | st.binary(max_size=3),
    ),
    min_size=1,
    max_size=3,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


@pytest.fixture(scope="module", params=["gz", "xlsx", "parquet", "h5ad"])
def packed(request, folder):
    buffer = io.BytesIO()
    if request.param == "gz":
        return gzip.compress(samples.EXPRESSION.replace("|", "\t").encode(), mtime=0)
    if request.param == "h5ad":
        samples.import_anndata().AnnData(VALUES).write_h5ad(folder / "whole.h5ad")
        return (folder / "whole.h5ad").read_bytes()
    VALUES.T.to_excel(buffer) if request.param == "xlsx" else VALUES.T.to_parquet(buffer)
    return buffer.getvalue()


def damage(data, edits):
    for place, removed, inserted in edits:
        at = place % (len(data) + 1)
        data = data[:at] + inserted + data[at + removed :]
    return data


@pytest.mark.parametrize("name", TEXT)
@settings(max_examples=60)
@given(edits=EDITS)
def test_damaged_text_is_read_or_refused_by_name(folder, name, edits):
    read, text = TEXT[name]
    path = write_file(folder / name, damage(text.replace("|", "\t").encode(), edits))
    try:
        read(path)
    except InputError as error:
        assert str(error).startswith(str(path))


@given(edits=EDITS)
def test_a_damaged_binary_file_is_read_or_refused_by_name(folder, packed, edits):
    path = write_file(folder / "packed", damage(packed, edits))
    try:
        frame = read_expression(path)
    except InputError as error:
        assert str(error).startswith(str(path))
    else:
        if packed.startswith((b"\x1f\x8b", b"PK")) and frame.shape == VALUES.shape:
            np.testing.assert_array_equal(frame, VALUES)  # these formats have checksums


@settings(max_examples=100)
@given(edits=EDITS, part=st.sampled_from(["expression", "clinical", "network"]))
def test_a_study_with_a_damaged_file_is_joined_or_refused(folder, part, edits):
    paths = samples.StudyFiles(folder, samples=8).write()
    write_file(paths[part], damage(paths[part].read_bytes(), edits))
    columns = Columns(time="time", event="event", covariates=["age", "stage"], strata="site")
    with contextlib.suppress(InputError):
        cohort = read_cohort(**paths, columns=columns)
        assert len(cohort.X) == len(cohort.y) and cohort.X.columns.is_unique
        assert not np.isinf(cohort.X.to_numpy()).any()


@given(share=st.floats(0, 0.999))
def test_a_binary_file_cut_short_is_refused(folder, packed, share):
    with pytest.raises(InputError):
        read_expression(write_file(folder / "packed", packed[: int(share * len(packed))]))


@pytest.mark.parametrize("name", [name for name in TEXT if TEXT[name][0] is read_expression])
def test_expression_cut_anywhere_is_never_padded_or_shifted(folder, name):
    text = TEXT[name][1]
    for length in range(len(text)):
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
