"""Peaks and slopes of strain and volume curves over a whole cycle, read between the frames."""

from functools import cache

import numpy as np

from myocohort.arrays import FloatArray

_STEPS = 400
# The response is 1 / (1 + (harmonic / _CUTOFF)^6). A heartbeat has little above its eighth harmonic, and
# the noise there grows with the frame rate.
_CUTOFF = 10
# The atrial kick comes after this share of diastole.
_EARLY_DIASTOLE = 2 / 3
# An SD, as a share of the cycle.
_BLUR = 0.06
# A strain that stays within so much of its lowest for so much of the cycle has no time of peak.
_NEAR_THE_PEAK, _LONGEST_PEAK = 0.01, 1 / 3


def peak_phases(curves: FloatArray) -> FloatArray:
    """When each curve, (..., frame) from end-diastole, is lowest, as a fraction of the cycle.

    The vertex of the parabola through the lowest frame and its neighbours gives it; a Fourier series would
    draw the peak toward the slower side. NaN for a curve that has no values.
    """
    frames, lowest = curves.shape[-1], np.nan_to_num(curves).argmin(axis=-1)[..., None]
    before, at, after = np.moveaxis(
        np.take_along_axis(curves, (lowest + np.arange(-1, 2)) % frames, -1), -1, 0
    )
    bend = before - 2 * at + after
    return (lowest[..., 0] + (before - after) / (2 * np.where(bend > 0, bend, np.inf))).clip(0) / frames


def smoothed_peak_phases(curves: FloatArray) -> FloatArray:
    """`peak_phases` after a Gaussian blur in time, for comparing the regions of one heart.

    A region's curve is flat at its peak, so that noise alone would decide which frame is lowest. The blur
    draws every peak toward the slower side, and takes up to a fifth off the differences between them.
    `curves` are strains, as fractions. NaN for one that is too flat even so, as in a wall that is akinetic.
    """
    harmonics = np.arange(curves.shape[-1] // 2 + 1)
    spectra = np.fft.rfft(curves, norm="forward") * np.exp(-2 * (np.pi * _BLUR * harmonics) ** 2)
    smooth = np.fft.irfft(spectra, _STEPS, norm="forward")
    width = (smooth < smooth.min(axis=-1, keepdims=True) + _NEAR_THE_PEAK).mean(axis=-1)
    return np.where(width > _LONGEST_PEAK, np.nan, peak_phases(smooth))


def peak_slopes(curves: FloatArray) -> FloatArray:
    """The steepest fall before each curve's lowest point, and the steepest rise in early diastole.

    `curves` is (..., frame), from end-diastole. The result is (2, ...), per cycle.
    """
    slopes, phases = curves @ _slope_matrix(curves.shape[-1]), np.arange(_STEPS) / _STEPS
    peak = peak_phases(curves)[..., None]
    early = (phases >= peak) & (phases <= peak + _EARLY_DIASTOLE * (1 - peak))
    return np.array([(slopes * (phases <= peak)).min(axis=-1), (slopes * early).max(axis=-1)])


def early_filling(volume: FloatArray, ed_frame: int, es_frame: int) -> float:
    """The share of the stroke volume that is back halfway from end-systole to the next end-diastole.

    `volume` is (frame,), a whole cycle in the order acquired.
    """
    frames, full, empty = len(volume), volume[int(ed_frame)], volume[int(es_frame)]
    halfway = es_frame + (ed_frame - es_frame) % frames / 2
    return float((np.interp(halfway, np.arange(frames), volume, period=frames) - empty) / (full - empty))


@cache
def _slope_matrix(frames: int) -> FloatArray:
    """(frame, step): the derivative of the smoothed Fourier series through the frames."""
    harmonics = np.arange(1, (frames + 1) // 2)
    lags = np.arange(_STEPS) / _STEPS - np.arange(frames)[:, None] / frames
    gains = harmonics / (1 + (harmonics / _CUTOFF) ** 6)
    return -4 * np.pi / frames * np.sin(2 * np.pi * lags[..., None] * harmonics) @ gains
