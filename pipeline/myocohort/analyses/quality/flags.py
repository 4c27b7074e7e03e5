"""The checks, and the limits past which they raise a flag. docs/methods/quality.md gives the reasons."""

from collections.abc import Iterator, Sequence

import numpy as np
import xarray as xr

from myocohort.analyses.quality.ventricles import CheckedVentricle, CheckResult
from myocohort.arrays import BoolArray, FloatArray
from myocohort.geometry.cycle import LATE_START
from myocohort.inputs.subject import Subject
from myocohort.measures.registry import MEASURES

CHECK_UNITS = {
    "volume": "ml",
    "ejection_fraction": "1",
    "late_start": "1",
    "drift": "mm",
    "jump": "mm",
    "flipped_triangles": "1",
    "cine_tracking": "1",
    "mapping": "1",
    "outlying_shape": "robust SD",
    "outlying_motion": "robust SD",
    "same_data": "1",
    "vendor_edv": "ml",
    "vendor_esv": "ml",
    "vendor_ef": "1",
    **{name: each.unit for name, each in MEASURES.items()},
}

_JERK_OVER_USUAL = 4
_JERK_OVER_EXCURSION = (0.15, 0.7)
_OUTLYING = 4
_FEWEST_FOR_OUTLIERS = 10
_LEAST_SPREAD = 0.05
_SAME = 1e-4
_VENDOR_VOLUME = 0.15
_VENDOR_EF = 0.10


def readings(ventricles: Sequence[CheckedVentricle]) -> Iterator[CheckResult]:
    for each in ventricles:
        yield from _plausibility(each)
        yield from _tracking(each)
        yield from _vendor(each)
        yield from _mapping(each)
    for kind in dict.fromkeys((each.route, each.source) for each in ventricles):
        alike = [each for each in ventricles if (each.route, each.source) == kind]
        yield from _outliers([each for each in alike if not each.mapping_fault])
    for from_cine in (False, True):
        yield from _same_data([each for each in ventricles if (each.tracking is None) == from_cine])


def out_of_range(
    measures: xr.Dataset, subjects: Sequence[Subject], others: Sequence[CheckResult]
) -> Iterator[CheckResult]:
    """Each measure against its plausible range. One cause raises one flag, so a size is judged by
    body surface area where that is known, and an implausible size or ejection explains the rest."""
    explained = {
        (each.subject, each.side)
        for each in others
        if each.flagged and each.check in ("volume", "ejection_fraction")
    }
    for name, measure in MEASURES.items():
        (least, most), side = measure.plausible, measure.ventricle
        for subject, value in zip(subjects, measures[name].values.tolist(), strict=True):
            sized = measure.unit in ("ml", "g") and subject.bsa is not None
            if not np.isnan(value):
                flagged = not (least <= value <= most or sized or (subject.name, side) in explained)
                reason = (
                    f"{measure.label} is {value:.3g} {measure.unit}, outside {least:g} to {most:g}."
                    if flagged
                    else ""
                )
                yield CheckResult(subject.name, side, name, value, flagged, reason)


def vendor_values(ventricle: CheckedVentricle) -> FloatArray:
    """The vendor's EDV, ESV and EF, in the units of our own. What is not given is NaN."""
    given = ventricle.subject.vendor
    edv, esv, ef = (given.get(f"{ventricle.side}_{name}", np.nan) for name in ("edv", "esv", "ef"))
    return np.array([edv, esv, 1 - esv / edv if np.isnan(ef) else ef / 100])


def _plausibility(each: CheckedVentricle) -> Iterator[CheckResult]:
    edv, _, ef = each.measures[:3]
    bsa = each.subject.bsa
    volume = MEASURES[f"{each.side}_edvi" if bsa else f"{each.side}_edv"]
    judged, (least, most), unit = edv / (bsa or 1), volume.plausible, volume.unit
    reason = f"The end-diastolic volume is {judged:.3g} {unit}, outside {least} to {most}. Check its units."
    yield each.result("volume", edv, not least <= judged <= most, reason)
    low, high = np.divide(MEASURES[f"{each.side}_ef"].plausible, 100)
    reason = (
        f"The ejection fraction is {100 * ef:.1f} %, outside {100 * low:.0f} to {100 * high:.0f}. Check the "
        "tracking, and that end-diastole and end-systole are among the frames."
    )
    yield each.result("ejection_fraction", ef, not low <= ef <= high, reason)
    yield each.result("late_start", each.starts_late, each.starts_late, LATE_START)


def _tracking(each: CheckedVentricle) -> Iterator[CheckResult]:
    if (tracked := each.tracking) is None:
        failed = bool(each.failed_checks)
        yield each.result("cine_tracking", failed, failed, f"Kept by `accept_tracking`: {each.failed_checks}")
        return
    least, most = (share * tracked.excursion for share in _JERK_OVER_EXCURSION)
    limit = min(max(_JERK_OVER_USUAL * tracked.usual_jerk, least), most)
    reason = (
        f"The last frame misses the first by {tracked.drift:.1f} mm or more (limit {limit:.1f}). The "
        "tracking has drifted, or the frames cover only part of a cycle."
    )
    yield each.result("drift", tracked.drift, tracked.drift > limit, reason)
    reason = (
        f"The surface jumps by {tracked.jump:.1f} mm (limit {limit:.1f}) between frames {tracked.jump_frame} "
        f"and {tracked.jump_frame + 1}. A frame may be badly tracked or out of order."
    )
    yield each.result("jump", tracked.jump, tracked.jump > limit, reason)
    reason = (
        f"Triangles turned over in frame {tracked.flipped_frame}: {tracked.flipped}. Strain there is wrong."
    )
    yield each.result("flipped_triangles", tracked.flipped, tracked.flipped > 0, reason)


def _mapping(each: CheckedVentricle) -> Iterator[CheckResult]:
    if each.side == "rv":
        failed = bool(each.mapping_fault)
        reason = (
            f"It has no strain maps, because {each.mapping_fault}. Its free-wall, septal and zonal strain "
            "and its TAPSE use zones of its own."
        )
        yield each.result("mapping", failed, failed, reason)


def _vendor(each: CheckedVentricle) -> Iterator[CheckResult]:
    # End-systole is held to the same millilitres as end-diastole: a contour is no more exact for being small.
    volume = _VENDOR_VOLUME * each.measures[0]
    checks = ("edv", volume, 1, "ml"), ("esv", volume, 1, "ml"), ("ef", _VENDOR_EF, 100, "%")
    for (name, limit, scale, unit), ours, other in zip(
        checks, each.measures, vendor_values(each), strict=False
    ):
        reason = (
            f"{name.upper()} is {scale * ours:.1f} {unit}, but the vendor's is {scale * other:.1f}. "
            "Check that the files and the row are the same subject's."
        )
        yield each.result(f"vendor_{name}", ours - other, abs(ours - other) > limit, reason)


def _outliers(alike: Sequence[CheckedVentricle]) -> Iterator[CheckResult]:
    usual = np.array([each.subject.counted for each in alike])
    if usual.sum() < _FEWEST_FOR_OUTLIERS:
        return
    regional = np.ma.masked_invalid([each.regional for each in alike])
    distance = np.sqrt(((regional - np.ma.median(regional[usual], axis=0)) ** 2).mean(axis=1).filled(0))
    shapes = _robust_scores(np.array([each.shape for each in alike]), usual)
    for each, shape, motion in zip(alike, shapes, _robust_scores(distance, usual), strict=True):
        # A right ventricle's figure is a distance, which cannot be too small.
        right = each.side == "rv"
        what = "distance from the mean shape" if right else "sphericity"
        reason = (
            f"Its {what} is {shape:+.1f} robust SD from the cohort's median: disease, or a wrong contour."
        )
        yield each.result("outlying_shape", shape, (shape if right else abs(shape)) > _OUTLYING, reason)
        reason = (
            f"Its regional strain is unusually far from the cohort's, by {motion:.1f} robust SD: disease, or "
            "wrong tracking."
        )
        yield each.result("outlying_motion", motion, motion > _OUTLYING, reason)


def _robust_scores(values: FloatArray, usual: BoolArray) -> FloatArray:
    """Of the logarithms, against the median and the scaled median absolute deviation of the `usual`."""
    logs = np.log(np.maximum(values, 1e-3))
    logs -= np.median(logs[usual])
    return logs / max(1.4826 * np.median(np.abs(logs[usual])), _LEAST_SPREAD)


def _same_data(alike: Sequence[CheckedVentricle]) -> Iterator[CheckResult]:
    from scipy.spatial import KDTree

    if len(alike) < 2:
        return
    signatures = [
        each.tracking.signature if each.tracking else [*each.measures, each.shape] for each in alike
    ]
    # A measure that is missing, as longitudinal strain is without long axes, counts as zero.
    logs = np.log(np.fmax(np.abs(np.array(signatures)), 1e-9))
    distances, neighbours = KDTree(logs).query(logs, k=2, p=np.inf)
    for row, each in enumerate(alike):
        other = alike[next(place for place in neighbours[row] if place != row)].subject
        reason = f"It has the same data as subject {other.name}. One heart may have been exported twice."
        yield each.result("same_data", distances[row, 1], distances[row, 1] < _SAME, reason)
