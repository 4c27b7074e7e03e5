import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from myocohort.errors import InputError
from myocohort.motion.frame import anatomical_frame
from myocohort.motion.segments import SEGMENT_NAMES, membership, segment_numbers
from myocohort.motion.wall import Wall
from myocohort.motion.weights import Spheroid
from tests.motion import hearts

WALL = hearts.wall()
coordinates = st.floats(-150, 150)


def test_the_frame_points_to_the_anterior_wall_of_a_heart_in_a_body():
    # In RAS the apex points left, forward and down, and the right ventricle lies to the right and in front.
    frame = anatomical_frame(np.array([-60.0, 50, -40]), np.zeros(3), (1, 1, 0))
    assert frame.axes[1] @ (0, 0, 1) > 0.8
    np.testing.assert_allclose(frame.axes @ frame.axes.T, np.eye(3), atol=1e-15)
    np.testing.assert_allclose(frame.to_local(np.zeros(3)), (0, 0, frame.length / 2), atol=1e-12)


def test_a_septum_along_the_axis_is_refused():
    with pytest.raises(InputError, match="along the ventricle's long axis"):
        anatomical_frame(np.zeros(3), np.array([0.0, 0, 90]), (0.1, 0, 1))


@pytest.mark.parametrize(
    ("point", "number", "name"),
    [
        ((0, 25, 30), 1, "basal anterior"),
        ((22, 12, 30), 2, "basal anteroseptal"),
        ((22, -12, 30), 3, "basal inferoseptal"),
        ((0, -25, 0), 10, "mid inferior"),
        ((-22, -12, 0), 11, "mid inferolateral"),
        ((-22, 12, 0), 12, "mid anterolateral"),
        ((0, 15, -25), 13, "apical anterior"),
        ((15, 0, -25), 14, "apical septal"),
        ((-15, 0, -25), 16, "apical lateral"),
        ((0, 0, -50), 17, "apical cap"),
    ],
)
def test_segments_are_numbered_as_the_aha_does(point, number, name):
    assert segment_numbers(np.array([point], float), 90) == [number]
    assert SEGMENT_NAMES[number - 1] == name
    assert WALL.weights.values(np.array(point, float)).argmax() == number - 1


@given(coordinates, coordinates, coordinates)
def test_weights_and_shares_sum_to_one_anywhere(x, y, z):
    point = np.array([[x, y, z]])
    for shares in (WALL.weights.values(point), membership(point, 90)):
        assert shares.min() >= 0
        assert shares.sum() == pytest.approx(1)


def test_the_angles_are_those_of_prolate_spheroidal_coordinates():
    mu, nu, phi = np.random.default_rng(0).uniform((0.2, 0, 0), (1, np.pi, 2 * np.pi), (50, 3)).T
    angles = np.column_stack([np.sin(nu) * np.cos(phi), np.sin(nu) * np.sin(phi), np.cos(nu)])
    points = 40 * angles * np.column_stack([np.sinh(mu), np.sinh(mu), np.cosh(mu)]) + (0, 0, 7)
    np.testing.assert_allclose(Spheroid(7, 40, 0).angles(points), angles, atol=1e-12)


def test_gradients_hold_on_the_wall_on_the_axis_at_the_foci_and_on_the_seam():
    weights, heights = WALL.weights, np.linspace(-80, 80, 41)
    centre, focus, _ = weights.spheroid
    axis = np.outer([*heights, centre - focus, centre + focus], (0, 0, 1))
    points = np.vstack([WALL.points, axis, axis - (25, 0, 0)])
    steps = 1e-4 * np.eye(3)
    differences = [(weights.values(points + step) - weights.values(points - step)) / 2e-4 for step in steps]
    np.testing.assert_allclose(weights.gradients(points), np.stack(differences, axis=-1), atol=1e-7)
    assert np.abs(weights.gradients(points)).max() < 0.25


def test_a_wall_that_lacks_a_segment_is_refused():
    kept = WALL.points[:, 2] > -30
    with pytest.raises(InputError, match="apical cap"):
        Wall.of(hearts.FRAME, WALL.points[kept], WALL.measure[kept], WALL.normals[kept], solid=False)
