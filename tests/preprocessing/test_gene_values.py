import numpy as np
import pytest
from scipy import sparse

from netpen import InputError
from netpen.preprocessing import Preparation, Transform
from netpen.preprocessing.gene_values import to_genes

CPM = Transform(name="log2cpm")
GENES = np.array([f"gene{n}" for n in range(200)], dtype=object)
COUNTS = np.random.default_rng(0).poisson(np.linspace(50, 500, 200), (8, 200)).astype(float)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_counts_per_million_compare_or_are_refused(form):
    def new(counts, genes):
        values = to_genes(form(counts), genes, CPM, trained=trained).values
        return values.toarray() if sparse.issparse(values) else values

    trained = Preparation(library=to_genes(form(COUNTS), GENES, CPM).library)
    expected = np.log2(1 + 1e6 * COUNTS / COUNTS.sum(axis=1, keepdims=True))
    more = new(np.hstack([COUNTS, COUNTS]), np.append(GENES, GENES + "-AS1"))
    np.testing.assert_allclose(more[:, :200], expected)
    # Left uncorrected, the 4% of reads that these lack would add 0.06 to every value.
    np.testing.assert_allclose(new(COUNTS[:, 30:], GENES[30:]), expected[:, 30:], atol=0.004)
    with pytest.raises(InputError, match=r"lacks 100 of the training file's 200 rows.*29% of the"):
        new(COUNTS[:, 100:], GENES[100:])


def test_one_patient_has_the_same_rows_merged_as_in_training():
    genes = np.array(["A", "A", "B", "B"], dtype=object)
    values = np.array([[8.0, 0, 6, 0], [9, 0, 7, 1]])
    fitted = to_genes(values, genes, Transform())
    np.testing.assert_array_equal(fitted.values, [[8, 3], [9, 4]])
    trained = Preparation(rows_averaged=fitted.rows_averaged)
    for patient in (values[:1], np.array([[8.0, 1, 6, 0]])):
        np.testing.assert_array_equal(
            to_genes(patient, genes, Transform(), trained=trained).values, [[8, 3]]
        )
    released = Preparation(duplicate_genes="mean")
    assert to_genes(values, genes, Transform(), trained=released).values[0, 0] == 4
