import numpy as np
import pytest
from scipy import ndimage

from myocohort.inputs.images.cleaning import filled


@pytest.mark.parametrize("seed", range(5))
def test_holes_are_filled_as_scipy_fills_them_in_each_slice(seed):
    mask = np.random.default_rng(seed).random((4, 15, 12)) < np.array([0, 0.4, 0.6, 0.9])[:, None, None]
    expected = [ndimage.binary_fill_holes(each) for each in mask]
    np.testing.assert_array_equal(filled(mask), expected)
    np.testing.assert_array_equal(filled(mask[2]), expected[2])
