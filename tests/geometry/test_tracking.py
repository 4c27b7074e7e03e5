import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from myocohort.geometry.tracking import drift, excursion, flipped_triangles, jerks, jumps, principal_spreads

SQUARE = np.array([[0, 0, 0], [9, 0, 0], [9, 9, 0], [0, 9, 0]], float)


def moved(heights):
    return SQUARE + np.multiply.outer(heights, [0, 0, 1])[:, None]


def test_steady_acceleration_has_no_jerk_and_a_shift_has_its_own_length():
    heights = np.arange(10.0) ** 2
    assert jerks(moved(heights))[1:-2] == pytest.approx(0)
    assert jerks(moved(heights + 3 * (np.arange(10) > 4)))[1:-2] == pytest.approx([0, 0, 1.5, 3, 1.5, 0, 0])


def test_a_brisk_step_along_the_path_is_no_jump_but_one_aside_or_back_is():
    brisk = moved(np.cumsum([1.0, 1, 1, 1, 3, 1, 1, 1, 1]))
    assert jumps(brisk)[1:-2] == pytest.approx(0)
    steady = moved(np.arange(9.0))
    assert jumps(steady + np.multiply.outer(np.arange(9) > 3, [4, 0, 0])[:, None])[3] == pytest.approx(4)
    assert jumps(steady[[0, 1, 2, 4, 3, 5, 6, 7, 8]])[3] > 1


@pytest.mark.parametrize("repeats_first_frame", [False, True])
@pytest.mark.parametrize("start", [0, 1.5])
def test_a_closed_cycle_does_not_drift_wherever_it_starts(start, repeats_first_frame):
    cycle = moved(10 * np.cos(start + np.linspace(0, 2 * np.pi, 30, endpoint=repeats_first_frame)))
    assert drift(cycle) < 0.05


def test_drift_is_what_has_built_up_over_the_cycle():
    phases = np.arange(30) / 30
    assert drift(moved(10 * np.cos(2 * np.pi * phases) - 4 * phases)) == pytest.approx(4, abs=0.1)
    assert excursion(moved(10 * np.cos(2 * np.pi * phases)), 0) == pytest.approx(20)


def test_a_point_that_crosses_the_opposite_edge_flips_its_triangle():
    frames = moved(np.zeros(3))
    frames[1, 1, :2], frames[2, 1, :2] = (5, 4), (4, 5)
    assert flipped_triangles(frames, np.array([[0, 1, 2], [0, 2, 3]]), 0).tolist() == [0, 0, 1]


def test_spreads_ignore_pose_and_order():
    turned = Rotation.from_rotvec([1, 2, 3]).apply(SQUARE * [2, 1, 1])[::-1] + 50
    assert principal_spreads(turned) == pytest.approx([9, 4.5, 0], abs=1e-9)
