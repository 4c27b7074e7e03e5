"""The stage `rv_mapping`: each other mesh is mapped to the template, once for all who have it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import xarray as xr

from myocohort.analyses.rv.mapped import map_mesh, mapping_object, surface_of
from myocohort.analyses.rv.meshes import PreparedSurface
from myocohort.analyses.rv.settings import StrainSettings
from myocohort.analyses.rv.stored_template import members_in, template_in
from myocohort.arrays import Values
from myocohort.errors import about
from myocohort.fingerprint import fingerprint
from myocohort.inputs.subject import Subject
from myocohort.stages.arguments import Derived, Objects, Subjects, counted_among
from myocohort.stages.declaring import subject_stage
from myocohort.store.objects import Result
from myocohort.strain.mapping.template import MappedWall, Template
from myocohort.strain.ventricle import Landmarks


@dataclass(frozen=True)
class _Mesh:
    """Its subjects all have this as their argument, and so share one task and one object."""

    template: Template
    example: Result
    surfaces: tuple[PreparedSurface, ...]
    valves: Landmarks

    @cached_property
    def _digest(self) -> str:
        return fingerprint(self.template.digest, self.example, self.surfaces, self.valves)

    def __fingerprint__(self) -> str:
        return self._digest


def _meshes(
    rv_prepare: Objects, rv_template: xr.Dataset, subjects: Subjects, settings: StrainSettings
) -> dict[str, _Mesh] | None:
    members, alike = members_in(rv_template), dict[str, list[str]]()
    for name, member in members.items():
        if member.mapped:
            alike.setdefault(member.example, []).append(name)
    if not alike:
        return None
    template, voters = template_in(rv_template), {each.name for each in counted_among(subjects, rv_prepare)}
    # The study file's valves are points of the commonest mesh, which is here only if the template was given.
    given = all(each.mapped for each in members.values())
    named = max(alike, key=lambda example: len(alike[example])) if given else None
    meshes: dict[str, _Mesh] = {}
    for example, names in alike.items():
        averaged = [name for name in names if name in voters] or names
        surfaces = tuple(surface_of(name, members[name], rv_prepare) for name in averaged)
        valves = Landmarks(None, settings.tricuspid, settings.pulmonary) if example == named else Landmarks()
        meshes |= dict.fromkeys(names, _Mesh(template, rv_prepare[example], surfaces, valves))
    return meshes


def _mesh(subject: Subject, meshes: Annotated[Mapping[str, _Mesh], Derived(_meshes)]) -> _Mesh | None:
    return meshes.get(subject.name)


def _none() -> Sequence[MappedWall]:
    return ()


@subject_stage(analysis="rv", version=2, label="Mapping right ventricles", screening=True)
def rv_mapping(
    mesh: Annotated[_Mesh, Derived(_mesh)], known: Annotated[Sequence[MappedWall], Derived(_none)]
) -> Values:
    """`known` are meshes that another study has mapped to the same template."""
    with about("rv"):
        return mapping_object(map_mesh(mesh.template, mesh.example, mesh.surfaces, mesh.valves, known)[0])
