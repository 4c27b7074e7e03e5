"""The group `quality`."""

from collections.abc import Sequence
from dataclasses import astuple
from functools import partial

import numpy as np

from myocohort.analyses.quality.flags import CHECK_UNITS, out_of_range, readings
from myocohort.analyses.quality.summaries import summaries
from myocohort.analyses.quality.variables import QUALITY, SIDES, TRACKING_FIGURES
from myocohort.analyses.quality.ventricles import (
    CheckedVentricle,
    CheckResult,
    left_ventricles,
    right_ventricles,
)
from myocohort.arrays import Values
from myocohort.inputs.subject import Subject
from myocohort.measures.registry import MEASURES
from myocohort.stages.engine import Engine
from myocohort.stages.stage import CohortStage, Run, Work
from myocohort.store.groups import open_group
from myocohort.store.writing import GroupWriter

_METHOD = 3
_NEEDS = ("rv", "motion", "cine", "measures")


def plan(run: Run) -> Work | None:
    finished = {name: run.fingerprints[name] for name in _NEEDS if name in run.fingerprints}
    if "measures" not in finished:
        return None
    set_aside = {entry.subject for entry in run.set_aside if entry.analysis in ("rv", "motion")}
    columns = {
        name: [getattr(each, name) for each in run.study.subjects]
        for name in ("site", "bsa", "exclude", "repeat_of", "later_visit", "vendor")
    }
    inputs = {
        "method": _METHOD,
        **finished,
        **columns,
        "ranges": [each.plausible for each in MEASURES.values()],
        "set aside": sorted(set_aside),
    }
    if pooled := run.results.get("quality_pooled"):
        inputs["pooled"] = [each.key for each in pooled.values()]
    return Work(inputs, partial(_compute, run, set_aside))


def _compute(run: Run, set_aside: set[str], engine: Engine, writer: GroupWriter) -> None:
    subjects = run.study.subjects
    ventricles = right_ventricles(run, engine) + left_ventricles(run, engine)
    measures, found = open_group(writer.store, "measures", chunks=None).load(), list(readings(ventricles))
    found += list(out_of_range(measures, subjects, found))
    flagged = {each.subject for each in found if each.flagged}
    writer.write(_figures(subjects, ventricles))
    writer.write(_flag_variables(subjects, found))
    writer.write(summaries(subjects, ventricles, measures, flagged, set_aside))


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


STAGE = CohortStage(QUALITY, "quality", (*_NEEDS, "quality_pooled"), plan)
