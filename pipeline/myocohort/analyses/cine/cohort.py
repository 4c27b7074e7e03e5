"""The quality and the picture of every tracking, of those that were set aside too."""

import operator
from collections.abc import Callable
from functools import partial

import numpy as np

from myocohort.analyses.cine.contoured import labelled_systole, labelled_volumes
from myocohort.analyses.cine.settings import CineSettings
from myocohort.analyses.cine.variables import CINE, PER_SUBJECT
from myocohort.arrays import Arrays, Values
from myocohort.errors import InputError
from myocohort.geometry.cycle import Stated
from myocohort.geometry.plausibility import OFF_THE_EXTREME, require_end_systole_shown
from myocohort.motion.cine.checks import Limits, failed_checks
from myocohort.stages.assembly import assemble
from myocohort.stages.batches import gather
from myocohort.stages.engine import Engine
from myocohort.stages.stage import CohortStage, Run, Work
from myocohort.store.objects import Result
from myocohort.store.writing import GroupWriter

METHOD = 4

_NEEDS = ("cine_demons", "cine_track", "cine_pooled")
_NAMES = [variable.name for variable in PER_SUBJECT]


def plan(run: Run) -> Work | None:
    tracked, passed, pooled = (run.results.get(stage, {}) for stage in _NEEDS)
    if not tracked and not pooled:
        return None
    systoles = {subject.name: subject.lv_timing.es_frame for subject in run.study.subjects}
    subjects, limits = list(systoles), run.study.settings.of(CineSettings).limits

    def compute(engine: Engine, writer: GroupWriter) -> None:
        from myocohort.analyses.cine.pictures import PALETTE, PICTURE_SHAPE

        frames = max(gather(engine, "Counting frames", [*tracked.values(), *pooled.values()], "frames")[0])
        sizes = {
            "frame": frames,
            "voxel_axis": 3,
            "picture_row": PICTURE_SHAPE[0],
            "picture_column": PICTURE_SHAPE[1],
        }
        calls: dict[str, tuple[Callable[[], Values]]] = {name: (each.load,) for name, each in pooled.items()}
        for name, each in tracked.items():
            calls[name] = (partial(_row, each, limits, systoles[name], name in passed),)
        assemble(engine, writer, operator.call, list(map(calls.get, subjects)), [*_NAMES, "kept"], sizes)
        writer.write({"subject": subjects, "frame": np.arange(frames), "palette": PALETTE})

    found = tracked | pooled
    keys = [(name, found[name].key if name in found else None, name in passed) for name in subjects]
    return Work(
        {"method": METHOD, "trackings": keys, "checks": limits, "end-systoles": list(systoles.values())},
        compute,
    )


def cine_row(tracked: Arrays, limits: Limits, es_frame: int | None, kept: bool) -> Values:
    """One subject's variables. `es_frame` is that which the user states."""
    failures = failed_checks(tracked, limits)
    volumes = labelled_volumes(tracked, labelled_systole(tracked, es_frame, trusted=not failures))
    if not (kept or _only_the_tracking_failed(tracked, limits, es_frame)):
        volumes = dict.fromkeys(volumes, np.nan)
    stored = {name: tracked[name] for name in _NAMES if name in tracked}
    return {**stored, **volumes, "failed_checks": failures}


def _row(tracked: Result, limits: Limits, es_frame: int | None, kept: bool) -> Values:
    return {**cine_row(tracked.load(*_NAMES, "tracked_volume"), limits, es_frame, kept), "kept": kept}


def _only_the_tracking_failed(tracked: Arrays, limits: Limits, es_frame: int | None) -> bool:
    """Then the labels' volumes still hold. Those of the wrong phase, or of a part of a cycle, do not."""
    if np.isfinite(labelled := tracked["lv_labelled_volume"]).all():
        try:
            require_end_systole_shown(labelled, Stated(es_frame=es_frame))
        except InputError:
            return False
    return bool(failed_checks(tracked, limits)) and not tracked["overfilling"] > OFF_THE_EXTREME


STAGE = CohortStage(CINE, "motion", _NEEDS, plan)
