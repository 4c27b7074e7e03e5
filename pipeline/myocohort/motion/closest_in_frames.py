"""The points of `geometry.closest.closest_places` for every frame of a beat, in one compiled loop."""

import numpy as np

from myocohort.arrays import FloatArray, IntArray, Points, Triangles
from myocohort.compilation import compiled
from myocohort.geometry.closest import CANDIDATES

_FAR, _TINY, _SLACK = 1e30, 1e-30, 1e-9


def closest_in_frames(queries: Points, points: Points, triangles: Triangles) -> Points:
    """(frame, query, 3): the place on the moving surface (frame, point, 3) that is nearest each query."""
    found, axis = np.empty(queries.shape), int(np.ptp(points[0], axis=0).argmax())
    near = np.tile(np.arange(min(CANDIDATES, len(triangles))), (queries.shape[1], 1))
    for frame, (asked, surface) in enumerate(zip(queries.astype(float), points.astype(float), strict=True)):
        corners = surface.take(triangles, axis=0)
        centres = (corners[:, 0] + corners[:, 1] + corners[:, 2]) / 3
        _nearest_centres(asked, centres, centres[:, axis].argsort(), axis, near)
        _nearest_places(asked, corners, near, found[frame])
    return found


@compiled
def _nearest_centres(queries: Points, centres: Points, order: IntArray, axis: int, near: IntArray) -> None:
    """Replace `near`, (query, count), with the nearest centres. `order` sorts them along `axis`.

    Those that it held, of the frame before, bound the distance, so only a band around each query is searched.
    """
    count, xyz = near.shape[1], np.ascontiguousarray(centres[order].T)
    squares, within, least = np.empty(len(order)), np.empty(len(order) + 1, np.int64), np.empty(count)
    # The axis in as many equal steps as there are centres, each with the first centre from there on.
    lowest, firsts = xyz[axis, 0], np.full(len(order) + 2, len(order))
    per_mm = len(order) / max(xyz[axis, -1] - lowest, _SLACK)
    for at in range(len(order) - 1, -1, -1):
        firsts[_step((xyz[axis, at] - lowest) * per_mm, len(order))] = at
    for step in range(len(order), -1, -1):
        firsts[step] = min(firsts[step], firsts[step + 1])
    for row in range(len(queries)):
        x, y, z, bound = queries[row, 0], queries[row, 1], queries[row, 2], 0.0
        for at in near[row]:
            bound = max(
                bound, (centres[at, 0] - x) ** 2 + (centres[at, 1] - y) ** 2 + (centres[at, 2] - z) ** 2
            )
        bound = 1.001 * bound + _SLACK
        along, reach = queries[row, axis] - lowest, np.sqrt(bound)
        low = firsts[_step((along - reach) * per_mm, len(order))]
        high = firsts[_step((along + reach) * per_mm, len(order)) + 1]
        xs, ys, zs, inside = xyz[0, low:high], xyz[1, low:high], xyz[2, low:high], 0
        for at in range(len(xs)):
            squares[at] = (xs[at] - x) ** 2 + (ys[at] - y) ** 2 + (zs[at] - z) ** 2
        for at in range(len(xs)):
            within[inside] = at
            inside += squares[at] < bound
        least[:] = _FAR
        for at in within[:inside]:
            if squares[at] < least[count - 1]:
                place = count - 1
                while place and least[place - 1] > squares[at]:
                    least[place], near[row, place] = least[place - 1], near[row, place - 1]
                    place -= 1
                least[place], near[row, place] = squares[at], order[low + at]


@compiled
def _step(place: float, last: int) -> int:
    """Clamped again as a whole number, since a diverged tracking can bring NaN."""
    return min(max(int(min(max(place, 0.0), last)), 0), last)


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
