"""The one rule, for every ventricle and route, that finds end-diastole, end-systole and partial cycles."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from myocohort.arrays import FloatArray, Points
from myocohort.errors import InputError
from myocohort.geometry.tracking import rms_distance

FEWEST_FRAMES = 6
LATE_START = (
    "The frames start in full ejection and end before an atrial kick. If those around end-diastole are "
    "missing, the ejection fraction and strain are too low."
)
_FILLING_FROM_FRAMES, _SMOOTH_FROM_FRAMES = 12, 16
_RESTS_FROM_FRAMES, _GENTLE_FROM_FRAMES = 8, 11
# Of the stroke, and last of its full speed.
_NEARLY_FULL, _KICK, _FULL_SPEED = 0.6, 0.18, 0.75
# Of how far the last frame but one is from the first. Rounding stays below it.
_COPY = 1e-2


@dataclass(frozen=True)
class Stated:
    """What a user states of one ventricle. Frames count from zero, as they were acquired.

    `accept` keeps it whatever its frames, size and shape. `is_postnatal` says that it cannot be a fetus's.
    """

    ed_frame: int | None = None
    es_frame: int | None = None
    frame_ms: float | None = None
    accept: bool = False
    is_postnatal: bool = False


def end_frames(volume: FloatArray, ed_frame: int | None, es_frame: int | None) -> tuple[int, int]:
    """End-diastole and end-systole: the frames of largest and of smallest volume, unless they are given."""
    if len(volume) < 2:
        raise InputError(
            "There is one frame only, and it takes two to measure motion.",
            "Give every frame of the heartbeat, or at least end-diastole and end-systole.",
            "too few frames",
        )
    if volume.min() <= 0:
        raise InputError(
            f"Frame {volume.argmin()} is flat or inside out.",
            "Every frame must be the same tracked mesh, in the same axes. Export the sequence again.",
            "inside-out frame",
        )
    frames = np.arange(len(volume))
    for name, given in (("End-diastole", ed_frame), ("End-systole", es_frame)):
        if given is not None and given not in frames:
            raise InputError(
                f"{name} is given as frame {given}, but the frames are 0 to {frames[-1]}.",
                "Frames count from zero, in the order of the files.",
                "no such frame",
            )
    if ed_frame is not None and es_frame is not None and volume[ed_frame] < volume[es_frame]:
        raise InputError(
            f"End-diastole is given as frame {ed_frame} ({volume[ed_frame]:.1f} ml), which is smaller than "
            f"end-systole, frame {es_frame} ({volume[es_frame]:.1f} ml).",
            "Check whether the two are swapped. Frames count from zero, in the order of the files.",
            "swapped frames",
        )
    if ed_frame is None:
        ed_frame = int(np.where(frames == es_frame, -np.inf, volume).argmax())
    if es_frame is None:
        es_frame = int(np.where(frames == ed_frame, np.inf, volume).argmin())
    if ed_frame == es_frame:
        raise InputError(
            f"End-diastole and end-systole are both given as frame {ed_frame}.",
            "Correct one of them, or leave it to be found from the volumes.",
            "no such frame",
        )
    return ed_frame, es_frame


def ends_on_a_copy(frames: NDArray[Any]) -> bool:
    """Whether the last of these meshes or images (frame, ...) repeats the first, to close the cycle.

    The copy takes no time. A heart that is at rest for its last two frames has none.
    """
    if len(frames) < 3:
        return False
    last, before = (np.abs(np.subtract(frames[at], frames[0], dtype=float)).max() for at in (-1, -2))
    return bool(last < _COPY * before)


def without_closing_copy(points: Points, stated: Stated) -> tuple[Points, Stated]:
    """`points` is (frame, point, 3). A stated frame that is the copy becomes the first."""
    if not ends_on_a_copy(points):
        return points, stated
    ed_frame, es_frame = (
        0 if each == len(points) - 1 else each for each in (stated.ed_frame, stated.es_frame)
    )
    return points[:-1], replace(stated, ed_frame=ed_frame, es_frame=es_frame)


def starts_in_ejection(volume: FloatArray) -> bool:
    """Whether volumes (frame,) fall at nearly full speed from the first frame, and end before an atrial kick.

    Ejection begins gently, so end-diastole may then lie in frames that are missing after the last. Full
    speed is the second steepest fall, since contours can lose a whole basal slice in one.
    """
    level = (volume - volume.min()) / np.ptp(volume)
    falls, filling = -np.diff(level), level[level.argmin() :]
    if len(volume) < _GENTLE_FROM_FRAMES or len(filling) < 2 or falls[0] < _FULL_SPEED * np.sort(falls)[-2]:
        return False
    rises = np.diff(filling)
    rests = np.flatnonzero((filling[1:] > 0.5) & (rises < rises.max() / 3))
    kicked = len(rests) > 0 and filling[rests[0] :].max() - filling[rests[0] + 1] > _KICK
    return bool(not kicked and falls[-1] < falls[0] / 10)


def never_rests(volume: FloatArray, tracks: Points) -> bool:
    """Whether a ventricle is fullest at an end of its frames, and in full motion wherever it is nearly full.

    A whole beat slows down there, in diastasis or before ejection, however fast the heart or few the frames.
    The step from the last frame to the first counts by its length, since it can join two equal volumes.
    """
    level, steps = (volume - volume.min()) / np.ptp(volume), rms_distance(tracks, np.roll(tracks, -1, axis=0))
    changes = np.abs(np.diff(level))
    return bool(
        len(volume) >= _RESTS_FROM_FRAMES
        and volume.argmax() in (0, len(volume) - 1)
        and changes[np.maximum(level[1:], level[:-1]) > _NEARLY_FULL].min() > changes.max() / 2
        and steps[-1] > np.median(steps)
    )


def is_partial(tracks: Points, measure: FloatArray | None = None) -> bool:
    """Whether tracks (frame, point, 3), in the order acquired, cover only a part of a cycle.

    In a whole cycle, the step from the last frame back to the first is one like the others, or is small
    beside the whole motion. With many frames it is also like the two next to it, which shows a sequence that
    stops before the atrial kick. Fewer than six frames do not describe a cycle.
    """
    steps = rms_distance(tracks, np.roll(tracks, -1, axis=0), measure)
    excursion = rms_distance(tracks, tracks[0], measure).max()
    # With few frames, most of early filling can fall into the closing step. The next then carries it on.
    filling = (
        len(tracks) < _FILLING_FROM_FRAMES and np.vdot(tracks[0] - tracks[-1], tracks[1] - tracks[0]) > 0
    )
    longest = (2 if filling else 1.5) * steps[:-1].max()
    if len(tracks) >= _SMOOTH_FROM_FRAMES:
        longest = min(longest, 1.75 * max(steps[0], steps[-2]))
    return len(tracks) < FEWEST_FRAMES or bool(steps[-1] > max(longest, excursion / 4))
