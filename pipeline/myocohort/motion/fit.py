"""The polyaffine motion that carries a wall's points to where they were tracked."""

import numpy as np

from myocohort.arrays import FloatArray, Points
from myocohort.geometry.tracking import rms_distance
from myocohort.motion.flow import flow
from myocohort.motion.projection import Projection, penalty
from myocohort.motion.wall import Wall

_REFINEMENTS = 2


def fit_cycle(wall: Wall, tracks: Points, alpha: float, beta: float) -> FloatArray:
    """`fit_tracks`, for tracks whose first frame is the wall itself, at end-diastole."""
    return np.insert(fit_tracks(wall, tracks[1:], alpha, beta), 0, 0, axis=0)


def fit_error(wall: Wall, matrices: FloatArray, ends: Points, areas: FloatArray) -> FloatArray:
    """By how much one frame's `matrices` fail to carry `ends[0]` to `ends[1]`: RMS by area, in mm."""
    return rms_distance(flow(wall.weights, matrices, ends[0]), ends[1], areas / areas.sum())


def fit_tracks(wall: Wall, tracks: Points, alpha: float, beta: float) -> FloatArray:
    """The matrices, (frame, 17, 3, 4), for `tracks` (frame, point, 3) in anatomical coordinates.

    A displacement is close to the velocity at its midpoint. What is left is the gap between the start carried
    half way on and the end carried half way back. To second order, that gap changes with the matrices as the
    velocity at the midpoint does, so the same projection closes it in very few steps.
    """
    # The field must keep volume wherever the wall passes, and not just where it starts.
    farthest = tracks[np.argmax(rms_distance(tracks, wall.points, wall.measure))]
    penalties = penalty(wall, alpha, beta, (wall.points + farthest) / 2)
    return np.array([_fit_frame(wall, penalties, ends) for ends in tracks])


def _fit_frame(wall: Wall, penalties: FloatArray, ends: Points) -> FloatArray:
    project = Projection(wall, penalties, (wall.points + ends) / 2)
    matrices = project(ends - wall.points)
    both = np.array([wall.points, ends])
    for _ in range(_REFINEMENTS):
        onward, back = flow(wall.weights, np.array([matrices, -matrices]) / 2, both, steps=1)
        matrices = project(back - onward, onto=matrices)
    return matrices
