"""Which right ventricles share a mesh, and which mesh gives the cohort's template."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from myocohort.arrays import IntArray, Points, Triangles
from myocohort.errors import InputError
from myocohort.geometry.numbering import connectivity_digest, same_points, standard_triangles
from myocohort.inputs.subject import Subject
from myocohort.stages.batches import for_each, gather
from myocohort.stages.engine import Engine
from myocohort.store.objects import Result
from myocohort.strain.tomtec import tomtec_numbers
from myocohort.strain.ventricle import Landmarks
from myocohort.strain.wall import find_landmarks
from myocohort.strain.zones import septal_side

INDIVIDUAL = "individual"


@dataclass(frozen=True)
class PreparedSurface:
    """A prepared surface. A renumbered copy of its mesh's example is read in that one's order."""

    prepared: Result
    example: Result | None = None

    def numbers(self, points: IntArray) -> IntArray:
        """This surface's numbers for some of the example's points."""
        if self.example is None:
            return points
        theirs, ours = (each.load("triangles")["triangles"] for each in (self.example, self.prepared))
        return same_points(theirs, ours)[points]

    def shape(self, points: IntArray) -> Points:
        """Those points at end-diastole."""
        return self.prepared.load("ed_points")["ed_points"].take(self.numbers(points), axis=0)


class _Traits(NamedTuple):
    """`digest` and `winding` are the same in every numbering. `side` is 0 where no valves are found."""

    digest: str
    winding: int
    name: str
    points: int
    side: int


@dataclass(frozen=True)
class SharedMesh:
    """The subjects whose surfaces are one mesh, in any numbering, and no mirror images of each other.

    `voters` are those who count in a mean. The `example`'s files are numbered as most of theirs are, and the
    `renumbered` have another order of points even after cleaning.
    """

    traits: _Traits
    members: tuple[str, ...]
    voters: tuple[str, ...]
    example: str
    renumbered: frozenset[str]

    def surfaces(self, results: Mapping[str, Result]) -> list[PreparedSurface]:
        """Those that give its mean shape."""
        return [
            PreparedSurface(results[name], results[self.example] if name in self.renumbered else None)
            for name in self.voters or self.members
        ]


def people_of(subjects: Sequence[Subject]) -> dict[str, str]:
    """Whom each row is of. A repeat reading and a later visit are of the same person as the first."""
    person = {each.name: each.participant or each.name for each in subjects}
    return {each.name: person.get(each.repeat_of or each.name, "") for each in subjects}


def mesh_source(name: str, people: Set[str]) -> str:
    """Meshes that are made anew for each person, as from CT, are all of one source."""
    return name if name in ("", "tomtec") or len(people) > 1 else INDIVIDUAL


def mesh_name(triangles: Triangles) -> str:
    """What a clean surface's mesh is called in every study, in any numbering."""
    if tomtec_numbers(triangles) is not None:
        return "tomtec"
    return f"{triangles.max() + 1} points ({connectivity_digest(standard_triangles(triangles))[:6]})"


def find_meshes(engine: Engine, results: Mapping[str, Result], voters: Sequence[str]) -> list[SharedMesh]:
    """In the order of the first of their voters' names."""
    label, voting = "Comparing right ventricles", set(voters)
    names = sorted(results, key=lambda name: (name not in voting, name))
    kinds = dict(zip(names, gather(engine, label, [results[name] for name in names], "kind")[0], strict=True))
    first = {tuple(kinds[name][:2]): results[name] for name in reversed(names)}
    traits = dict(zip(first, for_each(engine, label, _traits, list(first.values())), strict=True))
    alike: dict[tuple[str, int], list[str]] = {}
    for name in names:
        alike.setdefault(traits[tuple(kinds[name][:2])][:2], []).append(name)
    meshes = []
    for members in alike.values():
        counted = [name for name in members if name in voting]
        usual = Counter(tuple(kinds[name]) for name in counted or members).most_common(1)[0][0]
        example = next(name for name in members if tuple(kinds[name]) == usual)
        renumbered = frozenset(name for name in members if kinds[name][0] != usual[0])
        meshes.append(SharedMesh(traits[usual[:2]], tuple(members), tuple(counted), example, renumbered))
    return meshes


def candidates(meshes: Sequence[SharedMesh], by_name: bool) -> Iterator[SharedMesh]:
    """The meshes in the order in which they are tried as the template.

    The commonest comes first, unless it is a mirror image of most hearts. Among equally common ones it is
    that of middling size, so that neither the coarsest nor the finest decides for all, or `by_name` that of
    the first subject, to which a user's point numbers can refer.
    """
    left = [mesh for mesh in meshes if mesh.voters]
    sides = Counter(mesh.traits.side for mesh in left if mesh.traits.side for _ in mesh.voters)
    mirrored = -sides.most_common(1)[0][0] if sides else None

    def rank(mesh: SharedMesh) -> tuple[bool, int]:
        return mesh.traits.side == mirrored, -len(mesh.voters)

    for level in sorted(set(map(rank, left))):
        tied = [mesh for mesh in left if rank(mesh) == level]
        middle = sorted(mesh.traits.points for mesh in tied)[len(tied) // 2]
        yield from tied if by_name else sorted(tied, key=lambda mesh: abs(mesh.traits.points - middle))


def _traits(prepared: Result) -> _Traits:
    surface = prepared.load("triangles", "point_of", "ed_points")
    triangles = surface["triangles"]
    try:
        opened = Landmarks().opened(surface)
        shape = surface["ed_points"][opened.kept].astype(np.float64)
        side = septal_side(shape, find_landmarks(shape, opened))
    except InputError:
        side = 0
    standard = standard_triangles(triangles)
    winding = int(standard[0, 1] < standard[0, 2])
    return _Traits(
        connectivity_digest(standard), winding, mesh_name(triangles), int(triangles.max()) + 1, side
    )
