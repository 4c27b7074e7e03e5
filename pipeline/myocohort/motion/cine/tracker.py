"""Following both faces of the wall through a cine, guided by whatever contours and long axes it has."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from myocohort.arrays import BoolArray, FloatArray, Points
from myocohort.geometry.cycle import FEWEST_FRAMES
from myocohort.geometry.measures import MM3_PER_ML
from myocohort.motion.cine.deformation import FACES, RIM, Deformation, Pose
from myocohort.motion.cine.fitting import Fitting
from myocohort.motion.cine.guidance import guided
from myocohort.motion.cine.long_axis import Plane, lengthwise_motion, planes_of
from myocohort.motion.cine.second_opinion import Comparison, Segmenter
from myocohort.motion.cine.stack import Stack

_CLEAR_DESCENT_MM = 5
_FEW_VOXELS = 0.02
_NEAR_MM = 4


@dataclass(frozen=True)
class Tracking:
    """The `poses` of a stack's ventricle, in the order acquired."""

    stack: Stack
    poses: Pose

    @cached_property
    def deformation(self) -> Deformation:
        return Deformation(self.stack.ventricle)

    @cached_property
    def faces(self) -> Points:
        """(frame, face, ring, angle, 3), in the coordinates of `Ventricle`."""
        frames = range(len(self.stack.cine))
        return np.array([[self.deformation.face(self.poses[n], face) for face in FACES] for n in frames])

    @cached_property
    def volumes(self) -> FloatArray:
        """Of the tracked cavity, in millilitres. In a labelled frame it is that of the labelled voxels."""
        sizes = np.array([self.deformation.cavity_size(self.poses[n]) for n in range(len(self.stack.cine))])
        labelled, sizes = self.stack.labelled_volumes()[0], np.maximum(sizes, 1)
        known = {int(frame): np.log(labelled[frame]) for frame in np.flatnonzero(np.isfinite(labelled))}
        return np.exp(guided(np.log(sizes), known, sizes))

    def inside(self, frame: int, points: Points) -> list[BoolArray]:
        """Which points, in the coordinates of `Ventricle`, are in the cavity, and which in it or its wall."""
        cavity, both = (self.deformation.inside(self.poses[frame], points, face) for face in FACES)
        return [cavity, cavity | (both & self.stack.wall.any())]

    def masks(self, frame: int) -> tuple[BoolArray, BoolArray]:
        """The cavity and the wall, in the voxels of the cine as it was acquired.

        The valve lies between slices, so whole ones would miss the cavity's volume by up to half of one. The
        last is therefore labelled in part, or what is left over is spread round them all.
        """
        (points, box), pose = self._voxels, self.poses[frame]
        inner, outer = (self.deformation.beyond(pose, points, face) for face in FACES)
        below = points[..., 0] < pose.valve
        wanted = round(self.volumes[frame] * MM3_PER_ML / self.stack.grid.spacing.prod())
        counts = (below & (inner < 0)).sum(axis=(1, 2))
        top, excess = np.flatnonzero(counts)[-1:], counts.sum() - wanted
        for k in top if excess > _FEW_VOXELS * wanted else ():
            across = points[k, ..., 1:] @ self.stack.ventricle.widest
            below[k] &= across < np.quantile(across[inner[k] < 0], max(1 - excess / counts[k], 0.5))
        depths = np.where(below & (counts > 0)[:, None, None], inner, np.inf)
        cavity = depths < np.partition(depths, wanted, axis=None)[wanted]
        masks = np.zeros((2, *self.stack.grid.shape), bool)
        masks[:, *box] = cavity, (outer < 0) & ~cavity & below & self.stack.wall.any()
        return masks[0], masks[1]

    @cached_property
    def _voxels(self) -> tuple[Points, tuple[slice, ...]]:
        """The centres of the voxels that the wall comes near in any frame, and their box in the stack."""
        points, faces = self.stack.to_local(self.stack.centres()), self.faces.reshape(-1, 3)
        low, high = faces.min(axis=0) - _NEAR_MM, faces.max(axis=0) + _NEAR_MM
        high[0] = max(high[0], self.poses.valve.max())
        (box,) = ndimage.find_objects(((points >= low) & (points <= high)).all(axis=-1) * np.uint8(1))
        return np.ascontiguousarray(points[box]), box


@dataclass(frozen=True)
class Evidence:
    """How well the images bear a tracking out. A mismatch is `ShortAxis.mismatch` in each frame.

    `drift` is the gap that is left in the cycle where the two passes meet, RMS in millimetres. Labels in
    every frame leave none. `long_axis_step` is NaN where it cannot be told. The `comparison` is with the
    segmenter, if there was one.
    """

    mismatch_before: FloatArray
    mismatch_after: FloatArray
    drift: float
    long_axis_step: float
    planes: list[Plane]
    comparison: Comparison | None


def track(stack: Stack, segmenter: Segmenter | None = None) -> tuple[Tracking, Evidence]:
    """Each frame is fitted to its images, starting from its neighbour nearer end-diastole.

    So both passes follow a cavity that mostly shrinks, which leaves the last outline safely in the wall. Each
    labelled frame is then fitted to its contours, and the difference is spread over the frames between.
    Where end-diastole alone is labelled, a `segmenter` gives a second opinion on the emptiest frame.
    """
    deformation, count = Deformation(stack.ventricle), len(stack.cine)
    planes = planes_of(stack)
    measured = lengthwise_motion(stack, deformation, planes) if planes else None
    fitting = Fitting(stack, deformation, measured)

    found = {stack.ed_frame: fitting.to_images(stack.ed_frame, deformation.rest)}
    middle, meeting = (stack.ed_frame + count // 2) % count, []
    for way in (-1, 1):
        frame = stack.ed_frame
        while frame != middle:
            before, frame = frame, (frame + way) % count
            found[frame] = fitting.to_images(frame, found[before])
        meeting.append([deformation.face(found[middle], face) for face in FACES])

    found = {frame: deformation.slid(pose) for frame, pose in found.items()}
    known = {stack.ed_frame: deformation.rest} | {
        each.frame: fitting.to_contours(each) for each in stack.contours if each.frame != stack.ed_frame
    }
    size = np.array([deformation.cavity_size(found[frame]) for frame in range(count)])
    poses, comparison = _through(known, found, size), None
    if segmenter:
        sizes = stack.labelled_volumes()[0] if len(known) > 1 else Tracking(stack, poses).volumes
        emptiest = int(np.nanargmin(sizes))
        revised, comparison = fitting.reviewed(emptiest, poses[emptiest], segmenter)
        poses = _through({emptiest: revised} | known, found, size)
    mismatches = np.array([fitting.mismatches(frame, poses[frame]) for frame in range(count)]).T
    drift = (
        0.0 if len(stack.contours) == count else float(np.sqrt(3 * np.mean(np.diff(meeting, axis=0) ** 2)))
    )
    step = np.nan if measured is None else _in_step(deformation, poses)
    return Tracking(stack, poses), Evidence(mismatches[0], mismatches[1], drift, step, planes, comparison)


def _through(known: dict[int, Pose], found: dict[int, Pose], size: FloatArray) -> Pose:
    """The poses that were `found` in every frame, corrected so that they pass through the `known` ones."""
    return Pose(
        *(
            guided(
                np.array([getattr(found[frame], part.name) for frame in range(len(size))]),
                {frame: getattr(each, part.name) for frame, each in known.items()},
                size,
            )
            for part in fields(Pose)
        )
    )


def _in_step(deformation: Deformation, poses: Pose) -> float:
    """The correlation of the base's height, which long axes show, with the cavity's width in the slices."""
    heights = poses.lengthwise[:, RIM]
    if len(heights) < FEWEST_FRAMES or np.ptp(heights) < _CLEAR_DESCENT_MM:
        return np.nan
    widths = [deformation.cavity_size(replace(deformation.rest, coefficients=c)) for c in poses.coefficients]
    return float(np.corrcoef(heights, widths)[0, 1])
