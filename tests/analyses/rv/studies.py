"""Small studies of right ventricles, run in this process."""

import pandas as pd

from myocohort.analyses.catalogue import leading_to
from myocohort.analyses.study_file import load_study
from myocohort.store.groups import open_group
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.run_stages import run_stages
from tests.strain.hearts import write_frames


def write_study(folder, hearts, settings="", **columns):
    """`hearts` gives each subject's points and triangles, or None for one that was not acquired."""
    for name, heart in hearts.items():
        if heart:
            write_frames(folder / name, *heart)
    inputs = [name if heart else "" for name, heart in hearts.items()]
    pd.DataFrame({"subject": list(hearts), "rv": inputs, **columns}).to_csv(
        folder / "subjects.csv", index=False
    )
    (folder / "study.toml").write_text(f'subjects = "subjects.csv"\n{settings}')
    return folder / "study.toml"


def run(study, stage="rv"):
    return run_stages(load_study(str(study)), leading_to([stage]), Choice("serial"))


def stored(study, group="rv"):
    return open_group(load_study(str(study)).store, group).compute(scheduler="synchronous")
