"""Strain from the Green-Lagrange tensor E = (J'J - I) / 2 of each triangle. `plain` is the slow form."""

import numpy as np
from numpy.typing import NDArray

from myocohort.arrays import FloatArray, Points
from myocohort.geometry.measures import incidence
from myocohort.strain.measures import DIRECTED, UNDIRECTED
from myocohort.strain.rest import Rest


def point_strain(
    rest: Rest, frames: Points, longitudinal: FloatArray, circumferential: FloatArray
) -> NDArray[np.float32]:
    """Every measure of strain, (field, point, frame), stacked as `measures.field_numbers` says.

    `frames` is (frame, point, 3) and the directions (definition, triangle, 3). Each measure is taken in
    the triangles, and then averaged around each point by end-diastolic area.
    """
    triangles = rest.wall.triangles
    to_points = incidence(triangles, rest.areas)
    to_points.data /= np.repeat(3 * rest.point_areas, np.diff(to_points.indptr))
    to_points = to_points.astype(np.float32)
    mean, half_difference, shear = _tensor(rest, frames, longitudinal[0], circumferential[0])

    definitions, shape = len(longitudinal), (len(rest.points), len(frames))
    fields = np.empty((len(DIRECTED) * definitions + len(UNDIRECTED), *shape), np.float32)
    directed = fields[: -len(UNDIRECTED)].reshape(len(DIRECTED), definitions, *shape)
    mean_at_points = to_points @ mean
    stretch = 1 + 2 * mean
    for index, direction in enumerate(longitudinal):
        # Mohr's circle: turning the axes by an angle turns (half difference, shear) by twice as much.
        cos, sin = (np.einsum("ti,ti->t", direction, axis[0]) for axis in (longitudinal, circumferential))
        cos2, sin2 = (each.astype(np.float32)[:, None] for each in (cos * cos - sin * sin, 2 * cos * sin))
        excess = cos2 * half_difference + sin2 * shear
        excess_at_points = to_points @ excess
        directed[0, index] = mean_at_points + excess_at_points
        directed[1, index] = mean_at_points - excess_at_points
        directed[2, index] = to_points @ (cos2 * shear - sin2 * half_difference)
        excess *= 2
        directed[3, index] = to_points @ _root_less_one(stretch + excess)
        directed[4, index] = to_points @ _root_less_one(stretch - excess)

    radius_squared = half_difference * half_difference + shear * shear
    fields[-3] = to_points @ _root_less_one(stretch * stretch - 4 * radius_squared)  # det(J'J)
    radius = to_points @ np.sqrt(radius_squared)
    fields[-2], fields[-1] = mean_at_points - radius, mean_at_points + radius
    return fields


def _tensor(rest: Rest, frames: Points, along: FloatArray, across: FloatArray) -> NDArray[np.float32]:
    """(E_ll + E_cc) / 2, (E_ll - E_cc) / 2 and E_lc for the axes l and c, as (3, triangle, frame).

    J takes a direction h to a e + b f, where e and f are two edges in that frame and a and b the slopes
    along h of their ends' hat functions. So E is linear in the changes of e.e, e.f and f.f.
    """
    triangles = rest.wall.triangles
    # Frames last, so that picking corners copies whole rows. The extra frame is end-diastole.
    xyz = np.concatenate([frames.T, rest.points.T[..., None]], axis=-1)
    products = np.zeros((3, len(triangles), len(frames) + 1))
    for coordinate in np.ascontiguousarray(xyz):
        origin, e, f = (coordinate.take(corner, axis=0) for corner in triangles.T)
        e -= origin
        f -= origin
        for total, one, other in zip(products, (e, e, f), (e, f, f), strict=True):
            total += np.multiply(one, other, out=origin)
    products -= products[..., -1:].copy()

    (a, b), (c, d) = (np.einsum("tki,ti->kt", rest.hat_gradients[:, 1:], axis) for axis in (along, across))
    ll, cc = np.array([a * a, 2 * a * b, b * b]), np.array([c * c, 2 * c * d, d * d])
    lc = np.array([a * c, a * d + b * c, b * d])
    weights = np.ascontiguousarray(np.array([(ll + cc) / 4, (ll - cc) / 4, lc / 2]).transpose(2, 0, 1))
    tensor = weights @ products[..., :-1].transpose(1, 0, 2)
    return np.ascontiguousarray(tensor.transpose(1, 0, 2), np.float32)


def _root_less_one(squares: NDArray[np.float32]) -> NDArray[np.float32]:
    """sqrt(x) - 1, in place. Rounding can take the x of a collapsed triangle just below zero."""
    np.sqrt(np.abs(squares, out=squares), out=squares)
    squares -= 1
    return squares
