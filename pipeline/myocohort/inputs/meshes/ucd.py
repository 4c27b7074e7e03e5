"""AVS UCD, as TomTec exports it. Points may be numbered from zero, from one or in any other way.

meshio reads two points of one number, or a triangle of four corners, as a wrong surface without a word. It
refuses a comment among the cells, and takes several times as long.
"""

from functools import lru_cache

import numpy as np

from myocohort.arrays import Triangles
from myocohort.inputs.meshes import cells
from myocohort.inputs.meshes.cells import FileMesh, damaged

_CORNERS = {b"pt": 1, b"line": 2, b"tri": 3, b"quad": 4}
_HEADER_BYTES = 2**13
_SOLIDS = (b"tet", b"pyr", b"prism", b"hex")


def read_ucd(content: bytes) -> FileMesh:
    point_count, cell_count, point_data, cell_data, _ = map(int, _lines(content[:_HEADER_BYTES])[0].split())
    cells.require_counts(point_count, cell_count)
    lines = _lines(content)
    end = 1 + point_count + cell_count
    if len(lines) < end + point_count * bool(point_data) + cell_count * bool(cell_data):
        raise damaged("it has fewer lines than its first one announces")
    table = cells.rows(lines[1 : 1 + point_count])
    if table.shape[1] != 4:
        raise damaged("a point's line is not a number and three coordinates")

    named = _triangles(b"\n".join(lines[1 + point_count : end]))
    numbers, order = np.unique(table[:, 0], return_index=True)
    if len(numbers) < point_count:
        raise damaged("two points have the same number")
    place = np.searchsorted(numbers, named).clip(max=point_count - 1)
    return cells.surface(table[:, 1:], np.where(numbers[place] == named, order[place], -1))


def _lines(text: bytes) -> list[bytes]:
    return [line for line in text.splitlines() if line and line[0] != ord("#") and not line.isspace()]


@lru_cache(maxsize=2)
def _triangles(text: bytes) -> Triangles:
    """The triangles, by the numbers that the file gives its points. Every frame repeats them."""
    sizes, corners = [], []
    for line in text.splitlines():
        _, _, kind, *named = line.lower().split()
        if kind in _SOLIDS:
            raise cells.not_a_surface("a volume mesh")
        cells.require_length(len(named), _CORNERS[kind], "corners of a cell")
        if len(named) > 2:
            sizes.append(len(named))
            corners += named
    return cells.polygon_triangles(np.array(sizes, np.int64), cells.integers(b" ".join(corners)))
