"""One simulated cohort of left ventricles, whose motion is fitted once, and studies that are made from it."""

import shutil
import tomllib
from itertools import count

import pandas as pd
import pytest

from myocohort.analyses.catalogue import leading_to
from myocohort.analyses.study_file import load_study
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort.store.groups import open_group
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.run_stages import run_stages
from tests import quick

DESIGN = Design(
    subjects=60, rv=False, epicardium=False, coarse=True, frames=12, site_age_gap=10, age_effect=2
)
SERIAL = Choice("serial")
QUICK = tomllib.loads(quick.AGE + quick.FEW_FOLDS)["age"] | {"comparisons": "false"}


class Trial:
    """A study of the cohort's meshes with its own table and store, which starts with their fits."""

    def __init__(self, folder, name):
        self.design, self.folder, self.name = DESIGN, folder, name
        self.table = pd.read_csv(folder / "subjects.csv", dtype={"subject": str})
        self.file, self.store = folder / f"{name}.toml", str(folder / f"{name}.zarr")
        if (folder / "fitted.zarr").exists():
            shutil.copytree(folder / "fitted.zarr", self.store)

    def write(self, more="", **age):
        self.table.to_csv(self.folder / f"{self.name}.csv", index=False)
        lines = [f'subjects = "{self.name}.csv"', f'store = "{self.name}.zarr"', "[age]"]
        self.file.write_text(
            "\n".join([*lines, *(f"{key} = {value}" for key, value in (QUICK | age).items()), more])
        )
        return load_study(str(self.file))

    def run(self, more="", *, until="sweep_age", choice=SERIAL, **age):
        """The run; `self.work` then has the label of each round of tasks, with their number."""
        self.work = {}
        study, stages = self.write(more, **age), leading_to([*until.split(), "subjects"])
        return run_stages(study, stages, choice, lambda label, _, total: self.work.update({label: total})).run

    def read(self, group="age"):
        return open_group(self.store, group).load(scheduler="synchronous")


@pytest.fixture(scope="session")
def new_trial(tmp_path_factory):
    folder, numbers = write_cohort(tmp_path_factory.mktemp("age") / "cohort", DESIGN).parent, count()
    Trial(folder, "fitted").run(until="motion")
    return lambda: Trial(folder, f"trial{next(numbers)}")


@pytest.fixture
def trial(new_trial):
    return new_trial()
