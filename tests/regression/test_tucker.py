import numpy as np
import pytest
from tensorly.decomposition import tucker
from tensorly.tenalg import multi_mode_dot

from myocohort.regression.tucker import tucker_shapes


@pytest.mark.parametrize("rank", [1, 3, 5])
def test_it_agrees_with_tensorly(rank):
    tensor = np.random.default_rng(0).normal(size=(30, 4, 6, 7)).cumsum(axis=3)
    ranks = np.minimum(tensor.shape, rank).tolist()
    core, factors = tucker(tensor, ranks, n_iter_max=10, tol=1e-4)
    expected = multi_mode_dot(core, factors[1:], modes=[1, 2, 3]).reshape(rank, -1)
    found = tucker_shapes(tensor, rank)
    np.testing.assert_allclose(found * np.sign(np.vecdot(found, expected))[:, None], expected, atol=1e-8)
