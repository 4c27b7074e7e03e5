"""Following both faces of the wall through a cine, guided by whatever contours and long axes it has."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from myocohort.arrays import BoolArray, FloatArray, Points
from myocohort.geometry.cycle import FEWEST_FRAMES
from myocohort.geometry.measures import MM3_PER_ML
from myocohort.motion.cine.deformation import FACES, INNER, OUTER, RIM, Deformation, Pose
from myocohort.motion.cine.guidance import guided
from myocohort.motion.cine.long_axis import Plane, lengthwise_motion, planes_of
from myocohort.motion.cine.short_axis import ShortAxis
from myocohort.motion.cine.stack import Stack
from myocohort.motion.cine.ventricle import top_of
from myocohort.motion.cine.views import Contours

_MOST_STEPS, _SETTLED_MM = 14, 0.15
_CLEAR_DESCENT_MM = 5
_FEW_VOXELS, _CLOSED = 0.02, 0.85
_LABEL_STEPS_MM = (6.0, 6.0, 4.0, 4.0, 3.0, 3.0, 2.0, 2.0)
_BESIDE_LABELS = 3.0
"""The images' weight at an unlabelled apex, where the labels next to it would otherwise decide."""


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
        points, pose = self.stack.to_local(self.stack.centres()), self.poses[frame]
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
        return cavity, (outer < 0) & ~cavity & below & self.stack.wall.any()


@dataclass(frozen=True)
class Evidence:
    """How well the images bear a tracking out. A mismatch is `ShortAxis.mismatch` in each frame.

    `drift` is the gap that is left in the cycle where the two passes meet, RMS in millimetres. Labels in
    every frame leave none. `long_axis_step` is NaN where it cannot be told.
    """

    mismatch_before: FloatArray
    mismatch_after: FloatArray
    drift: float
    long_axis_step: float
    planes: list[Plane]


def track(stack: Stack) -> tuple[Tracking, Evidence]:
    """Each frame is fitted to its images, starting from its neighbour nearer end-diastole.

    So both passes follow a cavity that mostly shrinks, which leaves the last outline safely in the wall. Each
    labelled frame is then fitted to its contours, and the difference is spread over the frames between.
    """
    deformation, count = Deformation(stack.ventricle), len(stack.cine)
    planes = planes_of(stack)
    measured = lengthwise_motion(stack, deformation, planes) if planes else None
    fitting = _Fitting(stack, deformation, measured)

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
    poses = Pose(
        *(
            guided(
                np.array([getattr(found[frame], part) for frame in range(count)]),
                {frame: getattr(each, part) for frame, each in known.items()},
                size,
            )
            for part in ("coefficients", "lengthwise", "valve")
        )
    )
    mismatches = np.array([fitting.mismatches(frame, poses[frame]) for frame in range(count)]).T
    drift = 0.0 if len(known) == count else float(np.sqrt(3 * np.mean(np.diff(meeting, axis=0) ** 2)))
    step = np.nan if measured is None else _in_step(deformation, poses)
    return Tracking(stack, poses), Evidence(mismatches[0], mismatches[1], drift, step, planes)


def _in_step(deformation: Deformation, poses: Pose) -> float:
    """The correlation of the base's height, which long axes show, with the cavity's width in the slices."""
    heights = poses.lengthwise[:, RIM]
    if len(heights) < FEWEST_FRAMES or np.ptp(heights) < _CLEAR_DESCENT_MM:
        return np.nan
    widths = [deformation.cavity_size(replace(deformation.rest, coefficients=c)) for c in poses.coefficients]
    return float(np.corrcoef(heights, widths)[0, 1])


def _is_ring(contours: Contours, k: int) -> bool:
    """Whether slice k has a wall all round. One that the valves cut open says little of the epicardium."""
    cavity, wall = contours.cavity[k], contours.wall[k]
    edge = ndimage.binary_dilation(cavity) & ~cavity
    return bool(wall.any() and wall[edge].sum() >= _CLOSED * edge.sum())


class _Fitting:
    """`measured` is the motion along the axis in each frame, where long-axis views show it."""

    def __init__(self, stack: Stack, deformation: Deformation, measured: FloatArray | None) -> None:
        self._stack, self._deformation, self._measured = stack, deformation, measured
        self._slices = ShortAxis(stack, deformation)
        self._images = [self._slices.image(frame) for frame in range(len(stack.cine))]

    def to_images(self, frame: int, pose: Pose) -> Pose:
        pose = self._posed(frame, pose.coefficients, pose.valve)
        for _ in range(_MOST_STEPS):
            scene = self._slices.scene(self._images[frame], pose)
            wishes = [self._slices.endocardium(scene), self._slices.epicardium(scene)]
            valve = np.array(self._slices.valve(scene, pose))
            before, pose = pose, self._posed(frame, self._deformation.granted(pose, wishes), valve)
            if self._deformation.distance(before, pose) < _SETTLED_MM:
                break
        return pose

    def to_contours(self, contours: Contours) -> Pose:
        """What is not drawn is unknown, not empty: there the images still give the faces.

        So they do in the last slice, which grazes the apex, and which readers often leave out in systole.
        """
        frame, spacing, tips = contours.frame, self._stack.grid.spacing[0], self._deformation.tips
        held = np.flatnonzero(contours.cavity.any(axis=(1, 2)))
        whole, top = top_of(contours.cavity)
        slices = np.array(self._stack.ventricle.slices)
        walled = np.array([k for k in range(slices[1], whole + 1) if _is_ring(contours, k)], int)
        areas = contours.cavity.sum(axis=(1, 2))
        cut = len(walled) > 0 and walled[-1] < whole and areas[whole] < areas[whole - 1]
        last = whole - 1 if cut else whole
        drawn = np.arange(min(max(held[0], slices[1]), last), last + 1)

        def posed(coefficients: FloatArray) -> Pose:
            """The cavity ends within a slice of where its labels do, and its tip is no higher than theirs."""
            pose = self._posed(frame, coefficients, np.array(top * spacing))
            pose.lengthwise[INNER] = min(pose.lengthwise[INNER], (held[0] - 0.25) * spacing - tips[INNER])
            return replace(pose, valve=np.clip(pose.valve, (top - 0.45) * spacing, (top + 0.45) * spacing))

        pose = posed(self._deformation.rest.coefficients)
        for step in _LABEL_STEPS_MM:
            scene = self._slices.scene(self._images[frame], pose)
            inner, outer = self._slices.endocardium(scene), self._slices.epicardium(scene)
            wishes = [
                self._slices.outline(pose, INNER, contours.cavity, drawn, step),
                inner.times(_BESIDE_LABELS * (slices < drawn[0])),
            ]
            if len(walled):
                wishes.append(
                    self._slices.outline(pose, OUTER, contours.cavity | contours.wall, walled, step)
                )
                outer = outer.times(_BESIDE_LABELS * (slices < walled[0]))
            pose = posed(self._deformation.granted(pose, [*wishes, outer]))
        return self._deformation.slid(pose)

    def mismatches(self, frame: int, pose: Pose) -> list[float]:
        """Without the motion, and with it."""
        scenes = (self._slices.scene(self._images[frame], each) for each in (self._deformation.rest, pose))
        return [self._slices.mismatch(scene, float(pose.valve)) for scene in scenes]

    def _posed(self, frame: int, coefficients: FloatArray, valve: FloatArray) -> Pose:
        """`valve` is where the slices put it. Long axes know better."""
        if self._measured is None:
            return Pose(coefficients, self._deformation.usual_lengthwise(coefficients), valve)
        lengthwise = self._measured[frame].copy()
        return Pose(coefficients, lengthwise, self._stack.ventricle.base + lengthwise[RIM])
