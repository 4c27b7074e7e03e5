"""The study file with a table for each analysis."""

from dataclasses import replace
from pathlib import Path

from pydantic import create_model

from myocohort.analyses.catalogue import ANALYSES
from myocohort.analyses.migrating import readable
from myocohort.analyses.missing_codes import undeclared_codes
from myocohort.cohort.schedule import with_later_visits_marked
from myocohort.errors import InputError
from myocohort.inputs.problems import refuse_if_any
from myocohort.inputs.settings.faults import KEY_FAULTS
from myocohort.inputs.study import Settings, Study, read_study
from myocohort.location import is_remote, list_folder
from myocohort.outputs.results import reading

_TABLES = {name: (kind, kind()) for each in ANALYSES for name, kind in each.settings.items()}
# mypy takes the tables for pydantic's own keyword arguments.
StudyFile: type[Settings] = create_model("StudyFile", __base__=Settings, __module__=__name__, **_TABLES)  # type: ignore[call-overload]


def load_study(location: str) -> Study:
    """Read a study file, or a subjects table alone, which means all defaults.

    One InputError names every problem of the two.
    """
    study, faults = inspect_study(location)
    refuse_if_any(faults)
    return study


def open_study(location: str) -> Study:
    """For a command that only reads results: the store must hold those of just this table and these settings.

    The `store` that is given back is a migrated copy, where the study's own has an older format.
    """
    study, faults = study_of_store(location)
    try:
        with reading(study.store, ANALYSES, study):
            pass
    except InputError:
        refuse_if_any(faults)
        raise
    return replace(study, store=readable(study.store, StudyFile, study))


def study_of_store(location: str) -> tuple[Study, list[InputError]]:
    """With the faults of its table and shares, which keep nobody from results that were accepted once."""
    study, faults = _read(location)
    if any(fault.cause in KEY_FAULTS for fault in faults):
        refuse_if_any(faults)
    return study, faults


def inspect_study(location: str) -> tuple[Study, list[InputError]]:
    """The study as far as it can be read, and its faults. A faulty setting has its default."""
    study, faults = _read(location)
    if study.subjects:
        # A code can make a column look like another kind, of which the analyses would complain.
        found = list(undeclared_codes(study)) or [fault for each in ANALYSES for fault in each.faults(study)]
        faults += [fault.at(study.file) for fault in found]
    return study, faults


def _read(location: str) -> tuple[Study, list[InputError]]:
    if not is_remote(location) and Path(location).is_dir():
        names = [entry.name for entry in list_folder(location) if entry.name.lower() == "study.toml"]
        location = f"{location}/{max(names, default='study.toml')}"
    study, faults = read_study(location, StudyFile)
    return with_later_visits_marked(study), faults
