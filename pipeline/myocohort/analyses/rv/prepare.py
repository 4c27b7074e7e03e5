"""Reading each right ventricle, the only time that its files are read, and cleaning it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from myocohort.analyses.tracked_meshes import (
    require_endocardium,
    require_two_ventricles,
    stated_of,
    with_header,
)
from myocohort.errors import about
from myocohort.fingerprint import fingerprint
from myocohort.geometry.cycle import Stated
from myocohort.inputs.file_digests import InputFile
from myocohort.inputs.frame_files import find_frames
from myocohort.inputs.mesh_sequence import read_sequence, working_memory
from myocohort.inputs.subject import Subject
from myocohort.location import parent
from myocohort.stages.engine import Task
from myocohort.stages.stage import Job, Run, SubjectStage

_METHOD = 2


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


def prepare_files(files: Sequence[InputFile], units: str | None, stated: Stated) -> dict[str, Any]:
    from myocohort.strain.preparation import prepare

    with about("rv"):
        sequence = read_sequence(files, units)
    stated = with_header(stated, sequence)
    with about(f"rv ({parent(files[0].location)})"):
        prepared = prepare(sequence.points, sequence.triangles, stated)
    surface, single = prepared.surface, prepared.points.astype(np.float32)
    return {
        "points": single if np.array_equal(single, prepared.points) else prepared.points,
        "ed_points": prepared.points[prepared.ed_frame],
        "triangles": surface.triangles,
        "file_point": surface.file_point,
        "point_of": surface.point_of,
        "volume": prepared.volume,
        "ed_frame": prepared.ed_frame,
        "es_frame": prepared.es_frame,
        "frame_ms": stated.frame_ms or np.nan,
        "file_units": sequence.units,
        "kind": [surface.topology, str(surface.handedness), fingerprint(surface.point_of)],
    }


STAGE = SubjectStage("rv_prepare", "rv", (), plan, screening=True, label="Reading right ventricles")
