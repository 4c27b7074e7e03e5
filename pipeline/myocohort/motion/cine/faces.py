"""The tracked faces of the wall as meshes, and what is fitted to them and measured on them."""

from dataclasses import replace

import numpy as np

from myocohort.arrays import Arrays, FloatArray, IntArray, Points, Triangles, as_arrays
from myocohort.geometry.measures import area_vectors, point_areas
from myocohort.motion.cine.stack import Stack
from myocohort.motion.cine.tracker import Tracking
from myocohort.motion.cine.ventricle import ANGLES
from myocohort.motion.faces import Faces
from myocohort.motion.fit import fit_cycle, fit_error
from myocohort.motion.function import endocardial_function
from myocohort.motion.thickness import between_the_faces
from myocohort.motion.wall import Wall

_ALPHA, _BETA = 0.003, 0.015
_MIDWALL_MERIDIANS = "global_midwall_longitudinal_strain_curve"


def as_mesh(stack: Stack, faces: Points) -> tuple[Points, Triangles, IntArray]:
    """Points (frame, point, 3) in world coordinates, triangles wound outward, and the face of each point.

    `faces` is (frame, face, ring, angle, 3), as `Tracking` has them. Each is open at the base.
    """
    frames, count, rings, angles, _ = faces.shape
    points = stack.to_world(faces.reshape(frames, count, -1, 3)[:, :, angles - 1 :])
    # The first ring is the tip, which is one point.
    numbers = np.maximum(np.arange(rings * angles).reshape(rings, angles) - angles + 1, 0)
    beside = np.roll(numbers, -1, axis=1)
    strips = (numbers[:-1], beside[1:], numbers[1:]), (numbers[1:-1], beside[1:-1], beside[2:])
    triangles = np.concatenate([np.stack(each, axis=-1).reshape(-1, 3) for each in strips])
    inner = points[0, 0] - points[0, 0].mean(axis=0)
    if np.vdot(area_vectors(inner, triangles), inner[triangles[:, 0]]) < 0:
        triangles = triangles[:, ::-1]
    size = points.shape[2]
    both = np.concatenate([triangles + face * size for face in range(count)])
    return points.reshape(frames, -1, 3), both, np.repeat(np.arange(count), size)


def tracked_faces(tracking: Tracking) -> Faces:
    """In world coordinates. The outer face is left out unless all of it is labelled."""
    count = 2 if np.isfinite(tracking.stack.wall_volume()) else 1
    return Faces(*as_mesh(tracking.stack, tracking.faces[:, :count]), tracking.stack.ed_frame, whole=True)


def faces_as_imaged(tracking: Tracking) -> Faces:
    """`tracked_faces`, with each ring put back where its breath-hold shows it."""
    stack, faces = tracking.stack, tracked_faces(tracking)
    slices = stack.grid.index(faces.points[faces.ed])[:, 0]
    held, shifts = stack.ventricle.slices, stack.shifts[stack.ventricle.slices] @ stack.grid.steps[1:]
    return replace(
        faces, points=faces.points + np.column_stack([np.interp(slices, held, x) for x in shifts.T])
    )


def measured_on_faces(tracking: Tracking, wall: Wall, matrices: FloatArray, es: int) -> Arrays:
    """The endocardium's function, what lies between the faces, and the model's error."""
    stack, frame, faces = tracking.stack, wall.frame, tracked_faces(tracking)
    found = {
        **endocardial_function(frame, faces.inside, faces.inner, faces.ed, es),
        **between_the_faces(frame, faces, es),
    }
    points, triangles, _ = as_mesh(stack, tracking.faces[[faces.ed, es]])
    ends = frame.to_local(points)
    error = fit_error(wall, matrices[es - faces.ed], ends, point_areas(ends[0], triangles))
    # Long axes show one rim for both faces, so nothing tells how far the middle of the wall descends.
    found[_MIDWALL_MERIDIANS] = np.full(len(faces.points), np.nan)
    return as_arrays(found | {"twist": np.nan, "wall_volume": stack.wall_volume(), "fit_error": error})


def wall_tracks(tracking: Tracking, wall: Wall) -> Points:
    """The points of `Stack.myocardium` from end-diastole on, in anatomical coordinates: (frame, point, 3)."""
    stack = tracking.stack
    carried = stack.ventricle.carried(np.roll(tracking.faces, -stack.ed_frame, axis=0))
    return wall.frame.to_local(stack.to_world(carried))


def polyaffine_of(tracking: Tracking, wall: Wall) -> FloatArray:
    """The model's matrices (frame, 17, 3, 4), from end-diastole on, fitted as they are to tracked meshes."""
    # A staggered quarter of the points, which is the same quarter in a mirror image.
    ring, angle = np.divmod(np.arange(len(wall.points)), len(ANGLES))
    kept = (angle + 2 * (ring + ring // (tracking.faces.shape[2] - 1))) % 4 == 0
    measure = wall.measure[kept]
    fewer = replace(
        wall, points=wall.points[kept], measure=measure / measure.sum(), normals=wall.normals[kept]
    )
    return fit_cycle(fewer, wall_tracks(tracking, wall)[:, kept], _ALPHA, _BETA)
