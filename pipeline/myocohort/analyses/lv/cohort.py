"""The cohort's motion: every subject's fit, from meshes or images, on one time axis."""

import numpy as np

from myocohort.analyses.lv.variables import MOTION, PER_SUBJECT
from myocohort.arrays import Values
from myocohort.motion.model import AFFINE_NAMES
from myocohort.motion.segments import REGIONS, SEGMENT_NAMES
from myocohort.motion.timing import PHASES, align
from myocohort.stages.assembly import assemble
from myocohort.stages.batches import gather
from myocohort.stages.engine import Engine
from myocohort.stages.stage import CohortStage, Run, Work
from myocohort.store.objects import Result
from myocohort.store.writing import GroupWriter

METHOD = 2
FITS = ("lv_fit", "cine_track", "motion_pooled")

_NAMES = [variable.name for variable in PER_SUBJECT]


def motion_labels(frames: int) -> Values:
    return {
        "affine": AFFINE_NAMES,
        "region": np.arange(1, REGIONS + 1),
        "region_name": SEGMENT_NAMES,
        "time": PHASES,
        "frame": np.arange(frames),
    }


def fits(run: Run) -> dict[str, Result]:
    """Each subject's fit, by whichever route, in the table's order."""
    found = {name: result for stage in FITS for name, result in run.results.get(stage, {}).items()}
    return {subject.name: found[subject.name] for subject in run.study.subjects if subject.name in found}


def plan(run: Run) -> Work | None:
    results = fits(run)
    if not results:
        return None
    subjects = [subject.name for subject in run.study.subjects]
    modelled = {subject.name for stage in FITS for subject in run.modelled(stage)}

    def compute(engine: Engine, writer: GroupWriter) -> None:
        frames, peaks = gather(
            engine, "Finding peak contraction", list(results.values()), "frames", "peak_phase"
        )
        timed = [peak for name, peak in zip(results, peaks, strict=True) if name in modelled and peak > 0]
        target = float(np.mean(timed)) if timed else np.nan
        labels = motion_labels(max(frames))
        sizes = {dim: np.size(values) for dim, values in labels.items()}
        sizes |= dict.fromkeys(("xyz", "axis", "other_axis", "spheroid_term"), 3)
        rows = [(results[name], target) if name in results else None for name in subjects]
        assemble(engine, writer, _row, rows, _NAMES, sizes)
        in_mean = [name in modelled for name in subjects]
        writer.write(
            {
                **labels,
                "subject": subjects,
                "in_mean": in_mean,
                "mean_peak_phase": target,
            }
        )

    keys = [results[name].key if name in results else None for name in subjects]
    return Work(
        {"method": METHOD, "subjects": subjects, "fits": keys, "repeats": sorted(results.keys() - modelled)},
        compute,
    )


def _row(result: Result, target: float) -> Values:
    values = result.load()
    return {**values, "polyaffine": align(values["unaligned_polyaffine"], values["peak_phase"], target)}


STAGE = CohortStage(MOTION, "motion", FITS, plan)
