"""Signs of failed tracking in a sequence of surfaces, (frame, point, 3) in the order of acquisition."""

import numpy as np

from myocohort.arrays import FloatArray, IntArray, Points, Triangles
from myocohort.geometry.measures import area_vectors

FEWEST_SMOOTH_FRAMES = 8
_SLIVER = 0.1
_PACE = 3


def excursion(points: Points, ed_frame: int) -> float:
    """The largest RMS distance of a frame from end-diastole, in mm."""
    return rms_distance(points, points[ed_frame]).max()


def jerks(points: Points) -> FloatArray:
    """How far each step departs from the mean of the steps before and after it, RMS in mm, (frame,).

    Step t goes from frame t to the next, and the last one closes the cycle. Motion at a steady
    acceleration gives zero, however fast it is; a sudden shift gives its own length.
    """
    steps = np.roll(points, -1, axis=0) - points
    return rms_distance(steps, (np.roll(steps, 1, axis=0) + np.roll(steps, -1, axis=0)) / 2)


def jumps(points: Points) -> FloatArray:
    """`jerks`, less what going faster or slower along the same path explains.

    Early filling can move a healthy wall several times as far in one step as in those beside it.
    """
    steps = np.roll(points, -1, axis=0) - points
    beside = (np.roll(steps, 1, axis=0) + np.roll(steps, -1, axis=0)) / 2
    pace = np.einsum("fpi,fpi->f", steps, beside) / np.einsum("fpi,fpi->f", beside, beside).clip(1e-12)
    return rms_distance(steps, pace.clip(1 / _PACE, _PACE)[:, None, None] * beside)


def drift(points: Points) -> float:
    """By how much the last frame fails to lead back to the first, RMS in mm.

    An export may stop one step short of a whole cycle, or be tracked on to the next beat's start. This is the
    smaller of the two misses that would follow. Fewer than eight frames do not show it.
    """
    if len(points) < FEWEST_SMOOTH_FRAMES:
        return np.nan
    return min(jerks(points[[-2, -1, 0, 1]])[1], rms_distance(points[-1], points[0]).item())


def flipped_triangles(points: Points, triangles: Triangles, ed_frame: int) -> IntArray:
    """How many triangles face away from their end-diastolic direction, (frame,).

    Slivers are not counted, since rounding is enough to turn them over.
    """
    vectors = area_vectors(points, triangles)
    areas = np.linalg.norm(vectors[ed_frame], axis=-1)
    turned = np.einsum("fti,ti->ft", vectors, vectors[ed_frame]) < 0
    return (turned & (areas > _SLIVER * np.median(areas))).sum(axis=1)


def principal_spreads(points: Points) -> FloatArray:
    """The SDs of the points along their principal axes, (..., 3). No pose or point order changes them."""
    centred = points - points.mean(axis=-2, keepdims=True)
    return np.linalg.svd(centred, compute_uv=False) / np.sqrt(points.shape[-2])


def rms_distance(points: Points, others: Points, measure: FloatArray | None = None) -> FloatArray:
    """For each frame, in mm. `measure` weighs the points and sums to one; by default they count alike."""
    measure = np.full(points.shape[-2], 1 / points.shape[-2]) if measure is None else measure
    squares = (points - others) ** 2
    return np.sqrt(squares.reshape(*squares.shape[:-2], -1) @ np.repeat(measure, squares.shape[-1]))
