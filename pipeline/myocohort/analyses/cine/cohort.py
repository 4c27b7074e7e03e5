"""The quality and the picture of every tracking, of those that were set aside too."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated

import numpy as np

from myocohort.analyses.cine.contoured import labelled_systole, labelled_volumes
from myocohort.analyses.cine.decisions import REJECTED
from myocohort.analyses.cine.settings import CineSettings
from myocohort.analyses.cine.variables import CINE, PER_SUBJECT
from myocohort.arrays import Arrays, Values
from myocohort.errors import InputError
from myocohort.geometry.cycle import Stated
from myocohort.geometry.plausibility import OFF_THE_EXTREME, require_end_systole_shown
from myocohort.motion.cine.checks import Limits, failed_checks
from myocohort.stages.arguments import Derived, Objects, Subjects
from myocohort.stages.assembly import assemble
from myocohort.stages.batches import gather
from myocohort.stages.declaring import stage
from myocohort.stages.engine import Engine
from myocohort.stages.stage import SetAside
from myocohort.store.objects import Result
from myocohort.store.writing import GroupWriter

_NAMES = [variable.name for variable in PER_SUBJECT]


def _systoles(subjects: Subjects) -> dict[str, int | None]:
    return {subject.name: subject.lv_timing.es_frame for subject in subjects}


def _limits(settings: CineSettings) -> Limits:
    return settings.limits


def _rejected(set_aside: Sequence[SetAside]) -> list[str]:
    return sorted(each.subject for each in set_aside if each.cause == REJECTED)


@stage(writes=CINE, analysis="motion", version=6)
def cine(
    cine_demons: Objects | None,
    cine_track: Objects | None,
    cine_pooled: Objects | None,
    systoles: Annotated[Mapping[str, int | None], Derived(_systoles)],
    limits: Annotated[Limits, Derived(_limits)],
    rejected: Annotated[Sequence[str], Derived(_rejected)],
    engine: Engine,
    writer: GroupWriter,
) -> None:
    from myocohort.analyses.cine.pictures import PALETTE, PICTURE_SHAPE

    tracked, passed, pooled = cine_demons or {}, cine_track or {}, cine_pooled or {}
    frames = max(gather(engine, "Counting frames", [*tracked.values(), *pooled.values()], "frames")[0])
    rows, columns = PICTURE_SHAPE
    sizes = {"frame": frames, "voxel_axis": 3, "picture_row": rows, "picture_column": columns}
    calls: dict[str, tuple[Callable[[], Values]]] = {name: (each.load,) for name, each in pooled.items()}
    for name, each in tracked.items():
        calls[name] = (partial(_row, each, limits, systoles[name], name in passed, name in rejected),)
    names = [*_NAMES, "kept", "tracking_key"]
    assemble(engine, writer, operator.call, list(map(calls.get, systoles)), names, sizes)
    writer.write({"subject": list(systoles), "frame": np.arange(frames), "palette": PALETTE})


def cine_row(
    tracked: Arrays, limits: Limits, es_frame: int | None, kept: bool, rejected: bool = False
) -> Values:
    """One subject's variables. `es_frame` is that which the user states. Rejected labels have no volumes."""
    failures = failed_checks(tracked, limits)
    volumes = labelled_volumes(tracked, labelled_systole(tracked, es_frame, trusted=not failures))
    if rejected or not (kept or _only_the_tracking_failed(tracked, limits, es_frame)):
        volumes = dict.fromkeys(volumes, np.nan)
    stored = {name: tracked[name] for name in _NAMES if name in tracked}
    return {**stored, **volumes, "failed_checks": failures}


def _row(tracked: Result, limits: Limits, es_frame: int | None, kept: bool, rejected: bool) -> Values:
    row = cine_row(tracked.load(*_NAMES, "tracked_volume"), limits, es_frame, kept, rejected)
    return {**row, "kept": kept, "tracking_key": tracked.key}


def _only_the_tracking_failed(tracked: Arrays, limits: Limits, es_frame: int | None) -> bool:
    """Then the labels' volumes still hold. Those of the wrong phase, or of a part of a cycle, do not.

    Nor do automatic contours, which nothing but their tracking bears out.
    """
    if tracked["segmenter"] != "":
        return False
    if np.isfinite(labelled := tracked["lv_labelled_volume"]).all():
        try:
            require_end_systole_shown(labelled, Stated(es_frame=es_frame))
        except InputError:
            return False
    return bool(failed_checks(tracked, limits)) and not tracked["overfilling"] > OFF_THE_EXTREME
