import numpy as np
import pytest
from scipy import sparse

from netpen.preprocessing import Transform
from netpen.preprocessing.genes import merge_rows
from netpen.preprocessing.transforms import apply_transform

COUNTS = np.array([[0, 3, 1, 0], [0, 0, 0, 0], [8, 0, 2, 5.0]])


@pytest.mark.parametrize("name", ["log2", "log2cpm"])
def test_sparse_counts_stay_sparse_and_give_the_dense_result(name):
    genes, given = ["A", "B", None, "A"], sparse.csr_array(COUNTS)
    found, names = merge_rows(apply_transform(given, Transform(name=name))[0], genes)
    expected, _ = merge_rows(apply_transform(COUNTS, Transform(name=name))[0], genes)
    assert sparse.issparse(found) and list(names) == ["A", "B"]
    np.testing.assert_allclose(found.toarray(), expected)
    np.testing.assert_array_equal(given.toarray(), COUNTS)
