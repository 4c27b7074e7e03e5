"""Stores that hold simulated strain maps and nothing else, as other sites' results would."""

import numpy as np
import pandas as pd

from myocohort.analyses.rv.variables import RV
from myocohort.analyses.study_file import load_study
from myocohort.analyses.uncertainty.analysis import ANALYSIS
from myocohort.fingerprint import fingerprint
from myocohort.stages.stage import CannotCompute, Run
from myocohort.store.groups import annotate
from myocohort.store.writing import GroupWriter

ONE_COMPARISON = """
[uncertainty.comparisons]
three = ["longitudinal/long_axis", "longitudinal/heat", "longitudinal/geodesic"]
[uncertainty]
default_comparisons = false
"""


def write_rv(folder, maps, settings, shapes=None, **columns):
    """The study whose group `rv` has these maps, (definition, subject, point)."""
    _, subjects, points = maps.shape
    table = pd.DataFrame({"subject": [f"s{row}" for row in range(subjects)], "rv": "absent"} | columns)
    table["rv"] = "absent/" + table["subject"]
    table.to_csv(folder / "subjects.csv", index=False)
    (folder / "study.toml").write_text(f'subjects = "subjects.csv"\n{settings}')
    study = load_study(str(folder / "study.toml"))
    values = {
        "subject": table["subject"].tolist(),
        "measure": ["longitudinal"],
        "definition": ["long_axis", "heat", "geodesic"],
        "point": np.arange(points),
        "xyz": list("xyz"),
        "region": ["global", "free_wall", "septum", "wall", "inlet"],
        "point_zone": np.arange(points) % 2,
        "septal": [False, True],
        "mean_shape": np.random.default_rng(0).normal(size=(points, 3)),
        "triangles": np.arange(points - 2)[:, None] + np.arange(3),
        "in_mean": [each.counted for each in study.subjects],
        "strain_es": maps.swapaxes(0, 1)[:, None],
        "sd_strain_es": np.nanstd(maps, axis=1, ddof=1)[None],
        "point_area": np.full((subjects, points), np.nan, np.float32),
    }
    GroupWriter.begin(study.store, RV).write(values | ({} if shapes is None else {"aligned_points": shapes}))
    annotate(study.store, "rv", complete=True)
    return study


def run_stages(study, engine):
    """The uncertainty's stages, computed whether or not anything has changed. Gives what was left out."""
    run = Run(study, fingerprints={"rv": "given"})
    for stage in ANALYSIS.stages[:2]:
        try:
            work = stage.plan(run)
        except CannotCompute as reason:
            return reason
        work.compute(engine, GroupWriter.begin(study.store, stage.group))
        annotate(study.store, stage.name, complete=True)
        run.fingerprints[stage.name] = fingerprint(work.inputs)
    return None
