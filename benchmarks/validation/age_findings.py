"""What the reader is told of age, from files to findings, against plain measurements of those files."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.validation.public_data import SHARED
from myocohort.analyses.inference.testing import Multiplicity, test
from myocohort.cohort.features import sources
from myocohort.cohort.question import Question, Term
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort.store.groups import open_group
from tests.analyses.age import cohorts
from tests.analyses.age.cohorts import early_filling, generated, run_study, volumes
from tests.findings import effects, said

_SCRATCH = TemporaryDirectory()


def _folder(name):
    (folder := Path(_SCRATCH.name, name)).mkdir()
    return folder


def growth(count=48):
    yield "route", "hearts", "error, in SDs of age", "beats the baseline", "findings on motion", "on size"
    for route in ("endocardium", "wall", "cine"):
        for alike in (True, False):
            folder = _folder(f"{route}-{alike}")
            run_study(folder, list(cohorts.growing(folder, route, count, alike=alike)))
            model = open_group(store := str(folder / "results.zarr"), "age", chunks=None)
            of_size = effects(store, "finding")["unit"].isin(["ml", "g", "mm"])
            yield (
                route,
                "all beat alike" if alike else "differ at random",
                f"{(model['error'] / model['response_sd']).item():.2f}",
                "yes" if model["beats_baseline"].item() else "no",
                (~of_size).sum(),
                of_size.sum(),
            )


def generated_strain():
    """The demo's left ventricles at their first visit."""
    yield "group", "generated hearts", "the input meshes"
    study = write_cohort(_folder("demo"), replace(Design(), rv=False))
    run_study(study.parent, table := pd.read_csv(study.with_name("subjects.csv")))
    for group, *changes in cohorts.area_strain_changes(study, table, study.with_name("generated")):
        yield group, *(f"{each:+.1f}" for each in changes)


@cache
def _real_study():
    folder, (ages, curves) = _folder("real"), cohorts.real_curves(SHARED)
    run_study(folder, list(cohorts.on_a_borrowed_shape(folder, SHARED, ages, curves)))
    assert "filling slows with age" in said(folder / "results.zarr", "age")[0]
    return folder, ages, curves


def real_filling():
    folder, ages, curves = _real_study()
    line = np.polyfit(ages, list(map(early_filling, curves)), 1)
    hearts = generated(folder / "study.toml", folder / "generated", "--age", 20, "--age", 70)[1]
    yield "early filling (% of the stroke volume)", "at 20", "at 70"
    yield f"a line through the {len(ages)} patients' own curves", *np.polyval(line, [20, 70]).round(1)
    yield "generated hearts", *(f"{early_filling(volumes(each)):.1f}" for each in hearts)


def shuffled_ages(count=600):
    store = str(_real_study()[0] / "results.zarr")
    subjects, measures, motion = (
        open_group(store, name, chunks=None).load() for name in ("subjects", "measures", "motion")
    )
    (features,) = (each.read() for each in sources(measures, None, motion) if each.kind == "phase")
    question, random = Question("age", Term("age"), kinds=["phase"]), np.random.default_rng(0)
    yield "patients", "cohorts with a finding at any phase (%)", "on the volume (%)"
    for size in (20, 100):
        alarms = []
        for seed in range(count):
            drawn = subjects.isel(subject=random.choice(subjects.sizes["subject"], size, replace=False))
            drawn["age"] = "subject", random.permutation(drawn["age"].values)
            found = test(features, drawn, question, correction=Multiplicity(permutations=199, seed=seed))
            found = found["feature"][found["finding"] == 1]
            alarms.append((len(found) > 0, (found == "lv_volume").any()))
        yield size, *(f"{100 * share:.1f}" for share in np.mean(alarms, axis=0))
