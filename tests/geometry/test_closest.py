"""The closest point of a triangle."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from myocohort.geometry.closest import closest_places


@given(st.integers(0, 2**32))
def test_no_point_of_the_triangle_is_closer(seed):
    random = np.random.default_rng(seed)
    corners, queries = random.normal(size=(3, 3)), random.normal(size=(40, 3))
    found = closest_places(queries, corners, np.array([[0, 1, 2]])).on(corners)
    weights = np.linalg.solve(corners.T, found.T)
    assert weights.min() > -1e-6
    np.testing.assert_allclose(weights.sum(axis=0), 1, atol=1e-6)
    # On a convex set, every corner lies behind the plane through the closest point.
    assert np.einsum("qi,qci->qc", queries - found, corners - found[:, None]).max() < 1e-9
