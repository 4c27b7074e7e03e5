"""The motion: the flow over unit time of v(x) = sum_i w_i(x) M_i [x; 1].

`matrices` are (17, 3, 4), or (frame, 17, 3, 4), and give results with the same leading dimension. Negating
them inverts the motion. Points are in anatomical coordinates, and translations in millimetres.
"""

import numpy as np

from myocohort.arrays import FloatArray, Points
from myocohort.motion.segments import REGIONS
from myocohort.motion.weights import Weights

STEPS = 4
_NUDGE = 1e-5


def velocity(weights: Weights, matrices: FloatArray, points: Points) -> FloatArray:
    """(..., point, 3)."""
    blended = weights.values(points) @ matrices.reshape(*matrices.shape[:-2], 12)
    blended = blended.reshape(*blended.shape[:-1], 3, 4)
    return np.einsum("...ij,...j->...i", blended[..., :3], points) + blended[..., 3]


def flow(weights: Weights, matrices: FloatArray, points: Points, steps: int = STEPS) -> Points:
    """Where the points end. They are (point, 3), or have their own positions in each frame.

    Nine more columns are a deformation gradient, which is carried along.
    """
    from myocohort.motion.kernel import advance

    ends = np.empty((*matrices.shape[:-3], *points.shape[-2:]))
    ends[...] = points
    fields = np.array(matrices, dtype=float, order="C").reshape(-1, REGIONS, 3, 4)
    by_frame = ends.reshape(len(fields), *points.shape[-2:])
    advance(np.array(weights.spheroid), weights.exponents, fields, by_frame, steps)
    return ends


def plain_flow(weights: Weights, matrices: FloatArray, points: Points, steps: int = STEPS) -> Points:
    """`flow` as the textbook has it: classical Runge-Kutta."""
    step = matrices / steps
    for _ in range(steps):
        first = velocity(weights, step, points)
        second = velocity(weights, step, points + first / 2)
        third = velocity(weights, step, points + second / 2)
        fourth = velocity(weights, step, points + third)
        points = points + (first + 2 * second + 2 * third + fourth) / 6
    return points


def flow_with_jacobian(
    weights: Weights, matrices: FloatArray, points: Points, steps: int = STEPS
) -> tuple[Points, FloatArray]:
    """The flow of (point, 3), and its derivative d end_i / d start_j, (..., point, 3, 3)."""
    ends = flow(weights, matrices, np.c_[points, np.tile(np.eye(3).ravel(), (len(points), 1))], steps)
    return ends[..., :3], ends[..., 3:].reshape(*ends.shape[:-1], 3, 3)


def plain_flow_with_jacobian(
    weights: Weights, matrices: FloatArray, points: Points, steps: int = STEPS
) -> tuple[Points, FloatArray]:
    """`flow_with_jacobian` by differences of `plain_flow`, good to 1e-6."""
    starts = (points + _NUDGE * np.eye(4, 3, -1)[:, None]).reshape(-1, 3)
    ends = plain_flow(weights, matrices, starts, steps).reshape(*matrices.shape[:-3], 4, -1, 3)
    return ends[..., 0, :, :], np.moveaxis(ends[..., 1:, :, :] - ends[..., :1, :, :], -3, -1) / _NUDGE


def determinants(jacobians: FloatArray) -> FloatArray:
    """The local ratio of volumes. The triple product is several times quicker than factorising."""
    (a, b, c), (d, e, f), (g, h, i) = np.moveaxis(jacobians, (-2, -1), (0, 1))
    return a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g)
