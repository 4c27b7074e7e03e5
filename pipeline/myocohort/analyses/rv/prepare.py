"""Reading each right ventricle, the only time that its files are read, and cleaning it."""

from collections.abc import Callable, Sequence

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
from myocohort.stages.engine import Task
from myocohort.stages.stage import Job, Run, SubjectStage

_METHOD = 4


def plan(run: Run) -> Callable[[Subject], Job | None]:
    def job(subject: Subject) -> Job | None:
        if subject.rv is None:
            return None
        require_two_ventricles(subject)
        stated = stated_of(subject, subject.rv_timing)
        with about("rv"):
            files = find_frames(subject.rv)
            require_endocardium(files, stated)
        task = Task(prepare_files, (files, subject.units, stated), working_memory(files))
        return Job({"method": _METHOD, "units": subject.units, "frames or accept": stated}, task, files)

    return job


def prepare_files(files: Sequence[InputFile], units: str | None, stated: Stated) -> Values:
    with about("rv"):
        sequence = read_sequence(files, units)
    with about(f"rv ({parent(files[0].location)})"):
        route = RightRoute.of(sequence.points, sequence.triangles, completed_by(stated, sequence))
    return {**route.prepared, "file_units": sequence.units}


STAGE = SubjectStage("rv_prepare", "rv", (), plan, screening=True, label="Reading right ventricles")
