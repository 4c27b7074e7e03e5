"""Lengths, areas, normals and volumes. Points are (..., point, 3): leading axes, such as frames, are kept."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from myocohort.arrays import FloatArray, IntArray, Points, Triangles
from myocohort.geometry.topology import find_rims

MM3_PER_ML = 1000


def unit(vectors: FloatArray) -> FloatArray:
    """Vectors along the last axis, scaled to length one. Zero stays zero."""
    length = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return vectors / np.where(length > 0, length, 1)


def area_vectors(points: Points, triangles: Triangles) -> FloatArray:
    """Each triangle's normal times its area, (..., triangle, 3)."""
    # Coordinates first and frames last, so that picking corners copies whole rows.
    a, b, c = np.ascontiguousarray(points.T).take(triangles.T, axis=1).swapaxes(0, 1)
    (ex, ey, ez), (fx, fy, fz) = b - a, c - a
    return np.array([ey * fz - ez * fy, ez * fx - ex * fz, ex * fy - ey * fx]).T / 2


def triangle_areas(points: Points, triangles: Triangles) -> FloatArray:
    """(..., triangle)."""
    x, y, z = area_vectors(points, triangles).T
    return np.sqrt(x * x + y * y + z * z).T


def triangle_normals(points: Points, triangles: Triangles) -> FloatArray:
    """Unit normals by the right-hand rule, (..., triangle, 3)."""
    return unit(area_vectors(points, triangles))


def incidence(triangles: Triangles, weights: FloatArray) -> csr_array:
    """The (point, triangle) matrix that holds each triangle's weight at its three corners."""
    rows = np.arange(0, triangles.size + 1, 3)
    return csr_array((np.repeat(weights, 3), triangles.ravel(), rows)).T.tocsr()


def point_areas(points: Points, triangles: Triangles) -> FloatArray:
    """A third of the area of the triangles at each point of one frame, (point,)."""
    return shared_out(triangles, triangle_areas(points, triangles), len(points))


def shared_out(triangles: Triangles, amounts: FloatArray, points: int) -> FloatArray:
    """What each of the points gets if every triangle gives a third of its amount to each corner."""
    return np.asarray(np.bincount(triangles.ravel(), np.repeat(amounts / 3, 3), points), np.float64)


def point_normals(points: Points, triangles: Triangles) -> FloatArray:
    """Unit normals at the points of one frame, weighted by triangle area, (point, 3)."""
    return unit(incidence(triangles, np.ones(len(triangles))) @ area_vectors(points, triangles))


def rim_centre(points: Points, rim: IntArray) -> FloatArray:
    """The mean of a rim's points, (..., 3)."""
    return points[..., rim, :].mean(axis=-2)


def rim_length(points: Points, rim: IntArray) -> FloatArray:
    """The length around a rim, (...)."""
    return np.linalg.norm(points[..., rim, :] - points[..., np.roll(rim, 1), :], axis=-1).sum(axis=-1)


def capped_volume(points: Points, triangles: Triangles, rims: Sequence[IntArray] | None = None) -> FloatArray:
    """The volume inside, (...), once each rim is closed with a fan to its centre.

    It is in the cube of the points' unit, and negative if the triangles are wound inward.
    """
    rims = find_rims(triangles) if rims is None else rims
    count = points.shape[-2]
    fans = [np.c_[np.roll(rim, -1), rim, np.full(len(rim), count + i)] for i, rim in enumerate(rims)]
    closed = np.concatenate([points, *(rim_centre(points, rim)[..., None, :] for rim in rims)], axis=-2)
    # Coordinates first and frames last, so that picking corners copies whole rows.
    xyz = np.ascontiguousarray(closed.T)
    corners = np.concatenate([triangles, *fans]).T
    (ax, bx, cx), (ay, by, cy), (az, bz, cz) = (coordinate.take(corners, axis=0) for coordinate in xyz)
    # The prisms between the triangles and the plane z = 0: signed area of the shadow x mean height.
    twice_shadow = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
    return np.einsum("t...,t...->...", twice_shadow, az + bz + cz).T / 6
