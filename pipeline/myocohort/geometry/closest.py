"""The point of a surface that is closest to a point in space."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from myocohort.arrays import FloatArray, IntArray, Points, Triangles

CANDIDATES = 6


@dataclass(frozen=True)
class MeshPlaces:
    """Places on a mesh that move with it: the `corners` (place, 3) of their triangles, and their weights."""

    corners: IntArray
    weights: FloatArray

    def on(self, points: Points) -> Points:
        """(..., place, 3), from the mesh's points (..., point, 3)."""
        return np.einsum("qc,...qci->...qi", self.weights, points[..., self.corners, :])


def closest_places(queries: Points, points: Points, triangles: Triangles) -> MeshPlaces:
    """Exact among the few triangles whose centres are nearest each query."""
    corners = points[triangles]
    near = KDTree(corners.mean(axis=1)).query(queries, range(1, min(CANDIDATES, len(triangles)) + 1))[1]
    weights, squared = nearest_in_triangles(queries[:, None], corners[near])
    best = np.arange(len(queries)), squared.argmin(axis=1)
    return MeshPlaces(triangles[near[best]], weights[best])


def nearest_in_triangles(points: Points, corners: Points) -> tuple[FloatArray, FloatArray]:
    """The weights, (..., 3), of the nearest place in each triangle, (..., 3, 3), and its squared distance."""
    e, f, p = (each - corners[..., 0, :] for each in (corners[..., 1, :], corners[..., 2, :], points))
    ee, ef, ff, ep, fp, pp = (
        np.einsum("...i,...i", *pair) for pair in ((e, e), (e, f), (f, f), (e, p), (f, p), (p, p))
    )
    tiny = np.finfo(np.float32).tiny
    determinant = np.maximum(ee * ff - ef * ef, tiny)
    s, t = (ff * ep - ef * fp) / determinant, (ee * fp - ef * ep) / determinant
    inside = (s >= 0) & (t >= 0) & (s + t <= 1)
    on_e, on_f, across = (
        np.clip(along / np.maximum(length, tiny), 0, 1)
        for along, length in ((ep, ee), (fp, ff), (ee - ef - ep + fp, ee - 2 * ef + ff))
    )
    # The foot of the perpendicular, if it is inside, and the nearest place on each side.
    s, t = np.array([s * inside, on_e, 0 * s, 1 - across]), np.array([t * inside, 0 * t, on_f, across])
    squared = pp + s * (s * ee + 2 * (t * ef - ep)) + t * (t * ff - 2 * fp)
    s, t, squared = (np.take_along_axis(each, squared.argmin(axis=0)[None], 0)[0] for each in (s, t, squared))
    return np.stack([1 - s - t, s, t], axis=-1), squared
