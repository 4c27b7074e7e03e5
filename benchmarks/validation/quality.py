"""How often real volume curves are flagged, and a clean simulated cohort.

For the latter, run `python -m benchmarks.validation.quality [SEED...]`.
"""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.validation.public_data import DATA
from myocohort import read_meshes
from myocohort.analyses.catalogue import leading_to
from myocohort.analyses.quality.flags import readings
from myocohort.analyses.quality.ventricles import CheckedVentricle, measure_tracking
from myocohort.analyses.study_file import load_study
from myocohort.errors import InputError
from myocohort.geometry.cleaning import clean_surface
from myocohort.geometry.cycle import Stated, end_frames, starts_in_ejection
from myocohort.geometry.plausibility import require_phases
from myocohort.inputs.subject import Subject
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort.store.groups import open_group
from myocohort_services.backends.interface import Choice
from myocohort_services.running import scratch_run


def real_curves(data, frames=slice(None)):
    """Counts of what is said of 400 patients' volume curves, each followed by one borrowed ventricle.

    That ventricle folds where it is pushed beyond its own ejection fraction, so triangles are not checked.
    """
    points, triangles = read_meshes(f"{data}/bivme-patient/*_LV_ENDOCARDIAL_*.vtk")
    rest, shift, steps = points[24], points[9] - points[24], np.linspace(1.6, 0, 33)
    sizes = clean_surface(rest + steps[:, None, None] * shift, triangles).volume / 1000
    counts = Counter()
    for curve in pd.read_csv(data / "volume-curves/curves.csv").drop(columns="age").to_numpy()[:, frames]:
        counts["curves"] += 1
        try:
            ends = end_frames(curve, None, None)
            along = np.interp(curve / curve.max(), sizes / sizes[-1], steps)
            moving = np.cbrt(curve.max() / sizes[-1]) * (rest + along[:, None, None] * shift)[:, ::10]
            require_phases(curve, moving, Stated())
        except InputError:
            counts["refused"] += 1
            continue
        measures = np.array([curve.max(), curve.min(), 1 - curve.min() / curve.max()])
        tracking = measure_tracking(moving, np.array([[0, 0, 0]]), *ends)
        checked = CheckedVentricle(
            Subject(""), "lv", "", measures, np.zeros(1), 1, tracking, starts_late=starts_in_ejection(curve)
        )
        raised = [each.check for each in readings([checked]) if each.flagged]
        counts.update([*raised, "any flag"] if raised else [])
    return counts


def volume_curves():
    columns = ("refused", "any flag", "jump", "drift", "late_start", "volume")
    yield "frames of 400 curves", *columns[:2], *(f"`{name}`" for name in columns[2:])
    for name, frames in {
        "all 30": slice(None),
        "every second": slice(None, None, 2),
        "every third": slice(None, None, 3),
        "only 5 to 18": slice(5, 19),
        "only 5 to 25": slice(5, 26),
    }.items():
        counts = real_curves(DATA, frames)
        yield name, *(counts[each] for each in columns)


def flags(seed):
    with TemporaryDirectory() as folder:
        design = Design(subjects=100, seed=seed, epicardium=False, vendor_volumes=True)
        study = load_study(str(write_cohort(Path(folder), design)))
        with scratch_run(study, leading_to(["quality"]), Choice("serial", None, None)) as run:
            quality = open_group(run.study.store, "quality")
            return Counter(zip(quality["flag_ventricle"].values, quality["flag_check"].values, strict=True))


if __name__ == "__main__":
    for seed in map(int, sys.argv[1:] or "012"):
        print(f"seed {seed}, 200 ventricles: {dict(flags(seed)) or 'no flag'}", flush=True)
