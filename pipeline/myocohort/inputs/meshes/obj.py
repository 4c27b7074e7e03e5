"""Wavefront OBJ. Normals and texture coordinates are passed over, so no point is split or reordered.

meshio refuses a file that has more or fewer of those than points, and misreads indices below zero.
"""

import re
from functools import lru_cache

import numpy as np

from myocohort.arrays import IntArray, Triangles
from myocohort.inputs.meshes import cells
from myocohort.inputs.meshes.cells import FileMesh, damaged

_POINT = re.compile(rb"\n[ \t]*v[ \t]([^\n#]*)")
_FACE = re.compile(rb"\n[ \t]*f[ \t]([^\n#]*)")
_OTHER_INDICES = re.compile(rb"/\S*")
_UNKNOWN_LINE = re.compile(rb"\n[ \t]*(?![ \t]|(?:[vfosglp]|v[ntp]|usemtl|mtllib|usemap|mg)\s|[\n#]|\Z)")


def read_obj(content: bytes) -> FileMesh:
    text = b"\n" + content.replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\\\n", b" ")
    cells.require_counts(text.count(b"\nv "), text.count(b"\nf "))
    # The format has no counts: a line that lost its keyword would silently renumber the points after it.
    if unknown := _UNKNOWN_LINE.search(text + b"\n"):
        line = text.count(b"\n", 0, unknown.end())
        raise damaged(f"line {line} is not a point, a face or another part of an OBJ surface")
    lines, faces = _POINT.findall(text), _FACE.findall(text)
    cells.require_counts(len(lines), len(faces))
    points = cells.rows(lines)
    if points.shape[1] < 3:
        raise damaged("a point has fewer than three coordinates")
    triangles, face = _triangles(b"\n".join(faces))
    if (triangles < 0).any():
        starts = [[match.start() for match in pattern.finditer(text)] for pattern in (_POINT, _FACE)]
        points_so_far = np.searchsorted(starts[0], starts[1])[face, None]
        triangles = np.where(triangles < 0, triangles + points_so_far + 1, triangles)
    return cells.surface(points[:, :3], triangles - 1)


@lru_cache(maxsize=2)
def _triangles(faces: bytes) -> tuple[Triangles, IntArray]:
    """The triangles as numbered in the file, and the face of each. Every frame repeats them."""
    faces = _OTHER_INDICES.sub(b"", faces)
    corners = cells.integers(faces)
    cells.require_counts(corners=len(corners))
    sizes = np.array([len(line.split()) for line in faces.splitlines()], np.int64)
    return cells.polygon_triangles(sizes, corners), np.repeat(np.arange(len(sizes)), sizes - 2)
