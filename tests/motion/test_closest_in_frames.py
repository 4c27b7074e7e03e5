import numpy as np
import pytest
from scipy.spatial import ConvexHull

from myocohort.geometry.closest import closest_places
from myocohort.motion.closest_in_frames import closest_in_frames


@pytest.mark.parametrize("count", [4, 30, 500])
def test_it_equals_the_plain_form_in_every_frame(count):
    random = np.random.default_rng(count)
    sphere = (shell := random.normal(size=(count, 3))) / np.linalg.norm(shell, axis=1, keepdims=True)
    points, triangles = sphere * random.uniform(20, 50, (3, 1, 3)), ConvexHull(sphere).simplices
    queries = random.normal(0, 40, (3, 200, 3))
    plain = [
        closest_places(asked, each, triangles).on(each) for asked, each in zip(queries, points, strict=True)
    ]
    np.testing.assert_allclose(closest_in_frames(queries, points, triangles), plain, atol=1e-6)
