import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.linalg import expm

from myocohort.compilation import compiled
from myocohort.motion.flow import (
    determinants,
    flow,
    flow_with_jacobian,
    plain_flow,
    plain_flow_with_jacobian,
    velocity,
)
from myocohort.motion.model import AFFINE_NAMES, from_tensor, to_tensor
from tests.motion import hearts

WALL = hearts.wall(solid=True)
seeds = st.integers(0, 2**32)


@given(seeds, st.integers(1, 300))
def test_the_compiled_flow_is_the_plain_one(seed, count):
    matrices = np.array([hearts.smooth_matrices(seed), hearts.smooth_matrices(seed + 1)])
    points = np.random.default_rng(seed).uniform(-120, 120, (count, 3))
    expected = plain_flow(WALL.weights, matrices, points)
    np.testing.assert_allclose(flow(WALL.weights, matrices, points), expected, atol=1e-8, rtol=0)


def test_the_flow_solves_the_differential_equation():
    matrices, start = hearts.smooth_matrices(0, spread=0.1), WALL.points[::20]
    solved = solve_ivp(
        lambda _, x: velocity(WALL.weights, matrices, x.reshape(-1, 3)).ravel(),
        (0, 1),
        start.ravel(),
        rtol=1e-9,
    )
    assert np.abs(flow(WALL.weights, matrices, start).ravel() - solved.y[:, -1]).max() < 0.002


def test_equal_matrices_give_the_affine_map_and_its_jacobian():
    matrices = hearts.smooth_matrices(0, spread=0)
    exact = expm(np.vstack([matrices[0], np.zeros(4)]))
    ends, jacobians = flow_with_jacobian(WALL.weights, matrices, WALL.points)
    np.testing.assert_allclose(ends, WALL.points @ exact[:3, :3].T + exact[:3, 3], atol=1e-5)
    np.testing.assert_allclose(jacobians, np.broadcast_to(exact[:3, :3], jacobians.shape), atol=1e-6)
    np.testing.assert_allclose(determinants(jacobians), np.exp(np.trace(matrices[0])), atol=1e-6)


@given(seeds)
def test_the_motion_is_invertible_in_wall_and_cavity(seed):
    matrices = hearts.smooth_matrices(seed)
    points = np.vstack([WALL.points[::5] * (inward, inward, 1) for inward in (1, 0.5, 0)])
    ends, jacobians = flow_with_jacobian(WALL.weights, matrices, points)
    assert np.linalg.norm(flow(WALL.weights, -matrices, ends) - points, axis=1).max() < 0.01
    assert determinants(jacobians).min() > 0


@given(seeds)
def test_the_jacobian_is_the_derivative_of_the_flow(seed):
    motion = WALL.weights, np.array([hearts.smooth_matrices(seed)] * 2), WALL.points[::7] * (0.5, 1, 1)
    for ours, plain in zip(flow_with_jacobian(*motion), plain_flow_with_jacobian(*motion), strict=True):
        np.testing.assert_allclose(ours, plain, atol=1e-5)


def test_the_tensor_is_laid_out_as_its_labels_say():
    matrices = np.random.default_rng(0).normal(size=(5, 17, 3, 4))
    assert to_tensor(matrices)[AFFINE_NAMES.index("yt"), 6, 2] == matrices[2, 6, 1, 3]
    np.testing.assert_array_equal(from_tensor(to_tensor(matrices)), matrices)


def test_a_function_compiles_where_no_cache_can_be_kept():
    # A function without a file has nowhere to be cached, as in an installation that is read-only.
    assert compiled(eval("lambda x: x + 1"))(1) == 2
