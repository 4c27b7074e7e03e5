"""PLY, as text or binary in either byte order.

meshio never returns from a header that is cut short, and refuses sound files: binary ones with a colour on
each face, and any with edges or with corners called `vertex_index`.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from myocohort.inputs.meshes import cells
from myocohort.inputs.meshes.cells import FileMesh, damaged

_TYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4",
    "int8": "i1", "uint8": "u1", "int16": "i2", "uint16": "u2", "int32": "i4", "uint32": "u4",
    "float32": "f4", "double": "f8", "float64": "f8",
}  # fmt: skip
_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_END_OF_HEADER = re.compile(rb"\nend_header[ \r]*\n")
_MOST_HEADER_BYTES = 2**16


@dataclass(frozen=True)
class _Property:
    """`length` is the type of a list's length, and None for a single number."""

    name: str
    dtype: np.dtype[Any]
    length: np.dtype[Any] | None


@dataclass
class _Element:
    count: int
    properties: list[_Property] = field(default_factory=list)


def read_ply(content: bytes) -> FileMesh:
    end = _END_OF_HEADER.search(content, endpos=_MOST_HEADER_BYTES)
    if not end or not content.startswith(b"ply"):
        raise damaged("it has no whole PLY header")
    elements, text = _header(content[: end.start()].decode("latin-1"))
    # Text becomes an array of doubles, and is then read as a binary file of doubles is.
    body = cells.floats(content[end.end() :]).tobytes() if text else content[end.end() :]
    found, position = {}, 0
    for name, element in elements.items():
        found[name], position = _read_element(body, position, element, text)
    if body[position:] if text else body[position:].strip():
        raise damaged("it is longer than its header announces")

    declared = {each.name: each.dtype for each in elements["vertex"].properties}
    with np.errstate(over="ignore", invalid="ignore"):
        points = np.column_stack([found["vertex"][axis][1].astype(declared[axis]) for axis in "xyz"])
    nothing = np.empty(0, np.int64)
    face = found.get("face") or {"vertex_index": (nothing, nothing)}
    sizes, corners = face.get("vertex_indices") or face["vertex_index"]
    cells.require_counts(corners=len(corners))
    if not ((np.abs(corners) < 2**31) & (corners == np.round(corners))).all():
        raise damaged("a face's corners are not point numbers")
    return cells.surface(points, cells.polygon_triangles(sizes, corners.astype(np.int64)))


def _header(text: str) -> tuple[dict[str, _Element], bool]:
    lines = [words for line in text.split("\n")[1:] if (words := line.split())]
    lines = [words for words in lines if words[0] not in ("comment", "obj_info")]
    order = _ORDERS[lines[0][1]]
    elements: dict[str, _Element] = {}
    for words in lines[1:]:
        if words[0] == "element":
            count = int(words[2])
            cells.require_counts(count if words[1] == "vertex" else 0, count)
            elements[words[1]] = _Element(count)
        elif words[0] == "property":
            length = np.dtype(order + _TYPES[words[2]]) if words[1] == "list" else None
            described = _Property(words[-1], np.dtype(order + _TYPES[words[-2]]), length)
            list(elements.values())[-1].properties.append(described)
        else:
            raise damaged("its header has a line that PLY does not know")
    return elements, order == "="


def _read_element(
    body: bytes, position: int, element: _Element, text: bool
) -> tuple[dict[str, tuple[NDArray[np.int64], NDArray[Any]]], int]:
    """Each property's lengths and values, and where the element ends.

    Rows are read in runs whose lists are equally long, which is usually all of them at once.
    """
    runs: list[NDArray[Any]] = []
    left, ahead = element.count if element.properties else 0, element.count
    while left:
        layout = _row_layout(body, position, element, text)
        count = min(left, ahead, (len(body) - position) // layout.itemsize)
        if not count:
            raise damaged("it is shorter than its header announces")
        run = np.frombuffer(body, layout, count, position)
        for each in element.properties:
            if each.length:
                lengths = run[f"{each.name} length"]
                run = run[: int(np.argmax(lengths != lengths[0])) or len(run)]
        runs.append(run)
        left, ahead, position = left - len(run), 2 * len(run), position + run.nbytes
    found = {
        each.name: (
            np.repeat([run[each.name].shape[1] for run in runs], [len(run) for run in runs]),
            np.concatenate([run[each.name].ravel() for run in runs]),
        )
        for each in (element.properties if runs else [])
    }
    return found, position


def _row_layout(body: bytes, position: int, element: _Element, text: bool) -> np.dtype[Any]:
    """The type of the row that starts at `position`."""
    fields: list[Any] = []
    for each in element.properties:
        size, dtype = 1, np.dtype(float) if text else each.dtype
        if each.length:
            length = dtype if text else each.length
            stated = np.frombuffer(body, length, 1, position)[0]
            size = int(stated)
            if size != stated or not 0 <= size <= len(body):
                raise damaged("a list's length is impossible")
            fields.append((f"{each.name} length", length))
            position += length.itemsize
        fields.append((each.name, dtype, (size,)))
        position += size * dtype.itemsize
    return np.dtype(fields)
