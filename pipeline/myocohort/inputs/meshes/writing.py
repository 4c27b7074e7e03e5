"""Surfaces as files that ParaView opens. meshio writes neither `.vtp` nor `.pvd`."""

import base64
import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any
from xml.sax.saxutils import quoteattr

import numpy as np
from numpy.typing import ArrayLike, NDArray

from myocohort.arrays import Triangles

_FILE = (
    '<?xml version="1.0"?>\n<VTKFile type="{}" version="1.0" byte_order="LittleEndian"{}>\n{}\n</VTKFile>\n'
)


def vtp_bytes(
    points: ArrayLike, triangles: Triangles, fields: Mapping[str, ArrayLike] | None = None
) -> bytes:
    """A `.vtp` file. Each field is (point,) or (point, component). Arrays keep their precision."""
    points = np.asarray(points)
    arrays = {name: np.asarray(values) for name, values in (fields or {}).items()}
    if wrong := [name for name, values in arrays.items() if len(values) != len(points)]:
        raise ValueError(f"{wrong} do not have a value for each of {len(points)} points")
    lines = [
        f'<PolyData><Piece NumberOfPoints="{len(points)}" NumberOfPolys="{len(triangles)}">',
        "<PointData>",
        *(_data_array(name, values) for name, values in arrays.items()),
        "</PointData><Points>",
        _data_array("Points", points),
        "</Points><Polys>",
        _data_array("connectivity", np.ravel(triangles).astype(np.int32)),
        _data_array("offsets", 3 * np.arange(1, len(triangles) + 1, dtype=np.int32)),
        "</Polys></Piece></PolyData>",
    ]
    return _FILE.format("PolyData", ' compressor="vtkZLibDataCompressor"', "\n".join(lines)).encode()


def pvd_bytes(names: Sequence[str], times: Sequence[float] | None = None) -> bytes:
    """A `.pvd` file that plays the files `names`, which are relative to it. Times default to 0, 1, .."""
    lines = [
        f'<DataSet timestep="{float(time)}" file={quoteattr(name)}/>'
        for name, time in zip(names, range(len(names)) if times is None else times, strict=True)
    ]
    return _FILE.format("Collection", "", "\n".join(["<Collection>", *lines, "</Collection>"])).encode()


def _data_array(name: str, values: NDArray[Any]) -> str:
    values = values.astype(np.uint8 if values.dtype == bool else values.dtype.newbyteorder("<"))
    kind = {"f": "Float", "i": "Int", "u": "UInt"}[values.dtype.kind] + str(8 * values.itemsize)
    # Floats hardly compress, and trying takes most of the time.
    encoded = _encoded(values.tobytes(), level=0 if values.dtype.kind == "f" else 1)
    return (
        f'<DataArray type="{kind}" Name={quoteattr(name)} NumberOfComponents="{values[0].size}" '
        f'format="binary">{encoded}</DataArray>'
    )


@lru_cache(maxsize=16)
def _encoded(content: bytes, level: int) -> str:
    """Cached, since every frame of a sequence repeats the triangles."""
    packed = zlib.compress(content, level)
    header = np.array([1, len(content), len(content), len(packed)], "<u4").tobytes()
    return (base64.b64encode(header) + base64.b64encode(packed)).decode()
