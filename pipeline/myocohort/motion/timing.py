"""One time axis for all subjects: 29 phases of a cycle, with peak contraction at the same one."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from myocohort.arrays import FloatArray

TIMES = 29
PHASES = np.arange(TIMES) / TIMES
"""Fractions of the cycle since end-diastole, to which phase 1 returns."""


def resample(values: FloatArray) -> FloatArray:
    """(..., frame), a whole cycle from end-diastole, at the 29 phases: (..., time)."""
    return values @ _at_phases(values.shape[-1])


@cache
def _at_phases(frames: int) -> FloatArray:
    return _interpolation(PHASES, frames)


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


def _interpolation(phases: FloatArray, frames: int) -> FloatArray:
    """(..., frame, phase): periodic cubic convolution (Keys, 1981), which hardly blunts a peak."""
    before, past = np.divmod(phases * frames, 1)
    taps = [
        -past * (1 - past) ** 2 / 2,
        1 + past**2 * (1.5 * past - 2.5),
        1 + (1 - past) ** 2 * (1.5 * (1 - past) - 2.5),
        -(1 - past) * past**2 / 2,
    ]
    weights = np.zeros((*phases.shape[:-1], frames, phases.shape[-1]))
    places = np.indices(phases.shape)
    for step, tap in enumerate(taps, -1):
        weights[*places[:-1], (np.nan_to_num(before).astype(int) + step) % frames, places[-1]] += tap
    return weights
