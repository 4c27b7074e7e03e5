"""What is read from curves over a whole cycle: rates, filling, time to peak and dispersion."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import itemgetter

import numpy as np
import xarray as xr

from myocohort.arrays import FloatArray, IntArray
from myocohort.geometry.curves import early_filling, peak_phases, peak_slopes, smoothed_peak_phases
from myocohort.measures.declaration import Formula, Measure, Need

# With fewer, early filling is over within a frame or two, and its slope comes out far too low.
_FEWEST_FRAMES = 12
# A real heart's dispersion was 19 ms in the even ones of its 25 frames, and 32 ms in the odd ones.
_FEWEST_FOR_DISPERSION = 20
_TIMED = Need.known("frame_ms", "The duration of a frame is not given.")


def whole_cycle(whole: Formula) -> list[Need]:
    """What it takes to read a curve between its frames. `whole` tells who has a whole cycle."""
    return [_at_least(_FEWEST_FRAMES), Need(whole, "The frames cover only a part of a cycle.")]


def strain_rates(stem: str, label: str, curve: Formula, needs: Sequence[Need]) -> Iterator[Measure]:
    """The systolic and early diastolic rates of a global `curve`. `label` has a place for the word."""
    for name, phase, which, plausible, when in (
        ("systolic", "systolic", 0, (-6, 0), "fall in systole"),
        ("diastolic", "early diastolic", 1, (0, 7), "rise in early diastole"),
    ):
        yield Measure(
            f"{stem}_{name}_strain_rate",
            label.format(phase) + " strain rate",
            "1/s",
            partial(_rate, curve, which),
            meaning=f"The steepest {when} of that global strain",
            plausible=plausible,
            needs=[*needs, _TIMED],
            digits=2,
            version=2,
        )


def filling_measures(side: str, needs: Sequence[Need]) -> Iterator[Measure]:
    yield Measure(
        f"{side}_early_filling",
        f"{side.upper()} early filling",
        "%",
        _early_filling,
        meaning="The share of the stroke volume that is back halfway from end-systole to the cycle's end",
        plausible=(0, 100),
        needs=needs,
    )
    yield Measure(
        f"{side}_peak_filling_rate",
        f"{side.upper()} peak filling rate",
        "ml/s",
        partial(_rate, itemgetter("volume"), 1),
        meaning="The steepest rise of the cavity's volume in early diastole",
        plausible=(10, 1500),
        needs=[*needs, _TIMED],
        digits=0,
    )


def timing_measures(
    side: str, curve: Formula, regional: Formula, regions: str, needs: Sequence[Need]
) -> Iterator[Measure]:
    """From the global and the regional curves of the endocardium's longitudinal strain."""
    yield from strain_rates(side, f"{side.upper()} endocardial longitudinal {{}}", curve, needs)
    needs = [*needs, _TIMED]
    yield Measure(
        f"{side}_time_to_peak",
        f"{side.upper()} time to peak endocardial strain",
        "ms",
        lambda hearts: _over_cycles(hearts, curve(hearts), peak_phases) * _cycle_ms(hearts),
        meaning="From end-diastole to the peak of global longitudinal strain",
        plausible=(100, 700),
        needs=needs,
        digits=0,
        version=2,
    )
    yield Measure(
        f"{side}_dispersion",
        f"{side.upper()} mechanical dispersion",
        "ms",
        lambda hearts: _over_cycles(hearts, regional(hearts), _spread) * _cycle_ms(hearts),
        meaning=f"The SD (n - 1) of the time to peak of smoothed longitudinal strain over {regions}",
        plausible=(0, 250),
        # Long-axis cines show the motion of the base and of the apex, which all segments then share.
        routes=["meshes"],
        needs=[_at_least(_FEWEST_FOR_DISPERSION), *needs],
        digits=0,
        version=4,
    )


def _at_least(frames: int) -> Need:
    return Need(lambda hearts: hearts["frames"] >= frames, f"It takes {frames} frames or more.")


def _cycle_ms(hearts: xr.Dataset) -> xr.DataArray:
    return hearts["frame_ms"] * _frames(hearts)


def _frames(hearts: xr.Dataset) -> IntArray:
    return np.nan_to_num(hearts["frames"].values).astype(int)


def _rate(curve: Formula, which: int, hearts: xr.Dataset) -> xr.DataArray:
    """One of the two `peak_slopes`, per second."""
    return (
        1000 * _over_cycles(hearts, curve(hearts), lambda each: peak_slopes(each)[which]) / _cycle_ms(hearts)
    )


def _early_filling(hearts: xr.Dataset) -> xr.DataArray:
    found = xr.full_like(hearts["frames"], np.nan, float)
    frames, volumes = _frames(hearts), hearts["volume"].transpose("subject", "frame").values
    ed_frames, es_frames = hearts["ed_frame"].values, hearts["es_frame"].values
    for row in np.flatnonzero(frames >= _FEWEST_FRAMES):
        found.values[row] = early_filling(volumes[row, : frames[row]], ed_frames[row], es_frames[row])
    return 100 * found


def _spread(curves: FloatArray) -> FloatArray:
    phases = np.ma.masked_invalid(smoothed_peak_phases(curves))
    return phases.std(axis=-1, ddof=1).filled(np.nan)


def _over_cycles(
    hearts: xr.Dataset, curves: xr.DataArray, read: Callable[[FloatArray], FloatArray]
) -> xr.DataArray:
    """`read` takes (subject, ..., [region,] frame), from end-diastole, of subjects with as many frames."""
    curves = curves.transpose("subject", ..., "region", "frame", missing_dims="ignore")
    found = xr.full_like(curves.isel(region=0, frame=0, missing_dims="ignore", drop=True), np.nan, float)
    frames, ed_frames, values = _frames(hearts), hearts["ed_frame"].values, curves.values
    for count in np.unique(frames[hearts["frames"] >= _FEWEST_FRAMES]):
        rows = np.flatnonzero(frames == count)
        cycles = [np.roll(values[row, ..., :count], -int(ed_frames[row]), axis=-1) for row in rows]
        found.values[rows] = read(np.array(cycles, float))
    return found
