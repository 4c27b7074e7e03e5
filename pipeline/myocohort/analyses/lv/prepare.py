"""Reading and checking each subject's left-ventricular meshes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, TypeVar

from myocohort.analyses.tracked_meshes import (
    completed_by,
    require_endocardium,
    require_two_ventricles,
    stated_of,
)
from myocohort.arrays import Values
from myocohort.errors import InputError, about
from myocohort.geometry.cycle import Stated
from myocohort.inputs.file_digests import InputFile
from myocohort.inputs.frame_files import find_frames
from myocohort.inputs.mesh_sequence import MeshSequence, read_sequence, working_memory
from myocohort.inputs.subject import Subject
from myocohort.stages.arguments import Derived
from myocohort.stages.declaring import subject_stage

Value = TypeVar("Value")
Frames = tuple[InputFile, ...]


@dataclass(frozen=True)
class MeshInputs:
    """One left ventricle. `right` is a right ventricle of the same acquisition, and `septum` a direction."""

    endocardium: Frames
    epicardium: Frames = ()
    right: Frames = ()
    septum: tuple[float, float, float] | None = None
    units: str | None = None
    stated: Stated = field(default_factory=Stated)

    def __post_init__(self) -> None:
        with about("lv_endo"):
            require_endocardium(self.endocardium, self.stated)


def read_surfaces(inputs: MeshInputs) -> list[MeshSequence | None]:
    """The endocardium, the epicardium and the right ventricle."""
    named = {"lv_endo": inputs.endocardium, "lv_epi": inputs.epicardium, "septum": inputs.right}
    return [_of(name, read_sequence, files, inputs.units) if files else None for name, files in named.items()]


def read_and_prepare(inputs: MeshInputs) -> Values:
    from myocohort.analyses.lv.route import LeftRoute
    from myocohort.motion.meshes.ventricle import Tracked

    inner, outer, right = read_surfaces(inputs)
    assert inner is not None
    prepared = LeftRoute.of(
        Tracked(inner.points, inner.triangles),
        Tracked(outer.points, outer.triangles) if outer else None,
        Tracked(right.points, right.triangles) if right else inputs.septum,
        completed_by(inputs.stated, inner),
    ).prepared
    # All that takes the outer face in every frame has been measured, and it would double the object's size.
    return {name: values for name, values in prepared.items() if name != "surface_tracks"}


def _meshes(subject: Subject) -> MeshInputs | None:
    if subject.lv_endo is None:
        if subject.lv_epi and not subject.cine:
            raise InputError(
                "lv_epi is given, but lv_endo is empty.",
                "Give the endocardium too: the long axis and the volumes come from it.",
                "epicardium alone",
            )
        return None
    require_two_ventricles(subject)
    # The `rv` column is never a septum: it may be another scan, in other coordinates.
    septum = subject.septum
    return MeshInputs(
        _of("lv_endo", find_frames, subject.lv_endo),
        _of("lv_epi", find_frames, subject.lv_epi) if subject.lv_epi else (),
        _of("septum", find_frames, septum) if isinstance(septum, str) else (),
        None if isinstance(septum, str) else septum,
        subject.units,
        stated_of(subject, subject.lv_timing),
    )


def _of(column: str, function: Callable[..., Value], *arguments: object) -> Value:
    with about(column):
        return function(*arguments)


@subject_stage(
    analysis="motion",
    version=5,
    label="Reading left ventricles",
    memory=lambda files: working_memory((*files.endocardium, *files.epicardium, *files.right)),
    screening=True,
)
def lv_prepare(files: Annotated[MeshInputs, Derived(_meshes)]) -> Values:
    return read_and_prepare(files)
