import numpy as np
import pytest

from netpen.preprocessing.rescaling import describe_scale_difference, rescale


@pytest.mark.parametrize("shape", [(1, 5), (1, 500), (12, 20), (200, 500)])
def test_samples_of_the_training_population_are_rarely_taken_for_another_scale(shape):
    random = np.random.default_rng(0)
    mean, scale = random.normal(8, 2, shape[1]), random.uniform(0.5, 2, shape[1])
    draws = [random.normal(mean, scale, shape) for _ in range(50)]
    assert not any(describe_scale_difference(values, mean, scale) for values in draws)
    assert all(describe_scale_difference(2**values, mean, scale) for values in draws)


def test_rescaling_gives_the_training_moments_and_no_value_for_a_constant_gene():
    values = np.random.default_rng(0).normal(100, 30, (40, 3))
    values[0, 0], values[:, 2] = np.nan, 0.1
    result = rescale(values, values, np.array([1.0, 2, 3]), np.array([4.0, 5, 6]))
    np.testing.assert_allclose(np.nanmean(result[:, :2], axis=0), [1, 2])
    np.testing.assert_allclose(np.nanstd(result[:, :2], axis=0), [4, 5])
    assert np.isnan(result[:, 2]).all()
