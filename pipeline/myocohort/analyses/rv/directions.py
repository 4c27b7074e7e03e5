"""Each subject's longitudinal directions, which fix its strain, with the landmarks of its mesh.

They take most of the time, and outlast a change of the zones. The stage `rv` measures strain along them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from myocohort.analyses.rv.mapped import MappedSubject, mapped_subjects
from myocohort.arrays import Values
from myocohort.errors import about
from myocohort.inputs.subject import Subject
from myocohort.stages.arguments import Derived
from myocohort.stages.declaring import subject_stage
from myocohort.strain.directions import DEFINITIONS

_METHOD = 1


@dataclass(frozen=True)
class _Wall:
    """A subject's wall. `digest` is that of its mesh and its apex."""

    subject: MappedSubject
    digest: str
    points: int

    def __fingerprint__(self) -> object:
        return self.subject.surface.prepared, self.digest


def _walls(everyone: Annotated[Mapping[str, MappedSubject], Derived(mapped_subjects)]) -> dict[str, _Wall]:
    examples = {each.mapping: each for each in everyone.values()}
    facts = {mapping: each.wall_digest_and_size() for mapping, each in examples.items()}
    return {name: _Wall(each, *facts[each.mapping]) for name, each in everyone.items()}


def _wall(subject: Subject, walls: Annotated[Mapping[str, _Wall], Derived(_walls)]) -> _Wall | None:
    return walls.get(subject.name)


@subject_stage(
    analysis="rv",
    version=(_METHOD, tuple(DEFINITIONS)),
    label="Finding the directions of strain",
    memory=lambda wall: 256 * 2**20 + 20_000 * wall.points,
)
def rv_strain(wall: Annotated[_Wall, Derived(_wall)]) -> Values:
    with about("rv"):
        return {"longitudinal_direction": wall.subject.route("ed_points").directions}
