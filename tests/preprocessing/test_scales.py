import numpy as np
import pytest

from netpen import read_expression
from netpen.preprocessing.scales import find_two_scales


@pytest.mark.parametrize("seed", range(10))
def test_batches_are_found_but_subtypes_and_gradients_are_not(seed):
    random = np.random.default_rng(seed)
    values, group = random.normal(size=(90, 300)), np.arange(90) < 30
    subtypes = values + np.outer(group, 6.0 * (np.arange(300) < 60))
    gradient = values + 3 * random.normal(size=(90, 1))
    assert find_two_scales(subtypes) is None and find_two_scales(gradient) is None
    batches = values + np.outer(group, random.normal(0, 3, 300))
    batches[random.random(batches.shape) < 0.05] = np.nan
    np.testing.assert_array_equal(find_two_scales(batches), group)


def test_real_cohorts_pass_alone_and_not_pooled(shared_data):
    names = ("glioma_freije", "glioma_phillips", "breast_wang2005_sub150", "gdsc_drug499")
    tables = [read_expression(shared_data / "cohorts" / n / "expression.tsv.gz") for n in names]
    assert all(find_two_scales(table.to_numpy()) is None for table in tables)
    first, second = tables[0].align(tables[1], join="inner", axis=1)
    assert find_two_scales(np.vstack([first, second])).sum() == len(second)
