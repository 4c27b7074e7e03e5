"""Refusing labels that are not of this cine or stop short of its base, and slices that are out of order."""

from dataclasses import replace

import numpy as np

from myocohort.errors import InputError
from myocohort.geometry.plausibility import ACCEPT
from myocohort.motion.cine.deformation import Deformation
from myocohort.motion.cine.second_opinion import Opinion, Segmenter
from myocohort.motion.cine.short_axis import ShortAxis
from myocohort.motion.cine.stack import Stack
from myocohort.motion.cine.tracker import track

# Twice what real hearts show.
_MOST_BLOOD_IN_WALL, _DEEPEST_WAIST = 0.11, 0.18
# Readers count a slice that is half ringed, but those that they leave out at the outflow tract reach 0.87.
_HALF_CLOSED, _PLAINLY_CLOSED = 0.5, 0.95
# As shares of the end-diastolic volume. Without such a slice, real labels miss up to 0.035.
_MISSING, _PLAINLY_MISSING = 0.01, 0.04


def require_one_ventricle(stack: Stack) -> None:
    radii = stack.ventricle.inner.mean(axis=1)
    between = np.minimum(np.maximum.accumulate(radii), np.maximum.accumulate(radii[::-1])[::-1])
    if (waist := (between - radii).max() / radii.max()) > _DEEPEST_WAIST:
        raise InputError(
            f"along the stack, the cavity narrows by {100 * waist:.0f} % of its width and then widens again.",
            f"Check the order of the slices. {ACCEPT}",
            "slices out of order",
        )
    if (blood := ShortAxis(stack, Deformation(stack.ventricle)).blood_in_wall()) > _MOST_BLOOD_IN_WALL:
        raise InputError(
            f"{100 * blood:.0f} % of the labelled wall is as bright as blood.",
            f"Check that the labels were drawn on this cine, with its slices in this order. {ACCEPT}",
            "labels do not fit",
        )


def require_labelled_base(stack: Stack, segmenter: Segmenter) -> None:
    """The base descends in systole, so a slice may lose its label.

    It may not if a wall still rings it, or if the outflow tract opens it but the valve is still above it.
    """
    emptiest, ventricle = min(stack.contours, key=lambda each: each.cavity.sum()), stack.ventricle
    above = int(np.flatnonzero(emptiest.cavity.any(axis=(1, 2)))[-1]) + 1
    if above not in ventricle.slices:
        return
    row = [ventricle.slices.index(above)]
    seen = Opinion.of(
        segmenter,
        stack,
        emptiest.frame,
        range(above, above + 1),
        ventricle.centres[row],
        ventricle.outer[row],
    )
    if seen.closed[0] <= _HALF_CLOSED:
        return
    tracking = track(replace(stack, contours=()), segmenter)[0]
    tracked, valve = tracking.volumes, tracking.poses.valve[emptiest.frame]
    missing = (tracked[emptiest.frame] - stack.millilitres(emptiest.cavity)) / tracked[stack.ed_frame]
    # A thick slice still shows a ring just above the valve. Labels that hold all the blood need not reach it.
    ringed = seen.closed[0] > _PLAINLY_CLOSED and missing > _MISSING
    if ringed or (valve > above * stack.grid.spacing[0] and missing > _PLAINLY_MISSING):
        raise InputError(
            f"in frame {emptiest.frame}, the slice above the last labelled one still shows the cavity within "
            "its wall. Without it, the ejection fraction would be too high.",
            f"Label end-systole up to the mitral valve, or leave its labels out. {ACCEPT}",
            "incomplete ventricle",
        )
