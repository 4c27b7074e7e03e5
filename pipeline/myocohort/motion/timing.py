"""One time axis for all subjects: 29 phases of a cycle, with peak contraction at the same one."""

import numpy as np
from numpy.typing import ArrayLike

from myocohort.arrays import FloatArray, Points

TIMES = 29
PHASES = np.arange(TIMES) / TIMES
"""Fractions of the cycle since end-diastole, to which phase 1 returns."""

_FEWEST_FRAMES = 6
_SMOOTH_FROM_FRAMES = 16


def resample(values: FloatArray) -> FloatArray:
    """(..., frame), a whole cycle from end-diastole, at the 29 phases: (..., time)."""
    return values @ _interpolation(PHASES, values.shape[-1])


def align(unaligned: FloatArray, peak_phase: ArrayLike, target_phase: float) -> FloatArray:
    """Move each subject's peak to `target_phase`, by a piecewise-linear map that keeps end-diastole.

    `unaligned` is (subject, ..., time) with a `peak_phase` for each subject, or (..., time) with one number.
    A subject whose peak is NaN gives NaN.
    """
    peak = np.asarray(peak_phase, dtype=float)[..., None]
    systole, diastole = PHASES / target_phase, (1 - PHASES) / (1 - target_phase)
    source = np.where(target_phase >= PHASES, peak * systole, 1 - (1 - peak) * diastole)
    rows = unaligned.reshape(*peak.shape[:-1], -1, TIMES)
    return (rows @ _interpolation(source, TIMES).astype(unaligned.dtype)).reshape(unaligned.shape)


def peak_frame(volumes: FloatArray) -> float:
    """When a whole cycle's volume is least, between frames: the vertex of the parabola through three."""
    least = int(np.argmin(volumes))
    before, at, after = np.take(volumes, [least - 1, least, least + 1], mode="wrap")
    bend = before - 2 * at + after
    return least + (float((before - after) / (2 * bend)) if bend > 0 else 0)


def is_partial(tracks: Points, measure: FloatArray) -> bool:
    """Whether tracks (frame, point, 3), in the order acquired, cover only a part of a cycle.

    In a whole cycle, the step from the last frame back to the first is one like the others, or is small
    beside the whole motion. With many frames it is also like the two next to it, which shows a sequence that
    stops before the atrial kick. Fewer than six frames do not describe a cycle.
    """
    steps = rms_distance(tracks, np.roll(tracks, -1, axis=0), measure)
    excursion = rms_distance(tracks, tracks[0], measure).max()
    longest = 1.5 * steps[:-1].max()
    if len(tracks) >= _SMOOTH_FROM_FRAMES:
        longest = min(longest, 1.75 * max(steps[0], steps[-2]))
    return len(tracks) < _FEWEST_FRAMES or bool(steps[-1] > max(longest, excursion / 4))


def rms_distance(points: Points, others: Points, measure: FloatArray) -> FloatArray:
    """For each frame. `measure` sums to one."""
    squares = (points - others) ** 2
    return np.sqrt(squares.reshape(*squares.shape[:-2], -1) @ np.repeat(measure, 3))


def _interpolation(phases: FloatArray, frames: int) -> FloatArray:
    """(..., frame, phase): periodic cubic convolution (Keys, 1981), which hardly blunts a peak."""
    offsets = phases[..., None, :] * frames - np.arange(frames)[:, None]
    away = np.minimum(np.abs((offsets + frames / 2) % frames - frames / 2), 2)
    return np.where(away < 1, 1 + away**2 * (1.5 * away - 2.5), (1 - away) * (2 - away) ** 2 / 2)
