"""The definitions of "longitudinal": in each triangle, the way from apex to base."""

from collections.abc import Callable

import numpy as np

from myocohort.arrays import FloatArray
from myocohort.geometry.measures import incidence, unit
from myocohort.strain.potentials import geodesic_distance, temperature
from myocohort.strain.rest import Rest

# Of the field's longest vector. Below it, a direction is that of rounding errors.
_VANISHING = 1e-10


def long_axis(rest: Rest) -> FloatArray:
    """The line from the apex to the midpoint of the rim centres."""
    return np.broadcast_to(rest.wall.base(rest.points) - rest.points[rest.wall.apex], rest.normals.shape)


def heat(rest: Rest) -> FloatArray:
    """The flow of heat from a warm apex to cold valves."""
    return -rest.gradient(temperature(rest))


def geodesic(rest: Rest) -> FloatArray:
    """The way in which the distance from the apex grows."""
    return rest.gradient(geodesic_distance(rest))


DEFINITIONS: dict[str, Callable[[Rest], FloatArray]] = {
    "long_axis": long_axis,
    "heat": heat,
    "geodesic": geodesic,
}
"""Each gives a vector for each triangle, of any length, and not necessarily in its plane."""


def longitudinal_directions(rest: Rest) -> FloatArray:
    """Unit vectors, (definition, triangle, 3)."""
    return np.stack([tangent_field(rest, define(rest)) for define in DEFINITIONS.values()])


def circumferential_directions(rest: Rest, longitudinal: FloatArray) -> FloatArray:
    """The outward normal x longitudinal."""
    return np.cross(rest.normals, longitudinal)


def tangent_field(rest: Rest, vectors: FloatArray) -> FloatArray:
    """The vectors projected into their triangles, at length one.

    Where nothing is left of one, it is the mean, by area, of those in the triangles that share its points.
    """
    field = _flattened(vectors, rest.normals, np.abs(vectors).max())
    triangles = rest.wall.triangles
    while len(undefined := np.flatnonzero(np.einsum("ti,ti->t", field, field) == 0)):
        around = (incidence(triangles, rest.areas) @ field)[triangles[undefined]].sum(axis=1)
        field[undefined] = _flattened(around, rest.normals[undefined], rest.areas.max())
        if not field[undefined].any():
            # The neighbours cancel, as at the centre of a symmetric tip, where all directions are alike.
            field[undefined] = unit(rest.hat_gradients[undefined, 0])
    return field


def _flattened(vectors: FloatArray, normals: FloatArray, scale: float) -> FloatArray:
    within = vectors - np.einsum("ti,ti->t", vectors, normals)[:, None] * normals
    length = np.sqrt(np.einsum("ti,ti->t", within, within))
    return within / np.where(length > _VANISHING * scale, length, np.inf)[:, None]
