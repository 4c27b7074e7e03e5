"""VTK's XML files, `.vtp` and `.vtu`: text, base64 or appended, compressed or not.

meshio reads no `.vtp`, and no `.vtu` with an array of text or with LZ4 compression.
"""

import base64
import lzma
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from myocohort.arrays import Triangles
from myocohort.errors import InputError
from myocohort.inputs.limits import require_within
from myocohort.inputs.meshes import cells
from myocohort.inputs.meshes.cells import Cells, FileMesh, damaged

_TYPES = {
    "Float32": "f4",
    "Float64": "f8",
    **{f"Int{8 * size}": f"i{size}" for size in (1, 2, 4, 8)},
    **{f"UInt{8 * size}": f"u{size}" for size in (1, 2, 4, 8)},
}
_APPENDED = re.compile(rb"(<AppendedData[^<>]*>)\s*_")
_DAMAGE: Any = (ElementTree.ParseError, isal_zlib.error, lzma.LZMAError)
_MOST_ELEMENTS = 100_000


@dataclass(frozen=True)
class _Encoding:
    """How one file keeps its arrays."""

    order: str
    header: np.dtype[Any]
    compressor: str | None
    appended: memoryview
    appended_raw: bool

    def array(self, element: Element, count: int, what: str) -> NDArray[Any]:
        dtype = np.dtype(self.order + _TYPES[element.attrib["type"]])
        if element.attrib["format"] == "ascii":
            text = (element.text or "").encode()
            values = cells.floats(text) if dtype.kind == "f" else cells.integers(text)
            with np.errstate(over="ignore"):
                values = values.astype(dtype) if dtype.kind == "f" else values
        elif element.attrib["format"] == "appended":
            source = self.appended[int(element.attrib["offset"]) :]
            values = np.frombuffer(self._unpack(source, self.appended_raw, count * dtype.itemsize), dtype)
        else:
            source = memoryview(b"".join((element.text or "").encode().split()))
            values = np.frombuffer(self._unpack(source, False, count * dtype.itemsize), dtype)
        cells.require_length(len(values), count, what)
        return values

    def _unpack(self, source: memoryview, raw: bool, size: int) -> bytes:
        word = self.header.itemsize
        if not size:
            return b""
        first = int(np.frombuffer(_take(source, raw, word)[0], self.header)[0])
        if not self.compressor:
            cells.require_length(first, size, "bytes")
            if raw or source[4 * -(-word // 3) - 1] != ord("="):
                return _take(source, raw, word + size)[0][word:]
            # Some writers encode the length and the data separately.
            return _take(_take(source, raw, word)[1], raw, size)[0]
        header, source = _take(source, raw, (3 + first) * word)
        _, block, last, *packed = np.frombuffer(header, self.header).tolist()
        sizes = [block] * (first - 1) + [last or block]
        cells.require_length(sum(sizes), size, "bytes")
        data, ends = _take(source, raw, sum(packed))[0], np.cumsum(packed).tolist()
        return b"".join(
            self._inflate(data[end - length : end], unpacked)
            for end, length, unpacked in zip(ends, packed, sizes, strict=True)
        )

    def _inflate(self, block: bytes, size: int) -> bytes:
        if self.compressor == "vtkLZ4DataCompressor":
            return _from_lz4(block, size)
        inflater: Any
        if self.compressor == "vtkZLibDataCompressor":
            inflater = isal_zlib.decompressobj()
        elif self.compressor == "vtkLZMADataCompressor":
            inflater = lzma.LZMADecompressor(memlimit=2**28)
        else:
            raise InputError(
                f"its compression, {self.compressor}, cannot be read.",
                "Save it with zlib compression, or with none.",
                "unknown format",
            )
        data = inflater.decompress(block, size + 1)
        if not inflater.eof:
            raise damaged("a compressed block does not end where it should")
        return data


def _from_lz4(block: bytes, size: int) -> bytes:
    from numcodecs import lz4

    try:
        return lz4.decompress(size.to_bytes(4, "little") + block)
    except RuntimeError:
        raise damaged("a compressed block is not as long as announced") from None


def _take(source: memoryview, raw: bool, size: int) -> tuple[bytes, memoryview]:
    """The first `size` bytes that `source` stands for, and what is left of it."""
    length = size if raw else 4 * -(-size // 3)
    data = bytes(source[:length]) if raw else base64.b64decode(source[:length], validate=True)[:size]
    if len(data) < size:
        raise damaged("an array is shorter than announced")
    return data, source[length:]


def read_vtk_xml(content: bytes) -> FileMesh:
    if b"</VTKFile>" not in content[-1024:] or b"<!ENTITY" in content:
        raise damaged("it does not end as a VTK XML file does")
    appended = _APPENDED.search(content)
    markup = content[: appended.end(1)] + b"</AppendedData></VTKFile>" if appended else content
    require_within(markup.count(b"<"), _MOST_ELEMENTS, "XML tags", "Export the surface alone.")
    try:
        root = ElementTree.fromstring(markup)
        order = {"LittleEndian": "<", "BigEndian": ">"}[root.get("byte_order", "LittleEndian")]
        encoding = _Encoding(
            order,
            np.dtype(order + {"UInt32": "u4", "UInt64": "u8"}[root.get("header_type", "UInt32")]),
            root.get("compressor"),
            memoryview(content)[appended.end() if appended else 0 :],
            root.find("AppendedData[@encoding='raw']") is not None,
        )
        return _read_pieces(root, encoding)
    except _DAMAGE as error:
        raise damaged(str(error)) from None


def _read_pieces(root: Element, encoding: _Encoding) -> FileMesh:
    if root.attrib["type"] in ("ImageData", "StructuredGrid", "RectilinearGrid"):
        raise cells.not_a_surface("an image or a volume grid")
    points: list[NDArray[Any]] = []
    triangles: list[Triangles] = []
    for piece in root.findall("*/Piece"):
        count, before = int(piece.attrib["NumberOfPoints"]), sum(map(len, points))
        cells.require_counts(points=count + before, cells=sum(map(len, triangles)))
        coordinates = encoding.array(piece.findall("Points/DataArray")[0], 3 * count, "coordinates")
        points.append(coordinates.reshape(-1, 3))
        triangles += [block + before for block in _repeated_triangles(_Faces.of(piece, encoding))]
    return cells.surface(np.concatenate(points), *triangles)


@dataclass(frozen=True)
class _Faces:
    """The cells of a piece. Two are equal if they are written alike, as those of a sequence's frames are."""

    written: object
    piece: Element = field(compare=False)
    encoding: _Encoding = field(compare=False)

    @classmethod
    def of(cls, piece: Element, encoding: _Encoding) -> "_Faces":
        lists = [each for tag in ("Cells", "Polys", "Strips") for each in piece.iterfind(tag)]
        parts = [(each.tag, *each.attrib.items(), each.text) for whole in lists for each in whole.iter()]
        how = encoding.order, encoding.header, encoding.compressor, *piece.attrib.items()
        elsewhere = any(("format", "appended") in each for each in parts)
        return cls(object() if elsewhere else (how, *parts), piece, encoding)


@lru_cache(maxsize=2)
def _repeated_triangles(faces: _Faces) -> list[Triangles]:
    return list(_triangles(faces.piece, faces.encoding))


def _triangles(piece: Element, encoding: _Encoding) -> Iterator[Triangles]:
    def whole_numbers(tag: str, name: str, count: int) -> NDArray[np.int64]:
        values = encoding.array(piece.findall(f"{tag}/DataArray[@Name='{name}']")[0], count, name)
        if values.dtype.kind == "f":
            raise damaged(f"its {name} are not whole numbers")
        return values.astype(np.int64)

    def cell_list(tag: str, count: int) -> Cells:
        cells.require_counts(cells=count)
        ends = whole_numbers(tag, "offsets", count)
        cells.require_counts(corners=int(ends[-1]))
        return np.diff(ends, prepend=0), whole_numbers(tag, "connectivity", int(ends[-1]))

    if count := int(piece.get("NumberOfCells", 0)):
        yield cells.grid_triangles(*cell_list("Cells", count), whole_numbers("Cells", "types", count))
    if count := int(piece.get("NumberOfPolys", 0)):
        yield cells.polygon_triangles(*cell_list("Polys", count))
    if count := int(piece.get("NumberOfStrips", 0)):
        yield cells.strip_triangles(*cell_list("Strips", count))
