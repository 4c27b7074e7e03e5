"""Fitting the faces of the wall to one frame: to its images, to its contours, or to a second opinion."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from myocohort.arrays import FloatArray
from myocohort.motion.cine.deformation import INNER, OUTER, RIM, Deformation, Pose
from myocohort.motion.cine.second_opinion import Comparison, Opinion, Segmenter, overlap
from myocohort.motion.cine.short_axis import ShortAxis
from myocohort.motion.cine.stack import Stack
from myocohort.motion.cine.ventricle import top_of
from myocohort.motion.cine.views import Contours

_MOST_STEPS, _SETTLED_MM = 14, 0.15
_LABEL_STEPS_MM = (6.0, 6.0, 4.0, 4.0, 3.0, 3.0, 2.0, 2.0)
_CLOSED, _CAP_MM = 0.85, 1.0
_READABLE, _GROWN = (0.7, 0.85), (1.0, 1.15)


def _is_ring(contours: Contours, k: int) -> bool:
    """Whether slice k has a wall all round. One that the valves cut open says little of the epicardium."""
    cavity, wall = contours.cavity[k], contours.wall[k]
    edge = ndimage.binary_dilation(cavity) & ~cavity
    return bool(wall.any() and wall[edge].sum() >= _CLOSED * edge.sum())


class Fitting:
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

        So they do at the apex, below `Ventricle.first_sure_slice`, whether or not a reader has drawn there.
        """
        frame, spacing, tips = contours.frame, self._stack.grid.spacing[0], self._deformation.tips
        held = np.flatnonzero(contours.cavity.any(axis=(1, 2)))
        whole, top = top_of(contours.cavity)
        slices = np.array(self._stack.ventricle.slices)
        first = self._stack.ventricle.first_sure_slice
        walled = np.array([k for k in range(first, whole + 1) if _is_ring(contours, k)], int)
        areas = contours.cavity.sum(axis=(1, 2))
        cut = len(walled) > 0 and walled[-1] < whole and areas[whole] < areas[whole - 1]
        last = whole - 1 if cut else whole
        drawn = np.arange(min(max(held[0], first), last), last + 1)

        def posed(coefficients: FloatArray) -> Pose:
            """The cavity ends within a slice of where its labels do, and reaches the last slice but one."""
            pose = self._posed(frame, coefficients, np.array(top * spacing))
            pose.lengthwise[INNER] = min(pose.lengthwise[INNER], slices[1] * spacing - _CAP_MM - tips[INNER])
            return replace(pose, valve=np.clip(pose.valve, (top - 0.45) * spacing, (top + 0.45) * spacing))

        pose = posed(self._deformation.rest.coefficients)
        for step in _LABEL_STEPS_MM:
            scene = self._slices.scene(self._images[frame], pose)
            inner, outer = self._slices.endocardium(scene), self._slices.epicardium(scene)
            wishes = [
                self._slices.outline(pose, INNER, contours.cavity, drawn, step),
                inner.times(slices < drawn[0]),
            ]
            if len(walled):
                wishes.append(
                    self._slices.outline(pose, OUTER, contours.cavity | contours.wall, walled, step)
                )
                outer = outer.times(slices < walled[0])
            pose = posed(self._deformation.granted(pose, [*wishes, outer]))
        return self._deformation.slid(pose)

    def reviewed(self, frame: int, pose: Pose, segmenter: Segmenter) -> tuple[Pose, Comparison]:
        """Halfway to the network's cavity, in the slices where it sees a whole wall, and to its base.

        At end-diastole, the labels show whether it can read these images, and how their reader differs.
        It has no say where its cavity has grown since then: that is how it misreads the apex's blurred cap.
        """
        stack, ventricle = self._stack, self._stack.ventricle
        scene = self._slices.scene(self._images[frame], pose)
        own = np.maximum(scene.inner.radii, 0)
        centres = scene.inner.centres + ventricle.centres - ventricle.axis
        full = Opinion.of(
            segmenter, stack, stack.ed_frame, ventricle.slices, ventricle.centres, ventricle.outer
        )
        empty = Opinion.of(segmenter, stack, frame, ventricle.slices, centres, scene.outer.radii)
        at_ed = overlap(full.radii, ventricle.inner)
        trust = np.interp(at_ed, _READABLE, (0, 1))
        drawn, seen = (full.whole @ np.mean(each**2, axis=1) + 1e-9 for each in (ventricle.inner, full.radii))
        squares = empty.radii**2 * drawn / seen
        growth = squares.mean(axis=1) / np.mean(ventricle.inner**2, axis=1)
        share = (trust * empty.whole * np.interp(growth, _GROWN, (1, 0)))[:, None] / 2
        radii = np.sqrt((1 - share) * own**2 + share * squares)

        alone, together = (self._slices.valve(scene, pose, each) for each in (None, 1 - empty.whole))
        valve = pose.valve if self._measured is not None else np.array(alone + trust * (together - alone))
        revised = replace(self._deformation.nudged(pose, self._slices.toward(scene, radii)), valve=valve)

        held = ventricle.heights < max(revised.valve, ventricle.heights[1])
        return revised, Comparison(at_ed, overlap(empty.radii[held], own[held]), empty.hesitation)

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
