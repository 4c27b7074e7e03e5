"""From a surface as it was exported to one sheet, wound outward, with the points in the file's order."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from myocohort.arrays import BoolArray, FloatArray, IntArray, Points, Triangles
from myocohort.errors import InputError
from myocohort.fingerprint import fingerprint
from myocohort.geometry.measures import capped_volume, triangle_areas
from myocohort.geometry.topology import find_rims, in_standard_order, renumbered, turned_over, wind_alike

# Of the surface's size: above the rounding of single precision, and far below any real edge.
_COINCIDENT = 2e-6


@dataclass(frozen=True)
class Surface:
    """A clean surface. Its points are `file_points[..., file_point, :]`.

    `point_of[i]` is the clean number of the file's point i, or -1 if no triangle uses it. `triangles` are
    wound outward and in standard order, so they do not depend on how the file listed them. `volume` is the
    capped volume in each frame, in the cube of the points' unit.
    """

    file_point: IntArray
    point_of: IntArray
    triangles: Triangles
    rims: tuple[IntArray, ...]
    volume: FloatArray

    @property
    def topology(self) -> str:
        """The same for all surfaces with these triangles, however they are wound."""
        return fingerprint(np.sort(self.triangles, axis=1))

    @property
    def handedness(self) -> int:
        """+1 or -1. Within one topology, a surface and its mirror image differ in it.

        A reflection turns a surface inside out, which no change of shape can do.
        """
        return 1 if self.triangles[0, 1] < self.triangles[0, 2] else -1


def clean_surface(points: Points, triangles: Triangles) -> Surface:
    """Merge points that coincide in every frame, drop what has no area, and wind the rest outward.

    `points` is (point, 3) or (frame, point, 3). Raises InputError for a surface that is disconnected,
    non-manifold or flat. What follows from the triangles alone is worked out once for each topology.
    """
    frames = points.reshape(-1, *points.shape[-2:])
    triangles = np.asarray(triangles, np.int64)
    if not len(triangles):
        raise _flat()
    used = np.flatnonzero(np.bincount(triangles.ravel()))
    size = float(np.linalg.norm(np.ptp(frames[0, used], axis=0)))
    first_copy = _first_copies(frames, used, _COINCIDENT * size)
    solid = _without_slivers(frames, first_copy[triangles], _COINCIDENT * size)
    if not len(solid):
        raise _flat()
    file_point, wound, rims = _connect(solid.tobytes())

    volume = capped_volume(frames.take(file_point, axis=1), wound, rims)
    if np.abs(volume).max() < _COINCIDENT * size**3:
        raise _flat()
    if volume.sum() < 0:
        wound, volume = turned_over(wound), -volume
        rims = tuple(np.roll(rim[::-1], 1) for rim in rims)
    point_of = np.full(frames.shape[1], -1)
    point_of[file_point] = np.arange(len(file_point))
    return Surface(file_point, point_of[first_copy], wound, rims, volume)


@lru_cache(maxsize=8)
def _connect(content: bytes) -> tuple[IntArray, Triangles, tuple[IntArray, ...]]:
    once_each = np.unique(np.sort(np.frombuffer(content, np.int64).reshape(-1, 3), axis=1), axis=0)
    file_point, triangles = renumbered(once_each)
    wound = in_standard_order(wind_alike(triangles, file_point))
    rims = tuple(find_rims(wound))
    for shared_between_calls in (file_point, wound, *rims):
        shared_between_calls.flags.writeable = False
    return file_point, wound, rims


def _first_copies(frames: Points, used: IntArray, tolerance: float) -> IntArray:
    """For each point, the lowest-numbered used point that is at the same place in every frame."""
    # Only points that are as near in x can coincide, and in most meshes there are next to none.
    order = np.argsort(frames[0, used, 0])
    near = np.diff(frames[0, used[order], 0]) <= tolerance
    candidates = used[np.union1d(order[:-1][near], order[1:][near])]
    tree = KDTree(frames[0, candidates], balanced_tree=False)
    # Listing the pairs of a mesh that has collapsed into a few places would take all memory.
    if tree.count_neighbors(tree, tolerance) > 100 * len(used):
        raise _flat()
    low, high = candidates[tree.query_pairs(tolerance, output_type="ndarray")].T
    together = np.abs(frames[:, low] - frames[:, high]).max(axis=(0, 2)) <= tolerance
    first = np.arange(frames.shape[1])
    np.minimum.at(first, high[together], low[together])
    while (first[first] != first).any():
        first = first[first]
    return first


def _without_slivers(frames: Points, triangles: Triangles, tolerance: float) -> Triangles:
    """Drop the triangles that have no area in any frame, without leaving a slit where they were."""
    triangles = triangles[(triangles != triangles[:, [1, 2, 0]]).all(axis=1)]
    flat = _is_flat(frames[0], triangles, tolerance)
    if not flat.any():
        return triangles
    flat[flat] = _is_flat(frames, triangles[flat], tolerance).all(axis=0)
    solid = triangles[~flat]
    for sliver in triangles[flat]:
        opposite = np.linalg.norm(frames[0, np.roll(sliver, 1)] - frames[0, np.roll(sliver, -1)], axis=1)
        middle, a, b = np.roll(sliver, -opposite.argmax())
        at_middle, at_a, at_b = ((solid == point).any(axis=1) for point in (middle, a, b))
        beside = at_a & at_b
        if beside.sum() == (at_a & at_middle).sum() == (at_b & at_middle).sum() == 1:
            halves = [np.where(solid[beside] == end, middle, solid[beside]) for end in (a, b)]
            solid = np.concatenate([solid[~beside], *halves])
    return solid


def _is_flat(points: Points, triangles: Triangles, tolerance: float) -> BoolArray:
    """Whether a triangle's height over its longest side is within the tolerance."""
    a, b, c = (points.take(corner, axis=-2) for corner in triangles.T)
    sides = np.array([b - a, c - a, c - b])
    longest = np.sqrt(np.einsum("...i,...i", sides, sides).max(axis=0))
    return 2 * triangle_areas(points, triangles) <= tolerance * longest


def _flat() -> InputError:
    return InputError(
        "The surface encloses no volume.", "Export the ventricle's wall, in three dimensions.", "flat surface"
    )
