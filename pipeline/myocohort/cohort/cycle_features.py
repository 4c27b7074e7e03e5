"""Volume and strain through the cycle, on the age model's clock, as values to test."""

import numpy as np
import xarray as xr

from myocohort.arrays import FloatArray
from myocohort.motion.segments import SEGMENT_NAMES
from myocohort.motion.strain import DIRECTIONS
from myocohort.motion.timing import PHASES, TIMES, align, resample

VOLUME, END_SYSTOLE = "lv_volume", "lv_end_systole"


def volume_curves(motion: xr.Dataset) -> FloatArray:
    """(subject, time): the cavity's volume above the end-systolic one, in % of the stroke volume.

    So the curve tells when the ventricle empties and fills, whatever its size and ejection fraction.
    """
    full, empty = (motion[f"end_{name}_volume"] for name in ("diastolic", "systolic"))
    return _on_one_clock((100 * (motion["volume"] - empty) / (full - empty)).values, motion)


def strain_curves(motion: xr.Dataset, direction: str) -> FloatArray:
    """(subject, segment, time): engineering strain in %."""
    return _on_one_clock(100 * motion[f"{direction}_engineering_strain"].values.astype(float), motion)


def phase_curves(motion: xr.Dataset) -> tuple[FloatArray, dict[str, np.ndarray]]:
    """The volume, and each segment's strain in each direction, at every phase but end-diastole.

    Last comes the time of peak contraction in % of the cycle, since the alignment takes it out of the curves.
    `motion` is the stored group. The values are (subject, feature), and NaN for a part of a cycle and for
    what was not measured. With them come each one's `feature`, `place` and `phase`.
    """
    curves = {(VOLUME, ""): volume_curves(motion)}
    for direction in DIRECTIONS:
        by_segment = zip(SEGMENT_NAMES, strain_curves(motion, direction).swapaxes(0, 1), strict=True)
        curves |= {(f"lv_regional_{direction}_strain", segment): each for segment, each in by_segment}
    names, places = np.repeat(list(curves), TIMES - 1, axis=0).T
    labels = {
        "feature": np.append(names, END_SYSTOLE),
        "place": np.append(places, ""),
        "phase": np.append(np.tile(PHASES[1:], len(curves)), motion["mean_peak_phase"]),
    }
    values = [each[:, 1:] for each in curves.values()]
    return np.hstack([*values, 100 * motion["peak_phase"].values[:, None]]), labels


def _on_one_clock(curves: FloatArray, motion: xr.Dataset) -> FloatArray:
    """From (subject, ..., frame) as acquired to (subject, ..., time), aligned as `polyaffine` is."""
    frames, starts, peaks = (motion[name].values for name in ("frames", "ed_frame", "peak_phase"))
    found = np.full((*curves.shape[:-1], TIMES), np.nan)
    for row in np.flatnonzero(np.isfinite(peaks)):
        found[row] = resample(np.roll(curves[row, ..., : int(frames[row])], -int(starts[row]), axis=-1))
    return align(found, peaks, float(motion["mean_peak_phase"]))
