"""The strain, landmarks and zones of one right ventricle."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from myocohort.arrays import Arrays, FloatArray, Points, Triangles
from myocohort.strain import tomtec
from myocohort.strain.directions import circumferential_directions
from myocohort.strain.preparation import clean_numbers
from myocohort.strain.regions import Zones
from myocohort.strain.rest import Rest
from myocohort.strain.tensor import point_strain
from myocohort.strain.wall import Opened, RightWall, open_valves
from myocohort.strain.zones import construct_zones


@dataclass(frozen=True)
class Strain:
    """`fields` is (field, point, frame): see `measures`. The directions are (definition, triangle, 3)."""

    fields: NDArray[np.float32]
    longitudinal_direction: FloatArray
    circumferential_direction: FloatArray
    point_area: FloatArray


def strain_along(rest: Rest, points: Points, longitudinal: FloatArray) -> Strain:
    """Every measure under every definition. `points` is (frame, point, 3), and has just the wall's points."""
    circumferential = circumferential_directions(rest, longitudinal)
    fields = point_strain(rest, points, longitudinal, circumferential)
    return Strain(fields, longitudinal, circumferential, rest.point_areas)


@dataclass(frozen=True)
class Landmarks:
    """What a user states, with points numbered as in the files. The rest is found."""

    apex: int | None = None
    tricuspid: Sequence[int] = ()
    pulmonary: Sequence[int] = ()

    def opened(self, prepared: Arrays) -> Opened:
        """A prepared surface, opened at the given valves, at TomTec's, or where it is open already."""
        triangles, point_of = prepared["triangles"], prepared["point_of"]
        if self.tricuspid:
            tricuspid = clean_numbers(self.tricuspid, point_of, "tricuspid valve")
            return open_valves(
                triangles, (tricuspid, clean_numbers(self.pulmonary, point_of, "pulmonary valve"))
            )
        return open_valves(triangles, None if tomtec.tomtec_numbers(triangles) is None else tomtec.valves())


def standard_zones(shape: Points, wall: RightWall, whole: Triangles) -> Zones:
    """The fixed map on TomTec's wall, else the construction. `whole` is the surface before it was opened."""
    if tomtec.tomtec_numbers(whole) is not None and np.array_equal(
        wall.kept, np.setdiff1d(whole, np.concatenate(tomtec.valves()))
    ):
        return tomtec.zones()
    return construct_zones(shape, wall)
