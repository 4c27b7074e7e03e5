"""`geometry.closest.closest_points` for every frame of a beat, in one compiled loop."""

import numpy as np

from myocohort.arrays import FloatArray, IntArray, Points, Triangles
from myocohort.compilation import compiled
from myocohort.geometry.closest import CANDIDATES

_FAR, _TINY = 1e30, 1e-30


def closest_in_frames(queries: Points, points: Points, triangles: Triangles) -> Points:
    """(frame, query, 3): the place on the moving surface (frame, point, 3) that is nearest each query."""
    found, axis = np.empty(queries.shape), int(np.ptp(points[0], axis=0).argmax())
    for frame, (asked, corners) in enumerate(zip(queries, points[:, triangles].astype(float), strict=True)):
        centres = (corners[:, 0] + corners[:, 1] + corners[:, 2]) / 3
        order = centres[:, axis].argsort()
        near = _nearest_centres(asked.astype(float), centres[order], axis, min(CANDIDATES, len(order)))
        _nearest_places(asked.astype(float), corners, order[near], found[frame])
    return found


@compiled
def _nearest_centres(queries: Points, centres: Points, axis: int, count: int) -> IntArray:
    """(query, count). The centres are sorted along `axis`, on which the search goes outward both ways."""
    near, squares = np.zeros((len(queries), count), np.int64), np.empty(count)
    starts = np.searchsorted(centres[:, axis], queries[:, axis])
    for row in range(len(queries)):
        (x, y, z), level, bound = queries[row], queries[row, axis], _FAR
        squares[:] = _FAR
        for step, at in ((1, starts[row]), (-1, starts[row] - 1)):
            while 0 <= at < len(centres) and (centres[at, axis] - level) ** 2 < bound:
                square = (centres[at, 0] - x) ** 2 + (centres[at, 1] - y) ** 2 + (centres[at, 2] - z) ** 2
                if square < bound:
                    place = count - 1
                    while place and squares[place - 1] > square:
                        squares[place], near[row, place] = squares[place - 1], near[row, place - 1]
                        place -= 1
                    squares[place], near[row, place] = square, at
                    bound = squares[count - 1]
                at += step
    return near


@compiled
def _nearest_places(queries: Points, corners: FloatArray, near: IntArray, found: Points) -> None:
    """The foot of the perpendicular, if it is inside a triangle, or else the nearest place on a side."""
    for row in range(len(queries)):
        least = _FAR
        for each in near[row]:
            ee = ef = ff = ep = fp = pp = 0.0
            for i in range(3):
                first = corners[each, 0, i]
                e, f, p = corners[each, 1, i] - first, corners[each, 2, i] - first, queries[row, i] - first
                ee, ef, ff, ep, fp, pp = (
                    ee + e * e,
                    ef + e * f,
                    ff + f * f,
                    ep + e * p,
                    fp + f * p,
                    pp + p * p,
                )
            determinant = max(ee * ff - ef * ef, _TINY)
            foot = (ff * ep - ef * fp) / determinant, (ee * fp - ef * ep) / determinant
            on_e, on_f = min(max(ep / max(ee, _TINY), 0.0), 1.0), min(max(fp / max(ff, _TINY), 0.0), 1.0)
            across = min(max((ee - ef - ep + fp) / max(ee - 2 * ef + ff, _TINY), 0.0), 1.0)
            if min(foot) < 0 or foot[0] + foot[1] > 1:
                foot = 0.0, 0.0
            for s, t in (foot, (on_e, 0.0), (0.0, on_f), (1 - across, across)):
                square = pp + s * (s * ee + 2 * (t * ef - ep)) + t * (t * ff - 2 * fp)
                if square < least:
                    least = square
                    for i in range(3):
                        a, b, c = corners[each, 0, i], corners[each, 1, i], corners[each, 2, i]
                        found[row, i] = a + s * (b - a) + t * (c - a)
