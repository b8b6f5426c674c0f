import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netpen.solvers.norms.dual_ball import project

MAGNITUDES = st.lists(st.sampled_from([0.0, 1.0]) | st.floats(1e-6, 1e3), min_size=2, max_size=6)


@pytest.mark.parametrize("order", [1.0, 1.01, 8 / 7, 2.0, 3.0, 11.0])
@given(values=MAGNITUDES, radius=st.floats(0.5, 3))
def test_the_projection_is_the_nearest_point_of_the_ball(order, values, radius):
    point, nearest = np.array(values), np.empty(len(values))
    is_outside = project(point, nearest, len(point), radius, order)
    if not is_outside:
        assert np.linalg.norm(point, order) <= radius * (1 + 1e-12)
        assert (nearest == point).all()
        return
    assert np.linalg.norm(nearest, order) == pytest.approx(radius, rel=1e-9)
    # No point of the ball lies further along the normal: Hölder's inequality is tight.
    normal, gamma = point - nearest, np.inf if order == 1 else order / (order - 1)
    size = np.abs(normal).max() + 1e-300
    support = radius * size * np.linalg.norm(normal / size, gamma)
    assert normal @ nearest == pytest.approx(support, rel=1e-7, abs=1e-9)
