"""Making one heart of planted answers."""

import numpy as np
import pytest

from myocohort.segmentation.slices import one_heart

PIXEL = np.array([1.5, 1.5])


def ring(radius, column=32):
    distance = np.hypot(*(np.indices((64, 128)) - np.array([32, column])[:, None, None]))
    return np.select([distance < radius, distance < radius + 5], [1, 2])


def answers(labels):
    return np.moveaxis(np.eye(4, dtype=np.float32)[labels], -1, 1)


STACK = np.array([0 * ring(1), *map(ring, (16, 16, 14, 11, 6)), 0 * ring(1)])


def assert_close(found, expected):
    assert found.any(axis=(1, 2)).tolist() == expected.any(axis=(1, 2)).tolist()
    assert (found != expected).sum() < 0.03 * np.count_nonzero(expected)


def test_a_stomach_beside_the_apex_is_left_out():
    with_stomach = STACK.copy()
    with_stomach[4:] += ring(13, column=100)
    assert_close(one_heart(answers(with_stomach), PIXEL), STACK)


def test_a_slice_of_another_breath_hold_is_kept():
    shifted = STACK.copy()
    shifted[3] = ring(14, column=44)
    assert_close(one_heart(answers(shifted), PIXEL), shifted)


def test_a_pool_without_a_ring_of_muscle_is_an_atrium():
    with_atrium = STACK.copy()
    with_atrium[0] = ring(15) == 1
    assert_close(one_heart(answers(with_atrium), PIXEL), STACK)


@pytest.mark.parametrize(("sure", "kept"), [(0.4, False), (0.6, True)])
def test_a_doubtful_slice_is_taken_whole_or_not_at_all(sure, kept):
    found = answers(STACK)
    found[1] = sure * found[1] + (1 - sure) * found[0]
    expected = STACK.copy()
    expected[1] *= kept
    assert_close(one_heart(found, PIXEL), expected)
