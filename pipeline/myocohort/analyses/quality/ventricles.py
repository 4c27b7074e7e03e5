"""What quality control needs of each ventricle, from the finished groups and the prepared meshes."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import TypeAlias

import numpy as np
import xarray as xr

from myocohort.analyses.quality.variables import SIDES
from myocohort.arrays import FloatArray
from myocohort.fingerprint import fingerprint
from myocohort.geometry import tracking
from myocohort.geometry.cycle import starts_in_ejection
from myocohort.inputs.subject import Subject
from myocohort.stages.arguments import Objects, Subjects
from myocohort.stages.batches import gather, in_batches
from myocohort.stages.engine import Engine, Task
from myocohort.store.objects import ObjectCache, Result

_METHOD, _PER_OBJECT = 1, 50

CHECKED = {
    "end_diastolic_volume": "ml",
    "end_systolic_volume": "ml",
    "ejection_fraction": "1",
    "global_longitudinal_strain": "1",
    "global_circumferential_strain": "1",
}


@dataclass(frozen=True)
class TrackingFigures:
    """A mesh sequence's figures, in mm. Too few frames leave `drift` and `jump` NaN.

    `signature` is the spread of the points at end-diastole and end-systole, whatever their pose.
    """

    excursion: float
    usual_jerk: float
    drift: float
    jump: float
    jump_frame: int
    flipped: int
    flipped_frame: int
    signature: FloatArray

    @classmethod
    def of(cls, figures: FloatArray) -> "TrackingFigures | None":
        """From the variable `tracking`."""
        if np.isnan(figures[0]):
            return None
        excursion, usual_jerk, drift, jump = figures[:4]
        jump_frame, flipped, flipped_frame = (int(each) for each in np.nan_to_num(figures[4:7]))
        signature = np.nan_to_num(figures[7:])
        return cls(excursion, usual_jerk, drift, jump, jump_frame, flipped, flipped_frame, signature)


Figures: TypeAlias = dict[str, TrackingFigures | None]


@dataclass(frozen=True)
class CheckResult:
    """One check of one ventricle. `reason` is shown only if it is `flagged`."""

    subject: str
    side: str
    check: str
    value: float
    flagged: bool
    reason: str


@dataclass(frozen=True)
class CheckedVentricle:
    """`measures` are those of CHECKED, and `regional` is its strain at end-systole, region by region.

    `shape` is the distance from the mean shape (rv) or the sphericity (lv). A cine has no `tracking`;
    `failed_checks` says why its own checks would have set it aside, had the user not overruled them. A right
    ventricle has the `source` of its mesh, and a `mapping_fault` if that could not be mapped to the template.
    """

    subject: Subject
    side: str
    route: str
    measures: FloatArray
    regional: FloatArray
    shape: float
    tracking: TrackingFigures | None
    failed_checks: str = ""
    source: str = ""
    mapping_fault: str = ""
    starts_late: bool = False

    def result(self, check: str, value: float, flagged: bool, reason: str) -> CheckResult:
        return CheckResult(self.subject.name, self.side, check, value, flagged, reason)


@dataclass(frozen=True)
class Meshes:
    """The prepared meshes of each side's `own` subjects, and the figures that other sites have `shared`.

    Those sites worked them out from coordinates that a share does not hold.
    """

    own: Mapping[str, Objects]
    shared: Objects

    def batches(self, side: str, cache: ObjectCache) -> dict[Result, Sequence[Result]]:
        """By the object that keeps their figures, so that added subjects leave most as they are."""
        some = in_batches(list(self.own.get(side, {}).values()), _PER_OBJECT)
        return {Result(cache, fingerprint(_METHOD, each)): each for each in some}

    def figures(self, side: str, engine: Engine, cache: ObjectCache) -> tuple[Figures, dict[str, float]]:
        """By subject: the figures of the tracking, and the shapes of those who are pooled."""
        own, at = self.own.get(side, {}), SIDES.index(side)
        batches, stored = self.batches(side, cache), cache.stored()
        missing = [Task(_measure, (kept, some)) for kept, some in batches.items() if kept.key not in stored]
        engine.run("Checking the tracking", missing)
        measured = [TrackingFigures.of(row) for kept in batches for row in kept.load()["figures"]]
        given = gather(engine, "Checking pooled subjects", list(self.shared.values()), "tracking", "shape")
        figures: Figures = dict(zip(own, measured, strict=True))
        shapes = {}
        for name, tracked, shape in zip(self.shared, *given, strict=True):
            figures[name], shapes[name] = TrackingFigures.of(np.array(tracked[at])), shape[at]
        return figures, shapes


def right_ventricles(
    subjects: Subjects, rv: xr.Dataset, tracked: Figures, pooled_shape: Mapping[str, float]
) -> list[CheckedVentricle]:
    rv = rv.sel(definition="long_axis")
    step, mean = rv["aligned_points"].encoding["preferred_chunks"]["subject"], rv["mean_shape"].values
    parts = (rv["aligned_points"][start : start + step].values for start in range(0, len(subjects), step))
    distance = np.concatenate([_shape_distance(each, mean) for each in parts])
    measures = rv[list(CHECKED)].to_dataarray().transpose("subject", ...).values
    regional = rv["regional_strain_es"].sel(measure=["longitudinal", "circumferential"]).values
    sources, faults, volumes = (rv[name].values for name in ("mesh_source", "mapping_fault", "volume"))
    return [
        CheckedVentricle(
            each,
            "rv",
            "rv",
            measures[row],
            regional[row].ravel(),
            pooled_shape.get(each.name, distance[row]),
            tracked[each.name],
            source=str(sources[row]),
            mapping_fault=str(faults[row]),
            starts_late=starts_in_ejection(volumes[row, np.isfinite(volumes[row])]),
        )
        for row, each in enumerate(subjects)
        if np.isfinite(measures[row, 0])
    ]


def _shape_distance(shapes: FloatArray, mean: FloatArray) -> FloatArray:
    """The sine of the angle between each aligned shape (subject, point, 3) and the mean, at any size."""
    shapes, mean = (each - each.mean(axis=-2, keepdims=True, dtype=float) for each in (shapes, mean))
    cosine = np.tensordot(shapes, mean) / np.linalg.norm(shapes, axis=(1, 2)) / np.linalg.norm(mean)
    return np.sqrt((1 - cosine**2).clip(0))


def left_ventricles(
    subjects: Subjects, motion: xr.Dataset, cine: xr.Dataset | None, tracked: Figures
) -> list[CheckedVentricle]:
    measures = motion[list(CHECKED)].to_dataarray().transpose("subject", ...).values
    regional = np.hstack([motion[f"{along}_strain_es"] for along in ("longitudinal", "circumferential")])
    routes, volumes = motion["route"].values, motion["volume"].values
    sphericity = 1000 * measures[:, 0] / (np.pi / 6 * motion["length"].values ** 3)
    failed = [""] * len(routes) if cine is None else cine["failed_checks"].values.tolist()
    return [
        CheckedVentricle(
            each,
            "lv",
            str(routes[row]),
            measures[row],
            regional[row],
            sphericity[row],
            tracked.get(each.name),
            failed[row],
            starts_late=starts_in_ejection(volumes[row, np.isfinite(volumes[row])]),
        )
        for row, each in enumerate(subjects)
        if routes[row]
    ]


def _measure(kept: Result, prepared: Sequence[Result]) -> None:
    rows = []
    for result in prepared:
        found = result.load("points", "triangles", "ed_frame", "es_frame")
        ends = int(found["ed_frame"]), int(found["es_frame"])
        rows.append(np.hstack(astuple(measure_tracking(found["points"], found["triangles"], *ends))))
    kept.cache.put(kept.key, {"figures": rows})


def measure_tracking(
    points: FloatArray, triangles: np.ndarray, ed_frame: int, es_frame: int
) -> TrackingFigures:
    points = points.astype(np.float64)
    jumps = tracking.jumps(points)
    flipped = tracking.flipped_triangles(points, triangles, ed_frame)
    # The steps on either side of the one that closes the cycle would show its drift again.
    enough = len(points) >= tracking.FEWEST_SMOOTH_FRAMES
    worst = 1 + int(jumps[1:-2].argmax()) if enough else 0
    return TrackingFigures(
        tracking.excursion(points, ed_frame),
        float(np.median(tracking.jerks(points))),
        tracking.drift(points),
        jumps[worst] if enough else np.nan,
        worst,
        int(flipped.max()),
        int(flipped.argmax()),
        tracking.principal_spreads(points[[ed_frame, es_frame]]).ravel(),
    )
