"""The age model of 10,000 subjects on two Ray workers, with every default: nested folds, permutations and
1,000 bootstraps."""

from collections.abc import Iterator

import numpy as np

from benchmarks.cluster import on_two_workers
from benchmarks.regression import motion_like
from benchmarks.timing import Memory
from myocohort.analyses.age.design import recipe_of
from myocohort.analyses.age.settings import AgeSettings
from myocohort.analyses.age.task_queue import TaskQueue
from myocohort.regression.analysis.cohort import Cohort, task_memory
from tests.regression.cohorts import analysed

SUBJECTS, SITES = 10_000, 3


def measure() -> Iterator[Memory]:
    tensor, age = motion_like(SUBJECTS, 0.3)
    sites, peaks = np.arange(SUBJECTS) % SITES, np.random.default_rng(0).uniform(0.35, 0.45, SUBJECTS)
    cohort = Cohort(age[:, None], sites, sites, np.empty((SUBJECTS, 0)), peaks)
    recipe = recipe_of(AgeSettings(), 0)
    needed = task_memory(cohort, recipe)
    with on_two_workers() as (engine, usage):
        found = analysed(TaskQueue(engine), engine.share(tensor), cohort, recipe)
    print(f"{usage}; foreseen for a worker {(tensor.nbytes + needed) / 2**30:.2f} GiB")
    print(f"error {found['error'][0]:.2f} years, against {found['baseline_error'][0]:.2f} without motion")
    assert found["beats_baseline"].all(), "the planted effect of age was not found"
    work = f"the age model, {SUBJECTS:,} subjects, {found['folds']} folds, {recipe.bootstraps:,} bootstraps"
    yield Memory(f"{work}: a worker", usage.worker, under_gib=4)
