"""The cohort's motion: every subject's fit, from meshes or images, on one time axis."""

from collections import Counter
from typing import Any

import numpy as np

from myocohort.motion.model import AFFINE_NAMES
from myocohort.motion.segments import REGIONS, SEGMENT_NAMES
from myocohort.motion.timing import PHASES, align
from myocohort.stages.assembly import assemble
from myocohort.stages.batches import gather
from myocohort.stages.engine import Engine
from myocohort.stages.stage import CohortStage, Run, Work
from myocohort.store.groups import open_group
from myocohort.store.objects import Result
from myocohort.store.variables.motion import MOTION, PER_SUBJECT
from myocohort.store.writing import GroupWriter

METHOD = 1
FITS = ("lv_fit", "cine_track")

_NAMES = [variable.name for variable in PER_SUBJECT]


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
        labels: dict[str, Any] = {
            "affine": AFFINE_NAMES,
            "region": np.arange(1, REGIONS + 1),
            "time": PHASES,
            "frame": np.arange(max(frames)),
        }
        sizes = {dim: len(values) for dim, values in labels.items()}
        sizes |= dict.fromkeys(("xyz", "axis", "other_axis", "spheroid_term"), 3)
        rows = [(results[name], target) if name in results else None for name in subjects]
        assemble(engine, writer, _row, rows, _NAMES, sizes)
        in_mean = [name in modelled for name in subjects]
        writer.write(
            {
                **labels,
                "subject": subjects,
                "region_name": SEGMENT_NAMES,
                "in_mean": in_mean,
                "mean_peak_phase": target,
            }
        )

    keys = [results[name].key if name in results else None for name in subjects]
    return Work(
        {"method": METHOD, "subjects": subjects, "fits": keys, "repeats": sorted(results.keys() - modelled)},
        compute,
    )


def _row(result: Result, target: float) -> dict[str, Any]:
    values = result.load(*_NAMES)
    return {**values, "polyaffine": align(values["unaligned_polyaffine"], values["peak_phase"], target)}


def headline(store: str) -> dict[str, str]:
    shown = {
        "ejection_fraction": ("LV ejection fraction", 100, "%"),
        "global_longitudinal_strain": ("LV longitudinal strain, Green-Lagrange", 100, "%"),
        "global_circumferential_strain": ("LV circumferential strain, Green-Lagrange", 100, "%"),
        "fit_error": ("LV fit error at end-systole", 1, "mm"),
    }
    table = open_group(store, MOTION.name, chunks=None)[
        [*shown, "route", "partial_cycle", "in_mean"]
    ].to_dataframe()
    table = table[table["in_mean"]].copy()
    # A short-axis cine underestimates longitudinal strain, so its headline is the strain that it measures.
    imaged = table["route"] == "cine"
    table.loc[imaged, "global_longitudinal_strain"] = np.nan
    table.loc[~imaged, "global_circumferential_strain"] = np.nan
    routes = Counter(table["route"])
    figures = {"Left ventricles": ", ".join(f"{count} ({route})" for route, count in routes.most_common())}
    if partial := table["partial_cycle"].sum():
        figures["Left ventricles"] += f"; {partial} with only part of a cycle, which the age model cannot use"
    for name, (title, factor, unit) in shown.items():
        # The routes are different measurements, and are not pooled.
        for route, values in (factor * table[name].dropna()).groupby(table["route"]):
            spread = f" (SD {values.std():.1f})" if len(values) > 1 else ""
            figures[f"{title}, {route}"] = f"{values.mean():.1f} {unit}{spread}"
    return figures


STAGE = CohortStage(MOTION, "motion", FITS, plan, headline=headline)
