"""The cohort's motion: every subject's fit, from meshes or images, on one time axis."""

from typing import Annotated, TypeAlias

import numpy as np

from myocohort.analyses.lv.variables import MOTION, PER_SUBJECT, motion_labels
from myocohort.arrays import Values
from myocohort.motion.timing import align
from myocohort.stages.arguments import Derived, Objects, Subjects
from myocohort.stages.assembly import assemble
from myocohort.stages.batches import gather
from myocohort.stages.declaring import stage
from myocohort.stages.engine import Engine
from myocohort.store.objects import Result
from myocohort.store.writing import GroupWriter

FITS = ("lv_fit", "cine_track", "motion_pooled")

_NAMES = [variable.name for variable in PER_SUBJECT]


def _fits(
    subjects: Subjects, lv_fit: Objects | None, cine_track: Objects | None, motion_pooled: Objects | None
) -> Objects | None:
    found = {**(lv_fit or {}), **(cine_track or {}), **(motion_pooled or {})}
    return {each.name: found[each.name] for each in subjects if each.name in found} or None


Fits: TypeAlias = Annotated[Objects, Derived(_fits)]
"""Each subject's fit, by whichever route, in the table's order."""


def _counted(subjects: Subjects) -> dict[str, bool]:
    return {each.name: each.counted for each in subjects}


@stage(writes=MOTION, analysis="motion", version=3)
def motion(
    fits: Fits, counted: Annotated[dict[str, bool], Derived(_counted)], engine: Engine, writer: GroupWriter
) -> None:
    frames, peaks = gather(engine, "Finding peak contraction", list(fits.values()), "frames", "peak_phase")
    timed = [peak for name, peak in zip(fits, peaks, strict=True) if counted[name] and peak > 0]
    target = float(np.mean(timed)) if timed else np.nan
    labels = motion_labels(max(frames))
    sizes = {dim: np.size(values) for dim, values in labels.items()}
    sizes |= dict.fromkeys(("xyz", "axis", "other_axis", "spheroid_term"), 3)
    rows = [(fits[name], target) if name in fits else None for name in counted]
    assemble(engine, writer, _row, rows, _NAMES, sizes)
    in_mean = [counts and name in fits for name, counts in counted.items()]
    writer.write({**labels, "subject": list(counted), "in_mean": in_mean, "mean_peak_phase": target})


def _row(result: Result, target: float) -> Values:
    values = result.load()
    return {**values, "polyaffine": align(values["unaligned_polyaffine"], values["peak_phase"], target)}
