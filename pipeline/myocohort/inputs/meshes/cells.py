"""What the mesh readers share: numbers from text, and triangles from cells."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from myocohort.arrays import FloatArray, IntArray, Points, Triangles
from myocohort.errors import InputError
from myocohort.inputs.limits import MOST_CELLS, MOST_CORNERS, MOST_POINTS, require_within

Cells: TypeAlias = tuple[IntArray, IntArray]
"""Each cell's number of corners, and the point numbers of all corners in a row."""

_COARSER = "Export a coarser surface; if it is not that large, the file is damaged."
_TRIANGLE, _STRIP, _POLYGON, _PIXEL, _QUAD = 5, 6, 7, 8, 9
_SOLIDS = (10, 11, 12, 13, 14, 15, 16, 24, 25, 26, 27, 29, 42)


@dataclass(frozen=True)
class FileMesh:
    """`points` is (point, 3), in the file's units."""

    points: Points
    triangles: Triangles


def damaged(detail: str) -> InputError:
    return InputError(
        f"the file is truncated or damaged: {detail}.",
        "Copy or export it again.",
        "truncated or damaged file",
    )


def not_a_surface(kind: str) -> InputError:
    return InputError(
        f"this is {kind}, not a surface of triangles.", "Export the tracked surface.", "not a surface"
    )


def require_counts(points: int = 0, cells: int = 0, corners: int = 0) -> None:
    """Refuse what a header claims, before anything of that size is allocated."""
    if min(points, cells, corners) < 0:
        raise damaged("a count is negative")
    require_within(points, MOST_POINTS, "points", _COARSER)
    require_within(cells, MOST_CELLS, "cells", _COARSER)
    require_within(corners, MOST_CORNERS, "corners of cells", _COARSER)


def require_length(found: int, stated: int, what: str) -> None:
    if found != stated:
        raise damaged(f"{found:,} {what} where {stated:,} are announced")


def floats(text: bytes) -> FloatArray:
    return _numbers(text, np.float64)


def rows(lines: list[bytes]) -> FloatArray:
    """(line, number), from lines that each hold as many numbers as the first."""
    if not lines or not lines[0].strip():
        raise damaged("there are no points")
    values = np.loadtxt(lines, comments=None, ndmin=2, encoding="latin-1")
    require_length(len(values), len(lines), "lines of numbers")
    return values


@lru_cache(maxsize=4)
def integers(text: bytes) -> IntArray:
    """Cached, and so read-only: every frame of a sequence repeats the same cells."""
    values = _numbers(text, np.int64)
    values.flags.writeable = False
    return values


def _numbers(text: bytes, dtype: type) -> NDArray[Any]:
    # numpy reads one number from text that is all blank, and stops without a word at a zero byte.
    if text.isspace():
        return np.empty(0, dtype)
    if b"\0" in text:
        raise damaged("there are zero bytes among the numbers")
    return np.fromstring(text, dtype, sep=" ")


def from_counted(values: IntArray, cells: int) -> Cells:
    """From a row in which each cell is its number of corners, followed by those."""
    if cells and values.size % cells == 0:
        rows = values.reshape(cells, -1)
        if (rows[:, 0] == rows.shape[1] - 1).all():
            return rows[:, 0], rows[:, 1:].ravel()
    row, starts, position = values.tolist(), [], 0
    while position < len(row):
        starts.append(position)
        position += max(row[position], 0) + 1
    require_length(len(starts), cells, "cells")
    return values[starts], np.delete(values, starts)


def polygon_triangles(sizes: IntArray, corners: IntArray) -> Triangles:
    """Each polygon as a fan from its first corner. The split ignores the shape, so it is the same in
    every frame."""
    cell, step, first = _steps(sizes, corners)
    if len(cell) * 3 == len(corners) and len(cell) == len(sizes):
        return corners.reshape(-1, 3)
    return corners[np.column_stack([first, first + step + 1, first + step + 2])]


def strip_triangles(sizes: IntArray, corners: IntArray) -> Triangles:
    _, step, first = _steps(sizes, corners)
    odd = step % 2
    return corners[np.column_stack([step + odd, step + 1 - odd, step + 2]) + first[:, None]]


def _steps(sizes: IntArray, corners: IntArray) -> tuple[IntArray, IntArray, IntArray]:
    """For each triangle: its cell, its place in that cell, and where the cell starts among the corners."""
    require_length(len(corners), int(sizes.sum()), "corners")
    if ((sizes < 3) | (sizes > len(corners))).any():
        raise damaged("a face has too few or too many corners")
    cell = np.repeat(np.arange(len(sizes)), sizes - 2)
    starts = np.cumsum(sizes) - sizes
    return cell, np.arange(len(cell)) - starts[cell] + 2 * cell, starts[cell]


def grid_triangles(sizes: IntArray, corners: IntArray, types: IntArray) -> Triangles:
    """The faces among cells with VTK's type numbers. Vertices and lines beside them are passed over."""
    require_length(len(types), len(sizes), "cell types")
    require_length(len(corners), int(sizes.sum()), "corners")
    if ((sizes < 0) | (sizes > len(corners))).any():
        raise damaged("a cell has too few or too many corners")
    if types.max(initial=0) > _QUAD:
        solid = np.isin(types, _SOLIDS).any()
        raise not_a_surface("a volume mesh" if solid else f"a mesh of VTK's cell type {types.max()}")
    if (sizes[types == _TRIANGLE] != 3).any() or (sizes[types >= _PIXEL] != 4).any():
        raise damaged("a cell's corners do not fit its type")
    corners = corners.copy()
    third = np.cumsum(sizes)[types == _PIXEL] - 2
    corners[third], corners[third + 1] = corners[third + 1], corners[third]
    strips = types == _STRIP
    polygons = (types >= _TRIANGLE) & ~strips
    return np.concatenate(
        [
            polygon_triangles(sizes[polygons], corners[np.repeat(polygons, sizes)]),
            strip_triangles(sizes[strips], corners[np.repeat(strips, sizes)]),
        ]
    )


def surface(points: NDArray[Any], *blocks: Triangles) -> FileMesh:
    """The mesh, once it is sure that the triangles and the points belong together."""
    points, triangles = points.reshape(-1, 3), np.concatenate([np.empty((0, 3), np.int64), *blocks])
    if not len(triangles):
        raise InputError(
            f"there are {len(points):,} points and no faces: this is a point cloud, or a truncated file.",
            "Export the tracked surface, with its triangles.",
            "not a surface",
        )
    if triangles.min() < 0 or triangles.max() >= len(points):
        raise damaged(f"a face names a point that is not among its {len(points):,}")
    if not np.isfinite(points).all():
        first = np.flatnonzero(~np.isfinite(points).all(axis=1))[0]
        raise InputError(
            f"point {first} has a coordinate that is NaN or infinite.",
            "Repeat the tracking, and export the sequence again.",
            "NaN coordinates",
        )
    return FileMesh(points.astype(np.float64), triangles)
