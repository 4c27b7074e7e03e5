"""What quality control needs of each ventricle, from the finished groups and the prepared meshes."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from myocohort.analyses.quality.variables import SIDES
from myocohort.analyses.quantities import StoredPart
from myocohort.arrays import FloatArray
from myocohort.geometry import tracking
from myocohort.inputs.subject import Subject
from myocohort.stages.batches import for_each, gather
from myocohort.stages.engine import Engine
from myocohort.stages.stage import Run
from myocohort.store.groups import open_group
from myocohort.store.objects import Result

CHECKED = {
    "end_diastolic_volume": "ml",
    "end_systolic_volume": "ml",
    "ejection_fraction": "1",
    "global_longitudinal_strain": "1",
    "global_circumferential_strain": "1",
}
# Those that give each side's own subjects, and its pooled ones.
_STAGES = {"rv": ("rv_strain", "rv_pooled"), "lv": ("lv_fit", "motion_pooled")}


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

    def result(self, check: str, value: float, flagged: bool, reason: str) -> CheckResult:
        return CheckResult(self.subject.name, self.side, check, value, flagged, reason)


def right_ventricles(run: Run, engine: Engine) -> list[CheckedVentricle]:
    if "rv" not in run.fingerprints:
        return []
    rv = open_group(run.study.store, "rv", chunks=None).sel(definition="long_axis")
    shapes = rv["aligned_points"].chunk(rv["aligned_points"].encoding["preferred_chunks"]).astype(float)
    mean = rv["mean_shape"].astype(float)
    shapes, mean = shapes - shapes.mean("point", skipna=False), mean - mean.mean("point")
    cosine = (shapes * mean).sum(("point", "xyz"), skipna=False) / np.sqrt(
        (shapes**2).sum(("point", "xyz"), skipna=False) * (mean**2).sum()
    )
    distance = np.sqrt((1 - engine.compute(xr.Dataset({"cosine": cosine}))["cosine"].values ** 2).clip(0))
    measures = rv[list(CHECKED)].to_dataarray().transpose("subject", ...).values
    regional = rv["regional_strain_es"].sel(measure=["longitudinal", "circumferential"]).values
    sources, faults = rv["mesh_source"].values, rv["mapping_fault"].values
    tracked, pooled_shape = _figures(run, engine, "rv")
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
        )
        for row, each in enumerate(run.study.subjects)
        if each.name in tracked
    ]


def left_ventricles(run: Run, engine: Engine) -> list[CheckedVentricle]:
    if "motion" not in run.fingerprints:
        return []
    motion = open_group(run.study.store, "motion", chunks=None)
    measures = motion[list(CHECKED)].to_dataarray().transpose("subject", ...).values
    regional = np.hstack([motion[f"{along}_strain_es"] for along in ("longitudinal", "circumferential")])
    routes = motion["route"].values
    sphericity = 1000 * measures[:, 0] / (np.pi / 6 * motion["length"].values ** 3)
    tracked, failed = _figures(run, engine, "lv")[0], [""] * len(routes)
    if "cine" in run.fingerprints:
        failed = StoredPart(run.study.store, "cine/failed_checks").read().tolist()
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
        )
        for row, each in enumerate(run.study.subjects)
        if routes[row]
    ]


def _figures(
    run: Run, engine: Engine, side: str
) -> tuple[dict[str, TrackingFigures | None], dict[str, float]]:
    """By subject: the figures of the tracking, and the shapes of those who are pooled. Their sites worked
    both out from coordinates that a share does not hold."""
    done, pooled = (run.results.get(stage, {}) for stage in _STAGES[side])
    meshes = [run.results[f"{side}_prepare"][name] for name in done]
    tracked = dict(zip(done, for_each(engine, "Checking the tracking", _measure, meshes), strict=True))
    shared = [run.results["quality_pooled"][name] for name in pooled]
    figures, shapes = gather(engine, "Checking pooled subjects", shared, "tracking", "shape")
    at = SIDES.index(side)
    given = {name: TrackingFigures.of(np.array(each[at])) for name, each in zip(pooled, figures, strict=True)}
    return given | tracked, {name: each[at] for name, each in zip(pooled, shapes, strict=True)}


def _measure(result: Result) -> TrackingFigures:
    found = result.load("points", "triangles", "ed_frame", "es_frame")
    return measure_tracking(
        found["points"], found["triangles"], int(found["ed_frame"]), int(found["es_frame"])
    )


def measure_tracking(
    points: FloatArray, triangles: np.ndarray, ed_frame: int, es_frame: int
) -> TrackingFigures:
    points = points.astype(np.float64)
    jerks = tracking.jerks(points)
    flipped = tracking.flipped_triangles(points, triangles, ed_frame)
    # The steps on either side of the one that closes the cycle would show its drift again.
    enough = len(points) >= tracking.FEWEST_SMOOTH_FRAMES
    worst = 1 + int(jerks[1:-2].argmax()) if enough else 0
    return TrackingFigures(
        tracking.excursion(points, ed_frame),
        float(np.median(jerks)),
        tracking.drift(points),
        jerks[worst] if enough else np.nan,
        worst,
        int(flipped.max()),
        int(flipped.argmax()),
        tracking.principal_spreads(points[[ed_frame, es_frame]]).ravel(),
    )
