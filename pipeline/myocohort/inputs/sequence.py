"""A tracked surface over the cardiac cycle, from one file to a frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from myocohort.arrays import Points, Triangles
from myocohort.errors import InputError, about
from myocohort.inputs.meshes import Mesh, read_mesh
from myocohort.inputs.recognition import InputFile

MILLIMETRES_IN = {"mm": 1.0, "cm": 10.0, "m": 1000.0}

# The length of a ventricle, from a newborn's to the most dilated. The ranges do not touch, and a heart
# between two of them could be either.
_LENGTHS = {"mm": (22, 400), "cm": (2.2, 18), "m": (0.022, 0.4)}
_SAME_MESH = "Every frame must be the same tracked mesh. Export the sequence again."


@dataclass(frozen=True)
class MeshSequence:
    """`points` is (frame, point, 3) in mm, in the files' order. `units` are the files' own."""

    points: Points
    triangles: Triangles
    units: str


def working_memory(files: Sequence[InputFile]) -> int:
    """A file takes some 20 bytes for a point at the least, and a point in a frame about 400 to work on."""
    return 256 * 2**20 + 20 * sum(file.size for file in files)


def read_sequence(files: Sequence[InputFile], units: str | None = None) -> MeshSequence:
    """The frames as they are, without any cleaning. Without `units`, the heart's size tells them."""
    first = _read_frame(files, 0)
    points = np.empty((len(files), *first.points.shape))
    points[0] = first.points
    for frame in range(1, len(files)):
        mesh = _read_frame(files, frame)
        if difference := _difference(mesh, first, files[0].name):
            raise InputError(difference, _SAME_MESH, "frames differ").at(_place(files, frame))
        points[frame] = mesh.points
    used = np.flatnonzero(np.bincount(first.triangles.ravel()))
    with np.errstate(over="ignore", invalid="ignore"):
        lengths = np.array([_length(frame[used]) for frame in points])
    # No heart changes its length threefold in a beat.
    usual = np.sort(lengths)[len(lengths) // 2]
    if (odd := np.flatnonzero(~((lengths > usual / 3) & (lengths / 3 < usual)))).size:
        raise InputError(
            f"the surface is {lengths[odd[0]]:.3g} long, where the other frames are about {usual:.3g}.",
            "Export the whole sequence again, in one unit.",
            "frames differ",
        ).at(_place(files, odd[0]))
    units = units or _units(lengths.max(), files[0].location)
    points *= MILLIMETRES_IN[units]
    return MeshSequence(points, first.triangles, units)


def _read_frame(files: Sequence[InputFile], frame: int) -> Mesh:
    with about(_place(files, frame)):
        return read_mesh(files[frame].read(), files[frame].name)


def _place(files: Sequence[InputFile], frame: int) -> str:
    return f"frame {frame} ({files[frame].location})"


def _difference(mesh: Mesh, first: Mesh, name: str) -> str | None:
    if len(mesh.points) != len(first.points):
        return f"{len(mesh.points)} points, but frame 0 ({name}) has {len(first.points)}."
    if len(mesh.triangles) != len(first.triangles):
        counts = f"{len(mesh.triangles)} triangles, but frame 0 ({name}) has {len(first.triangles)}"
        return f"{counts}, so one of the two may be truncated."
    if np.array_equal(mesh.triangles, first.triangles):
        return None
    # Neither the order of the triangles nor their winding matters.
    own, usual = (np.unique(np.sort(each.triangles), axis=0) for each in (mesh, first))
    if np.array_equal(own, usual):
        return None
    return f"it has other triangles than frame 0 ({name})."


def _length(points: Points) -> float:
    """The diameter of the sphere around the points' mean that holds them all."""
    offsets = points - np.einsum("ij->j", points) / len(points)
    return 2 * np.sqrt(np.einsum("ij,ij->i", offsets, offsets).max())


def _units(length: float, where: str) -> str:
    for units, (least, most) in _LENGTHS.items():
        if least <= length <= most:
            return units
    raise InputError(
        f"{where}: the surface is {length:.3g} long, which does not tell whether it is in mm, cm or m.",
        "Give its `units` in the subjects table.",
        "unknown units",
    )
