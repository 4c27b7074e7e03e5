"""Getting a surface ready to be looked at."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from myocohort.arrays import FloatArray, IntArray, Points, Triangles
from myocohort.geometry.measures import triangle_areas, unit

_SIGHT_PIXELS = 500


def view_from(toward_reader: ArrayLike, up: ArrayLike = (0, 0, 1)) -> FloatArray:
    """Right-handed rows right, up and toward the reader, so that no heart is mirrored."""
    toward = unit(np.asarray(toward_reader, float))
    right = unit(np.cross(np.asarray(up, float), toward))
    return np.array([right, np.cross(toward, right), toward])


@dataclass(frozen=True)
class Thinned:
    """A surface on fewer of its own points. `kept` are their old numbers; `stand_in` is each one's new."""

    kept: IntArray
    stand_in: IntArray
    triangles: Triangles

    @classmethod
    def of(cls, points: Points, triangles: Triangles, most: int) -> "Thinned":
        """One point for each cell of a grid. Values are never averaged: those shown are those stored."""
        kept = stand_in = np.arange(len(points))
        cell = np.sqrt(triangle_areas(points, triangles).sum() / most)
        while len(kept) > most:
            cells = np.floor(points / cell).astype(int)
            _, kept, stand_in = np.unique(cells, axis=0, return_index=True, return_inverse=True)
            cell *= 1.1
        corners = stand_in[triangles]
        return cls(kept, stand_in, corners[(corners != np.roll(corners, 1, axis=1)).all(axis=1)])


def in_sight(corners: FloatArray) -> IntArray:
    """Which triangles, (triangle, corner, 2), show when they are painted in turn, or touch one that does.

    About half of a heart's are hidden, and each would cost a figure time and room.
    """
    from PIL import Image, ImageDraw

    low, span = corners.min(axis=(0, 1)), max(np.ptp(corners, axis=(0, 1)).max(), 1e-30)
    canvas = Image.new("I", (_SIGHT_PIXELS + 1,) * 2, -1)
    brush, pixels = ImageDraw.Draw(canvas), (corners - low) * _SIGHT_PIXELS / span
    for number, outline in enumerate(pixels.reshape(-1, 6).tolist()):
        brush.polygon(outline, number)
    shown = np.bincount(np.asarray(canvas).ravel() + 1, minlength=len(corners) + 1)[1:] > 0
    places = corners[..., 0] + 1j * corners[..., 1]
    return np.flatnonzero(np.isin(places, places[shown]).any(axis=1))


def evenly_spread(points: Points, count: int) -> IntArray:
    """Some of the points, each the farthest from those before it."""
    chosen, distance = [0], np.full(len(points), np.inf)
    for _ in range(min(count, len(points)) - 1):
        distance = np.minimum(distance, np.linalg.norm(points - points[chosen[-1]], axis=1))
        chosen.append(int(distance.argmax()))
    return np.array(chosen)
