"""A template, and how a right ventricle of any mesh stands to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy.sparse import csr_array

from myocohort.arrays import Arrays, IntArray, Points, Triangles
from myocohort.errors import InputError
from myocohort.fingerprint import fingerprint
from myocohort.geometry.locating import SurfacePlaces
from myocohort.geometry.numbering import connectivity_digest, same_points, standard_triangles
from myocohort.strain.mapping.correspondence import Correspondence, correspond, mirrored_heart
from myocohort.strain.mapping.form import Form
from myocohort.strain.preparation import clean_numbers
from myocohort.strain.regions import Zones
from myocohort.strain.ventricle import Landmarks, standard_zones
from myocohort.strain.wall import Opened, RightWall, find_landmarks


@dataclass(frozen=True, eq=False)
class Template:
    """The points, landmarks and zones on which a cohort's maps are held. `shape` is (point, 3), in mm.

    Copies are equal, so a worker that is sent one with every task works out its form once.
    """

    wall: RightWall
    zones: Zones
    shape: Points

    @cached_property
    def digest(self) -> str:
        return fingerprint(self)

    @cached_property
    def anatomy(self) -> str:
        """A digest of all but the shape."""
        return fingerprint(self.wall, self.zones)

    @property
    def own_wall(self) -> "MappedWall":
        """That of a ventricle which has the template's mesh."""
        return MappedWall(self.wall, self.zones)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Template) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)


@dataclass(frozen=True)
class MappedWall:
    """The `wall` on which a ventricle's strain is computed, and the `zones` of that wall's points.

    Without a `correspondence`, they are the template's points. With one that has a fault, the ventricle has
    no maps, and the zones are its own.
    """

    wall: RightWall
    zones: Zones
    correspondence: Correspondence | None = None

    @property
    def has_maps(self) -> bool:
        return self.correspondence is None or not self.correspondence.fault

    def on_template(self, points: Points) -> Points:
        """Where the template's points are, (..., point, 3), given the wall's."""
        return points if self.correspondence is None else self.correspondence.places.carry(points, axis=-2)


def make_template(
    example: Arrays,
    landmarks: Landmarks,
    mean_shape: Callable[[IntArray], Points],
    labelled: Callable[[IntArray], Zones] | None = None,
    less_individual: Callable[[Template], Points] | None = None,
) -> Template:
    """The template of the mesh of a prepared `example`.

    From the numbers of the wall's points, `mean_shape` gives their mean at end-diastole, and `labelled` the
    zones that a user drew. `less_individual` gives another shape once the landmarks are found.
    """
    opened, whole = landmarks.opened(example), example["triangles"]
    shape = mean_shape(opened.kept)
    apex = None if landmarks.apex is None else clean_numbers([landmarks.apex], example["point_of"], "apex")[0]
    wall = find_landmarks(shape, opened, apex)
    if less_individual:
        shape = less_individual(Template(wall, standard_zones(shape, wall, whole), shape))
    shape = shape @ wall.axes(shape).T
    return Template(wall, labelled(wall.kept) if labelled else standard_zones(shape, wall, whole), shape)


def map_wall(
    template: Template, opened: Opened, shape: Points, whole: Triangles, known: Sequence[MappedWall] = ()
) -> MappedWall:
    """`shape` has the `opened` surface's points at end-diastole, and `whole` is that surface with its valves.

    The template's own mesh, in any numbering, takes the template's landmarks. Another has its own, so that
    its strain does not depend on the mapping. A mesh that is `known` is not mapped again.
    Raises InputError for a mirror image.
    """
    for each in (template.own_wall, *known):
        if (numbers := own_numbers(each.wall, opened.triangles)) is not None:
            return replace(each, wall=replace(each.wall, kept=opened.kept[numbers]))
    found = correspond(Form.of(find_landmarks(shape, opened), shape), _form(template))
    if found.fault:
        return MappedWall(found.wall, standard_zones(shape, found.wall, whole), found)
    shares = found.back.carry(np.eye(len(template.zones.names))[template.zones.point_zone])
    return MappedWall(found.wall, replace(template.zones, point_zone=shares.argmax(axis=1)), found)


def carrier(source: Template, target: Template) -> csr_array:
    """The (target point, source point) matrix that carries values from one template's points to another's.

    Between numberings of one mesh it only reorders. Raises InputError if they cannot be mapped.
    """
    if (numbers := own_numbers(target.wall, source.wall.triangles)) is not None:
        return SurfacePlaces.at(numbers).operator(len(source.shape))
    found = correspond(_form(source), _form(target))
    if found.fault:
        raise InputError(
            f"Its right ventricle cannot be mapped to the template: {found.fault}.",
            "Look at the landmarks of both in their reports.",
            "no mapping",
        )
    return found.places.operator(len(source.shape))


@lru_cache(maxsize=4)
def _form(template: Template) -> Form:
    return Form.of(template.wall, template.shape)


def own_numbers(wall: RightWall, triangles: Triangles) -> IntArray | None:
    """The number that each of the wall's points has among these triangles, if they are its own."""
    if triangles.shape != wall.triangles.shape:
        return None
    ours, theirs = standard_triangles(wall.triangles), standard_triangles(triangles)
    if np.array_equal(ours, theirs):
        return same_points(wall.triangles, triangles)
    if connectivity_digest(ours) == connectivity_digest(theirs):
        raise mirrored_heart()
    return None
