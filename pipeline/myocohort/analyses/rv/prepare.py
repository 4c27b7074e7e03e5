"""Reading each right ventricle, the only time that its files are read, and cleaning it."""

from collections.abc import Sequence
from typing import Annotated

from myocohort.analyses.rv.route import RightRoute
from myocohort.analyses.tracked_meshes import (
    completed_by,
    require_endocardium,
    require_two_ventricles,
    stated_of,
)
from myocohort.arrays import Values
from myocohort.errors import about
from myocohort.geometry.cycle import Stated
from myocohort.inputs.file_digests import InputFile
from myocohort.inputs.frame_files import find_frames
from myocohort.inputs.mesh_sequence import read_sequence, working_memory
from myocohort.inputs.subject import Subject
from myocohort.location import parent
from myocohort.stages.arguments import Derived
from myocohort.stages.declaring import subject_stage


def _files(subject: Subject) -> Sequence[InputFile] | None:
    if subject.rv is None:
        return None
    require_two_ventricles(subject)
    with about("rv"):
        files = find_frames(subject.rv)
        require_endocardium(files, _stated(subject))
    return files


def _units(subject: Subject) -> str | None:
    return subject.units


def _stated(subject: Subject) -> Stated:
    return stated_of(subject, subject.rv_timing)


def prepare_files(files: Sequence[InputFile], units: str | None, stated: Stated) -> Values:
    with about("rv"):
        sequence = read_sequence(files, units)
    with about(f"rv ({parent(files[0].location)})"):
        route = RightRoute.of(sequence.points, sequence.triangles, completed_by(stated, sequence))
    return {**route.prepared, "file_units": sequence.units}


@subject_stage(
    analysis="rv", version=5, label="Reading right ventricles", memory=working_memory, screening=True
)
def rv_prepare(
    files: Annotated[Sequence[InputFile], Derived(_files)],
    units: Annotated[str | None, Derived(_units)],
    timing: Annotated[Stated, Derived(_stated)],
) -> Values:
    return prepare_files(files, units, timing)
