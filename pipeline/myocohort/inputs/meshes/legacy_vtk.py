"""Legacy VTK files, versions 2 to 5.1: POLYDATA or UNSTRUCTURED_GRID, as text or binary.

meshio reads no POLYDATA, which is what this field uses, and no grid with an array of text.
"""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from myocohort.arrays import IntArray
from myocohort.inputs.meshes import cells
from myocohort.inputs.meshes.cells import Cells, FileMesh, damaged

_TYPES = {
    "float": ">f4", "double": ">f8", "char": "i1", "signed_char": "i1", "unsigned_char": "u1",
    "short": ">i2", "unsigned_short": ">u2", "int": ">i4", "unsigned_int": ">u4", "vtkidtype": ">i4",
    "long": ">i8", "unsigned_long": ">u8",
    **{f"vtktypeint{8 * size}": f">i{size}" for size in (1, 2, 4, 8)},
    **{f"vtktypeuint{8 * size}": f">u{size}" for size in (1, 2, 4, 8)},
}  # fmt: skip
_FACE_LISTS = {"polygons": cells.polygon_triangles, "triangle_strips": cells.strip_triangles}
_CELL_LISTS = ("vertices", "lines", "cells", *_FACE_LISTS)
_WIDTHS = {"vectors": 3, "normals": 3, "tensors": 9, "tensors6": 6, "global_ids": 1}
_HEADER = re.compile(rb"\s*# vtk DataFile Version *(\d+).*\n.*\n\s*(ASCII|BINARY)", re.IGNORECASE)
_LINE = re.compile(rb"\s*(.*)\n?")
_WORD_STARTS_LINE = re.compile(rb"\n[ \t]*(?=[A-Za-z_])(?!(?i:nan|inf|infinity)\b)")
_BLANK_LINE = re.compile(rb"\n[ \t\r]*\n")
# In text, an array's values may begin on the line that announces it.
_ANNOUNCEMENT = re.compile(
    rb"\s*((?:POINTS|POLYGONS|CELLS|LINES|VERTICES|TRIANGLE_STRIPS)[ \t]+\d+[ \t]+\w+"
    rb"|(?:CELL_TYPES|OFFSETS|CONNECTIVITY)[ \t]+\w+)[ \t]+(?=[-+.\d])",
    re.IGNORECASE,
)


class _Cursor:
    """A place in the file, from which lines of keywords and arrays are taken in turn."""

    def __init__(self, content: bytes, position: int, binary: bool) -> None:
        self.content, self.position, self.binary = content, position, binary
        self.components = 3

    def words(self, with_values: bool = False) -> list[str]:
        """The next line that is not blank or metadata, in lower case. Nothing at the end of the file."""
        while (line := self._line(with_values and not self.binary)).strip().upper() == b"METADATA":
            if self.content.startswith(b"COMPONENT_NAMES", self.position):
                # A component without a name has a blank line, which does not end the metadata.
                for _ in range(1 + self.components):
                    self.position = self.content.index(b"\n", self.position) + 1
            blank = _BLANK_LINE.search(self.content, self.position - 1)
            self.position = blank.end() if blank else len(self.content)
        return line.decode("latin-1").lower().split(maxsplit=5)

    def _line(self, with_values: bool) -> bytes:
        short = _ANNOUNCEMENT.match(self.content, self.position) if with_values else None
        line = short or _LINE.match(self.content, self.position)
        assert line
        self.position = line.end()
        return line[1]

    def array(self, count: int, kind: str, what: str) -> NDArray[Any]:
        dtype = np.dtype(_TYPES[kind])
        if self.binary:
            start = self.position
            self.skip(count, kind, what)
            return np.frombuffer(self.content, dtype, count, start)
        word = _WORD_STARTS_LINE.search(self.content, self.position - 1)
        start, self.position = self.position, word.end() if word else len(self.content)
        parse = cells.floats if dtype.kind == "f" else cells.integers
        values = parse(self.content[start : self.position])
        cells.require_length(len(values), count, what)
        # Text that is declared as float then gives the same numbers as its binary twin.
        with np.errstate(over="ignore"):
            return values.astype(np.float32) if kind == "float" else values

    def whole_numbers(self, count: int, kind: str, what: str) -> IntArray:
        if kind in ("float", "double"):
            raise damaged(f"the {what} are not whole numbers")
        return self.array(count, kind, what).astype(np.int64)

    def skip_data(self, tuples: int, components: int, kind: str) -> None:
        self.components = components
        self.skip(tuples * components, kind, "data arrays")

    def skip(self, count: int, kind: str, what: str) -> None:
        left = len(self.content) - self.position
        if not 0 <= count <= left:
            raise damaged(f"it ends within the {what}")
        if kind in ("string", "utf8_string", "variant"):
            for _ in range(count):
                self._skip_string(as_line=kind == "variant" or not self.binary)
        elif self.binary:
            self.position += (count + 7) // 8 if kind == "bit" else count * np.dtype(_TYPES[kind]).itemsize
        else:
            parts = self.content[self.position :].split(maxsplit=count)
            self.position = len(self.content) - len(b"".join(parts[count:])) + (len(parts) < count)
        if self.position > len(self.content):
            raise damaged(f"it ends within the {what}")

    def _skip_string(self, as_line: bool) -> None:
        if as_line:
            self.position = self.content.index(b"\n", self.position) + 1
            return
        # The two highest bits say how many bytes the length takes.
        width = (8, 4, 2, 1)[self.content[self.position] >> 6]
        length = int.from_bytes(self.content[self.position : self.position + width]) % 2 ** (8 * width - 2)
        self.position += width + length


def read_legacy_vtk(content: bytes) -> FileMesh:
    header = _HEADER.match(content)
    if not header:
        raise damaged("it does not begin as a VTK file does")
    cursor = _Cursor(content, header.end(), header[2].upper() == b"BINARY")
    _, dataset = cursor.words()
    if dataset in ("structured_points", "structured_grid", "rectilinear_grid"):
        raise cells.not_a_surface("an image or a volume grid")

    points, types = np.empty(0), np.empty(0, np.int64)
    lists: dict[str, Cells] = {}
    while (words := cursor.words(with_values=True)) and words[0] not in ("point_data", "cell_data"):
        if words[0] == "field":
            _skip_field(cursor, words)
        elif words[0] == "points":
            cells.require_counts(points=int(words[1]))
            points = cursor.array(3 * int(words[1]), words[2], "coordinates")
            cursor.components = 3
        elif words[0] == "cell_types":
            cells.require_counts(cells=int(words[1]))
            types = cursor.whole_numbers(int(words[1]), "int", "cell types")
        elif words[0] in _CELL_LISTS:
            lists[words[0]] = _cell_list(cursor, int(words[1]), int(words[2]), int(header[1]))
        else:
            raise damaged("there is something else where a keyword should be")
    _skip_attributes(cursor, words)

    triangles = [cells.grid_triangles(*lists["cells"], types)] if "cells" in lists else []
    triangles += [split(*lists[name]) for name, split in _FACE_LISTS.items() if name in lists]
    return cells.surface(points, *triangles)


def _cell_list(cursor: _Cursor, count: int, size: int, version: int) -> Cells:
    if version < 5:
        cells.require_counts(cells=count, corners=size - count)
        return cells.from_counted(cursor.whole_numbers(size, "int", "numbers for the cells"), count)
    cells.require_counts(cells=max(count - 1, 0), corners=size)
    offsets = cursor.whole_numbers(count, cursor.words(with_values=True)[1], "offsets of cells")
    return np.diff(offsets), cursor.whole_numbers(size, cursor.words(with_values=True)[1], "corners")


def _skip_field(cursor: _Cursor, words: list[str]) -> None:
    for _ in range(int(words[2])):
        line = cursor.words()
        if line != ["null_array"]:
            _, width, count, kind = line
            cursor.skip_data(int(count), int(width), kind)


def _skip_attributes(cursor: _Cursor, words: list[str]) -> None:
    """The usual data on points and cells are not used, but a file that ends within them is truncated."""
    count = 0
    while words:
        if words[0] in ("point_data", "cell_data"):
            count = int(words[1])
        elif words[0] == "field":
            _skip_field(cursor, words)
        elif words[0] == "scalars":
            if cursor.words()[0] != "lookup_table":
                return
            cursor.skip_data(count, int(words[3]) if words[3:] else 1, words[2])
        elif words[0] in _WIDTHS:
            cursor.skip_data(count, _WIDTHS[words[0]], words[2])
        else:
            return
        words = cursor.words()
