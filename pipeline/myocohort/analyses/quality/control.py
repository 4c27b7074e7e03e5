"""The group `quality`."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import Annotated

import numpy as np
import xarray as xr

from myocohort.analyses.quality.flags import CHECK_UNITS, out_of_range, readings
from myocohort.analyses.quality.summaries import summaries
from myocohort.analyses.quality.variables import QUALITY, SIDES, TRACKING_FIGURES
from myocohort.analyses.quality.ventricles import (
    CheckedVentricle,
    CheckResult,
    Meshes,
    left_ventricles,
    right_ventricles,
)
from myocohort.arrays import Values
from myocohort.inputs.subject import Subject
from myocohort.measures.registry import MEASURES
from myocohort.stages.arguments import Derived, Objects, Subjects
from myocohort.stages.declaring import stage
from myocohort.stages.engine import Engine
from myocohort.stages.stage import SetAside, StageNotes
from myocohort.store.objects import ObjectCache
from myocohort.store.writing import GroupWriter


def _readings(subjects: Subjects) -> Subjects:
    """The table, with only what is checked or summarised."""
    kept = ("site", "bsa", "exclude", "repeat_of", "reader", "later_visit", "vendor")
    return [Subject(each.name, **{name: getattr(each, name) for name in kept}) for each in subjects]


def _lost(set_aside: Sequence[SetAside]) -> list[str]:
    return sorted({each.subject for each in set_aside if each.analysis in ("rv", "motion")})


def _meshes(
    rv_prepare: Objects | None,
    rv_strain: Objects | None,
    lv_prepare: Objects | None,
    lv_fit: Objects | None,
    quality_pooled: Objects | None,
) -> Meshes:
    own = {"rv": (rv_prepare, rv_strain), "lv": (lv_prepare, lv_fit)}
    kept = {side: {name: (read or {})[name] for name in done or ()} for side, (read, done) in own.items()}
    return Meshes(kept, quality_pooled or {})


@stage(writes=QUALITY, analysis="quality", version=(4, [each.plausible for each in MEASURES.values()]))
def quality(
    subjects: Annotated[Subjects, Derived(_readings)],
    set_aside: Annotated[list[str], Derived(_lost)],
    meshes: Annotated[Meshes | None, Derived(_meshes)],
    measures: xr.Dataset,
    rv: xr.Dataset | None,
    motion: xr.Dataset | None,
    cine: xr.Dataset | None,
    cache: ObjectCache,
    engine: Engine,
    writer: GroupWriter,
) -> StageNotes:
    meshes, ventricles = meshes or Meshes({}, {}), []
    if rv is not None:
        ventricles += right_ventricles(subjects, rv, *meshes.figures("rv", engine, cache))
    if motion is not None:
        ventricles += left_ventricles(subjects, motion, cine, meshes.figures("lv", engine, cache)[0])
    found = list(readings(ventricles))
    found += list(out_of_range(measures.load(), subjects, found))
    flagged = {each.subject for each in found if each.flagged}
    writer.write(_figures(subjects, ventricles))
    writer.write(_flag_variables(subjects, found))
    writer.write(summaries(subjects, ventricles, measures, flagged, set(set_aside)))
    return StageNotes(cached=[kept.key for side in meshes.own for kept in meshes.batches(side, cache)])


def _figures(subjects: Sequence[Subject], ventricles: Sequence[CheckedVentricle]) -> Values:
    """What the checks take from coordinates, so that a share can do without those."""
    rows = {each.name: row for row, each in enumerate(subjects)}
    shape = np.full((len(rows), len(SIDES)), np.nan)
    tracking = np.full((*shape.shape, len(TRACKING_FIGURES)), np.nan)
    for each in ventricles:
        place = rows[each.subject.name], SIDES.index(each.side)
        shape[place] = each.shape
        if each.tracking:
            tracking[place] = np.hstack(astuple(each.tracking))
    return {"tracking_figure": TRACKING_FIGURES, "tracking": tracking, "shape": shape}


def _flag_variables(subjects: Sequence[Subject], readings: Sequence[CheckResult]) -> Values:
    rows, checks = {each.name: row for row, each in enumerate(subjects)}, list(CHECK_UNITS)
    value = np.full((len(rows), len(SIDES), len(checks)), np.nan)
    flagged, raised = np.zeros(value.shape, bool), {}
    for each in readings:
        place = rows[each.subject], SIDES.index(each.side), checks.index(each.check)
        value[place], flagged[place] = each.value, each.flagged
        if each.flagged:
            raised[place] = each
    listed = [raised[place] for place in sorted(raised)]
    return {
        "subject": list(rows),
        "ventricle": SIDES,
        "check": checks,
        "check_units": list(CHECK_UNITS.values()),
        "value": value,
        "flagged": flagged,
        "flag_subject": [each.subject for each in listed],
        "flag_ventricle": [each.side for each in listed],
        "flag_check": [each.check for each in listed],
        "flag_value": [each.value for each in listed],
        "flag_reason": [each.reason for each in listed],
    }
