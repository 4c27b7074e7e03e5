"""A tracked surface over the cardiac cycle, from its files."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from myocohort.arrays import Points, Triangles
from myocohort.errors import InputError, about
from myocohort.inputs.file_digests import InputFile
from myocohort.inputs.meshes import FileMesh, read_frames
from myocohort.inputs.meshes.tomtec_header import HEADER_SUFFIX, header_timing
from myocohort.inputs.subject import Timing

MILLIMETRES_IN = {"mm": 1.0, "cm": 10.0, "m": 1000.0}

# The length of a ventricle, from a newborn's to the most dilated. Centimetres are never inferred, since an
# adult's heart in them has the size of a fetus's or a mouse's in millimetres.
_LENGTHS = {"mm": (22, 400), "m": (0.022, 0.4)}
_SAME_MESH = "Every frame must be the same tracked mesh. Export the sequence again."


@dataclass(frozen=True)
class MeshSequence:
    """`points` is (frame, point, 3) in mm, in the files' order. `units` are the files' own.

    `locations` has each frame's file. `timing` is what TomTec's header states, if there is one.
    """

    points: Points
    triangles: Triangles
    units: str
    locations: tuple[str, ...] = ()
    timing: Timing = field(default_factory=Timing)


def working_memory(files: Sequence[InputFile]) -> int:
    """A file takes some 20 bytes for a point at the least, and a point in a frame about 400 to work on."""
    return 256 * 2**20 + 20 * sum(file.size for file in files)


def read_sequence(files: Sequence[InputFile], units: str | None = None) -> MeshSequence:
    """The frames that `find_frames` found, without any cleaning. Without `units`, the size tells them."""
    points, triangles, locations = _one_mesh(files)
    used = np.flatnonzero(np.bincount(triangles.ravel()))
    with np.errstate(over="ignore", invalid="ignore"):
        lengths = np.array([_length(frame[used]) for frame in points])
    # No heart changes its length threefold in a beat.
    usual = np.sort(lengths)[len(lengths) // 2]
    if (odd := np.flatnonzero(~((lengths > usual / 3) & (lengths / 3 < usual)))).size:
        raise InputError(
            f"the surface is {lengths[odd[0]]:.3g} long, where the other frames are about {usual:.3g}.",
            "Export the whole sequence again, in one unit.",
            "frames differ",
        ).at(f"frame {odd[0]} ({locations[odd[0]]})")
    units = units or _units(lengths.max(), locations[0])
    points *= MILLIMETRES_IN[units]
    timing = Timing()
    if files[-1].name.lower().endswith(HEADER_SUFFIX):
        with about(files[-1].location):
            timing = header_timing(files[-1].read(), len(points))
    return MeshSequence(points, triangles, units, locations, timing)


def _one_mesh(files: Sequence[InputFile]) -> tuple[Points, Triangles, tuple[str, ...]]:
    frames = read_frames(files)
    file, first = next(frames)
    points, locations, common = [first.points], [file.location], first
    for file, mesh in frames:
        if difference := _difference(mesh, first, files[0].name):
            common = _without_copies(first) if common is first else common
            if _difference(_without_copies(mesh), common, files[0].name):
                place = f"frame {len(points)} ({file.location})"
                raise InputError(difference, _SAME_MESH, "frames differ").at(place)
        points.append(mesh.points)
        locations.append(file.location)
    return np.array([each[: len(common.points)] for each in points]), common.triangles, tuple(locations)


def _without_copies(mesh: FileMesh) -> FileMesh:
    """Undo a normals filter, which appends a copy of each point at a crease: other ones in each frame."""
    _, first, which = np.unique(mesh.points, axis=0, return_index=True, return_inverse=True)
    return FileMesh(mesh.points[: first.max() + 1], first[which.ravel()][mesh.triangles])


def _difference(mesh: FileMesh, first: FileMesh, name: str) -> str | None:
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
        f"{where}: the surface is {length:.3g} long, which does not tell its unit: it could be a tiny heart "
        "in millimetres, or a larger one in centimetres.",
        "Give its `units` (mm, cm or m) in the subjects table, or with --units.",
        "unknown units",
    )
